//! `tao todo`.

use std::env;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::{Args, Subcommand};

use super::options::{self, AgentChoice, ReviewChoice, dollars, duration};
use super::out::{Exit, Out};
use super::verbs::{self, Here, Verb};
use crate::plan::PlanStatus;
use crate::workflows::todo::{
    self, Digest, Filter, List, ListConfig, Listing, Priority, Schedule, Shown, SystemScheduler,
    TodoChange, TodoRun, TodoRunOptions, sync,
};

#[derive(Args)]
pub struct TodoCommand {
    /// The list, in place of contexts/todo/TODO.md
    #[arg(long, global = true)]
    file: Option<PathBuf>,
    #[command(subcommand)]
    action: TodoAction,
}

#[derive(Subcommand)]
enum TodoAction {
    /// List the open todos, most urgent first
    List {
        #[arg(long, ignore_case = true)]
        status: Option<Filter>,
    },
    /// Show one todo whole
    Show { id: String },
    /// Add a todo
    Add {
        #[arg(allow_hyphen_values = true, required_unless_present = "stdin")]
        title: Option<String>,
        /// Read the title from the first line of stdin, and the description from the rest
        #[arg(long, conflicts_with_all = ["title", "desc"])]
        stdin: bool,
        #[command(flatten)]
        fields: Fields,
    },
    /// Mark a todo as in progress
    Start(Marked),
    /// Mark a todo as done
    Done(Marked),
    /// Mark a todo as cancelled
    Cancel(Marked),
    /// Change a todo; an empty value clears its field
    Edit {
        #[command(flatten)]
        todo: Marked,
        #[arg(long, allow_hyphen_values = true)]
        title: Option<String>,
        #[arg(long, value_parser = status, value_name = "pending|running|done|blocked|cancelled")]
        status: Option<PlanStatus>,
        /// Let an extracted todo run
        #[arg(long)]
        confirm: bool,
        #[command(flatten)]
        fields: Fields,
    },
    /// Sync both ways with a list in Apple Reminders
    Sync {
        /// Change nothing in Reminders
        #[arg(long)]
        pull: bool,
        /// Say what would change
        #[arg(long)]
        dry_run: bool,
        /// For cron and launchd: show a notice if it fails
        #[arg(long, conflicts_with = "dry_run")]
        scheduled: bool,
    },
    /// Give each todo to a headless agent, one at a time, on the branch tao/todo
    Run {
        /// Default: every pending todo that needs no confirming
        ids: Vec<String>,
        #[command(flatten)]
        agent: AgentChoice,
        #[command(flatten)]
        review: ReviewChoice,
        /// The project's check, in place of the one that tao would find
        #[arg(long, value_name = "CMD")]
        check: Option<String>,
        #[arg(long)]
        model: Option<String>,
        /// Default: 50
        #[arg(long, value_name = "N")]
        max_turns: Option<u32>,
        /// The most to spend; default: 25 unless a subscription pays
        #[arg(long, value_name = "USD", value_parser = dollars)]
        budget_usd: Option<f64>,
        /// Return at once; `tao todo wait` gives the summary
        #[arg(long)]
        background: bool,
    },
    /// Wait for a run to end, and print its summary
    Wait {
        /// Answer "still running" after this long
        #[arg(long, value_parser = duration, default_value = "90s")]
        timeout: Duration,
    },
    /// Say whether a run is going on, or print the last one's summary, and the decisions that wait
    Status,
    #[command(flatten)]
    Shared(Verb<Here>),
    /// End a run; the next one takes up its unfinished work
    Stop,
    /// Propose todos from this project's recent conversations
    Extract {
        /// How far back to read
        #[arg(long, default_value_t = 3)]
        days: u16,
        /// Ask the agent, but add nothing
        #[arg(long)]
        dry_run: bool,
        #[command(flatten)]
        agent: AgentChoice,
    },
    /// Print today's digest
    Remind,
    /// Print the entries that sync every 30 minutes, extract at 08:30 and remind at 09:00
    Schedule {
        /// Default: launchd on macOS, cron elsewhere
        scheduler: Option<SystemScheduler>,
    },
}

#[derive(Args)]
struct Marked {
    id: String,
    /// Add this to its notes
    #[arg(long, alias = "note", allow_hyphen_values = true)]
    notes: Option<String>,
}

#[derive(Args)]
struct Fields {
    #[arg(long, ignore_case = true)]
    priority: Option<Priority>,
    #[arg(long, alias = "description", allow_hyphen_values = true)]
    desc: Option<String>,
    /// Files for the worker to read, separated by commas
    #[arg(long, value_name = "FILES", allow_hyphen_values = true)]
    context: Option<Vec<String>>,
    /// Files that must exist before it is done, separated by commas
    #[arg(long, value_name = "FILES", allow_hyphen_values = true)]
    output: Option<Vec<String>>,
    /// Todos that come first, separated by commas
    #[arg(long, value_name = "IDS")]
    depends: Option<Vec<String>>,
    /// A command that fails until the work is done
    #[arg(long, value_name = "CMD", allow_hyphen_values = true)]
    check: Option<String>,
    /// Where it came from, such as dispatch
    #[arg(long)]
    source: Option<String>,
}

