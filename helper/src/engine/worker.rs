//! Calling a headless agent for a task, and what each way of ending means for the run.

use std::process::Command;
use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;

use super::assignment::Assignment;
use super::brief::brief;
use super::left;
use super::limits;
use super::policy::Policy;
use super::rehearsal;
use super::run::Run;
use crate::agent::{self, Ending, Reply, Request};
use crate::model::{
    Agent, Answer, Driver, Event, Failure, Halt, LeftBecause, Reason, Setback, State, Wait,
    WaitCause,
};
use crate::sys::process::binary;
use crate::sys::text;

const LONGEST_BACKOFF: Duration = Duration::from_mins(15);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Job {
    Work,
    Review,
}

pub fn agent_of(state: &State) -> Result<Agent> {
    state.terms.agent.clone().map_or_else(agent::choose, Ok)
}

pub(super) fn is_workers_agent(state: &State, agent: &Agent) -> bool {
    state.driver == Some(Driver::Headless) && agent_of(state).is_ok_and(|own| own == *agent)
}

/// Takes an assigned task as far as delivery. A fault here costs the task an attempt, never the run.
pub(super) fn work(
    run: &Run,
    id: &str,
    agent: &Agent,
    budget_usd: Option<f64>,
    policy: &dyn Policy,
) -> Result<()> {
    match try_work(AgentCall {
        run,
        id,
        agent,
        job: Job::Work,
        budget_usd,
        policy,
    }) {
        Err(error) if !limits::is_disk_full(run) => {
            Assignment::new(run, id).set_back(Setback::fault(&error))
        }
        result => result,
    }
}

fn try_work(call: AgentCall) -> Result<()> {
    let AgentCall {
        run, id, policy, ..
    } = call;
    let assignment = Assignment::new(run, id);
    assignment.prepare(policy)?;
    rehearsal::wait_briefly(run);
    let brief = brief(run, id, policy)?;
    if limits::must_stop_task(run, policy, id) {
        return assignment.set_back(Setback::Interrupted);
    }
    let reply = call.ask(&brief.text)?;
    wait_or_halt(run, &reply.ending)?;
    let failed =
        |why: &str| Setback::Failed(Failure::Worker(text::last_part(why, 2000).to_owned()));
    match reply.ending {
        Ending::Answered => assignment.deliver(Some(Answer::parse(&reply.answer))),
        Ending::Failed(why) => assignment.set_back(failed(&why)),
        Ending::TurnLimit => assignment.set_back(failed("It reached the turn limit.")),
        Ending::Unavailable(error) => {
            assignment.set_back(Setback::ApiError)?;
            let has_had_enough = |state: &State| {
                state
                    .find(id)
                    .is_some_and(|task| task.api_errors >= state.terms.api_tries)
            };
            run.record_if(
                has_had_enough,
                Event::SetAside {
                    id: id.to_owned(),
                    reason: Reason::Api(error),
                },
            )
        }
        Ending::UsageLimit { .. } | Ending::Budget | Ending::Fatal(_) | Ending::Cancelled => {
            assignment.set_back(Setback::Interrupted)
        }
    }
}

/// One call of an agent in a task's worktree.
#[derive(Clone, Copy)]
pub(super) struct AgentCall<'a> {
    pub run: &'a Run,
    pub id: &'a str,
    pub agent: &'a Agent,
    pub job: Job,
    pub budget_usd: Option<f64>,
    pub policy: &'a dyn Policy,
}

