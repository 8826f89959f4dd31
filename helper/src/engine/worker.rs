//! Calling a headless agent for a task, and what each way of ending means for the run.

use std::process::Command;
use std::time::Duration;

use anyhow::{Result, bail};
use jiff::Timestamp;

use super::checker::Cancelled;
use super::{Candidate, Policy, Run};
use crate::agent::{Ending, Reply, Request};
use crate::model::{
    Agent, Answer, Event, Failure, Halt, Left, LeftBecause, Reason, Setback, Stage, Task, Wait,
    WaitCause,
};
use crate::sys::text;

const LONGEST_BACKOFF: Duration = Duration::from_mins(15);
const REVIEWER: &str = include_str!("../../../references/worker-reviewer.md");

#[derive(Clone, Copy, PartialEq)]
enum Job {
    Work,
    Review,
}

impl Run {
    /// Takes an assigned task as far as delivery. A fault here costs the task an attempt, never the run.
    pub(super) fn work(
        &self,
        id: &str,
        agent: &Agent,
        budget_usd: Option<f64>,
        policy: &dyn Policy,
    ) -> Result<()> {
        if !matches!(self.state()?.task(id)?.stage, Stage::Assigned) {
            return Ok(());
        }
        self.try_work(id, agent, budget_usd, policy)
            .or_else(|error| {
                if self.is_disk_full() {
                    return Err(error);
                }
                self.set_back(id, Setback::Failed(Failure::Fault(format!("{error:#}"))))
            })
    }

    fn try_work(
        &self,
        id: &str,
        agent: &Agent,
        budget_usd: Option<f64>,
        policy: &dyn Policy,
    ) -> Result<()> {
        let brief = self.brief(id, policy)?;
        if self.must_stop(policy) {
            return self.set_back(id, Setback::Interrupted);
        }
        let reply = self.ask(
            self.state()?.task(id)?,
            agent,
            Job::Work,
            &brief.text,
            budget_usd,
            policy,
        )?;
        let failed =
            |why: String| Setback::Failed(Failure::Worker(text::last_part(&why, 2000).to_owned()));
        self.wait_or_halt(&reply.ending)?;
        let setback = match reply.ending {
            Ending::Answered => return self.deliver(id, Some(Answer::parse(&reply.answer))),
            Ending::Failed(why) => failed(why),
            Ending::TurnLimit => failed("It reached the turn limit.".to_owned()),
            Ending::Unavailable(error) => {
                self.set_back(id, Setback::ApiError)?;
                return self.update(|state| {
                    if state.task(id)?.api_errors < state.terms.api_tries {
                        return Ok(Vec::new());
                    }
                    Ok(vec![Event::SetAside {
                        id: id.to_owned(),
                        reason: Reason::Api(error),
                    }])
                });
            }
            Ending::UsageLimit { .. } | Ending::Budget | Ending::Fatal(_) | Ending::Cancelled => {
                Setback::Interrupted
            }
        };
        self.set_back(id, setback)
    }

    /// A separate, read-only agent's objection to a commit. Whatever keeps it from answering leaves the task to land later.
    pub(super) fn review(
        &self,
        candidate: &Candidate,
        policy: &dyn Policy,
    ) -> Result<Option<String>> {
        let (
            state,
            Candidate {
                task, tip, commit, ..
            },
        ) = (self.state()?, candidate);
        let diff = self.git().run(&[
            "diff-tree",
            "--patch",
            "--stat",
            "--find-renames",
            tip,
            commit,
        ])?;
        let prompt = format!(
            "{}\n{REVIEWER}\n{}",
            task.spec.describe(),
            text::code_block("diff", &text::clip(&diff, 60_000))
        );
        let budget_usd = state
            .budget_left_usd()
            .into_iter()
            .chain(policy.allowance_usd())
            .reduce(f64::min);
        let reply = self.ask(
            task,
            &state.agent()?,
            Job::Review,
            &prompt,
            budget_usd.map(|usd| usd.max(0.01)),
            policy,
        )?;
        self.wait_or_halt(&reply.ending)?;
        match reply.ending {
            Ending::Answered => {
                let answer = Answer::parse(&reply.answer);
                Ok((answer.verdict != Some(true))
                    .then(|| format!("{}\n{}", answer.text, answer.reasons.join("\n"))))
            }
            Ending::Failed(why) => bail!(why),
            Ending::TurnLimit => bail!("the reviewer reached the turn limit"),
            Ending::Budget => self.halt(Halt::Budget).and(Err(Cancelled.into())),
            _ => bail!(Cancelled),
        }
    }