fn status(word: &str) -> Result<PlanStatus, String> {
    <Filter as clap::ValueEnum>::from_str(word, true)?
        .status()
        .ok_or_else(|| format!("{word} is not a status"))
}

impl From<Fields> for TodoChange {
    fn from(fields: Fields) -> Self {
        let paths = |values| split(values, &[',', '，', '\n']);
        Self {
            priority: fields.priority,
            description: fields.desc,
            context: fields.context.map(paths),
            outputs: fields.output.map(paths),
            depends: fields
                .depends
                .map(|ids| split(ids, &[',', '，', '、', ' '])),
            check: fields.check,
            source: fields.source,
            ..Self::default()
        }
    }
}

fn split(values: Vec<String>, separators: &[char]) -> Vec<String> {
    let parts = values
        .iter()
        .flat_map(|value| value.split(separators))
        .map(str::trim);
    parts
        .filter(|part| !part.is_empty())
        .map(str::to_owned)
        .collect()
}

pub fn run(TodoCommand { file, action }: TodoCommand, out: Out) -> Result<Exit> {
    let config = &ListConfig::current(file.as_deref())?;
    let outcome = carry_out(action, config, out);
    if outcome.is_err() {
        // Reading the list settles the language in which the error is told.
        let _ = List::in_memory(config);
    }
    outcome
}

fn carry_out(action: TodoAction, config: &ListConfig, out: Out) -> Result<Exit> {
    let show = |todo: &_, language, whole| {
        out.show(&Shown {
            todo,
            language,
            whole,
        })
    };
    let change = |id: String, change: TodoChange| {
        let mut list = List::lock(config)?;
        list.apply(vec![(id.clone(), change)], Vec::new())?;
        show(list.get(&id)?, list.language, false)
    };
    let mark = |todo: Marked, status| change(todo.id, TodoChange::to(status, todo.notes));
    let read = || todo::read_with_unapplied(config);
    match action {
        TodoAction::List { status } => out.show(&Listing::new(&read()?, status)),
        TodoAction::Show { id } => {
            let list = read()?;
            show(list.get(&id)?, list.language, true)
        }
        TodoAction::Add { title, fields, .. } => {
            let mut change = TodoChange {
                title,
                ..fields.into()
            };
            if change.title.is_none() {
                let text = options::stdin()?;
                let (title, rest) = text.trim().split_once('\n').unwrap_or((text.trim(), ""));
                change.title = Some(title.trim().to_owned());
                change.description = Some(rest.trim().to_owned());
            }
            let (todo, language) = List::lock(config)?.add_one(change)?;
            show(&todo, language, false)
        }
        TodoAction::Start(todo) => mark(todo, PlanStatus::Running),
        TodoAction::Done(todo) => mark(todo, PlanStatus::Done),
        TodoAction::Cancel(todo) => mark(todo, PlanStatus::Cancelled),
        TodoAction::Edit {
            todo,
            title,
            status,
            confirm,
            fields,
        } => change(
            todo.id,
            TodoChange {
                title,
                status,
                confirm,
                note: todo.notes,
                ..fields.into()
            },
        ),
        TodoAction::Sync {
            pull,
            dry_run,
            scheduled,
        } => out.show(&sync::sync(
            config,
            sync::SyncOptions {
                pull,
                dry_run,
                is_scheduled: scheduled,
            },
        )?),
        TodoAction::Run {
            background: true, ..
        } => {
            let mut arguments: Vec<_> = env::args_os().skip(1).collect();
            arguments.retain(|argument| argument != "--background");
            out.show(&todo::detach(config, &arguments)?)
        }
        TodoAction::Run {
            ids,
            agent,
            review,
            check,
            model,
            max_turns,
            budget_usd,
            ..
        } => {
            let summary = todo::run(
                config,
                TodoRunOptions {
                    ids,
                    agent: agent.chosen(),
                    review: review.chosen(),
                    check,
                    model,
                    max_turns,
                    budget_usd,
                },
            )?;
            out.verdict(&summary, !summary.halted)
        }
        TodoAction::Wait { timeout } => out.show(&todo::wait(config, timeout)?),
        TodoAction::Status => out.show(&todo::status(config)?),
        TodoAction::Shared(verb) => verbs::run(verb, |_| TodoRun::open(config), out),
        TodoAction::Stop => {
            todo::stop(config)?;
            out.show(&todo::wait(config, Duration::from_mins(1))?)
        }
        TodoAction::Extract {
            days,
            dry_run,
            agent,
        } => out.show(&todo::extract(config, days, agent.chosen(), dry_run)?),
        TodoAction::Remind => out.show(&Digest::new(&read()?)),
        TodoAction::Schedule { scheduler } => out.show(&Schedule::new(config, scheduler)?),
    }
}
