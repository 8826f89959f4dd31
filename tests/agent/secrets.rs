//! What checks, set-up, hooks and workers print is stored masked, and for the user's eyes alone.

use super::night::{Night, Speaker};
use crate::support::hosts::{PermissionMode, Say};
use crate::support::{Folder, Sandbox};

/// Prints a secret from a variable, one from a URL, one from `.env`, and one that only its shape gives away.
const LEAK: &str = r#"echo "$1 says: $PAYMENTS_KEY $DATABASE_URL $(cat "$HOME/../project/.env" | cut -d= -f2) sk-proj-$(echo canary | tr a-z A-Z)0123456789abcdefghij""#;
const STATE: &str = ".git/tao .claude/night .claude/tao contexts/todo/.tao-todo*";

fn project() -> Folder {
    let mut sandbox = Sandbox::new();
    sandbox
        .set("PAYMENTS_KEY", "CANARY-one")
        .set("DATABASE_URL", "postgres://app:CANARYtwo@db.invalid/prod");
    let repo = sandbox.repo("project", &[("leak.sh", LEAK), (".gitignore", ".env\n")]);
    repo.write(".env", "MAIL_PASSWORD=CANARY-three\n");
    repo
}

#[track_caller]
fn assert_no_canary_is_stored(folder: &Folder, places: &str) {
    let found = folder.sh(&format!("grep -rs --exclude=.env CANARY {places}"));
    assert_eq!(found.stdout, "");
}

/// The state that other users have any right to.
fn open_to_others(repo: &Folder) -> String {
    let any_right = r"\( -perm -040 -o -perm -004 -o -perm -010 -o -perm -001 \)";
    repo.sh(&format!("find {STATE} {any_right}")).stdout
}

#[test]
fn no_secret_reaches_a_report_a_log_a_list_or_a_brief() {
    let repo = project();
    repo.write(".claude/tao.yaml", "run: { setup: ['sh leak.sh set-up'] }");
    repo.write_executable(
        ".git/hooks/pre-commit",
        "#!/bin/sh\n[ ! -e 2.txt ] || { sh leak.sh hook; exit 1; }",
    );
    let check = "[ ! -e 1.txt ] || { sh leak.sh check; exit 1; }";
    let worker = r#"cat >> ~/briefs; touch $TAO_TASK_ID.txt; sh leak.sh stderr >&2; echo 'STATUS: DONE'; echo "NOTE: $(sh leak.sh worker)""#;
    let flags = ["--check", check, "--agent-cmd", worker];
    let night = repo.tao_fed(
        &[&["night", "run", "-"], &flags[..]].concat(),
        "- [ ] One\n- [ ] Two\n",
    );
    repo.tao(&["todo", "add", "One"]).ok();
    let todo = repo.tao(&[
        "todo",
        "run",
        "--check",
        "sh leak.sh todo; [ ! -e new ]",
        "--agent-cmd",
        "touch new",
    ]);

    assert!(!format!("{night:?}{todo:?}").contains("CANARY"));
    assert_no_canary_is_stored(&repo, ". ~");
    let stored = repo
        .sh("cat .git/tao/runs/*/journal.jsonl .git/tao/runs/*/logs/*")
        .stdout;
    let masked = "says: [masked] postgres://app:[masked]@db.invalid/prod [masked] [masked]";
    for source in ["set-up", "hook", "check", "stderr", "worker", "todo"] {
        assert!(
            stored.contains(&format!("{source} {masked}")),
            "{source}: {stored}"
        );
    }
    assert!(repo.sandbox.folder("home").read("briefs").contains(masked));
}

#[test]
fn a_chats_worker_is_masked_too() {
    let arrange = |sandbox: &mut Sandbox| _ = sandbox.set("PAYMENTS_KEY", "CANARY-one");
    let Some(night) = Night::with(arrange, |who, _| match who {
        Speaker::Worker(id, 0) if id == "2" => Some(Say::shell(
            "git push https://me:CANARYtwo@host.invalid/repo",
        )),
        Speaker::Worker(id, 2) if id == "2" => Some(Say::text(
            "Task 2 is ready.\nSTATUS: DONE\nASSUMPTION: the key is CANARY-one",
        )),
        _ => None,
    }) else {
        return;
    };
    night.chat(PermissionMode::Default, "/tao-go-sleep");
    night.wait_for_the_end();
    let page = night.page();
    assert!(
        page.contains("me:[masked]@") && page.contains("the key is [masked]"),
        "{page}"
    );
    assert_no_canary_is_stored(&night.repo, ".");
    assert_eq!(
        night.repo.sh("find ~/.tao/chats -prune -perm -001").stdout,
        ""
    );
}

#[test]
fn state_is_private_and_older_state_becomes_so_when_it_is_opened() {
    let repo = project();
    let worker = ["--agent-cmd", "touch new; echo 'STATUS: DONE'"];
    repo.tao_fed(
        &[&["night", "run", "-"], &worker[..]].concat(),
        "- [ ] One\n",
    )
    .ok();
    repo.tao(&["todo", "add", "One"]).ok();
    repo.tao(&[&["todo", "run"], &worker[..]].concat()).ok();
    assert_eq!(open_to_others(&repo), "");
    // The user's own files are made as any other.
    repo.sh("touch plain").ok();
    let permissions = |name| repo.path.join(name).metadata().unwrap().permissions();
    assert_eq!(permissions("contexts/todo/TODO.md"), permissions("plain"));

    repo.sh(&format!("chmod -R go+rX {STATE}")).ok();
    repo.tao(&["night", "report"]).ok();
    repo.tao(&["todo", "add", "Two"]).ok();
    assert_eq!(open_to_others(&repo), "");
}
