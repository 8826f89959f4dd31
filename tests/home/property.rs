//! Any mix of tasks landing and of the user rewriting, switching and applying loses no task, applies none twice and
//! brings no abandoned commit back. `TAO_CASES=200` tries more mixes, and `TAO_SEED` others.
//!
//! Each task adds a line that names it to a file: one of its own, the changelog, or the notes, which the user adds to
//! as well. Each commit of the user's adds a file of its own. So what a commit holds can be read off its tree.

use std::collections::BTreeSet;
use std::env;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use super::*;

#[derive(Debug, Clone, Copy)]
enum Place {
    OwnFile,
    Changelog,
    Notes,
}

#[derive(Debug, Clone, Copy)]
enum Step {
    Land(Place),
    Commit(Place),
    /// Replaces the last commit's file with another.
    Amend,
    /// Onto a new commit, as after a pull.
    Rebase,
    DropLastCommit,
    SwitchBranch,
    SquashOwnCommits,
    SquashMergeTheWork,
    CherryPick(usize),
    ApplyOne(usize),
    ApplyAll,
}

fn steps() -> impl Strategy<Value = Vec<Step>> {
    use Step::*;
    let place = || select(&[Place::OwnFile, Place::Changelog, Place::Notes, Place::Notes][..]);
    let rewrite = select(
        &[
            Amend,
            Rebase,
            DropLastCommit,
            SwitchBranch,
            SquashOwnCommits,
        ][..],
    );
    let step = prop_oneof![
        5 => place().prop_map(Land),
        3 => place().prop_map(Commit),
        5 => rewrite,
        1 => Just(SquashMergeTheWork),
        1 => (0..4usize).prop_map(CherryPick),
        1 => (0..4usize).prop_map(ApplyOne),
        1 => Just(ApplyAll),
    ];
    prop::collection::vec(step, 8..16)
}

struct User {
    repo: Folder,
    tasks: Vec<String>,
    /// Those that `tao apply` has put on one of their branches. What becomes of them there is the user's affair.
    applied: BTreeSet<String>,
    commits: usize,
}

impl User {
    fn new() -> Self {
        let repo = project();
        repo.commit("Log", &[("CHANGELOG.md", "# Changes\n\n- Old\n")]);
        repo.sh("git tag start && git branch side").ok();
        Self {
            repo,
            tasks: Vec::new(),
            applied: BTreeSet::new(),
            commits: 0,
        }
    }

    fn take(&mut self, step: Step) {
        let repo = self.repo.clone();
        let own_commits = repo.git(&["rev-list", "--count", "start.."]);
        let own_commits: usize = own_commits.parse().unwrap();
        // The user gives up when git meets a conflict.
        let attempt = |command: &str| {
            repo.sh(&format!(
                "{command} || git rebase --abort || git reset -q --hard"
            ))
            .ok();
        };
        match step {
            Step::Land(place) => {
                let id = format!("T{:03}", self.tasks.len() + 1);
                repo.todo(&id, &add_line(place, &format!("task-{id}")));
                self.tasks.push(id);
                self.assert_branch_is_users_commit_and_waiting_tasks();
            }
            Step::Commit(place) => self.commit(place, ""),
            Step::Amend if own_commits > 0 => {
                repo.sh("git diff --name-only HEAD^ HEAD -- 'mine-*' | xargs rm -f")
                    .ok();
                self.commit(Place::OwnFile, "--amend");
            }
            Step::Rebase => {
                let branch = repo.git(&["branch", "--show-current"]);
                repo.git(&["switch", "-qC", "upstream", "start"]);
                self.commit(Place::OwnFile, "");
                attempt(&format!("git rebase -q upstream {branch}"));
            }
            Step::DropLastCommit if own_commits > 0 => attempt("git reset -q --hard HEAD^"),
            Step::SwitchBranch => {
                let is_on_main = repo.git(&["branch", "--show-current"]) == "main";
                repo.git(&["switch", "-q", if is_on_main { "side" } else { "main" }]);
            }
            Step::SquashOwnCommits if own_commits > 1 => {
                attempt("git reset -q --soft HEAD~2 && git commit -qm Squashed");
            }
            // Only while that is ahead of their commit: else git itself would bring back what they have abandoned.
            Step::SquashMergeTheWork => attempt(
                "git merge-base --is-ancestor $(git log -1 --format=%H --invert-grep --grep=Tao-Task tao/todo) HEAD \
                 && [ -z \"$(git rev-list tao/todo..)\" ] && git merge -q --squash tao/todo && git commit -qm Work",
            ),
            Step::CherryPick(pick) => {
                if let Some(id) = self.waiting_task(pick) {
                    attempt(&format!("git cherry-pick 'tao/todo^{{/Tao-Task: {id}}}'"));
                }
            }
            Step::ApplyOne(pick) => {
                if let Some(id) = self.waiting_task(pick) {
                    self.apply(&[&id]);
                }
            }
            Step::ApplyAll => self.get_everything_home(),
            Step::Amend | Step::DropLastCommit | Step::SquashOwnCommits => {}
        }
    }

