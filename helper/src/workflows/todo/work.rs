//! `run`: handing todos to the engine, and writing what became of them back to the list.

use std::collections::{HashMap, HashSet};
use std::io::{self, IsTerminal, Write};
use std::sync::{Mutex, PoisonError};

use anyhow::{Result, bail};

use super::briefing::Briefing;
use super::summary::{self, Fate, Line, Summary};
use super::{Change, List, Place, Todo, list};
use crate::agent;
use crate::engine::{self, Backlog, Candidate, ChatDriver, Policy, Run, WorkBranch};
use crate::model::{
    Agent, AgentOptions, Event, Outcome, Reason, Spec, Stage, State, Task, Terms, Workflow,
};
use crate::plan::PlanStatus;
use crate::report::Entry;
use crate::sys::file::{self, Text};
use crate::sys::problem::Problem;
use crate::sys::text::{Language, clip, one_line, say};
use crate::workspace::Project;

/// Someone is waiting, so a todo that meets API errors is soon set aside.
const API_TRIES: u32 = 2;
const AGAIN: &str = "This todo is open again. Finish it as it now stands, notes included.";

#[derive(Debug, Default)]
pub struct Wishes {
    /// Empty for every pending todo.
    pub ids: Vec<String>,
    pub agent: Option<Agent>,
    pub check: Option<String>,
    pub model: Option<String>,
    pub max_turns: Option<u32>,
    pub budget_usd: Option<f64>,
}

/// The project's todo run, as one list sees it.
struct Engine {
    run: Run,
    /// A project's lists share one run. The first keeps its IDs there, and the others' get this prefix.
    prefix: String,
}

impl Engine {
    const OWNER: &str = "first-list";

    fn open(place: &Place) -> Result<Option<Self>> {
        Run::open(&Project::find(&place.root), Workflow::Todo.name())?
            .map(|run| Self::of(run, place))
            .transpose()
    }

    fn of(run: Run, place: &Place) -> Result<Self> {
        let name = place.short(&place.file);
        let owner =
            Text::read_if_present(&run.dir.join(Self::OWNER))?.filter(|owner| owner.body != name);
        Ok(Self {
            run,
            prefix: owner.map(|_| format!("{name}:")).unwrap_or_default(),
        })
    }

    fn id(&self, todo: &str) -> String {
        format!("{}{todo}", self.prefix)
    }
}

/// Flags the todos whose work waits on the work branch.
pub fn mark_unapplied(list: &mut List) -> Result<()> {
    let Some(engine) = Engine::open(list.place)? else {
        return Ok(());
    };
    // A sandbox may let this read the journal and not write it.
    let _ = WorkBranch::of(&engine.run).notice_merges();
    let state = engine.run.state()?;
    let waiting: HashSet<_> = state
        .unapplied()
        .filter_map(|(id, _)| id.strip_prefix(&engine.prefix))
        .collect();
    list.todos
        .iter_mut()
        .for_each(|todo| todo.unapplied = waiting.contains(&*todo.id));
    list.apply_command = format!("tao apply --from {}", state.header.branch);
    Ok(())
}

/// How many commits wait on the work branch now.
pub(super) fn unapplied(place: &Place) -> Result<usize> {
    let Some(engine) = Engine::open(place)? else {
        return Ok(0);
    };
    WorkBranch::of(&engine.run).notice_merges()?;
    Ok(engine.run.state()?.unapplied().count())
}

/// Ends a run in progress. What its worker had done is kept for the next.
pub fn stop(place: &Place) -> Result<()> {
    Engine::open(place)?.map_or(Ok(()), |engine| engine::stop(&engine.run))
}

