//! `tao yushio`: a recurring loop's rounds, and the sweep for drift.

use std::io::{self, BufRead, IsTerminal};
use std::path::PathBuf;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use anyhow::Result;
use clap::{Args, Subcommand, value_parser};

use super::options::{self, ReviewChoice};
use super::out::{Exit, Out};
use super::verbs::{self, Here, Verb};
use crate::sys::repo::project_root;
use crate::workflows::yushio::propose::{self, Proposal, Quotation};
use crate::workflows::yushio::{self, InitOptions, Section, Sweep, Yushio, compare};

#[derive(Subcommand)]
pub enum YushioCommand {
    /// Set a loop up, or change its goal and limits
    Init {
        /// What each round works toward
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        goal: String,
        /// The command that must pass for a round to commit. Without one, drafts go to the inbox
        #[arg(long, value_name = "CMD")]
        check: Option<String>,
        /// The most rounds, idle ones not counted [default: 20]
        #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
        max_iter: Option<u32>,
        /// How often the same failure or draft may come in a row [default: 3]
        #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
        max_stalls: Option<u32>,
        /// The most to spend, going by what each `end` reports
        #[arg(long, value_name = "N", value_parser = options::dollars)]
        budget_usd: Option<f64>,
        #[command(flatten)]
        review: ReviewChoice,
    },
    /// Start a round if the guardrails allow, and run the check on the loop's branch
    Begin,
    /// Name the round's one piece of work
    Take {
        #[arg(allow_hyphen_values = true)]
        title: String,
        /// What the maker should know
        #[arg(
            long,
            value_name = "TEXT",
            default_value = "",
            allow_hyphen_values = true
        )]
        details: String,
    },
    /// For the maker: the work and its rules
    Brief,
    /// For the checker: the draft, and how to refute it
    Review,
    /// For the checker: pass or fail the draft
    Verdict {
        #[arg(value_parser = ["pass", "fail"])]
        word: String,
        /// A line of the draft that bears the verdict out, exactly as it stands
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        quote: String,
        /// What the change does and why that is right, or what goes wrong
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        why: String,
    },
    /// Check the worktree's draft and commit it, or exit 1 and send it to the inbox. The maker's answer may come on stdin
    Land,
    /// Write the round down, release the chat, and sweep
    End {
        /// What this round cost, by your own estimate
        #[arg(long, value_name = "N", value_parser = spend)]
        spent_usd: Option<f64>,
    },
    /// Add a line to the loop's state
    Note {
        #[arg(allow_hyphen_values = true)]
        text: String,
        #[arg(long, value_name = "SECTION", default_value = "watch")]
        to: Section,
    },
    /// Where the loop stands, the decisions that wait, and the next step
    Status {
        /// First wait a while for a check that is running
        #[arg(long)]
        wait: bool,
    },
    #[command(flatten)]
    Shared(Verb<Here>),
    #[command(hide = true)]
    Settle,
    /// Find stale references in docs and memory, and say whether tier 2 is due. Writes nothing
    Sweep {
        /// List every finding, not the first 20, and the unsure ones too
        #[arg(long)]
        all: bool,
        /// What the user has just corrected, which makes tier 2 due
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        corrected: Option<String>,
        #[command(flatten)]
        memory: MemoryArg,
    },
    /// Put a suggested edit in the inbox, if its quotations are in today's files
    #[command(after_help = format!("Without --file, the proposal is JSON on stdin:\n{}", propose::EXAMPLE))]
    Propose {
        #[command(flatten)]
        edit: Option<EditArgs>,
        #[command(flatten)]
        memory: MemoryArg,
    },
    /// Record that tier 2 has read the pairs that the sweep gave
    Compared {
        #[command(flatten)]
        memory: MemoryArg,
    },
}

#[derive(Args)]
pub struct MemoryArg {
    /// The memory folder, when it is not Claude Code's for this project
    #[arg(long, value_name = "DIR")]
    memory: Option<PathBuf>,
}

