//! Arguments in, text or JSON out.

mod out;

use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

use out::{Exit, Out};

/// Hand work to coding agents, leave, and trust what you find on return.
#[derive(Parser)]
#[command(name = "tao", version, after_help = "Exit codes: 0 done, 1 the answer is no or it failed, 2 wrong usage.")]
struct Cli {
    /// Print one JSON value
    #[arg(long, global = true)]
    json: bool,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Print the completion script for a shell
    Completions { shell: clap_complete::Shell },
}

pub fn main() -> ExitCode {
    let exit = match Cli::try_parse() {
        Ok(Cli { json, command }) => {
            let out = Out { json };
            run(command, out).unwrap_or_else(|error| out.error(&error))
        }
        Err(error) => out::usage(&error),
    };
    exit.into()
}

fn run(command: Command, out: Out) -> Result<Exit> {
    match command {
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "tao", &mut script);
            out.show(&String::from_utf8(script)?)
        }
    }
}