pub fn run(place: &Place, wishes: Wishes) -> Result<Summary> {
    let _one_run = summary::begin(place)?;
    let mut unsettled = HashSet::new();
    if let Some(engine) = Engine::open(place)? {
        ChatDriver::of(&engine.run).require_no_other()?;
        // A crash may have come between a landing and its line in the list.
        let state = engine.run.state()?;
        write_back(
            &engine,
            place,
            state.tasks().filter(|task| is_settled(task) && !task.filed),
        )?;
        let begun = state
            .tasks()
            .filter(|task| task.starts > 0 && !is_settled(task));
        unsettled.extend(
            begun.filter_map(|task| Some(task.id().strip_prefix(&engine.prefix)?.to_owned())),
        );
    }
    let list = List::read(place)?;
    let language = list.language();
    let (chosen, skipped) = choose(&list, &wishes.ids, &unsettled)?;
    let mut summary = Summary {
        language,
        tasks: skipped,
        ..Summary::default()
    };
    if !chosen.is_empty() {
        let engine = prepare(&list, &chosen, wishes)?;
        let confirm = |todo: &&Todo| {
            (
                Some(todo.id.clone()),
                Change {
                    confirm: true,
                    ..Change::default()
                },
            )
        };
        List::lock(place)?.apply(
            chosen
                .iter()
                .filter(|todo| todo.unconfirmed)
                .map(confirm)
                .collect(),
        )?;
        let keeper = Keeper {
            engine: &engine,
            place,
            chosen: chosen
                .iter()
                .map(|&todo| (engine.id(&todo.id), todo))
                .collect(),
            briefing: Briefing::new(place, language, &chosen),
            written: Mutex::default(),
        };
        engine::drive(&engine.run, &keeper)?;
        let (state, list) = (engine.run.state()?, List::read(place)?);
        let line = |todo: &&Todo| {
            let (id, todo) = (engine.id(&todo.id), list.get(&todo.id).unwrap_or(todo));
            let mut line = Line::of(
                todo,
                fate(state.task(&id)?),
                &Entry::new(&state, state.task(&id)?),
            );
            let cancelled = todo.depends.iter().filter(|id| {
                list.get(id)
                    .is_ok_and(|it| it.status == PlanStatus::Cancelled)
            });
            let remark = |id| {
                say!(
                    language,
                    "It depends on {id}, which was cancelled.",
                    "它依赖的 {id} 已取消。"
                )
            };
            line.reasons.splice(..0, cancelled.map(remark));
            Ok(line)
        };
        summary
            .tasks
            .splice(..0, chosen.iter().map(line).collect::<Result<Vec<_>>>()?);
    }
    if let Some(engine) = Engine::open(place)? {
        summary.complete(&engine.run.report()?, !chosen.is_empty());
    }
    summary.save(place)?;
    Ok(summary)
}

/// The todos to run, most urgent first, and the lines of those that are left out.
fn choose<'a>(
    list: &'a List,
    ids: &[String],
    unsettled: &HashSet<String>,
) -> Result<(Vec<&'a Todo>, Vec<Line>)> {
    list.plan.runnable()?;
    let language = list.language();
    let named = ids
        .iter()
        .map(|id| Ok(&list.get(id)?.id))
        .collect::<Result<HashSet<_>>>()?;
    let is_wanted = |todo: &&Todo| {
        if ids.is_empty() {
            !todo.status.is_closed()
        } else {
            named.contains(&todo.id)
        }
    };
    let (mut chosen, mut skipped) = (Vec::new(), Vec::new());
    for todo in list.todos.iter().filter(is_wanted) {
        let id = &todo.id;
        let why = match todo.status {
            PlanStatus::Done | PlanStatus::Cancelled => {
                say!(language, "It is already closed.", "已经关闭。")
            }
            _ if !ids.is_empty() => String::new(),
            _ if todo.unconfirmed => say!(
                language,
                "Extracted and not confirmed: tao todo run {id}",
                "提取而来，尚未确认：tao todo run {id}"
            ),
            PlanStatus::Blocked => {
                say!(
                    language,
                    "Blocked. To try again: tao todo run {id}",
                    "已阻塞。重试：tao todo run {id}"
                )
            }
            PlanStatus::Running if !unsettled.contains(id) => {
                say!(language, "Someone has started it.", "已有人在做。")
            }
            _ => String::new(),
        };
        if why.is_empty() {
            chosen.push(todo)
        } else {
            skipped.push(Line::skipped(todo, why))
        }
    }
    let mut held: HashSet<_> = list
        .todos
        .iter()
        .filter(|todo| !todo.status.is_closed())
        .map(|todo| &todo.id)
        .collect();
    chosen.iter().for_each(|todo| _ = held.remove(&todo.id));
    while let Some((at, id)) = chosen
        .iter()
        .enumerate()
        .find_map(|(at, todo)| Some((at, todo.depends.iter().find(|id| held.contains(id))?)))
    {
        let todo = chosen.remove(at);
        skipped.push(Line::skipped(
            todo,
            Reason::WaitsOn(id.clone()).remark(language).text,
        ));
        held.insert(&todo.id);
    }
    chosen.sort_by_key(|todo| todo.priority);
    Ok((chosen, skipped))
}

