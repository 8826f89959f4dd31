//! `tao night …`

use std::fmt::{self, Display};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::{Args, Subcommand};
use jiff::Timestamp;
use serde::Serialize;

use super::discard::Discarded;
use super::options::{self, AgentChoice, ReviewChoice};
use super::out::{Exit, Out};
use super::verbs::{self, Here, Verb};
use crate::engine::{self, Origin, Recheck, RunOwner};
use crate::model::Phase;
use crate::sys::language;
use crate::sys::text::{Language, sayln};
use crate::workflows::night::{self, Night, NightOptions};
use crate::workspace::Project;

#[derive(Args)]
pub struct NightCommand {
    /// The night to act on, such as 2027-01-02 [default: the latest]
    #[arg(long, global = true, value_name = "DATE")]
    night: Option<String>,
    #[command(subcommand)]
    step: NightSubcommand,
}

#[derive(Subcommand)]
enum NightSubcommand {
    /// Say what a night would start from: branch, changes, rule files, checks. Reads only
    Preflight,
    /// Start a night for this chat to drive, and rehearse it
    Start {
        /// A Markdown file, or - for stdin
        plan: PathBuf,
        #[command(flatten)]
        terms: NightArgs,
    },
    /// Start a night, or resume one without PLAN, and drive it to the end with no chat
    Run {
        /// A Markdown file, or - for stdin
        plan: Option<PathBuf>,
        #[command(flatten)]
        terms: NightArgs,
    },
    /// Add tasks to the night, whether it is under way or over
    Add {
        /// A Markdown file, or - for stdin
        plan: PathBuf,
    },
    /// Hand out the tasks that are ready
    Next {
        /// Reopen a night that was stopped
        #[arg(long)]
        resume: bool,
    },
    /// Make a task's worktree ready, and print its brief
    Brief { id: String },
    /// For the second agent: a task's change, and how to refute it
    Review { id: String },
    /// Check and commit a task, then hand out what is ready. Without hooks, pipe the sub-agent's answer in
    Land { id: String },
    /// Totals, what is running, and the decisions that wait
    Status,
    #[command(flatten)]
    Shared(Verb<Here>),
    /// Run every ✅ again from its commit in a clean worktree
    Recheck,
    /// Stop the night, its workers and its watcher. No work is lost
    Stop,
    /// Delete a night whole: its branch, saved attempts, worktrees, report and logs
    Drop {
        /// The night, such as 2027-01-02
        date: String,
        /// Say what would be deleted
        #[arg(long)]
        dry_run: bool,
    },
    /// Drop the old nights that have nothing left to apply or decide
    Prune {
        /// Keep the nights of the last N days
        #[arg(long, value_name = "N", default_value_t = 30)]
        days: u16,
        /// Say what would be deleted
        #[arg(long)]
        dry_run: bool,
    },
    /// Rehearse again, after mending what the last rehearsal found
    Rehearse,
    #[command(hide = true)]
    Settle,
    #[command(hide = true)]
    Watch,
}

#[derive(Args)]
struct NightArgs {
    /// The project's check, or "" for none [default: the first that preflight finds]
    #[arg(long, value_name = "CMD")]
    check: Option<String>,
    /// How many tasks run at once [default: 3]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=32))]
    parallel: Option<u8>,
    /// What to start from when there is uncommitted work
    #[arg(long, value_enum, default_value_t)]
    from: Origin,
    /// The report's language [default: the plan's]
    #[arg(long, value_enum)]
    lang: Option<Language>,
    /// Stop after this long, such as 6h or 90m [default: 10h]
    #[arg(long, value_name = "TIME", value_parser = options::duration)]
    deadline: Option<Duration>,
    /// The most that headless workers may cost in all [default: 25, or no limit on a subscription]
    #[arg(long, value_name = "USD", value_parser = options::dollars)]
    budget_usd: Option<f64>,
    #[command(flatten)]
    agent: AgentChoice,
    /// The model for headless workers
    #[arg(long)]
    model: Option<String>,
    #[command(flatten)]
    review: ReviewChoice,
}

impl From<NightArgs> for NightOptions {
    fn from(
        NightArgs {
            check,
            parallel,
            from,
            lang,
            deadline,
            budget_usd,
            agent,
            model,
            review,
        }: NightArgs,
    ) -> Self {
        Self {
            check,
            parallel: parallel.map(usize::from),
            origin: from,
            language: lang,
            length: deadline,
            budget_usd,
            agent: agent.chosen(),
            review: review.chosen(),
            model,
        }
    }
}

pub fn run(NightCommand { night: name, step }: NightCommand, out: Out) -> Result<Exit> {
    let project = Project::current()?;
    let open = || night::open(&project, name.as_deref());
    let current_report = || Night(open()?).status();
    match step {
        NightSubcommand::Preflight => out.show(&night::preflight(&project)?),
        NightSubcommand::Start { plan, terms } => {
            out.show(&night::start(&project, &plan, &terms.into())?)
        }
        NightSubcommand::Run { plan, terms } => {
            let report = night::run(&project, name.as_deref(), plan.as_deref(), &terms.into())?;
            out.verdict(&report, report.phase == Phase::Finished)
        }
        NightSubcommand::Add { plan } => out.show(&night::add(&Night(open()?), &plan)?),
        NightSubcommand::Next { resume } => out.show(&night::next(&open()?, resume)?),
        NightSubcommand::Brief { id } => out.show(&night::brief(&open()?, &id)?),
        NightSubcommand::Review { id } => out.show(&night::review(&open()?, &id)?),
        NightSubcommand::Land { id } => out.show(&night::land(&open()?, &id, options::piped)?),
        NightSubcommand::Status => out.show(&current_report()?),
        NightSubcommand::Shared(verb) => verbs::run(verb, |_| open().map(Night), out),
        NightSubcommand::Recheck => {
            let tasks = engine::recheck(&open()?)?;
            let all_hold = tasks.iter().all(|task| task.holds);
            out.verdict(&Rechecked { tasks }, all_hold)
        }
        NightSubcommand::Stop => {
            engine::stop(&open()?)?;
            out.show(&current_report()?)
        }
        NightSubcommand::Drop { date, dry_run } => {
            let night = engine::drop_night(night::open(&project, Some(&date))?, dry_run)?;
            out.show(&Discarded {
                dry_run,
                dropped: vec![night],
                spared: Vec::new(),
            })
        }
        NightSubcommand::Prune { days, dry_run } => {
            let cutoff = Timestamp::now() - Duration::from_hours(24 * u64::from(days));
            let (dropped, spared) = engine::prune_nights(&project, cutoff, dry_run)?;
            out.show(&Discarded {
                dry_run,
                dropped,
                spared,
            })
        }
        NightSubcommand::Rehearse => out.show(&night::rehearse(&open()?)?),
        NightSubcommand::Settle => night::settle(&open()?).map(|()| Exit::Done),
        NightSubcommand::Watch => night::watch(&open()?).map(|()| Exit::Done),
    }
}

#[derive(Serialize)]
struct Rechecked {
    tasks: Vec<Recheck>,
}

impl Display for Rechecked {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let language = language::of_the_command();
        for task in &self.tasks {
            writeln!(f, "{}", task.say(language))?;
        }
        let all = self.tasks.len();
        let holding = self.tasks.iter().filter(|task| task.holds).count();
        sayln!(
            f,
            language,
            "{holding} of {all} still hold",
            "复查了 {all} 个任务，{holding} 个仍然通过"
        )
    }
}