    fn commit(&mut self, place: Place, flags: &str) {
        self.commits += 1;
        let name = format!("mine-{}", self.commits);
        let edit = add_line(place, &name);
        let commit =
            format!("{edit}; echo {name} > {name}.md; git add -A; git commit -qm {name} {flags}");
        self.repo.sh(&commit).ok();
    }

    /// The lines that name a task, or a commit of the user's, in a commit's tree. One that is there twice is listed twice.
    fn lines(&self, commit: &str, kind: &str) -> Vec<String> {
        let found = self
            .repo
            .sh(&format!("git grep -ho '{kind}-.*' {commit} | sort"));
        let lines = found.stdout.lines();
        lines
            .map(|line| line[kind.len() + 1..].to_owned())
            .collect()
    }

    /// The tasks that the user's commit has, and those that still wait for it.
    fn due(&self) -> Vec<String> {
        let has = self.lines("HEAD", "task");
        let mut due = self.tasks.clone();
        due.retain(|id| has.contains(id) || !self.applied.contains(id));
        due
    }

    fn waiting_task(&self, pick: usize) -> Option<String> {
        let (has, mut waiting) = (self.lines("HEAD", "task"), self.due());
        waiting.retain(|id| !has.contains(id));
        waiting.get(pick % waiting.len().max(1)).cloned()
    }

    fn assert_branch_is_users_commit_and_waiting_tasks(&self) {
        assert_eq!(self.repo.git(&["rev-list", "tao/todo..HEAD"]), "");
        assert_eq!(self.lines("tao/todo", "task"), self.due());
        assert_eq!(self.lines("tao/todo", "mine"), self.lines("HEAD", "mine"));
    }

    /// Returns whether it went through. The only refusal that may come is a conflict.
    fn apply(&mut self, ids: &[&str]) -> bool {
        let (mine, before) = (self.lines("HEAD", "mine"), self.lines("HEAD", "task"));
        let ran = self.repo.tao(&[&["apply", "--json"], ids].concat());
        assert!(ran.code == 0 || ran.json()["code"] == "conflict", "{ran:?}");
        let mut expected = before;
        for id in ran.json()["applied"].as_array().into_iter().flatten() {
            self.applied.insert(id.as_str().unwrap().to_owned());
            expected.push(id.as_str().unwrap().to_owned());
        }
        expected.sort();
        assert_eq!(self.lines("HEAD", "task"), expected);
        assert_eq!(self.lines("HEAD", "mine"), mine);
        assert_eq!(self.repo.git(&["status", "--porcelain"]), "");
        ran.code == 0
    }

    fn get_everything_home(&mut self) {
        let due = self.due();
        if !self.apply(&[]) {
            assert_eq!(
                self.repo.json(&["apply", "--resolve"])["next"],
                "tao todo run"
            );
            self.repo.run_todos();
            assert!(self.apply(&[]));
        }
        assert_eq!(self.lines("HEAD", "task"), due);
    }
}

fn add_line(place: Place, line: &str) -> String {
    match place {
        Place::OwnFile => format!("echo {line} > {line}.md"),
        Place::Changelog => format!("echo '- {line}' >> CHANGELOG.md"),
        Place::Notes => format!("echo {line} >> notes.md"),
    }
}

fn setting<T: std::str::FromStr>(name: &str) -> Option<T> {
    env::var(name).ok()?.parse().ok()
}

proptest! {
    #![proptest_config(Config {
        cases: setting("TAO_CASES").unwrap_or(6),
        rng_seed: RngSeed::Fixed(setting("TAO_SEED").unwrap_or(1)),
        max_shrink_iters: 30,
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn no_task_is_lost_or_applied_twice_and_nothing_abandoned_comes_back(steps in steps()) {
        let mut user = User::new();
        user.take(Step::Land(Place::Notes));
        for step in steps {
            user.take(step);
        }
        user.get_everything_home();
    }
}
