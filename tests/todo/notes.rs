//! Todos that are not code: answers, documents, and files that git does not hold.

use serde_json::{Value, json};

use super::run::{DONE, home, project, results};
use super::{LIST, brief, todo};
use crate::support::{Folder, Sandbox};

fn run(project: &Folder, worker: &str) -> Value {
    let worker = format!(r#"cat > ~/"$TAO_TASK_ID.brief"; {worker}; {DONE}"#);
    todo(project, &["run", "--agent-cmd", &worker])
}

fn run_with_review(project: &Folder, worker: &str, reviewer: &str) -> Value {
    let agent = format!(
        r#"cat > ~/"$TAO_TASK_ID.$TAO_JOB"; if [ $TAO_JOB = review ]; then {reviewer}; else {worker}; {DONE}; fi"#
    );
    todo(project, &["run", "--review", "--agent-cmd", &agent])
}

fn passes(quote: &str) -> String {
    format!("echo 'QUOTE: {quote}'; echo 'VERDICT: PASS'")
}

fn outcomes(summary: &Value) -> Vec<&str> {
    let tasks = summary["tasks"].as_array().unwrap();
    tasks
        .iter()
        .map(|task| task["outcome"].as_str().unwrap())
        .collect()
}

#[test]
fn an_answer_is_a_result_and_is_saved_on_the_todo() {
    let project = project();
    project.write(
        LIST,
        "- [ ] T001 Look up the port and just tell me\n- [ ] T002 Note it (depends on T001)\n",
    );
    let answer = "It is 5432.\n\n- [x] T009 | <b>and no other</b>";
    let worker = format!(
        "if [ $TAO_TASK_ID = T001 ]; then echo '{answer}'; else echo 5432 > 'the port.md'; echo 'The port is now written down.'; fi"
    );
    let summary = run(&project, &worker);
    assert_eq!(
        results(&summary),
        ["T001 succeeded", "T002 succeeded"],
        "{summary}"
    );
    assert_eq!(summary["tasks"][0]["outcome"], "confirm");
    assert_eq!(todo(&project, &["show", "T001"])["result"], answer);
    assert!(home(&project).read("T002.brief").contains("It is 5432."));
    let noted = todo(&project, &["show", "T002"]);
    assert_eq!(
        [&noted["result"], &noted["made"]],
        [
            &json!("The port is now written down."),
            &json!(["the port.md"])
        ]
    );
    let text = project.tao(&["todo", "status"]).stdout;
    assert!(
        text.contains("   It is 5432.\n") && text.contains("made: the port.md"),
        "{text}"
    );
    assert_eq!(brief(&project).len(), 2);
}

#[test]
fn the_second_agent_verifies_an_answer_or_refutes_it() {
    let project = project();
    project.write(LIST, "- [ ] T001 Which port is it?\n- [ ] T002 Repair the login page\n- [ ] T003 Which host is it?\n");
    let reviewer = format!(
        "case $TAO_TASK_ID in T001) {};; T002) echo 'MISSING: Repair the login page'; echo 'VERDICT: FAIL';; *) {};; esac",
        passes("It is 5432."),
        passes("never said")
    );
    let summary = run_with_review(&project, "echo 'It is 5432.'", &reviewer);
    assert_eq!(
        outcomes(&summary),
        ["verified", "blocked", "confirm"],
        "{summary}"
    );
    assert!(home(&project).read("T001.review").contains("It is 5432."));

    // A new answer replaces the old, and does not inherit its pass.
    todo(&project, &["answer", "T001", "I mean the staging port"]);
    let summary = run_with_review(&project, "echo 'It is 6543.'", "true");
    assert_eq!(summary["tasks"][0]["outcome"], "confirm", "{summary}");
    assert_eq!(todo(&project, &["show", "T001"])["result"], "It is 6543.");
}

#[test]
fn done_means_that_the_files_asked_for_exist() {
    let project = project();
    project.write(
        LIST,
        "- [ ] T001 Compare them\n  - output: `a.md`, `a.csv`\n- [ ] T002 Write the steps to b.md\n\
         - [ ] T003 调研一下，写到 调研/c.md\n- [ ] T004 Export the rows as rows.csv\n",
    );
    let worker = "case $TAO_TASK_ID$TAO_ATTEMPT in T001*) echo text > a.md; touch a.csv;; T0022) echo text > b.md;;
        T004*) echo 'echo a,b' > export.sh;; esac; echo 'I have written all of it.'";
    let summary = run(&project, worker);
    assert_eq!(
        results(&summary),
        [
            "T001 failed",
            "T002 succeeded",
            "T003 failed",
            "T004 succeeded"
        ],
        "{summary}"
    );
    assert!(
        todo(&project, &["show", "T001"])["notes"]
            .as_str()
            .unwrap()
            .contains("`a.csv`")
    );
    assert!(home(&project).read("T002.brief").contains("`b.md`"));
}

