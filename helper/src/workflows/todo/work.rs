//! `run`: choosing todos and handing them to the engine.

use std::collections::HashSet;

use anyhow::Result;

use super::background;
use super::item::{Todo, TodoChange};
use super::list::List;
use super::policy::TodoPolicy;
use super::run::{TodoRun, as_listed, is_settled};
use super::settings::ListConfig;
use super::summary::{TodoResult, TodoSummary};
use super::wording::{self, SkipReason};
use crate::agent;
use crate::engine::{self, ChatDriver, ListEdit, ListSync};
use crate::model::{Agent, AgentOptions, Reason, Spec, Task, Terms};
use crate::plan::PlanStatus;
use crate::workspace::Project;

/// Someone is waiting, so a todo that meets API errors is soon set aside.
const API_TRIES: u32 = 2;

#[derive(Debug, Default)]
pub struct TodoRunOptions {
    /// Empty for every pending todo.
    pub ids: Vec<String>,
    pub agent: Option<Agent>,
    pub review: Option<bool>,
    pub check: Option<String>,
    pub model: Option<String>,
    pub max_turns: Option<u32>,
    pub budget_usd: Option<f64>,
}

/// Ends a run in progress. What its worker had done is kept for the next.
pub fn stop(config: &ListConfig) -> Result<()> {
    match TodoRun::find(config)? {
        Some(todo_run) => engine::stop(&todo_run.run),
        None => Ok(()),
    }
}

pub fn run(config: &ListConfig, options: TodoRunOptions) -> Result<TodoSummary> {
    let _one_run = background::begin(config)?;
    let earlier = TodoRun::find(config)?;
    let (mut interrupted, mut spent_usd) = (HashSet::new(), 0.0);
    let mut has_conflicts = false;
    if let Some(earlier) = &earlier {
        interrupted = take_over(earlier)?;
        engine::rebase(&earlier.run)?;
        has_conflicts = earlier.run.state()?.displaced().any(Task::is_queued);
        spent_usd = earlier.run.state()?.spent_usd();
    }
    let list = List::read(config)?;
    let (chosen, skipped) = choose(&list, &options.ids, &interrupted)?;
    let mut summary = TodoSummary {
        language: list.language,
        ..TodoSummary::default()
    };
    if !chosen.is_empty() || has_conflicts {
        let todo_run = TodoRun::with_terms(config, terms(&list, options, spent_usd)?)?;
        enqueue(&todo_run, &list, &chosen)?;
        engine::drive(
            &todo_run.run,
            &TodoPolicy::new(&todo_run, summary.language, &chosen),
        )?;
        summary.tasks = results(&todo_run, &chosen)?;
        summary.add_ending(&todo_run.run.report()?);
    } else if let Some(earlier) = &earlier {
        summary.add_unapplied(&earlier.run.report()?);
    }
    summary.tasks.extend(skipped);
    background::save(config, &summary)?;
    Ok(summary)
}

/// Clears up after the last run, and returns the todos that it began and did not finish.
fn take_over(todo_run: &TodoRun) -> Result<HashSet<String>> {
    ChatDriver::of(&todo_run.run).require_no_other()?;
    // A crash may have come between a landing and its line in the list.
    let state = todo_run.run.state()?;
    todo_run.write_back(
        state
            .tasks()
            .filter(|task| is_settled(task) && !task.filed)
            .collect(),
    )?;
    let mut interrupted = HashSet::new();
    for todo in List::read(todo_run.config)?.todos {
        if let Some(task) = state.find(&todo_run.id(&todo.id))
            && task.starts > 0
            && !is_settled(task)
        {
            interrupted.insert(todo.id);
        }
    }
    Ok(interrupted)
}

/// The todos to run, most urgent first, and the results of those that are left out.
fn choose<'a>(
    list: &'a List,
    ids: &[String],
    interrupted: &HashSet<String>,
) -> Result<(Vec<&'a Todo>, Vec<TodoResult>)> {
    list.plan.runnable()?;
    let language = list.language;
    let mut named = HashSet::new();
    for id in ids {
        named.insert(&list.get(id)?.id);
    }
    let (mut chosen, mut skipped) = (Vec::new(), Vec::new());
    // The open todos that this run will not do.
    let mut held = HashSet::new();
    for todo in &list.todos {
        let (is_named, is_open) = (named.contains(&todo.id), !todo.status.is_closed());
        if is_named || (is_open && ids.is_empty()) {
            let Some(reason) = skip_reason(todo, is_named, interrupted) else {
                chosen.push(todo);
                continue;
            };
            skipped.push(TodoResult::skipped(todo, reason.say(todo, language)));
        }
        if is_open {
            held.insert(&todo.id);
        }
    }
    let mut position = 0;
    while let Some(&todo) = chosen.get(position) {
        position += 1;
        if let Some(id) = todo.depends.iter().find(|id| held.contains(id)) {
            let why = Reason::WaitsOn(id.clone()).remark(language).text;
            skipped.push(TodoResult::skipped(todo, why));
            held.insert(&todo.id);
            chosen.remove(position - 1);
            // An earlier todo may depend on this one.
            position = 0;
        }
    }
    chosen.sort_by_key(|todo| todo.priority);
    Ok((chosen, skipped))
}

