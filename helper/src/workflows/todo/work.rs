//! `run`: choosing todos and handing them to the engine.

use std::collections::HashSet;

use anyhow::Result;

use super::background;
use super::item::{Todo, TodoChange};
use super::list::List;
use super::policy::TodoPolicy;
use super::run::TodoRun;
use super::settings::ListConfig;
use super::summary::{TodoResult, TodoSummary};
use crate::agent;
use crate::engine::{self, ChatDriver, ListEdit};
use crate::model::{Agent, AgentOptions, Reason, Task, Terms};
use crate::plan::PlanStatus;
use crate::sys::text::{Language, say};
use crate::workspace::Project;

/// Someone is waiting, so a todo that meets API errors is soon set aside.
const API_TRIES: u32 = 2;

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
    TodoRun::find(config)?.map_or(Ok(()), |todo_run| engine::stop(&todo_run.run))
}

pub fn run(config: &ListConfig, options: TodoRunOptions) -> Result<TodoSummary> {
    let _one_run = background::begin(config)?;
    let mut todo_run = TodoRun::find(config)?;
    let (mut spent_usd, mut has_conflicts) = (0.0, false);
    if let Some(earlier) = &todo_run {
        ChatDriver::of(&earlier.run).require_no_other()?;
        engine::rebase(&earlier.run)?;
        earlier.write_news()?;
        let state = earlier.run.state()?;
        spent_usd = state.spent_usd();
        // Those of another list too, which no todo of this one stands for.
        has_conflicts = state.displaced().any(Task::is_queued);
    }
    let list = List::read(config)?;
    let (chosen, skipped) = choose(&list, &options.ids, todo_run.as_ref())?;
    let mut summary = TodoSummary {
        language: list.language,
        ..TodoSummary::default()
    };
    if !chosen.is_empty() || has_conflicts {
        let todo_run = todo_run.insert(TodoRun::with_terms(
            config,
            terms(&list, options, spent_usd)?,
        )?);
        summary.tasks = work(todo_run, &list, &chosen)?;
        summary.add_ending(&todo_run.run.report()?);
    }
    summary.tasks.extend(skipped);
    if let Some(todo_run) = &todo_run {
        summary.bring_up_to_date(todo_run)?;
    }
    background::save(config, &summary)?;
    Ok(summary)
}

/// The todos to run, most urgent first, and the results of those that are left out.
fn choose<'a>(
    list: &'a List,
    ids: &[String],
    earlier: Option<&TodoRun>,
) -> Result<(Vec<&'a Todo>, Vec<TodoResult>)> {
    list.plan.runnable()?;
    let mut named = HashSet::new();
    for id in ids {
        named.insert(&list.get(id)?.id);
    }
    // What a crash left in hand looks started, but not by the user.
    let mut in_hand = HashSet::new();
    if let Some(earlier) = earlier {
        for task in earlier.run.state()?.in_hand() {
            in_hand.extend(earlier.todo_of(list, task).map(|todo| &todo.id));
        }
    }
    let (mut chosen, mut skipped) = (Vec::new(), Vec::new());
    for todo in &list.todos {
        let is_named = named.contains(&todo.id);
        if is_named || (ids.is_empty() && !todo.status.is_closed()) {
            let is_cut_short = todo.status == PlanStatus::Running && in_hand.contains(&todo.id);
            match why_skipped(todo, is_named || is_cut_short, list.language) {
                Some(why) => skipped.push(TodoResult::skipped(todo, why)),
                None => chosen.push(todo),
            }
        }
    }
    while let Some((position, other)) = first_held_back(list, &chosen) {
        let why = Reason::WaitsOn(other).remark(list.language).text;
        skipped.push(TodoResult::skipped(chosen.remove(position), why));
    }
    chosen.sort_by_key(|todo| todo.priority);
    Ok((chosen, skipped))
}