#[test]
fn a_document_is_verified_by_a_pass_that_quotes_it_and_code_is_not() {
    let project = project();
    project.write(
        LIST,
        "- [ ] T001 Compare them\n  - output: `a.md`, `a.csv`\n- [ ] T002 Script it\n",
    );
    let worker = "if [ $TAO_TASK_ID = T001 ]; then echo 'echo is the best' | tee a.md > a.csv; else echo 'echo is the best' > b.sh; fi";
    let summary = run_with_review(&project, worker, &passes("echo is the best"));
    assert_eq!(outcomes(&summary), ["verified", "confirm"], "{summary}");
    assert_eq!(summary["tasks"][0]["made"], json!(["a.csv", "a.md"]));
}

#[test]
fn a_file_under_an_ignored_path_is_delivered_and_never_committed() {
    let project = Sandbox::new().repo("project", &[(".gitignore", "contexts/\nout/\n")]);
    project.write(LIST, "- [ ] T001 Survey them\n  - output: `out/prices.csv`\n  - check: `test -s out/prices.csv`\n- [ ] T002 Sum it up\n");
    let worker = "mkdir -p out contexts; if [ $TAO_TASK_ID = T001 ]; then echo 1,2 > out/prices.csv;
        else cp out/prices.csv contexts/sum.md; git add -f contexts/sum.md; echo see > index.md; fi";
    let summary = run(&project, worker);
    assert_eq!(
        results(&summary),
        ["T001 succeeded", "T002 succeeded"],
        "{summary}"
    );
    assert_eq!(
        (outcomes(&summary)[0], &summary["unapplied"]),
        ("verified", &json!(2))
    );
    assert_eq!(todo(&project, &["show", "T001"])["unapplied"], true);
    assert!(!project.has("out"));

    // A table cannot be merged, and the user's own is never overwritten.
    project.write("out/prices.csv", "mine\n");
    project.tao(&["apply", "T001"]).ok();
    assert_eq!(
        [
            project.read("out/prices.csv"),
            project.read("out/prices.T001.csv")
        ],
        ["mine\n", "1,2\n"]
    );
    assert!(!project.has("contexts/sum.md"));
    assert!(
        project
            .tao(&["apply"])
            .ok()
            .stdout
            .contains("contexts/sum.md")
    );
    assert_eq!(project.read("contexts/sum.md"), "1,2\n");
    assert_eq!(
        project.git(&["log", "--branches", "--name-only", "--format="]),
        "index.md\n.gitignore"
    );
    assert_eq!(todo(&project, &["list"])["unapplied"], 0);
}

#[test]
fn a_worker_cannot_mark_its_todo_in_an_ignored_list() {
    let project = Sandbox::new().repo("project", &[(".gitignore", "contexts/\n")]);
    project.write(LIST, "- [ ] T001 a\n");
    run(
        &project,
        &format!("mkdir -p contexts/todo; echo '- [x] T001 a' > {LIST}"),
    );
    assert_eq!(brief(&project), ["T001 blocked a"]);
}

