//! A run's tasks and terms: taking tasks in from a workflow, and handing them out.

use anyhow::{Result, bail};
use jiff::Timestamp;

use super::chat::Chat;
use super::limits;
use super::run::Run;
use crate::guard::{self, Refusal};
use crate::model::{Event, Left, LeftBecause, Reason, Spec, Stage, Terms};
use crate::sys::problem::Problem;
use crate::sys::text::{Phrase, phrase, say};
use crate::workspace::{Project, RunSettings};

#[derive(Clone, Copy)]
pub struct Backlog<'a> {
    run: &'a Run,
}

impl<'a> Backlog<'a> {
    pub fn of(run: &'a Run) -> Self {
        Self { run }
    }

    /// Changes how the run is worked. A new project check holds for the tasks that are queued from now on.
    pub fn set_terms(self, terms: Terms) -> Result<()> {
        if self.run.state()?.terms.check != terms.check {
            require_allowed_commands(&self.run.project, &terms)?;
        }
        self.run
            .record_if(|state| state.terms != terms, Event::Terms(terms.clone()))
    }

    /// Adds tasks, and takes in edits to those that are neither in hand nor landed. It changes no task's stage,
    /// except that a task whose check breaks an iron rule is set aside until the check is changed.
    pub fn enqueue(self, specs: Vec<Spec>) -> Result<()> {
        self.run.update(|state| {
            let mut events = Vec::new();
            for spec in specs {
                if let Some(task) = state.find(&spec.id) {
                    let is_same = task.spec == spec && task.project_check == state.terms.check;
                    if is_same || task.is_in_hand() || task.is_landed() {
                        continue;
                    }
                    if matches!(task.stage, Stage::Aside(Reason::CheckRefused { .. })) {
                        events.push(Event::Requeued {
                            id: spec.id.clone(),
                            word: None,
                        });
                    }
                }
                events.extend(entry_events(&self.run.project, spec));
            }
            Ok(events)
        })
    }

    /// Adds, on the user's word, the tasks that the run does not have yet, and returns their IDs. `held` enter it set aside.
    pub fn add(self, specs: Vec<Spec>, held: &[String]) -> Result<Vec<String>> {
        Chat::require_the_user("adding tasks")?;
        let mut added = Vec::new();
        self.run.update(|state| {
            let mut events = Vec::new();
            for spec in specs {
                let id = spec.id.clone();
                match state.find(&id) {
                    Some(task) if task.spec.title == spec.title => continue,
                    Some(_) => bail!(Problem::new(
                        "id_in_use",
                        phrase!(
                            "another task {id} was added meanwhile; try again",
                            "刚刚有另一个任务 {id} 加了进来，请重试"
                        )
                    )),
                    None => events.extend(entry_events(&self.run.project, spec)),
                }
                if held.contains(&id) {
                    events.push(Event::SetAside {
                        id: id.clone(),
                        reason: Reason::HeldInPlan,
                    });
                }
                added.push(id);
            }
            Ok(events)
        })?;
        Ok(added)
    }

    /// Gives each task that may start now a worktree, and returns their IDs.
    pub fn hand_out(self) -> Result<Vec<String>> {
        self.hand_out_except(|_| false)
    }

    /// A task that was just set back keeps its thread for a moment, and must not get a second.
    pub(super) fn hand_out_except(self, is_busy: impl Fn(&str) -> bool) -> Result<Vec<String>> {
        let mut ids = Vec::new();
        self.run.update(|state| {
            let mut events = Vec::new();
            let is_waiting = state.wait(Timestamp::now()).is_some();
            if !state.is_open() || is_waiting || limits::reached(self.run, state).is_some() {
                return Ok(events);
            }
            for (task, slot) in state.startable() {
                if !is_busy(task.id()) {
                    ids.push(task.id().to_owned());
                    events.push(Event::Assigned {
                        id: task.id().to_owned(),
                        slot,
                    });
                }
            }
            Ok(events)
        })?;
        Ok(ids)
    }
}

/// The events by which a task enters a run.
pub(super) fn entry_events(project: &Project, spec: Spec) -> Vec<Event> {
    let (id, check) = (spec.id.clone(), spec.check.clone());
    let mut events = vec![Event::Queued(spec)];
    if let Some(command) = check
        && let Err(Refusal { rule, .. }) = guard::judge_check(&command, &project.root)
    {
        let left = Left {
            command: command.clone(),
            why: LeftBecause::Refused(rule),
        };
        events.push(Event::Left {
            id: Some(id.clone()),
            left,
        });
        events.push(Event::SetAside {
            id,
            reason: Reason::CheckRefused { rule, command },
        });
    }
    events
}

/// Refuses a project check, a gate or a set-up command that breaks an iron rule.
pub(super) fn require_allowed_commands(project: &Project, terms: &Terms) -> Result<()> {
    let RunSettings { setup, gates, .. } = RunSettings::load(&project.root)?;
    for command in terms
        .check
        .iter()
        .chain(setup.iter().chain(&gates).flatten())
    {
        if let Err(Refusal { rule, .. }) = guard::judge_check(command, &project.root) {
            let message = Phrase::from_fn(|language| {
                let rule = rule.name(language);
                say!(
                    language,
                    "`{command}` breaks an iron rule ({rule})",
                    "`{command}` 违反铁律（{rule}）"
                )
            });
            let next = phrase!(
                "name a command that only builds and tests",
                "换一条只做构建和测试的命令"
            );
            bail!(Problem::new("refused", message).next(next));
        }
    }
    Ok(())
}
