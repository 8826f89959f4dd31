//! Arguments in, text or JSON out.

mod discard;
mod free_text;

mod hook;
mod r#loop;
mod night;
mod options;
mod out;

mod plan;
mod setup;
mod standup;
mod status;
mod todo;
mod verbs;
mod yushio;

use std::ffi::OsString;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use clap::error::ErrorKind;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use out::{Exit, Out};

use crate::engine::{self, ApplyRequest};
use crate::page;
use crate::proof::audit::Audit;
use crate::sys::problem;
use crate::sys::process::binary;
use crate::sys::repo::Repo;
use crate::sys::text::say;
use crate::workspace::Project;

/// Hand work to coding agents, leave, and trust what you find on return.
#[derive(Parser)]
#[command(
    name = "tao",
    version,
    after_help = "Exit codes: 0 done, 1 the answer is no or it failed, 2 wrong usage."
)]
struct Cli {
    /// Print one JSON value
    #[arg(long, global = true)]
    json: bool,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Work through a list of tasks unattended
    Night(night::NightCommand),
    /// List every run on this machine, with its decisions and unapplied commits
    Status,
    /// Open the page on which you review, decide and apply the work of every run on this machine
    Open {
        /// Only print the address
        #[arg(long)]
        no_browser: bool,
        /// A free one is taken when this is in use [default: 7420]
        #[arg(long)]
        port: Option<u16>,
        /// End the page's server. Runs go on
        #[arg(long, conflicts_with = "port")]
        stop: bool,
    },
    #[command(hide = true)]
    ServePage {
        port: u16,
        #[arg(long, default_value = "30m", value_parser = options::duration)]
        idle: Duration,
    },
    /// Bring a run's task commits onto your branch. It changes nothing unless it can do so cleanly
    Apply {
        #[command(flatten)]
        request: ApplyRequest,
        /// Apply nothing yet: rebuild the work branch on your commit, and queue what conflicts for a worker
        #[arg(long, conflicts_with_all = ["ids", "branch", "skips_checks"])]
        resolve: bool,
    },
    /// Finish or undo an apply that was cut short, as every command does first
    #[command(hide = true)]
    Recover,
    /// Keep a folder of repositories moving, with a dashboard
    #[command(subcommand)]
    Loop(r#loop::LoopCommand),
    /// A Markdown task list that agents work through
    Todo(todo::TodoCommand),
    /// Let worktrees and pull requests agree on how to merge
    Standup(standup::StandupCommand),
    /// Recurring work with guardrails, and a sweep for drift
    Yushio(yushio::YushioCommand),
    /// Read a Markdown plan
    #[command(subcommand)]
    Plan(plan::PlanCommand),
    /// Read a branch's diff for stubs, weakened tests and a changed check; runs nothing
    Audit {
        /// What HEAD has changed since it left BASE, such as main..HEAD
        #[arg(value_name = "BASE..HEAD")]
        range: String,
    },
    /// Answer a PreToolUse event on stdin by the iron rules
    Guard,
    /// Answer any event of the host's on stdin. Silent unless that chat has a run
    Hook {
        #[arg(long, hide = true, num_args = 3, allow_hyphen_values = true)]
        worker: Vec<String>,
    },
    /// Run a small night with a scripted worker. It needs no model or network
    Demo,
    #[command(flatten)]
    Setup(setup::SetupCommand),
    /// Print the completion script for a shell
    Completions { shell: clap_complete::Shell },
}

pub fn main() -> ExitCode {
    // The host calls these on every tool use, so they skip the cost of building the parser.
    let mut arguments = std::env::args_os().skip(1);
    match (arguments.next(), arguments.next()) {
        (Some(only), None) if only == "guard" => return hook::guard().into(),
        (Some(only), None) if only == "hook" => return hook::run(&[]).into(),
        _ => {}
    }
    binary::remember();
    let exit = match parse() {
        Ok(Cli { json, command }) => {
            let out = Out { json };
            run(command, out).unwrap_or_else(|error| out.error(&error))
        }
        Err(error) => out::usage(&error),
    };
    exit.into()
}

fn parse() -> Result<Cli, clap::Error> {
    let arguments: Vec<OsString> = std::env::args_os().collect();
    let mut parser = Cli::command();
    let matches = parser.try_get_matches_from_mut(&arguments)?;
    if matches.subcommand_name() != Some("hook")
        && let Some(flag) = free_text::mistyped_flag(&arguments, &parser, &matches)
    {
        let message = format!(
            "'{flag}' looks like a flag, but stands where text is expected\n\n  \
             tip: --help lists the flags. To use it as text, write '-- {flag}'\n"
        );
        return Err(clap::Error::raw(ErrorKind::UnknownArgument, message));
    }
    Cli::from_arg_matches(&matches)
}

/// Mends the checkout if an apply was cut short there. A failure stops no other command, which may be the one that frees the disk.
fn recover() {
    let Ok(project) = Project::current() else {
        return;
    };
    match engine::recover(&project) {
        Ok(None) => {}
        Ok(Some(recovered)) => out::tell(|language| {
            let what = recovered.say(language);
            say!(language, "note: {what}", "注意：{what}")
        }),
        Err(error) => out::tell(|language| {
            let why = problem::say(&error, language);
            say!(language, "warning: {why}", "警告：{why}")
        }),
    }
}

fn run(command: Command, out: Out) -> Result<Exit> {
    if !matches!(command, Command::Hook { .. } | Command::Guard) {
        recover();
        if !matches!(command, Command::Setup(_) | Command::Completions { .. }) {
            setup::warn_of_half_an_update();
        }
    }
    match command {
        Command::Recover => Ok(Exit::Done),
        Command::Night(command) => night::run(command, out),
        Command::Status => status::run(out),
        Command::Open { stop: true, .. } => out.show(&page::stop()?),
        Command::Open {
            no_browser, port, ..
        } => out.show(&page::open(port, !no_browser)?),
        Command::ServePage { port, idle } => page::serve(port, idle).map(|()| Exit::Done),
        Command::Loop(command) => r#loop::run(command, out),
        Command::Todo(command) => todo::run(command, out),
        Command::Standup(command) => standup::run(command, out),
        Command::Yushio(command) => yushio::run(command, out),
        Command::Plan(command) => plan::run(command, out),
        Command::Audit { range } => {
            let audit = Audit::of(&Repo::current()?.git(), &range)?;
            out.verdict(&audit, audit.findings.is_empty())
        }
        Command::Setup(command) => setup::run(command, out),
        Command::Apply {
            request,
            resolve: false,
        } => out.show(&engine::apply(&Project::current()?, &request)?),
        Command::Apply { request, .. } => out.show(&engine::resolve(
            &Project::current()?,
            request.from.as_deref(),
        )?),
        Command::Demo => out.show(&crate::workflows::night::demo::run()?),
        Command::Hook { worker } => Ok(hook::run(&worker)),
        Command::Guard => Ok(hook::guard()),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "tao", &mut script);
            out.show(&String::from_utf8(script)?)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A shared verb must not have the name of a workflow's own.
    #[test]
    fn no_two_commands_or_flags_clash() {
        Cli::command().debug_assert();
    }
}