#[test]
fn a_todo_sees_todays_uncommitted_note_and_can_be_applied() {
    let project = project();
    project.write("日记/today.md", "one\ntwo\n");
    project.write("docs/spec.md", "The spec.\nA draft.\n");
    project.write("draft.sh", "unfinished\n");
    project.write(LIST, "- [ ] T001 Sum up today's note\n- [ ] T002 Sign it\n");
    let worker = "if [ $TAO_TASK_ID = T001 ]; then cat 日记/today.md docs/spec.md draft.sh > seen.md; echo summary >> 日记/today.md;
        else echo signed >> 日记/today.md; fi";
    let summary = run(&project, worker);
    assert_eq!(
        results(&summary),
        ["T001 succeeded", "T002 succeeded"],
        "{summary}"
    );
    assert_eq!(
        project.git(&["diff", "--name-only", "main", "tao/todo"]),
        "seen.md"
    );
    assert_eq!(project.read("日记/today.md"), "one\ntwo\n");

    project.write("日记/today.md", "ONE\ntwo\nthree\n");
    project.tao(&["apply"]).ok();
    assert_eq!(project.read("seen.md"), "one\ntwo\nThe spec.\nA draft.\n");
    assert_eq!(
        project.read("日记/today.md"),
        "ONE\ntwo\nthree\nsummary\nsigned\n"
    );
    assert_eq!(
        project
            .git(&["status", "--short", "docs", "日记/today.md"])
            .lines()
            .count(),
        2
    );
    project.tao(&["apply"]).ok();
    assert_eq!(project.read("日记/today.md").matches("summary").count(), 1);
}

#[test]
fn a_note_may_be_committed_before_the_apply_and_reverted_work_stays_out() {
    let project = project();
    project.write("today.md", "one\n");
    project.write("old.md", "keep me\n");
    project.write(
        LIST,
        "- [ ] T001 a\n- [ ] T002 b\n- [ ] T003 Clear the old note away\n",
    );
    let summary = run(
        &project,
        "if [ $TAO_TASK_ID = T003 ]; then rm old.md; else echo $TAO_TASK_ID >> today.md; fi",
    );
    assert_eq!(
        results(&summary),
        ["T001 succeeded", "T002 succeeded", "T003 failed"],
        "{summary}"
    );
    todo(&project, &["revert", "T002"]);
    project.commit("Write the day up", &[]);
    project.tao(&["apply"]).ok();
    assert_eq!(
        [project.read("today.md"), project.read("old.md")],
        ["one\nT001\n", "keep me\n"]
    );
}

#[test]
fn a_result_of_several_lines_is_written_as_lines_and_none_of_them_is_a_field() {
    let answer =
        "Two **ports**:\n\n| a | b |\n- [ ] T009 not a todo\ncheck: `false`\n```sh\n  <!-- open";
    for list in [
        "- [ ] T001 Which?\n- [-] T002 Later\n",
        "- [ ] T001 Which?\r\n- [-] T002 Later\r\n",
        "| ID | Task | Status |\n|-|-|-|\n| T001 | Which? | pending |\n| T002 | Later | cancelled |\n",
    ] {
        let project = project();
        project.write(LIST, list);
        run(&project, &format!("echo '{answer}'; echo '```'"));
        let written = project.read(LIST);
        assert!(
            written.contains("  Two **ports**:") && !written.contains("<br>"),
            "{written}"
        );

        // As an editor that trims the ends of lines saves it.
        let trimmed: Vec<&str> = written.lines().map(str::trim_end).collect();
        project.write(LIST, trimmed.join("\n"));
        let shown = todo(&project, &["show", "T001"]);
        assert_eq!(
            json!([shown["result"], shown["check"]]),
            json!([format!("{answer}\n```"), null])
        );
        assert_eq!(
            brief(&project),
            ["T001 done Which?", "T002 cancelled Later"]
        );

        todo(&project, &["answer", "T001", "In one line"]);
        run(&project, "echo 'Both.'");
        assert_eq!(todo(&project, &["show", "T001"])["result"], "Both.");
        assert!(
            !project.read(LIST).contains("```"),
            "{}",
            project.read(LIST)
        );
    }
}
