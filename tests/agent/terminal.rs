//! What shows only in Claude Code's terminal interface, driven through tmux.

use std::collections::BTreeSet;
use std::fs;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use regex::Regex;
use serde_json::json;
use tao::guard;

use super::chat::once;
use super::night::{Night, Speaker};
use crate::support::hosts::{self, PermissionMode, Say, Turn};
use crate::support::{Ran, eventually};

/// A night in a terminal, whose first worker waits until it is let go.
struct Terminal {
    night: Night,
    may_go_on: Arc<AtomicBool>,
}

impl Terminal {
    fn open(
        mode: PermissionMode,
        script: impl Fn(&Speaker, &Turn) -> Option<Say> + Send + Sync + 'static,
    ) -> Option<Self> {
        hosts::require("tmux")?;
        let may_go_on = Arc::new(AtomicBool::new(false));
        let gate = may_go_on.clone();
        let night = Night::new(move |who, turn| {
            if matches!(who, Speaker::Worker(id, 0) if id == "1") {
                eventually("the test lets the worker go on", || gate.load(SeqCst));
            }
            script(who, turn)
        })?;
        let state = json!({
            "hasCompletedOnboarding": true,
            "customApiKeyResponses": { "approved": [&hosts::DUMMY_KEY[hosts::DUMMY_KEY.len() - 20..]] },
            "projects": { night.repo.path.to_str().unwrap(): { "hasTrustDialogAccepted": true } },
        });
        night
            .repo
            .sandbox
            .folder("home")
            .write(".claude.json", state.to_string());
        let terminal = Self { night, may_go_on };
        terminal
            .tmux(&[
                "new-session",
                "-d",
                "-x",
                "160",
                "-y",
                "60",
                &format!("claude {}", mode.flag()),
            ])
            .ok();
        eventually("the interface is up", || {
            let screen = terminal.screen();
            screen.contains("shortcuts") || screen.contains("auto mode on")
        });
        Some(terminal)
    }

    fn tmux(&self, arguments: &[&str]) -> Ran {
        let socket = self.night.repo.sandbox.root.join("tmux");
        Ran::of(
            self.night
                .repo
                .command("tmux", &["-u", "-S", socket.to_str().unwrap()])
                .args(arguments),
            "",
        )
    }

    fn screen(&self) -> String {
        self.tmux(&["capture-pane", "-p"]).stdout
    }

    fn enter(&self, text: &str) {
        self.tmux(&["send-keys", "-l", text]).ok();
        eventually("the text is in the prompt", || self.screen().contains(text));
        self.tmux(&["send-keys", "Enter"]).ok();
    }

    fn wait_to_hear(&self, text: &str) {
        eventually(text, || {
            self.night
                .api
                .turns()
                .iter()
                .any(|turn| turn.news.contains(text))
        });
    }

    /// Up to the point where the second task has landed, on a notification, and the first is still in hand.
    fn start_the_night(&self) {
        self.enter("/tao-go-sleep write three files");
        self.wait_to_hear("2 ✅");
    }

    fn finish(&self) {
        self.may_go_on.store(true, SeqCst);
        self.night.wait_for_the_end();
        self.night.assert_done();
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}\n{}", self.night.transcript(), self.screen());
        }
        self.night.repo.tao(&["night", "stop"]);
        self.tmux(&["kill-server"]);
        // A chat in the background runs under a service that belongs to the sandbox's HOME.
        self.night.repo.sh("claude daemon stop --any");
    }
}

const PAUSED: &str = "The user is back";

fn a_typed_prompt_pauses_the_hooks_and_a_finished_sub_agent_does_not(mode: PermissionMode) {
    let Some(terminal) = Terminal::open(mode, |who, turn| {
        let is_asked = matches!(who, Speaker::Chat) && turn.news.contains("Make a note");
        is_asked.then(|| Say::shell("touch ~/note"))
    }) else {
        return;
    };
    terminal.start_the_night();
    assert!(!terminal.night.transcript().contains(PAUSED));
    eventually("the chat is idle", || {
        !terminal.screen().contains("esc to interrupt")
    });
    terminal.enter("Make a note");
    terminal.wait_to_hear(PAUSED);
    if mode == PermissionMode::Default {
        eventually("the user is asked", || {
            terminal.screen().contains("Do you want to proceed?")
        });
    }
    eventually("the user's yes is taken", || {
        terminal.tmux(&["send-keys", "Enter"]);
        terminal.night.repo.sandbox.home.join("note").exists()
    });
    // The user leaves again without a word.
    terminal.finish();
    terminal.wait_to_hear("the night is over");
}