    /// Makes the whole run wait or halt, where an ending calls for that.
    fn wait_or_halt(&self, ending: &Ending) -> Result<()> {
        let (cause, resets_at) = match ending {
            Ending::UsageLimit { resets_at } => (WaitCause::UsageLimit, *resets_at),
            Ending::Unavailable(_) => (WaitCause::Overload, None),
            Ending::Fatal(why) => return self.halt(Halt::Agent(why.clone())),
            _ => return Ok(()),
        };
        self.update(|state| {
            // A limit can outlast the time that it named, so the backoff is the least wait.
            let backoff = self
                .settings
                .backoff
                .saturating_mul(1 << state.waits_in_a_row.min(16))
                .min(LONGEST_BACKOFF);
            let until = resets_at
                .unwrap_or_default()
                .max(Timestamp::now().checked_add(backoff)?);
            let is_news = state
                .wait()
                .is_none_or(|wait| resets_at.is_some_and(|time| time > wait.until));
            if !is_news {
                return Ok(Vec::new());
            }
            Ok(vec![Event::Waiting(Wait { until, cause })])
        })
    }

    fn ask(
        &self,
        task: &Task,
        agent: &Agent,
        job: Job,
        prompt: &str,
        budget_usd: Option<f64>,
        policy: &dyn Policy,
    ) -> Result<Reply> {
        let (state, worktree, id) = (self.state()?, self.worktree_of(task), task.id());
        let own_binary = std::env::current_exe()?;
        let hook = [
            &own_binary.to_string_lossy(),
            "hook",
            "--worker",
            &self.project.root.to_string_lossy(),
            &self.name,
            id,
        ]
        .map(String::from);
        let prepare = |command: &mut Command| {
            worktree.set_environment(command);
            command
                .env("TAO_TASK_ID", id)
                .env("TAO_ATTEMPT", (task.failures.len() + 1).to_string());
            command.env("TAO_JOB", if job == Job::Work { "work" } else { "review" });
        };
        let on_session = |session: &str| {
            if job == Job::Work && task.session.as_deref() != Some(session) {
                let _ = self.record(Event::Session {
                    id: id.to_owned(),
                    session: session.to_owned(),
                });
            }
        };
        let reply = agent.ask(Request {
            dir: &worktree.path,
            prompt,
            resume: task.session.as_deref().filter(|_| job == Job::Work),
            options: &state.terms.options,
            read_only: job == Job::Review,
            sandboxed: self.settings.sandbox && state.sandboxed == Some(true),
            budget_usd,
            hook: &hook,
            prepare: &prepare,
            total: self.settings.worker_limit,
            // Many commands print nothing until they end.
            idle: if matches!(agent, Agent::Command(_)) {
                self.settings.idle_limit * 3
            } else {
                self.settings.idle_limit
            },
            log: &self.log_path(id),
            cancelled: &|| self.must_stop(policy),
            on_session: &on_session,
        })?;
        self.update(|state| {
            let task = state.task(id)?;
            let already_counted = if reply.session.is_some() && reply.session == task.session {
                task.session_usd
            } else {
                0.0
            };
            let mut events = Vec::new();
            if let Some(usd) = reply.cost_usd {
                events.push(Event::Spent {
                    id: id.to_owned(),
                    usd: (usd - already_counted).max(0.0),
                    review: job == Job::Review,
                });
            }
            for command in &reply.denials {
                let left = Left {
                    command: command.clone(),
                    why: LeftBecause::NotPermitted,
                };
                events.push(Event::Left {
                    id: Some(id.to_owned()),
                    left,
                });
            }
            Ok(events)
        })?;
        Ok(reply)
    }
}