/// Opens the run under today's terms, with the chosen todos in its queue.
fn prepare(list: &List, chosen: &[&Todo], wishes: Wishes) -> Result<Engine> {
    let (place, settings) = (list.place, &list.place.settings);
    let project = Project::find(&place.root);
    let agent = wishes.agent.map_or_else(agent::choose, Ok)?;
    let spent = Engine::open(place)?.map_or(Ok(0.0), |engine| {
        engine.run.state().map(|state| state.spent_usd())
    })?;
    let terms = Terms {
        language: list.language(),
        check: wishes
            .check
            .or(settings.check.clone())
            .or_else(|| project.checks().into_iter().next()),
        options: AgentOptions {
            model: wishes.model.or(settings.model.clone()),
            max_turns: Some(wishes.max_turns.unwrap_or(settings.max_turns)),
            without_mcp: true,
            may_use_credits: wishes.budget_usd.is_some(),
        },
        budget_usd: wishes
            .budget_usd
            .or_else(|| engine::default_budget_usd(&agent))
            .map(|usd| usd + spent),
        agent: Some(agent),
        api_tries: API_TRIES,
        ..Terms::default()
    };
    let engine = Engine::of(
        engine::open_standing(&project, Workflow::Todo, terms)?,
        place,
    )?;
    if engine.prefix.is_empty() {
        file::write(
            &engine.run.dir.join(Engine::OWNER),
            place.short(&place.file),
        )?;
    }
    let again = |state: &State, todo: &Todo| {
        let task = state
            .find(&engine.id(&todo.id))
            .filter(|task| !task.is_in_hand())?;
        let word = (task.landing.is_some() && task.words.is_empty()).then(|| AGAIN.to_owned());
        let is_held = !matches!(
            task.stage,
            Stage::Queued | Stage::Aside(Reason::CheckRefused { .. })
        );
        is_held.then(|| Event::Requeued {
            id: task.id().to_owned(),
            word,
        })
    };
    engine.run.update(|state| {
        Ok(chosen
            .iter()
            .filter_map(|todo| again(state, todo))
            .collect())
    })?;
    let ids: HashSet<_> = chosen.iter().map(|todo| &todo.id).collect();
    let spec = |(rank, todo): (usize, &&Todo)| {
        let depends = todo
            .depends
            .iter()
            .filter(|id| ids.contains(id))
            .map(|id| engine.id(id))
            .collect();
        as_listed(
            list,
            &todo.id,
            &Spec {
                id: engine.id(&todo.id),
                depends,
                rank,
                ..Spec::default()
            },
        )
    };
    Backlog::of(&engine.run)
        .enqueue(chosen.iter().enumerate().map(spec).collect::<Result<_>>()?)?;
    Ok(engine)
}

/// What the list says of a todo now, in the place that `queued` has in the run.
fn as_listed(list: &List, todo: &str, queued: &Spec) -> Result<Spec> {
    let spec = Spec::new(queued.id.clone(), &list.plan.tasks[list.position(todo)?]);
    // Context files are for reading, and say nothing of what will be touched.
    Ok(Spec {
        depends: queued.depends.clone(),
        rank: queued.rank,
        files: Vec::new(),
        ..spec
    })
}

fn is_settled(task: &Task) -> bool {
    matches!(task.stage, Stage::Landed | Stage::Blocked)
}

fn fate(task: &Task) -> Fate {
    let is_partial = |reason: &Reason| matches!(reason, Reason::Partial(_));
    match (&task.stage, &task.landing) {
        (Stage::Landed, Some(landing))
            if landing.commit.is_some() && !landing.reasons.iter().any(is_partial) =>
        {
            Fate::Succeeded
        }
        (Stage::Landed | Stage::Blocked | Stage::Aside(Reason::Api(_)), _) => Fate::Failed,
        (Stage::Queued, _) if task.api_errors > 0 => Fate::Failed,
        _ => Fate::Skipped,
    }
}

