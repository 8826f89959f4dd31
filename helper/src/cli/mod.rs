//! Arguments in, text or JSON out.

mod apply;
mod audit;
mod discard;
mod free_text;
mod guard;
mod hook;
mod r#loop;
mod night;
mod options;
mod out;
mod page;
mod plan;
mod setup;
mod standup;
mod status;
mod todo;
mod verbs;
mod yushio;

use std::ffi::OsString;
use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::error::ErrorKind;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use out::{Exit, Out};

use crate::sys::process::binary;
use crate::sys::text::say;
use crate::sys::{language, problem};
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
    #[command(flatten)]
    Page(page::PageCommand),
    /// Bring a run's task commits onto your branch. It changes nothing unless it can do so cleanly
    Apply(apply::ApplyCommand),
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
    #[command(flatten)]
    Audit(audit::AuditCommand),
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
        (Some(only), None) if only == "guard" => return guard::run().into(),
        (Some(only), None) if only == "hook" => return hook::run(Vec::new()).into(),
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
    let note = match crate::engine::recover(&project) {
        Ok(None) => return,
        Ok(Some(recovered)) => {
            let language = language::of_the_command();
            let what = recovered.say(language);
            say!(language, "note: {what}", "注意：{what}")
        }
        Err(error) => {
            let language = language::of_the_command();
            let why = problem::say(&error, language);
            say!(language, "warning: {why}", "警告：{why}")
        }
    };
    let _ = writeln!(io::stderr(), "{note}");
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
        Command::Page(command) => page::run(command, out),
        Command::Loop(command) => r#loop::run(command, out),
        Command::Todo(command) => todo::run(command, out),
        Command::Standup(command) => standup::run(command, out),
        Command::Yushio(command) => yushio::run(command, out),
        Command::Plan(command) => plan::run(command, out),
        Command::Audit(command) => audit::run(command, out),
        Command::Setup(command) => setup::run(command, out),
        Command::Apply(command) => apply::run(command, out),
        Command::Demo => out.show(&crate::workflows::night::demo::run()?),
        Command::Hook { worker } => Ok(hook::run(worker)),
        Command::Guard => Ok(guard::run()),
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