fn why_skipped(todo: &Todo, is_named: bool, language: Language) -> Option<String> {
    let id = &todo.id;
    Some(match todo.status {
        PlanStatus::Done | PlanStatus::Cancelled => {
            say!(language, "It is already closed.", "已经关闭。")
        }
        _ if is_named => return None,
        _ if todo.unconfirmed => say!(
            language,
            "Extracted and not confirmed: tao todo run {id}",
            "这是从对话里提取的，你还没确认。要执行：tao todo run {id}"
        ),
        PlanStatus::Blocked => say!(
            language,
            "Blocked. To try again: tao todo run {id}",
            "已阻塞。重试：tao todo run {id}"
        ),
        PlanStatus::Running => say!(language, "Someone has started it.", "已有人在做。"),
        PlanStatus::Pending => return None,
    })
}

/// The place of the first chosen todo that depends on an open one which is not chosen, and that one's ID.
fn first_held_back(list: &List, chosen: &[&Todo]) -> Option<(usize, String)> {
    let is_left_open = |id: &&String| list.is_open(id) && chosen.iter().all(|todo| todo.id != **id);
    let mut todos = chosen.iter().enumerate();
    todos.find_map(|(position, todo)| {
        Some((position, todo.depends.iter().find(is_left_open)?.clone()))
    })
}

/// The budget comes on top of `spent_usd`, which earlier runs have spent.
fn terms(list: &List, options: TodoRunOptions, spent_usd: f64) -> Result<Terms> {
    let settings = list.config.settings.clone();
    let agent = options.agent.map_or_else(agent::choose, Ok)?;
    let found_check = || Project::find(&list.config.root).checks().into_iter().next();
    let budget_usd = options
        .budget_usd
        .or_else(|| engine::default_budget_usd(&agent));
    Ok(Terms {
        language: list.language,
        check: options.check.or(settings.check).or_else(found_check),
        options: AgentOptions {
            model: options.model.or(settings.model),
            max_turns: options.max_turns.or(Some(settings.max_turns)),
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

/// Queues the chosen todos and works them. Choosing one confirms it, and opens it if it was blocked or started.
fn work(todo_run: &TodoRun, list: &List, chosen: &[&Todo]) -> Result<Vec<TodoResult>> {
    let TodoRun { run, config, .. } = todo_run;
    let (mut specs, mut changes) = (Vec::new(), Vec::new());
    for (rank, todo) in chosen.iter().enumerate() {
        specs.push(todo_run.spec_of(list, todo, rank)?);
        let change = TodoChange {
            confirm: true,
            ..TodoChange::to(PlanStatus::Pending, None)
        };
        changes.push((todo.id.clone(), change));
    }
    let mut worked: Vec<String> = specs.iter().map(|spec| spec.id.clone()).collect();
    run.take_edits(
        worked
            .iter()
            .map(|id| (id.clone(), ListEdit::Chosen))
            .collect(),
    )?;
    run.take_specs(specs)?;
    List::lock(config)?.apply(changes, Vec::new())?;
    todo_run.write_news()?;

    let before = run.state()?;
    let policy = TodoPolicy {
        todo_run,
        chosen: worked.iter().cloned().collect(),
        stamp: Default::default(),
    };
    engine::drive(run, &policy)?;

    let (state, now) = (run.state()?, List::read(config)?);
    // Those that conflicted with the user's commits were worked without being chosen.
    for (old, task) in before.tasks().zip(state.tasks()) {
        if task.starts > old.starts && !policy.chosen.contains(task.id()) {
            worked.push(task.id().to_owned());
        }
    }
    let mut results = Vec::new();
    for id in worked {
        let task = state.task(&id)?;
        if let Some(todo) = todo_run
            .todo_of(&now, task)
            .or_else(|| todo_run.todo_of(list, task))
        {
            results.push(TodoResult::of(&now, todo, &state, task));
        }
    }
    Ok(results)
}