/// Gives each task's todo its status and a note.
fn write_back<'a>(
    engine: &Engine,
    place: &Place,
    tasks: impl Iterator<Item = &'a Task>,
) -> Result<()> {
    let mut tasks = tasks
        .filter_map(|task| Some((task.id().strip_prefix(&engine.prefix)?, task)))
        .peekable();
    if tasks.peek().is_none() {
        return Ok(());
    }
    let (mut list, language) = (List::lock(place)?, engine.run.state()?.terms.language);
    let (mut steps, mut events): (Vec<list::Step>, _) = (Vec::new(), Vec::new());
    for (id, task) in tasks {
        events.extend(is_settled(task).then(|| Event::Filed {
            id: task.id().to_owned(),
        }));
        let Ok(todo) = list.get(id) else { continue };
        let mut fate = fate(task);
        let is_to_tick = fate == Fate::Succeeded && !task.filed && !todo.status.is_closed();
        if is_to_tick && as_listed(&list, id, &task.spec)? != task.spec {
            let why = say!(
                language,
                "The todo was edited after its worker began.",
                "开工之后，这条待办又被修改过。"
            );
            engine.run.record(Event::Demoted {
                id: task.id().to_owned(),
                reason: Reason::Partial(why),
            })?;
            fate = Fate::Failed;
        }
        let status = match task.stage {
            _ if task.is_in_hand() => PlanStatus::Running,
            _ if fate == Fate::Succeeded => PlanStatus::Done,
            Stage::Blocked => PlanStatus::Blocked,
            Stage::Aside(Reason::HeldInPlan) => todo.status,
            _ if todo.status == PlanStatus::Running && task.starts > 0 => PlanStatus::Pending,
            _ => todo.status,
        };
        let has_news = is_settled(task) || matches!(task.stage, Stage::Aside(Reason::Api(_)));
        let note = has_news
            .then(|| {
                engine
                    .run
                    .state()
                    .and_then(|state| Ok(Entry::new(&state, state.task(task.id())?)))
            })
            .transpose()?
            .map(|entry| note(&Line::of(todo, fate, &entry), language));
        // What the user has closed meanwhile stays as they left it.
        let status = (!todo.status.is_closed()).then_some(status);
        steps.push((
            Some(todo.id.clone()),
            Change {
                status,
                note,
                ..Change::default()
            },
        ));
    }
    let before: Vec<_> = list.todos.iter().map(|todo| todo.status).collect();
    list.apply(steps)?;
    // Progress, for a person who watches. A closed terminal must not end the run.
    for (todo, _) in list
        .todos
        .iter()
        .zip(before)
        .filter(|(todo, old)| todo.status != *old && io::stderr().is_terminal())
    {
        let _ = writeln!(io::stderr(), "{todo}");
    }
    engine.run.update(|_| Ok(events))
}

fn note(line: &Line, language: Language) -> String {
    let facts = [
        line.outcome
            .map(|outcome| format!("{} {}", outcome.mark(), outcome.name(language))),
        line.commit
            .as_ref()
            .map(|commit| format!("commit {}", commit.short())),
        line.session
            .as_ref()
            .map(|session| format!("session {session}")),
    ];
    let facts = facts.into_iter().flatten().collect::<Vec<_>>().join(", ");
    let left = line
        .left
        .iter()
        .map(|command| say!(language, "Left for you: {command}", "留给你：{command}"));
    let rest = one_line(
        &left
            .chain(line.reasons.iter().cloned())
            .collect::<Vec<_>>()
            .join(" · "),
    );
    if rest.is_empty() {
        facts
    } else {
        format!("{facts}: {}", clip(&rest, 400))
    }
}

/// Keeps the engine and the list in step while a run goes on.
struct Keeper<'a> {
    engine: &'a Engine,
    place: &'a Place,
    /// By the engine's ID.
    chosen: HashMap<String, &'a Todo>,
    briefing: Briefing<'a>,
    /// What each task looked like when its todo was last written.
    written: Mutex<HashMap<String, Look>>,
}

type Look = (bool, Fate, Outcome, bool);