fn skip_reason(todo: &Todo, is_named: bool, interrupted: &HashSet<String>) -> Option<SkipReason> {
    match todo.status {
        PlanStatus::Done | PlanStatus::Cancelled => Some(SkipReason::Closed),
        _ if is_named => None,
        _ if todo.unconfirmed => Some(SkipReason::Unconfirmed),
        PlanStatus::Blocked => Some(SkipReason::Blocked),
        PlanStatus::Running if !interrupted.contains(&todo.id) => Some(SkipReason::StartedByHand),
        PlanStatus::Running | PlanStatus::Pending => None,
    }
}

/// The budget comes on top of `spent_usd`, which earlier runs have spent.
fn terms(list: &List, options: TodoRunOptions, spent_usd: f64) -> Result<Terms> {
    let settings = &list.config.settings;
    let agent = options.agent.map_or_else(agent::choose, Ok)?;
    let found_check = || Project::find(&list.config.root).checks().into_iter().next();
    let budget_usd = options
        .budget_usd
        .or_else(|| engine::default_budget_usd(&agent));
    Ok(Terms {
        language: list.language,
        check: options
            .check
            .or(settings.check.clone())
            .or_else(found_check),
        options: AgentOptions {
            model: options.model.or(settings.model.clone()),
            max_turns: Some(options.max_turns.unwrap_or(settings.max_turns)),
            without_mcp: true,
            may_use_credits: options.budget_usd.is_some(),
        },
        budget_usd: budget_usd.map(|usd| usd + spent_usd),
        agent: Some(agent),
        review: options.review,
        api_tries: API_TRIES,
        ..Terms::default()
    })
}

/// Queues the chosen todos. Choosing one that was extracted confirms it.
fn enqueue(todo_run: &TodoRun, list: &List, chosen: &[&Todo]) -> Result<()> {
    let ids: HashSet<_> = chosen.iter().map(|todo| &todo.id).collect();
    let (mut edits, mut specs, mut confirmations) = (Vec::new(), Vec::new(), Vec::new());
    for (rank, todo) in chosen.iter().enumerate() {
        let depends = todo.depends.iter().filter(|id| ids.contains(id));
        let queued = Spec {
            id: todo_run.id(&todo.id),
            depends: depends.map(|id| todo_run.id(id)).collect(),
            rank,
            ..Spec::default()
        };
        specs.push(as_listed(list, todo, &queued)?);
        edits.push((queued.id, ListEdit::Chosen));
        if todo.unconfirmed {
            let confirm = TodoChange {
                confirm: true,
                ..TodoChange::default()
            };
            confirmations.push((Some(todo.id.clone()), confirm));
        }
    }
    ListSync::of(&todo_run.run).take_edits(edits)?;
    ListSync::of(&todo_run.run).take_specs(specs)?;
    List::lock(list.config)?.apply(confirmations).map(drop)
}

fn results(todo_run: &TodoRun, chosen: &[&Todo]) -> Result<Vec<TodoResult>> {
    let (state, list) = (todo_run.run.state()?, List::read(todo_run.config)?);
    let mut results = Vec::new();
    let mut worked = chosen.to_vec();
    // Those that conflicted with the user's commits were worked without being chosen.
    for (old, task) in todo_run.opened.tasks().zip(state.tasks()) {
        if task.starts > old.starts
            && let Some(todo) = todo_run.todo_of(&list, task.id())
            && chosen.iter().all(|it| it.id != todo.id)
        {
            worked.push(todo);
        }
    }
    for todo in worked {
        let task = state.task(&todo_run.id(&todo.id))?;
        let todo = list.get(&todo.id).unwrap_or(todo);
        let mut remarks = Vec::new();
        for id in &todo.depends {
            if list
                .get(id)
                .is_ok_and(|it| it.status == PlanStatus::Cancelled)
            {
                remarks.push(wording::cancelled_dependency(id, state.terms.language));
            }
        }
        results.push(TodoResult::of(todo, &state, task, remarks));
    }
    Ok(results)
}
