//! What the user can do about a task as it stands: each choice with its label, and the command that carries it out.

use serde::{Deserialize, Serialize};

use crate::model::{Doubt, Failure, Outcome, Reason, Ruling, Stage, State, Task, Workflow};
use crate::plan::Grade;
use crate::sys::text::{self, Language, say, shell_word};

/// What stands in a command for the words that the user has yet to write, in English and in Chinese.
pub const WORDS_TO_FILL_IN: [&str; 2] = ["YOUR WORDS", "<你的话>"];
pub const CHECK_TO_FILL_IN: &str = "NEW CHECK";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Action {
    #[serde(flatten)]
    pub ruling: Ruling,
    /// What the user must add to the ruling, and put in place of the command's placeholder.
    pub needs: Option<ToFillIn>,
    pub label: String,
    pub command: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ToFillIn {
    Word,
    Check,
}

/// The choices that fit the task. Where it needs a decision, the first is the one recommended.
pub fn actions(state: &State, task: &Task, language: Language) -> Vec<Action> {
    let mut menu = Menu {
        state,
        task,
        language,
        actions: Vec::new(),
    };
    match &task.stage {
        Stage::Assigned | Stage::Working { .. } | Stage::Delivered => {}
        Stage::Landed if task.is_proposal() => menu.for_proposal(),
        Stage::Landed => menu.for_landed(),
        Stage::Blocked => menu.for_blocked(),
        Stage::Queued => menu.for_queued(),
        Stage::Aside(reason) => menu.for_set_aside(reason),
    }
    menu.actions
}

struct Menu<'a> {
    state: &'a State,
    task: &'a Task,
    language: Language,
    actions: Vec<Action>,
}

impl Menu<'_> {
    fn for_landed(&mut self) {
        let task = self.task;
        let is_open = task.outcome() == Outcome::Confirm && !task.accepted;
        let sends_back_first = is_open && task.is_suspect() && task.commit().is_some();
        if sends_back_first {
            self.send_back_to_mend();
        }
        if is_open && task.commit().is_some() {
            self.offer(Ruling::Accept, "Keep it as it is", "保持现状");
        } else if is_open {
            // A review, say, has left no commit to keep.
            self.offer(Ruling::Accept, "Mark it as read", "标为已读");
        }
        self.send_back_with_words();
        if task.accepted {
            self.reopen();
        }
        if task.commit().is_some() || task.needs_a_decision() {
            self.give_up();
        }
    }

    /// Once accepted, it is rows of the plan, and is changed there.
    fn for_proposal(&mut self) {
        if !self.task.accepted {
            self.offer(Ruling::Accept, "Add it to the plan", "加入计划");
            self.ask(
                ToFillIn::Word,
                "Ask for another, saying what to change",
                "说明怎么改，重新提一个",
            );
            self.offer(Ruling::Drop, "End the plan here", "计划到此为止");
        }
    }

    fn for_blocked(&mut self) {
        let task = self.task;
        for hint in task.hints() {
            let words = text::one_line(hint);
            let label = say!(self.language, "Try again: {words}", "重试：{words}");
            let ruling = Ruling::Redo {
                word: Some(words),
                check: None,
            };
            self.push(ruling, None, label);
        }
        let failure = task.failures.last();
        match failure {
            Some(Failure::CommitHook { .. } | Failure::Fault(_)) => self.offer(
                Ruling::RETRY,
                "Try again, once you have fixed the cause",
                "排除原因后重试",
            ),
            Some(Failure::Conflict(_) | Failure::Worker(_)) => self.retry(),
            _ => {}
        }
        self.ask(
            ToFillIn::Word,
            "Try again with a hint from you",
            "给出提示后重试",
        );
        // An attempt is not offered where it would fail again in the same way.
        match failure {
            Some(Failure::Check(receipt)) if task.is_own_check(&receipt.command) => {
                self.take_without_check();
            }
            Some(Failure::Check(_) | Failure::Conflict(_) | Failure::CommitHook { .. }) => {}
            Some(Failure::Verdict) => self.offer(Ruling::RETRY, "Have it look again", "再验证一次"),
            _ => self.take(),
        }
        self.leave();
        self.give_up();
    }

    fn for_queued(&mut self) {
        if self.task.spec.grade == Grade::Red {
            self.ask(ToFillIn::Word, "Answer it, and run it", "回答后执行");
        } else {
            self.run_with_words();
        }
        self.take();
        self.leave();
        self.give_up();
    }

    fn for_set_aside(&mut self, reason: &Reason) {
        match reason {
            Reason::Held(held) => {
                if held.evidence.doubts.iter().any(Doubt::speaks_against) {
                    self.send_back_to_mend();
                }
                self.offer(Ruling::TAKE, "Take the whole change", "采用整个改动");
                self.send_back_with_words();
                self.leave();
            }
            Reason::CheckRefused { .. } => {
                // Elsewhere the check is kept in the user's list, and is changed there.
                if matches!(
                    self.state.header.workflow,
                    Workflow::Night | Workflow::Yushio
                ) {
                    self.ask(
                        ToFillIn::Check,
                        "Run it with another check",
                        "换一个检查再执行",
                    );
                }
                self.leave();
            }
            Reason::Dropped | Reason::Reverted => {
                if matches!(reason, Reason::Dropped) || self.task.kept_attempt().is_some() {
                    self.offer(Ruling::Undo, "Bring it back", "恢复这个任务");
                }
                return self.run_with_words();
            }
            Reason::Cancelled | Reason::DoneByUser => return self.run_with_words(),
            _ => self.run_with_words(),
        }
        self.give_up();
    }

    fn retry(&mut self) {
        self.offer(Ruling::RETRY, "Try again", "重试");
    }

    fn run_with_words(&mut self) {
        self.ask(
            ToFillIn::Word,
            "Run it with words from you",
            "附上你的说明再执行",
        );
    }

    fn send_back_to_mend(&mut self) {
        self.offer(
            Ruling::RETRY,
            "Send it back to mend what was found",
            "退回修复发现的问题",
        );
    }

    fn send_back_with_words(&mut self) {
        self.ask(
            ToFillIn::Word,
            "Send it back, saying what to mend",
            "退回重做，并说明要改什么",
        );
    }

    fn take(&mut self) {
        if self.task.kept_attempt().is_some() {
            self.offer(
                Ruling::TAKE,
                "Take the attempt as it stands, if its checks pass",
                "检查通过的话，原样采用这次尝试",
            );
        }
    }

    fn take_without_check(&mut self) {
        if self.task.kept_attempt().is_some() {
            self.offer(
                Ruling::Take {
                    without_check: true,
                },
                "Take the attempt although its own check fails",
                "跳过任务自身的检查，直接采用这次尝试",
            );
        }
    }

    fn leave(&mut self) {
        if self.task.accepted {
            self.reopen();
        } else {
            self.offer(Ruling::Accept, "Leave it for later", "以后再说");
        }
    }

    fn reopen(&mut self) {
        self.offer(Ruling::Undo, "Take back your answer", "收回你的答复");
    }

    fn give_up(&mut self) {
        if self.task.commit().is_some() {
            self.offer(Ruling::Revert, "Revert it", "撤销这个任务");
        } else {
            self.offer(Ruling::Drop, "Drop it", "放弃这个任务");
        }
    }

    fn offer(&mut self, ruling: Ruling, english: &str, chinese: &str) {
        let label = self.language.pick(english, chinese);
        self.push(ruling, None, label.to_owned());
    }

    /// Offers to queue the task again with something that the user supplies.
    fn ask(&mut self, needs: ToFillIn, english: &str, chinese: &str) {
        let label = self.language.pick(english, chinese);
        self.push(Ruling::RETRY, Some(needs), label.to_owned());
    }

    fn push(&mut self, ruling: Ruling, needs: Option<ToFillIn>, label: String) {
        let [english, chinese] = WORDS_TO_FILL_IN;
        let to_paste = match needs {
            None => ruling.clone(),
            Some(ToFillIn::Word) => Ruling::Redo {
                word: Some(self.language.pick(english, chinese).to_owned()),
                check: None,
            },
            Some(ToFillIn::Check) => Ruling::Redo {
                word: None,
                check: Some(CHECK_TO_FILL_IN.to_owned()),
            },
        };
        self.actions.push(Action {
            command: command(self.state, self.task.id(), &to_paste),
            ruling,
            needs,
            label,
        });
    }
}

