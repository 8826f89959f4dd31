//! `tao loop …`

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::{Args, Subcommand};

use super::options::{AgentChoice, ReviewChoice, duration};
use super::out::{Exit, Out};
use super::verbs::{self, Verb};
use crate::model::Agent;
use crate::page;
use crate::sys::language;
use crate::sys::text::Language;
use crate::workflows::r#loop::{self, LoopOptions, RepoRun};

/// REPO is a repository's name in the loop, or its path.
#[derive(Subcommand)]
pub enum LoopCommand {
    /// Say which agent CLIs work; one is enough
    Doctor { provider: Option<Agent> },
    /// Register the repositories under a folder, leaving out other people's clones unless there is nothing else
    Discover(Root),
    /// List each repository's Markdown files and task tables. Reads only
    Scan(Root),
    /// Read the plans into the loop. Repeating it keeps progress
    Ingest { repo: Option<String> },
    /// Start the loop and the page in the background
    Up {
        /// How often idle repositories are looked at: seconds, or a time such as 10m
        #[arg(long, value_name = "SECONDS", default_value = "300", value_parser = interval)]
        interval: Duration,
        /// The page's port. A free one is taken when this is in use [default: 7420]
        #[arg(long)]
        port: Option<u16>,
        #[command(flatten)]
        work: WorkArgs,
    },
    /// End the loop and its workers. No work is lost
    Down,
    /// Progress, and why anything waits. With REPO, its decisions in full
    Status { repo: Option<String> },
    /// Work one repository in the foreground until its queue is empty, for debugging
    Dispatch {
        repo: String,
        #[command(flatten)]
        agent: AgentChoice,
        #[command(flatten)]
        review: ReviewChoice,
    },
    /// As dispatch, for the repository of the current directory
    Loop {
        /// Every repository that is not paused
        #[arg(long)]
        all: bool,
        #[command(flatten)]
        work: WorkArgs,
    },
    #[command(flatten)]
    Shared(Verb<RepoArg>),
    /// Pause one repository, or all. Its worker is ended and the work kept
    Pause { repo: Option<String> },
    /// Go on after a pause, or after a halt whose cause you have mended
    Resume { repo: Option<String> },
    /// Take a repository out of the loop, in two steps. Its files, plan and branch stay
    RemovePlan {
        repo: String,
        /// The token that the first step gave
        #[arg(long, value_name = "TOKEN")]
        confirm: Option<String>,
    },
    #[command(hide = true)]
    Serve { options: String },
}

#[derive(Args)]
pub struct RepoArg {
    /// The repository's name in the loop, or its path
    repo: String,
}

#[derive(Args)]
pub struct Root {
    /// The folder that holds the repositories, or one repository [default: the current folder]
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
}

#[derive(Args)]
pub struct WorkArgs {
    /// The most repositories that are worked at once [default: all that are ready]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    fleet_parallel_max: Option<u16>,
    /// One repository at a time
    #[arg(long)]
    serial: bool,
    #[command(flatten)]
    agent: AgentChoice,
    #[command(flatten)]
    review: ReviewChoice,
}

impl WorkArgs {
    fn options(self, interval: Option<Duration>) -> LoopOptions {
        let parallel = if self.serial {
            Some(1)
        } else {
            self.fleet_parallel_max.map(usize::from)
        };
        LoopOptions {
            agent: self.agent.chosen(),
            review: self.review.chosen(),
            parallel,
            interval,
        }
    }
}

fn interval(text: &str) -> Result<Duration, String> {
    let seconds = text
        .parse()
        .ok()
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let interval = seconds
        .or_else(|| duration(text).ok())
        .filter(|interval| !interval.is_zero());
    interval.ok_or_else(|| "give a number of seconds above zero, or a time such as 10m".to_owned())
}

pub fn run(command: LoopCommand, out: Out) -> Result<Exit> {
    // An error that belongs to no one repository is told in the language of them all.
    carry_out(command, out).inspect_err(|_| language::note(r#loop::fleet_language()))
}

fn carry_out(command: LoopCommand, out: Out) -> Result<Exit> {
    let language = || {
        if out.json {
            Language::En
        } else {
            r#loop::fleet_language()
        }
    };
    let dispatch = |repo: Option<&str>, options: LoopOptions| {
        let status = r#loop::dispatch(repo, &options, language)?;
        out.verdict(&status, !status.has_trouble())
    };
    match command {
        LoopCommand::Doctor { provider } => {
            let diagnosis = r#loop::doctor(provider);
            out.verdict(&diagnosis, diagnosis.ok)
        }
        LoopCommand::Discover(Root { root }) => out.show(&r#loop::discover(root.as_deref())?),
        LoopCommand::Scan(Root { root }) => out.show(&r#loop::scan(root.as_deref())?),
        LoopCommand::Ingest { repo } => {
            let ingested = r#loop::ingest(repo.as_deref())?;
            out.verdict(
                &ingested,
                ingested.repos.iter().all(|repo| repo.problem.is_none()),
            )
        }
        LoopCommand::Up {
            interval,
            port,
            work,
        } => {
            let serve_page = || Ok(page::ensure_served(port)?.url());
            out.show(&r#loop::up(&work.options(Some(interval)), serve_page)?)
        }
        LoopCommand::Down => {
            let down = r#loop::down()?;
            page::stop_unless_in_use()?;
            out.show(&down)
        }
        LoopCommand::Status { repo: None } => out.show(&r#loop::status(None, language())?),
        LoopCommand::Status { repo: Some(repo) } => out.show(&RepoRun::open(&repo)?.report()?),
        LoopCommand::Dispatch {
            repo,
            agent,
            review,
        } => dispatch(
            Some(&repo),
            LoopOptions {
                agent: agent.chosen(),
                review: review.chosen(),
                ..LoopOptions::default()
            },
        ),
        LoopCommand::Loop { all, work } => dispatch((!all).then_some("."), work.options(None)),
        LoopCommand::Shared(verb) => verbs::run(verb, |RepoArg { repo }| RepoRun::open(&repo), out),
        LoopCommand::Pause { repo } => out.show(&r#loop::set_paused(repo.as_deref(), true)?),
        LoopCommand::Resume { repo } => out.show(&r#loop::set_paused(repo.as_deref(), false)?),
        LoopCommand::RemovePlan {
            repo,
            confirm: None,
        } => out.show(&r#loop::offer_removal(&repo, language())?),
        LoopCommand::RemovePlan {
            repo,
            confirm: Some(token),
        } => out.show(&r#loop::remove(&repo, &token)?),
        LoopCommand::Serve { options } => {
            r#loop::serve(serde_json::from_str(&options)?).map(|()| Exit::Done)
        }
    }
}