impl Keeper<'_> {
    /// Why a task must not go on, by the list as it now stands.
    fn withdrawn(&self, list: &List, id: &str) -> Option<Reason> {
        let Some(todo) = self.chosen.get(id) else {
            return Some(Reason::HeldInPlan);
        };
        match list.get(&todo.id).map(|now| now.status) {
            Ok(PlanStatus::Done) => Some(Reason::DoneByUser),
            Ok(PlanStatus::Cancelled) | Err(_) => Some(Reason::Cancelled),
            Ok(status @ (PlanStatus::Blocked | PlanStatus::Running)) if status != todo.status => {
                Some(Reason::HeldInPlan)
            }
            _ => None,
        }
    }

    /// A queued task, with whatever has been edited since it was queued.
    fn revised(&self, list: &List, task: &Task) -> Option<Spec> {
        let todo = list.get(&self.chosen.get(task.id())?.id).ok()?;
        let counts = |id: &&String| {
            self.chosen.contains_key(&self.engine.id(id))
                || list.get(id).is_ok_and(|it| !it.status.is_closed())
        };
        let depends = todo
            .depends
            .iter()
            .filter(counts)
            .map(|id| self.engine.id(id))
            .collect();
        Some(Spec {
            depends,
            ..as_listed(list, &todo.id, &task.spec).ok()?
        })
    }
}

impl Policy for Keeper<'_> {
    fn may_start(&self, run: &Run) -> Result<bool> {
        let list = List::read(self.place)?;
        let state = run.state()?;
        let queued = state
            .tasks()
            .filter(|task| matches!(task.stage, Stage::Queued));
        Backlog::of(run).enqueue(
            queued
                .filter_map(|task| self.revised(&list, task))
                .collect(),
        )?;
        run.update(|state| {
            let is_unfinished = |id: &&String| {
                !self.chosen.contains_key(*id)
                    || state
                        .find(id)
                        .is_some_and(|task| is_settled(task) && fate(task) == Fate::Failed)
            };
            let set_aside = |task: &Task| {
                let waits = || {
                    task.spec
                        .depends
                        .iter()
                        .find(is_unfinished)
                        .cloned()
                        .map(Reason::WaitsOn)
                };
                Some(Event::SetAside {
                    id: task.id().to_owned(),
                    reason: self.withdrawn(&list, task.id()).or_else(waits)?,
                })
            };
            Ok(state
                .tasks()
                .filter(|task| matches!(task.stage, Stage::Queued))
                .filter_map(set_aside)
                .collect())
        })?;
        Ok(true)
    }

    fn guidance(&self, task: &Task) -> Result<String> {
        let Some(todo) = self.chosen.get(task.id()) else {
            bail!(Problem::new("no_todo", "this todo was not chosen"))
        };
        self.observe(&self.engine.run)?;
        let list = List::read(self.place)?;
        Ok(self.briefing.text(
            list.get(&todo.id).unwrap_or(todo),
            &self.engine.run.worktree(task.slot.unwrap_or(1)).path,
        ))
    }

    fn objection(&self, candidate: &Candidate) -> Result<Option<String>> {
        let changes = self
            .engine
            .run
            .git()
            .changes(candidate.tip, candidate.commit)?;
        if let Some(list) = changes
            .iter()
            .find(|change| self.place.root.join(&change.path) == self.place.file)
        {
            return Ok(Some(format!(
                "It changes {}. Undo that: only tao and the user mark todos.",
                list.path
            )));
        }
        let reason = self.withdrawn(&List::read(self.place)?, candidate.task.id());
        Ok(matches!(reason, Some(Reason::Cancelled))
            .then(|| Reason::Cancelled.remark(Language::En).text))
    }

    fn observe(&self, run: &Run) -> Result<()> {
        let mut written = self.written.lock().unwrap_or_else(PoisonError::into_inner);
        let state = run.state()?;
        let is_news = |task: &&Task| {
            let look = (
                task.is_in_hand(),
                fate(task),
                task.outcome(),
                matches!(task.stage, Stage::Aside(_)),
            );
            (self.chosen.contains_key(task.id()) || (is_settled(task) && !task.filed))
                && written.insert(task.id().to_owned(), look) != Some(look)
        };
        write_back(self.engine, self.place, state.tasks().filter(is_news))
    }
}