/// The command that carries a ruling out. It names its run, so that it means the same after a later one has begun.
pub fn command(state: &State, id: &str, ruling: &Ruling) -> String {
    let verb = match ruling {
        Ruling::Revert => "revert",
        _ => "answer",
    };
    let header = &state.header;
    let mut words = vec!["tao", header.workflow.name()];
    let checkout = header.checkout.to_string_lossy();
    match header.workflow {
        Workflow::Night => {
            // The branch is `night/<date>`, or `night-<date>` beside a branch named `night`.
            let date = header
                .branch
                .trim_start_matches("night")
                .trim_start_matches(['/', '-']);
            words.extend(["--night", date, verb, id]);
        }
        Workflow::Loop => words.extend([verb, &checkout, id]),
        // The ID of a todo from a second list begins with that list's path.
        Workflow::Todo => match (id.rsplit_once(':'), &state.terms.first_list) {
            (Some((list, id)), _) => words.extend([verb, id, "--file", list]),
            (None, Some(list)) => words.extend([verb, id, "--file", list]),
            (None, None) => words.extend([verb, id]),
        },
        // A loop's name, if it has one, ends the name of its branch.
        Workflow::Yushio => match header.branch.split_once("yushio-") {
            Some((_, name)) => words.extend(["--loop", name, verb, id]),
            None => words.extend([verb, id]),
        },
    }
    words.extend(arguments(ruling));
    let words: Vec<_> = words.into_iter().map(shell_word).collect();
    words.join(" ")
}

fn arguments(ruling: &Ruling) -> Vec<&str> {
    match ruling {
        Ruling::Redo { word, check } => {
            let mut arguments = Vec::new();
            if let Some(check) = check {
                arguments.extend(["--check", check]);
            }
            match word {
                Some(word) if word.starts_with('-') => arguments.extend(["--", word]),
                Some(word) => arguments.push(word),
                None => arguments.push("--retry"),
            }
            arguments
        }
        Ruling::Take { without_check } if *without_check => vec!["--take", "--without-check"],
        Ruling::Take { .. } => vec!["--take"],
        Ruling::Accept => vec!["--accept"],
        Ruling::Drop => vec!["--drop"],
        Ruling::Undo => vec!["--undo"],
        Ruling::Revert => Vec::new(),
    }
}