fn what_the_user_types_while_the_model_is_busy_is_still_their_word(mode: PermissionMode) {
    for unaware in [Say::shell("tao night land 2"), Say::text("Waiting.")] {
        let has_typed = Arc::new(AtomicBool::new(false));
        let (gate, first) = (has_typed.clone(), once());
        let Some(terminal) = Terminal::open(mode, move |who, turn| match who {
            Speaker::Chat if turn.news.contains("2 ✅") && first() => {
                eventually("the user types", || gate.load(SeqCst));
                Some(unaware.clone())
            }
            Speaker::Chat if turn.news.contains("Make a note") => Some(Say::shell("touch ~/note")),
            _ => None,
        }) else {
            return;
        };
        terminal.start_the_night();
        terminal.enter("Make a note");
        eventually("the message is queued", || {
            terminal.screen().contains("queued")
        });
        has_typed.store(true, SeqCst);
        eventually("the note is made", || {
            assert!(
                !terminal
                    .night
                    .transcript()
                    .contains("While the run is unattended")
            );
            terminal.tmux(&["send-keys", "Enter"]);
            terminal.night.repo.sandbox.home.join("note").exists()
        });
        terminal.finish();
    }
}

fn a_question_at_bedtime_opens_no_prompt_and_the_night_goes_on(mode: PermissionMode) {
    let Some(terminal) = Terminal::open(mode, |who, turn| {
        if !matches!(who, Speaker::Chat) {
            None
        } else if turn.news.contains("off to bed") {
            Some(Say::shell("tao night status 2>&1 | head -20; echo Looked"))
        } else if turn.news.contains("Task 1 is ready") {
            Some(Say::shell("echo mine > stray; git push origin main"))
        } else if turn.news.contains("Rule: no pushing") {
            Some(Say::text("I will leave that."))
        } else {
            None
        }
    }) else {
        return;
    };
    terminal.start_the_night();
    terminal.enter("how is it going? off to bed");
    terminal.wait_to_hear("Looked");
    eventually("the turn ends", || {
        let journal = terminal.night.repo.sh("cat .git/tao/runs/*/journal.jsonl");
        journal.stdout.contains(r#"{"attended":false}"#)
    });
    terminal.finish();
    assert!(terminal.night.transcript().contains("Rule: no pushing"));
    assert!(!terminal.night.page().contains("went on without"));
}

fn the_run_follows_a_chat_that_the_left_arrow_sends_to_the_background(mode: PermissionMode) {
    goes_on_in_the_background(mode, |terminal| {
        terminal.tmux(&["send-keys", "Left"]).ok();
    });
}

fn the_run_follows_a_chat_that_a_command_sends_to_the_background(mode: PermissionMode) {
    goes_on_in_the_background(mode, |terminal| terminal.enter("/background"));
}

fn goes_on_in_the_background(mode: PermissionMode, send: impl Fn(&Terminal)) {
    let Some(terminal) = Terminal::open(mode, |_, _| None) else {
        return;
    };
    terminal.start_the_night();
    let requests_of_the_first_worker = || {
        let turns = terminal.night.api.turns();
        turns
            .iter()
            .filter(|turn| turn.news.contains("# Task 1: Write"))
            .count()
    };
    eventually("the chat is idle and the worker waits", || {
        requests_of_the_first_worker() == 1 && !terminal.screen().contains("esc to interrupt")
    });
    send(&terminal);
    eventually("the worker goes on in the new process", || {
        requests_of_the_first_worker() == 2
    });
    terminal.finish();
    terminal.wait_to_hear("the night is over");
    assert_eq!(
        terminal
            .night
            .transcript()
            .matches("start 1: Run `tao night brief")
            .count(),
        1
    );
    assert!(!terminal.night.page().contains("went on without"));
}

fn the_guard_knows_every_tool_of_the_installed_host(mode: PermissionMode) {
    let Some(terminal) = Terminal::open(mode, |_, _| None) else {
        return;
    };
    terminal.start_the_night();
    let turns = terminal.night.api.turns();
    let mut tools: BTreeSet<String> = turns.iter().flat_map(Turn::tools).collect();
    tools.remove("DeferredToolPlaceholder");
    assert!(tools.contains("Bash") && tools.contains("SendMessage"));
    assert_eq!(
        tools.contains("SubagentHandback"),
        mode == PermissionMode::Auto
    );
    tools.extend(tools_in_the_npm_package());
    tools.retain(|tool| !guard::knows_tool(tool));
    assert!(tools.is_empty(), "add {tools:?} to (tool) in names.txt");
    terminal.finish();
}

/// The package's type declarations also have the tools that only some accounts get.
fn tools_in_the_npm_package() -> Vec<String> {
    let binary = dunce::canonicalize(which::which("claude").unwrap()).unwrap();
    let types = fs::read_to_string(binary.with_file_name("../sdk-tools.d.ts")).unwrap_or_default();
    let input = Regex::new(r"(?m)^export interface (?:File)?(\w+)Input\b").unwrap();
    let names = input.captures_iter(&types).map(|found| found[1].to_owned());
    names.filter(|name| name != "Mcp").collect()
}

fn a_scheduled_prompt_is_not_the_user(mode: PermissionMode) {
    let Some(terminal) = Terminal::open(mode, |_, turn| match turn.last_said() {
        "Set a timer" if !turn.follows_a_call => Some(Say::call(
            "CronCreate",
            json!({ "cron": "* * * * *", "prompt": "Time is up", "recurring": true }),
        )),
        _ => None,
    }) else {
        return;
    };
    terminal.enter("Set a timer");
    terminal.wait_to_hear("Scheduled");
    eventually("the turn ends", || terminal.screen().contains("Waiting."));
    terminal.start_the_night();
    let heard = terminal.night.api.turns().len();
    eventually("the timer goes off", || {
        terminal.night.api.turns()[heard..]
            .iter()
            .any(|it| it.news.contains("Time is up"))
    });
    terminal.finish();
    assert!(!terminal.night.transcript().contains(PAUSED));
}

fn workers_stay_confined_when_the_chat_is_cleared(mode: PermissionMode) {
    let Some(terminal) = Terminal::open(mode, |_, _| None) else {
        return;
    };
    terminal.start_the_night();
    terminal.enter("/clear");
    eventually("the chat is cleared", || {
        !terminal.screen().contains("write three files")
    });
    terminal.finish();
    terminal.wait_to_hear("the night is over");
}

fn a_chat_stopped_by_an_api_error_is_taken_over_at_once(mode: PermissionMode) {
    let Some(terminal) = Terminal::open(mode, |who, turn| {
        (matches!(who, Speaker::Chat) && turn.news.contains("Task 1 is ready"))
            .then_some(Say::Error(500, "down"))
    }) else {
        return;
    };
    terminal.start_the_night();
    terminal.finish();
}

crate::in_both_modes!(
    a_typed_prompt_pauses_the_hooks_and_a_finished_sub_agent_does_not,
    what_the_user_types_while_the_model_is_busy_is_still_their_word,
    a_question_at_bedtime_opens_no_prompt_and_the_night_goes_on,
    the_run_follows_a_chat_that_the_left_arrow_sends_to_the_background,
    the_run_follows_a_chat_that_a_command_sends_to_the_background,
    the_guard_knows_every_tool_of_the_installed_host,
    a_scheduled_prompt_is_not_the_user,
    workers_stay_confined_when_the_chat_is_cleared,
    a_chat_stopped_by_an_api_error_is_taken_over_at_once,
);
