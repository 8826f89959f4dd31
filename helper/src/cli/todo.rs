//! `tao todo`.

use std::env;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::{Args, Subcommand};

use super::options::{self, AgentChoice, dollars, duration};
use super::out::{Exit, Out};
use crate::plan::PlanStatus;
use crate::workflows::todo::{
    self, Change, Digest, Filter, List, Listing, Place, Priority, Schedule, Scheduler, Shown,
    Wishes, sync,
};

#[derive(Args)]
pub struct Command {
    /// The list, in place of contexts/todo/TODO.md
    #[arg(long, global = true)]
    file: Option<PathBuf>,
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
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
    },
    /// Give each todo to a headless agent, one at a time, on the branch tao/todo
    Run {
        /// Default: every pending todo that needs no confirming
        ids: Vec<String>,
        #[command(flatten)]
        agent: AgentChoice,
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
    /// Say whether a run is going on, or print the last one's summary
    Status,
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
        scheduler: Option<Scheduler>,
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

impl From<Fields> for Change {
    fn from(
        Fields {
            priority,
            desc,
            context,
            depends,
            check,
            source,
        }: Fields,
    ) -> Self {
        let split = |values: Vec<String>, separators: &[char]| {
            let parts = values
                .iter()
                .flat_map(|value| value.split(separators))
                .map(str::trim);
            parts
                .filter(|part| !part.is_empty())
                .map(str::to_owned)
                .collect()
        };
        let context = context.map(|paths| split(paths, &[',', '，', '\n']));
        let depends = depends.map(|ids| split(ids, &[',', '，', '、', ' ']));
        Self {
            priority,
            description: desc,
            context,
            depends,
            check,
            source,
            ..Self::default()
        }
    }
}

pub fn run(Command { file, action }: Command, out: Out) -> Result<Exit> {
    let place = &Place::current(file.as_deref())?;
    let change = |id: String, change: Change| {
        let mut list = List::lock(place)?;
        let ids = list.apply(vec![(Some(id), change)])?;
        out.show(&Shown {
            todo: list.get(&ids[0])?,
            whole: false,
        })
    };
    let add = |change| {
        out.show(&Shown {
            todo: &List::lock(place)?.add_one(change)?,
            whole: false,
        })
    };
    let mark = |todo: Marked, status| change(todo.id, Change::to(status, todo.notes));
    let read = || {
        let mut list = List::read(place)?;
        todo::mark_unapplied(&mut list).map(|()| list)
    };
    match action {
        Action::List { status } => out.show(&Listing::new(&read()?, status)),
        Action::Show { id } => out.show(&Shown {
            todo: read()?.get(&id)?,
            whole: true,
        }),
        Action::Add {
            title: Some(title),
            fields,
            ..
        } => add(Change {
            title: Some(title),
            ..fields.into()
        }),
        Action::Add {
            title: None,
            fields,
            ..
        } => {
            let text = options::stdin()?;
            let (title, rest) = text.trim().split_once('\n').unwrap_or((text.trim(), ""));
            let (title, description) =
                (Some(title.trim().to_owned()), Some(rest.trim().to_owned()));
            add(Change {
                title,
                description,
                ..fields.into()
            })
        }
        Action::Start(todo) => mark(todo, PlanStatus::Running),
        Action::Done(todo) => mark(todo, PlanStatus::Done),
        Action::Cancel(todo) => mark(todo, PlanStatus::Cancelled),
        Action::Edit {
            todo,
            title,
            status,
            confirm,
            fields,
        } => change(
            todo.id,
            Change {
                title,
                status,
                confirm,
                note: todo.notes,
                ..fields.into()
            },
        ),
        Action::Sync { pull, dry_run } => {
            out.show(&sync::sync(place, sync::Options { pull, dry_run })?)
        }
        Action::Run {
            background: true, ..
        } => out.show(&todo::detach(
            place,
            env::args_os()
                .skip(1)
                .filter(|argument| argument != "--background"),
        )?),
        Action::Run {
            ids,
            agent,
            check,
            model,
            max_turns,
            budget_usd,
            ..
        } => {
            let summary = todo::run(
                place,
                Wishes {
                    ids,
                    agent: agent.chosen(),
                    check,
                    model,
                    max_turns,
                    budget_usd,
                },
            )?;
            out.verdict(&summary, !summary.halted)
        }
        Action::Wait { timeout } => out.show(&todo::wait(place, timeout)?),
        Action::Status => out.show(&todo::wait(place, Duration::ZERO)?),
        Action::Stop => {
            todo::stop(place).and_then(|()| out.show(&todo::wait(place, Duration::from_mins(1))?))
        }
        Action::Extract {
            days,
            dry_run,
            agent,
        } => out.show(&todo::extract(place, days, agent.chosen(), dry_run)?),
        Action::Remind => out.show(&Digest::new(&read()?)),
        Action::Schedule { scheduler } => out.show(&Schedule::new(place, scheduler)?),
    }
}