#[derive(Args)]
#[group(requires_all = ["file", "quote", "replacement", "evidence", "why"])]
pub struct EditArgs {
    /// The file to change
    #[arg(long, required = false)]
    file: PathBuf,
    /// The passage to replace, exactly as it stands
    #[arg(
        long,
        required = false,
        value_name = "TEXT",
        allow_hyphen_values = true
    )]
    quote: String,
    /// What it should say
    #[arg(
        long,
        required = false,
        value_name = "TEXT",
        allow_hyphen_values = true
    )]
    replacement: String,
    /// A file that disagrees, and its exact words; may repeat
    #[arg(long, num_args = 2, value_names = ["FILE", "QUOTE"], allow_hyphen_values = true)]
    evidence: Vec<String>,
    /// The contradiction, in a sentence
    #[arg(
        long,
        required = false,
        value_name = "TEXT",
        allow_hyphen_values = true
    )]
    why: String,
}

pub fn run(command: YushioCommand, out: Out) -> Result<Exit> {
    let folder =
        |named: MemoryArg| yushio::memory_folder(&project_root()?, named.memory.as_deref());
    match command {
        YushioCommand::Init {
            goal,
            check,
            max_iter,
            max_stalls,
            budget_usd,
            review,
        } => out.show(
            &Yushio::init(InitOptions {
                goal,
                check,
                max_iter,
                max_stalls,
                budget_usd,
                review: review.chosen(),
            })?
            .loop_status()?,
        ),
        YushioCommand::Begin => out.show(&Yushio::open()?.begin()?),
        YushioCommand::Take { title, details } => {
            out.show(&Yushio::open()?.take(&title, &details)?)
        }
        YushioCommand::Brief => out.show(&Yushio::open()?.brief()?),
        YushioCommand::Review => out.show(&Yushio::open()?.review()?),
        YushioCommand::Verdict { word, quote, why } => {
            out.show(&Yushio::open()?.verdict(word == "pass", &quote, &why)?)
        }
        YushioCommand::Land => {
            let status = Yushio::open()?.land(&piped_promptly()?)?;
            out.verdict(&status, !status.is_refused())
        }
        YushioCommand::End { spent_usd } => out.show(&Yushio::open()?.end(spent_usd)?),
        YushioCommand::Note { text, to } => out.show(&yushio::note(to, &text)?),
        YushioCommand::Status { wait: true } => out.show(&Yushio::open()?.wait()?),
        YushioCommand::Status { wait: false } => out.show(&Yushio::open()?.loop_status()?),
        YushioCommand::Shared(verb) => verbs::run(verb, |_| Yushio::open(), out),
        YushioCommand::Settle => Yushio::open()?.settle().map(|()| Exit::Done),
        YushioCommand::Sweep {
            all,
            corrected,
            memory,
        } => {
            let sweep = Sweep::of(
                &project_root()?,
                &yushio::home()?,
                folder(memory)?,
                corrected.as_deref(),
            )?;
            out.show(&Sweep {
                limit: sweep.limit.filter(|_| !all),
                ..sweep
            })
        }
        YushioCommand::Propose { edit, memory } => {
            let proposal = match edit {
                Some(EditArgs {
                    file,
                    quote,
                    replacement,
                    evidence,
                    why,
                }) => {
                    let quotation = |pair: &[String]| Quotation {
                        file: (&pair[0]).into(),
                        quote: pair[1].clone(),
                    };
                    Proposal {
                        file,
                        quote,
                        replacement,
                        why,
                        evidence: evidence.chunks(2).map(quotation).collect(),
                    }
                }
                None => Proposal::parse(&options::piped()?)?,
            };
            out.show(&propose::propose(
                &yushio::home()?,
                folder(memory)?.as_deref(),
                &proposal,
            )?)
        }
        YushioCommand::Compared { memory } => out.show(&compare::record(
            &project_root()?,
            &yushio::home()?,
            folder(memory)?.as_deref(),
        )?),
    }
}

/// For input that is optional: a caller may have left stdin open with nothing to say.
fn piped_promptly() -> Result<String> {
    let (sender, started) = mpsc::channel();
    thread::spawn(move || {
        sender.send(io::stdin().is_terminal() || io::stdin().lock().fill_buf().is_ok())
    });
    if started.recv_timeout(Duration::from_secs(2)).is_ok() {
        return options::piped();
    }
    eprintln!("nothing came on stdin within 2 s; going on without it");
    Ok(String::new())
}

/// Unlike a budget, a spend may be nothing.
fn spend(text: &str) -> Result<f64, String> {
    if text.trim_start_matches('$').parse() == Ok(0.0) {
        Ok(0.0)
    } else {
        options::dollars(text)
    }
}
