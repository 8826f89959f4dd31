//! `tao yushio`: a recurring loop's rounds, and the sweep for drift.

use std::io;
use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, Subcommand};

use super::out::{Exit, Out};
use crate::sys::file::Text;
use crate::sys::repo::project_root;
use crate::yushio::propose::{self, Proposal, Quotation};
use crate::yushio::{self, Sweep, compare};

#[derive(Subcommand)]
pub enum Command {
    /// Find stale references in docs and memory, and say whether tier 2 is due. Writes nothing
    Sweep {
        /// List every finding, not the first 20
        #[arg(long)]
        all: bool,
        /// What the user has just corrected, which makes tier 2 due
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        corrected: Option<String>,
        #[command(flatten)]
        memory: Memory,
    },
    /// Put a suggested edit in the inbox, if its quotations are in today's files
    #[command(after_help = format!("Without --file, the proposal is JSON on stdin:\n{}", propose::EXAMPLE))]
    Propose {
        #[command(flatten)]
        edit: Option<Edit>,
        #[command(flatten)]
        memory: Memory,
    },
    /// Record that tier 2 has read the pairs that the sweep gave
    Compared {
        #[command(flatten)]
        memory: Memory,
    },
}

#[derive(Args)]
pub struct Memory {
    /// The memory folder, when it is not Claude Code's for this project
    #[arg(long, value_name = "DIR")]
    memory: Option<PathBuf>,
}

#[derive(Args)]
#[group(requires_all = ["file", "quote", "replacement", "evidence", "why"])]
pub struct Edit {
    /// The file to change
    #[arg(long, required = false)]
    file: PathBuf,
    /// The passage to replace, exactly as it stands
    #[arg(long, required = false, value_name = "TEXT", allow_hyphen_values = true)]
    quote: String,
    /// What it should say
    #[arg(long, required = false, value_name = "TEXT", allow_hyphen_values = true)]
    replacement: String,
    /// A file that disagrees, and its exact words; may repeat
    #[arg(long, num_args = 2, value_names = ["FILE", "QUOTE"], allow_hyphen_values = true)]
    evidence: Vec<String>,
    /// The contradiction, in a sentence
    #[arg(long, required = false, value_name = "TEXT", allow_hyphen_values = true)]
    why: String,
}

pub fn run(command: Command, out: Out) -> Result<Exit> {
    let root = project_root()?;
    let folder = |named: Memory| yushio::memory_folder(&root, named.memory.as_deref());
    match command {
        Command::Sweep { all, corrected, memory } => {
            let sweep = Sweep::of(&root, folder(memory)?, corrected.as_deref())?;
            out.show(&Sweep { listed: if all { usize::MAX } else { sweep.listed }, ..sweep })
        }
        Command::Propose { edit, memory } => {
            let proposal = match edit {
                Some(Edit { file, quote, replacement, evidence, why }) => {
                    let quotation = |pair: &[String]| Quotation { file: (&pair[0]).into(), quote: pair[1].clone() };
                    Proposal { file, quote, replacement, why, evidence: evidence.chunks(2).map(quotation).collect() }
                }
                None => Proposal::parse(&Text::from_reader(io::stdin(), "the proposal")?.body)?,
            };
            out.show(&propose::propose(&root, folder(memory)?.as_deref(), &proposal)?)
        }
        Command::Compared { memory } => out.show(&compare::record(&root, folder(memory)?.as_deref())?),
    }
}
