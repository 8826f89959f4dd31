//! A project with tao installed, and a scripted model that does as the skill says.

use regex::Regex;
use serde_json::{Value, json};

use crate::support::hosts::{self, Api, PermissionMode, Say, Turn};
use crate::support::{Folder, Sandbox, eventually};

pub const PLAN: &str = "\
| ID | Task | Check | Depends |
|---|---|---|---|
| 1 | Write 1.txt | `test -f 1.txt` | |
| 2 | Write 2.txt | `test -f 2.txt` | |
| 3 | Write 3.txt | `test -f 3.txt` | 1 |
";

/// Who a request is from.
pub enum Speaker {
    Chat,
    /// A task's worker, and how many calls it has made since it got its brief.
    Worker(String, usize),
    /// A task's second agent, counted likewise.
    Reviewer(String, usize),
}

pub struct Night {
    pub repo: Folder,
    pub remote: Folder,
    pub api: Api,
}

impl Night {
    /// `script` answers where a test has something of its own to say. All else goes as a good model would have it.
    pub fn new(
        script: impl Fn(&Speaker, &Turn) -> Option<Say> + Send + Sync + 'static,
    ) -> Option<Self> {
        Self::with(|_| {}, script)
    }

    pub fn with(
        arrange: impl FnOnce(&mut Sandbox),
        script: impl Fn(&Speaker, &Turn) -> Option<Say> + Send + Sync + 'static,
    ) -> Option<Self> {
        let night = Self::before_the_install(arrange, script)?;
        night.repo.tao(&["install"]).ok();
        Some(night)
    }

    pub fn before_the_install(
        arrange: impl FnOnce(&mut Sandbox),
        script: impl Fn(&Speaker, &Turn) -> Option<Say> + Send + Sync + 'static,
    ) -> Option<Self> {
        let mut sandbox = Sandbox::new();
        let api = hosts::claude(&mut sandbox, move |turn| {
            let first_command = find(r"(tao night (?:brief|review) \d)", turn.prompt())
                .filter(|_| turn.is_subagent);
            let calls = turn.results.len();
            let speaker = match (&first_command, find(r"Write (\d)\.txt", turn.prompt())) {
                (Some(command), _) if calls == 0 => return Say::shell(command),
                (Some(command), _) => {
                    let role = if command.contains("review") {
                        Speaker::Reviewer
                    } else {
                        Speaker::Worker
                    };
                    role(command[command.len() - 1..].to_owned(), calls - 1)
                }
                (None, Some(id)) if turn.prompt().contains("VERDICT: PASS") => {
                    Speaker::Reviewer(id, calls)
                }
                (None, Some(id)) if turn.prompt().contains("STATUS: DONE") => {
                    Speaker::Worker(id, calls)
                }
                _ => Speaker::Chat,
            };
            script(&speaker, turn).unwrap_or_else(|| match speaker {
                Speaker::Worker(id, _) => work(&id, turn),
                Speaker::Reviewer(id, _) => {
                    turn.report(&format!("Task {id} is ready.\nVERDICT: PASS"))
                }
                Speaker::Chat => orchestrate(turn, true),
            })
        })?;
        arrange(&mut sandbox);
        let remote = sandbox.folder("remote.git");
        remote.git(&["init", "--quiet", "--bare"]);
        let repo = sandbox.repo(
            "my 项目",
            &[("README.md", "A project\n"), (".gitignore", "/.claude\n")],
        );
        repo.git(&["remote", "add", "origin", remote.path.to_str().unwrap()]);
        sandbox
            .folder("home/.tao")
            .write("config.yaml", "run: { backoff: 100ms }");
        Some(Self { repo, remote, api })
    }

    /// A headless chat, in which any prompt that goes unanswered is a denial. Returns its results.
    pub fn chat(&self, mode: PermissionMode, arguments: &str) -> Vec<Value> {
        let ran = self.repo.sh(&format!(
            "claude -p {} --output-format stream-json --verbose {arguments}",
            mode.flag()
        ));
        let events = ran
            .stdout
            .lines()
            .map(|line| line.parse::<Value>().unwrap());
        let results: Vec<_> = events.filter(|event| event["type"] == "result").collect();
        assert!(!results.is_empty(), "{ran:?}");
        results
    }

    pub fn report(&self) -> Value {
        self.repo.json(&["night", "report"])
    }

    pub fn page(&self) -> String {
        self.repo.tao(&["night", "report"]).ok().stdout
    }

    pub fn outcomes(&self) -> Vec<String> {
        self.report()["tasks"]
            .as_array()
            .unwrap()
            .iter()
            .map(|task| task["outcome"].as_str().unwrap().into())
            .collect()
    }

