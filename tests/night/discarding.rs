//! Dropping one night, and pruning old ones.

use super::*;

const BLOCKED: &str = "echo half > half.txt; echo 'STATUS: BLOCKED'";

fn date(report: &Value) -> &str {
    report["night"].as_str().unwrap()
}

fn traces(repo: &Folder) -> String {
    let list = "git for-each-ref --format='%(refname)'; ls .git/tao/runs .claude/night; ls -d ../project-*";
    repo.sh(list).stdout
}

#[test]
fn a_night_is_dropped_whole_and_its_namesake_is_not() {
    let repo = project();
    let first = repo.night(&plan(&[""]), BLOCKED, &[]);
    let second = repo.night(&plan(&[""]), BLOCKED, &[]);
    let (before, checkout) = (traces(&repo), repo.fingerprint());

    let dry = repo.json(&["night", "drop", date(&first), "--dry-run"]);
    assert_eq!(dry["dropped"][0]["refs"][0], first["tasks"][0]["kept"]);
    assert_eq!(traces(&repo), before);

    repo.tao(&["night", "drop", date(&first)]).ok();
    let again = repo.tao(&["night", "drop", date(&first), "--json"]);
    assert_eq!(again.json()["code"], "no_night");
    let left = before
        .lines()
        .filter(|line| !line.contains(date(&first)) || line.contains(date(&second)));
    assert_eq!(
        traces(&repo).lines().collect::<Vec<_>>(),
        left.collect::<Vec<_>>()
    );
    assert_eq!(repo.fingerprint(), checkout);
}

#[test]
fn a_night_with_work_in_hand_leaves_no_worktree_or_ref() {
    let repo = project();
    repo.tao_fed(&["night", "start", "-"], &plan(&[""])).ok();
    repo.tao(&["night", "next"]).ok();
    let brief = repo.json(&["night", "brief", "1"]);
    let worktree = brief["worktree"].as_str().unwrap();
    repo.write(&format!("{worktree}/half.txt"), "half done");
    repo.tao(&["night", "drop", date(&repo.report())]).ok();
    assert!(!repo.has(worktree));
    assert_eq!(
        repo.git(&["for-each-ref", "--format=%(refname)"]),
        "refs/heads/main"
    );
}

#[test]
fn neither_a_worker_nor_an_unattended_chat_can_drop_or_prune() {
    let repo = project();
    let first = repo.night(&plan(&[""]), HONEST, &[]);
    repo.tao(&["apply"]).ok();
    let both = format!(
        "{TAO} night drop {} --json; {TAO} night prune --days 0 --json",
        date(&first)
    );
    repo.night(&plan(&[""]), &format!("({both}) > ~/said; {HONEST}"), &[]);
    assert_eq!(repo.noted("said").matches("\"unattended\"").count(), 2);

    repo.sandbox.folder("home").write("plan.md", plan(&[""]));
    let in_chat =
        format!("export CLAUDE_CODE_SESSION_ID=chat; {TAO} night start ~/plan.md >&2; {both}");
    let said = repo.sh(&in_chat).stdout;
    repo.tao(&["night", "stop"]).ok();
    assert_eq!(said.matches("\"unattended\"").count(), 2, "{said}");
    repo.git(&["rev-parse", first["branch"].as_str().unwrap()]);
}

#[test]
fn pruning_drops_only_old_nights_that_hold_nothing_for_the_user() {
    let repo = project();
    let applied = repo.night(&plan(&[""]), HONEST, &[]);
    repo.tao(&["apply"]).ok();
    let accepted_night = |worker: &str| {
        repo.night(&plan(&[""]), worker, &[]);
        repo.tao(&["night", "answer", "1", "--accept"]).ok();
        repo.tao(&["apply"]).ok();
    };
    repo.commit("Ignore", &[(".gitignore", "*.csv\n")]);
    accepted_night(&format!("echo 1 > results.csv; {HONEST}"));
    accepted_night(HONEST);
    repo.sh(&format!(
        "git switch -q {} && git commit -q --allow-empty -m Mine && git switch -q main",
        repo.branch()
    ))
    .ok();
    repo.night(&plan(&[""]), HONEST, &[]);
    repo.night(&plan(&[""]), BLOCKED, &[]);

    let before = traces(&repo);
    assert_eq!(
        repo.tao(&["night", "prune"]).ok().stdout,
        "no night to drop\n"
    );
    let dry = repo.json(&["night", "prune", "--days", "0", "--dry-run"]);
    assert_eq!(traces(&repo), before);

    let pruned = repo.json(&["night", "prune", "--days", "0"]);
    assert_eq!(pruned["dropped"], dry["dropped"]);
    assert_eq!(pruned["dropped"][0]["branch"], applied["branch"]);
    let spared = pruned["spared"].as_array().unwrap();
    let why: Vec<&Value> = spared.iter().map(|night| &night["why"]).collect();
    assert_eq!(
        why,
        ["undecided", "unapplied", "changed_by_hand", "ignored_files"]
    );
    assert_eq!(
        repo.git(&["branch", "--list", "night/*"]).lines().count(),
        4
    );
}