impl AgentCall<'_> {
    /// Also records the cost.
    pub fn ask(self, prompt: &str) -> Result<Reply> {
        let Self {
            run,
            id,
            agent,
            job,
            ..
        } = self;
        let state = run.state()?;
        let task = state.task(id)?;
        let worktree = run.worktree_of(task);
        let own_binary = binary::path()?;
        let hook = [
            &own_binary.to_string_lossy(),
            "hook",
            "--worker",
            &run.project.root.to_string_lossy(),
            &run.name,
            id,
        ];
        let prepare = |command: &mut Command| {
            worktree.set_environment(command);
            command.env("TAO_TASK_ID", id);
            command.env("TAO_ATTEMPT", (task.failures.len() + 1).to_string());
            command.env("TAO_JOB", if job == Job::Work { "work" } else { "review" });
        };
        let on_session = |session: &str| {
            if job == Job::Work && task.session.as_deref() != Some(session) {
                let _ = run.record(Event::Session {
                    id: id.to_owned(),
                    session: session.to_owned(),
                });
            }
        };
        // Many commands print nothing until they end.
        let patience = if matches!(agent, Agent::Command(_)) {
            3
        } else {
            1
        };
        // The run's model and its rehearsal of the sandbox say nothing about another CLI.
        let is_workers_agent = job == Job::Work || is_workers_agent(&state, agent);
        let mut options = state.terms.options.clone();
        if job == Job::Review {
            options.model = run
                .settings
                .reviewer_model
                .clone()
                .or(options.model.filter(|_| is_workers_agent));
        }
        let reply = agent.ask(Request {
            dir: &worktree.path,
            prompt,
            resume: task.session.as_deref().filter(|_| job == Job::Work),
            options: &options,
            read_only: false,
            sandboxed: run.settings.sandbox && state.sandboxed == Some(true) && is_workers_agent,
            budget_usd: self.budget_usd,
            hook: &hook.map(String::from),
            prepare: &prepare,
            total: run.settings.worker_limit,
            idle: run.settings.idle_limit * patience,
            log: &run.log_path(id),
            cancelled: &|| limits::must_stop_task(run, self.policy, id),
            on_session: &on_session,
        })?;
        self.record_cost_and_denials(&reply)?;
        Ok(reply)
    }

    fn record_cost_and_denials(self, reply: &Reply) -> Result<()> {
        let id = self.id.to_owned();
        self.run.update(|state| {
            let mut events = Vec::new();
            if let Some(mut usd) = reply.cost_usd {
                let task = state.task(&id)?;
                // A resumed session's cost is reported from its very start.
                if reply.session.is_some() && reply.session == task.session {
                    usd = (usd - task.session_usd).max(0.0);
                }
                events.push(Event::Spent {
                    id: id.clone(),
                    usd,
                    review: self.job == Job::Review,
                });
            }
            // What a reviewer was refused is nothing that the task leaves for the user.
            for command in reply.denials.iter().filter(|_| self.job == Job::Work) {
                let (task, why) = (state.task(&id)?, LeftBecause::NotPermitted);
                events.push(left::event(self.run, task, command, why));
            }
            Ok(events)
        })
    }
}

/// Makes the whole run wait or halt where an ending of its workers' agent calls for that.
pub(super) fn wait_or_halt(run: &Run, ending: &Ending) -> Result<()> {
    let (cause, resets_at) = match ending {
        Ending::UsageLimit { resets_at } => (WaitCause::UsageLimit, *resets_at),
        Ending::Unavailable(_) => (WaitCause::Overload, None),
        Ending::Fatal(why) => return limits::halt(run, Halt::Agent(why.clone())),
        _ => return Ok(()),
    };
    run.update(|state| {
        let now = Timestamp::now();
        // Workers side by side meet the same limit. Only a later reset is news.
        if let Some(wait) = state.wait(now)
            && resets_at.is_none_or(|time| time <= wait.until)
        {
            return Ok(Vec::new());
        }
        // A limit can outlast the time that it named, so the backoff is the least wait.
        let backoff = run
            .settings
            .backoff
            .saturating_mul(1 << state.waits_in_a_row.min(16));
        let until = resets_at
            .unwrap_or_default()
            .max(now.checked_add(backoff.min(LONGEST_BACKOFF))?);
        Ok(vec![Event::Waiting(Wait { until, cause })])
    })
}
