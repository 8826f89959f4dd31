//! What shows only in Claude Code's terminal interface, driven through tmux.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use serde_json::json;

use super::night::{Night, Speaker};
use crate::support::hosts::{self, Say, Turn};
use crate::support::{Ran, eventually};

/// A night in a terminal, whose first worker waits until it is let go.
struct Terminal {
    night: Night,
    may_go_on: Arc<AtomicBool>,
}

impl Terminal {
    fn open(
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
                "claude --permission-mode default",
            ])
            .ok();
        eventually("the interface is up", || {
            terminal.screen().contains("shortcuts")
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
    }
}

const PAUSED: &str = "The user is back";

#[test]
fn a_typed_prompt_pauses_the_hooks_and_a_finished_sub_agent_does_not() {
    let Some(terminal) = Terminal::open(|_, turn| {
        turn.news
            .contains("Make a note")
            .then(|| Say::shell("touch ~/note"))
    }) else {
        return;
    };
    terminal.start_the_night();
    assert!(!terminal.night.transcript().contains(PAUSED));

    terminal.enter("Make a note");
    terminal.wait_to_hear(PAUSED);
    eventually("the user is asked", || {
        terminal.screen().contains("Do you want to proceed?")
    });
    eventually("the user's yes is taken", || {
        terminal.tmux(&["send-keys", "Enter"]);
        terminal.night.repo.sandbox.home.join("note").exists()
    });
    // The user leaves again without a word.
    terminal.finish();
    terminal.wait_to_hear("the night is over");
}

#[test]
fn a_scheduled_prompt_is_not_the_user() {
    let Some(terminal) = Terminal::open(|_, turn| match turn.last_said() {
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

#[test]
fn workers_stay_confined_when_the_chat_is_cleared() {
    let Some(terminal) = Terminal::open(|_, _| None) else {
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

#[test]
fn a_chat_stopped_by_an_api_error_is_taken_over_at_once() {
    let Some(terminal) = Terminal::open(|who, turn| {
        (matches!(who, Speaker::Chat) && turn.news.contains("Task 1 is ready"))
            .then_some(Say::Error(500, "down"))
    }) else {
        return;
    };
    terminal.start_the_night();
    terminal.finish();
}
