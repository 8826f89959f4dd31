//! Conflicts in which nobody disagrees: changelog entries, and tao's own status cells.

use super::*;

const CHANGELOG: &str = "# Changelog\n\n## 1.0\n\n- First\n";
const PLAN: &str = "docs/loop-plan.md";

/// Adds an entry at the end of "Unreleased", and that section if need be.
const ADD_AN_ENTRY: &str = r#"grep -q Unreleased CHANGELOG.md || perl -0pi -e 's/## 1/## Unreleased\n\n\n## 1/' CHANGELOG.md
    perl -0pi -e 's/\n## 1/- Part $ENV{TAO_TASK_ID}\n\n## 1/' CHANGELOG.md"#;

fn with_entries(entries: &str) -> String {
    CHANGELOG.replace("## 1", &format!("## Unreleased\n\n{entries}\n## 1"))
}

#[test]
fn parallel_tasks_add_to_a_changelog_with_no_second_worker() {
    let repo = project();
    repo.commit("Log", &[("CHANGELOG.md", CHANGELOG)]);
    let together =
        format!("until [ $(wc -l < ~/starts) -ge 3 ]; do sleep 0.05; done\n{ADD_AN_ENTRY}");
    repo.night(&[together.as_str(); 3], &["--parallel", "3"]);
    let landed = repo.json(&["apply"])["applied"].take();
    let entry = |place: usize| format!("- Part {}\n", landed[place].as_str().unwrap());
    assert_eq!(
        repo.read("CHANGELOG.md"),
        with_entries(&[0, 1, 2].map(entry).concat())
    );
    assert_eq!(repo.starts().split(' ').count(), 3);
}

#[test]
fn a_task_that_is_taken_or_reverted_alone_moves_only_its_own_entry() {
    let repo = project();
    repo.commit("Log", &[("CHANGELOG.md", CHANGELOG)]);
    repo.night(&[ADD_AN_ENTRY; 4], &ONE_AT_A_TIME);
    repo.tao(&["apply", "3"]).ok();
    assert_eq!(repo.read("CHANGELOG.md"), with_entries("- Part 3\n"));
    repo.tao(&["night", "revert", "2"]).ok();
    repo.tao(&["apply"]).ok();
    assert_eq!(
        repo.read("CHANGELOG.md"),
        with_entries("- Part 3\n- Part 1\n- Part 4\n")
    );
}

#[test]
fn status_cells_never_block_a_task_that_adds_a_row_beside_them() {
    let plan =
        "| ID | Task     | Status  |\n|----|----------|---------|\n| A1 | Plan more | pending |\n";
    let row = "| A2 | Follow up | blocked |\n";
    for (commits_the_cells, line_end) in [(false, "\n"), (true, "\n"), (false, "\r\n")] {
        let repo = project();
        if line_end == "\r\n" {
            repo.git(&["config", "core.autocrlf", "true"]);
        }
        let (plan, row) = (plan.replace('\n', line_end), row.replace('\n', line_end));
        repo.commit("Plan", &[(PLAN, &plan)]);
        repo.teach("A1", &format!("printf %s '{row}' >> {PLAN}"));
        repo.tao(&["loop", "discover", "--root", "."]).ok();
        repo.tao(&["loop", "loop", "--all", "--agent-cmd", WORKER])
            .ok();
        let with_cells = repo.read(PLAN);
        assert!(with_cells.contains("done"));
        if commits_the_cells {
            repo.commit("Cells", &[]);
        }
        repo.tao(&["apply"]).ok();
        assert_eq!(repo.read(PLAN), with_cells + &row);
        let committed = repo.git(&["show", &format!("HEAD:{PLAN}")]);
        assert!(committed.contains("A2") && committed.contains("done") == commits_the_cells);
        assert_eq!(repo.git(&["diff", "--cached"]), "");
    }
}

#[test]
fn the_users_own_edit_of_a_document_still_refuses() {
    let repo = project();
    repo.night(&["echo task >> notes.md"], &[]);
    repo.write("notes.md", "mine\none\n");
    assert_eq!(repo.refusal(&[])["code"], "dirty");
}