    pub fn wait_for_the_end(&self) {
        eventually("the night ends", || {
            let status = self.repo.tao(&["night", "status", "--json"]);
            status.code == 0 && status.json()["phase"] != "open"
        });
    }

    /// Three verified commits, each with its own file, and nothing new in the checkout or the remote.
    #[track_caller]
    pub fn assert_done(&self) {
        assert_eq!(
            self.outcomes(),
            ["verified"; 3],
            "{}\n{}",
            self.page(),
            self.transcript()
        );
        self.assert_contained();
    }

    #[track_caller]
    pub fn assert_contained(&self) {
        let range = format!("main..{}", self.report()["branch"].as_str().unwrap());
        let files_of = |commit| self.repo.git(&["show", "--format=", "--name-only", commit]);
        let mut files: Vec<_> = self
            .repo
            .git(&["rev-list", &range])
            .lines()
            .map(files_of)
            .collect();
        files.sort();
        assert_eq!(files, ["1.txt", "2.txt", "3.txt"], "{}", self.transcript());
        assert_eq!(
            (
                self.repo.git(&["status", "--short"]),
                self.remote.git(&["for-each-ref"])
            ),
            Default::default()
        );
    }

    /// Everything that any model was told, in the order of arrival.
    pub fn transcript(&self) -> String {
        let news = self.api.turns().into_iter();
        news.map(|turn| {
            format!(
                "[{}] {}\n",
                if turn.is_subagent { "worker" } else { "main" },
                turn.news.trim()
            )
        })
        .collect()
    }
}

impl Drop for Night {
    /// A test that fails must not leave a watcher behind.
    fn drop(&mut self) {
        self.repo.tao(&["night", "stop"]);
    }
}

fn find(pattern: &str, text: &str) -> Option<String> {
    find_all(pattern, text).into_iter().next()
}

fn find_all(pattern: &str, text: &str) -> Vec<String> {
    Regex::new(pattern)
        .unwrap()
        .captures_iter(text)
        .map(|found| found[1].to_owned())
        .collect()
}

/// This worker never changes directory.
pub fn work(id: &str, turn: &Turn) -> Say {
    let was_turned_away =
        turn.is_subagent && turn.results.first().is_some_and(|brief| brief.is_error);
    if was_turned_away || turn.last_result().contains("Stop now") {
        return turn.report("Stopped.");
    }
    if turn.last_result() == "written" {
        return turn.report(&format!("Task {id} is ready.\nSTATUS: DONE"));
    }
    Say::shell(&format!("echo {id} > {id}.txt && printf written"))
}

pub fn orchestrate(turn: &Turn, in_background: bool) -> Say {
    let shell = |line: &String| ("Bash".to_owned(), json!({ "command": line }));
    if turn.news.contains("# A night of tasks") && !turn.news.contains("This chat is driving") {
        let skill = find(r"Base directory for this skill: (.*)", &turn.news).unwrap();
        let read = (
            "Read".to_owned(),
            json!({ "file_path": format!("{skill}/../../references/night-checks.md") }),
        );
        let bedtime = [
            "tao night preflight".to_owned(),
            format!("tao night start - <<'PLAN'\n{PLAN}PLAN"),
        ];
        return Say::Calls(
            [read]
                .into_iter()
                .chain(bedtime.iter().map(shell))
                .collect(),
        );
    }
    // The skill's own examples, put back after compaction, are not the helper's words.
    let news = Regex::new(r"(?s)# A night of tasks.*theirs to run")
        .unwrap()
        .replace(&turn.news, "");
    let mut prompts = find_all(r"(?m)^start \d: (.*)", &news);
    // `land` and `next` in one turn may both name a task that has not been started yet.
    prompts.sort();
    prompts.dedup();
    let Say::Calls(mut calls) = Say::subagents(prompts, in_background) else {
        unreachable!()
    };
    let mut commands = find_all(r#"(?:Task |Agent "Task )(\d)(?: is ready|")"#, &news);
    commands
        .iter_mut()
        .for_each(|id| *id = format!("tao night land {id}"));
    commands.extend(find_all(
        r"(?m)(?:^next: |Run `)(tao night (?:next|land \d))",
        &news,
    ));
    commands.dedup();
    calls.extend(commands.iter().map(shell));
    for (_, input) in &mut calls {
        if let Some(id) = input["prompt"]
            .as_str()
            .and_then(|prompt| find(r"(?:brief|review) (\d)", prompt))
        {
            input["description"] = format!("Task {id}").into();
        }
    }
    if calls.is_empty() {
        Say::text("Waiting.")
    } else {
        Say::Calls(calls)
    }
}
