//! Commit messages follow the project's history, hooks and settings.

use super::*;

fn with_message_hook(script: &str) -> Folder {
    let repo = project();
    repo.write_executable(".git/hooks/commit-msg", &format!("#!/bin/sh\n{script}\n"));
    repo
}

#[test]
fn a_commit_has_the_historys_form_and_says_what_and_why() {
    let repo = project();
    for number in 0..5 {
        repo.commit("docs: reword it", &[("README.md", &number.to_string())]);
    }
    let plan =
        "| Task | Check | Notes |\n|-|-|-|\n| Write 1 | `test -f 1.txt` | Nobody could count. |\n";
    repo.night(plan, &format!("echo 'There is now a one.'; {HONEST}"), &[]);
    assert_eq!(
        repo.git(&["log", "-1", "--format=%B", &repo.branch()])
            .trim_end(),
        "feat: write 1\n\nThere is now a one.\n\nTao-Task: 1"
    );

    repo.prefer("commit_subject: 'APP-{id} {title}'");
    repo.night(plan, HONEST, &[]);
    assert_eq!(repo.subjects(), ["APP-1 Write 1"]);
    let body = repo.git(&["log", "-1", "--format=%b", &repo.branch()]);
    assert!(body.starts_with("Nobody could count."), "{body}");
}

#[test]
fn a_message_is_reworded_until_the_hook_takes_it() {
    let repo = with_message_hook(
        r#"head -1 "$1" | grep -Eq '^[a-z]+: [^A-Z]' && ! grep -Eq '.{73}' "$1""#,
    );
    let title = format!("Write {}", "on and ".repeat(20));
    let report = repo.night(&plan(&[""]).replace("Write ", &title), HONEST, &[]);
    assert_eq!(outcomes(&report), ["verified"]);
    assert!(repo.subjects()[0].starts_with("feat: write on and"));
    assert!(!repo.page("WAKEUP.md").contains("hook"));
}

#[test]
fn a_hook_that_takes_no_message_costs_no_attempt() {
    let repo = with_message_hook("echo 'name a ticket'; exit 1");
    let worker = format!("echo $TAO_ATTEMPT >> ~/attempts; {HONEST}");
    assert_eq!(
        outcomes(&repo.night(&plan(&[""]), &worker, &[])),
        ["verified"]
    );
    assert_eq!(repo.noted("attempts"), "1\n");
    assert_eq!(repo.page("WAKEUP.md").matches("name a ticket").count(), 1);
}
