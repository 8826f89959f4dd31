//! `tao yushio`: a recurring loop's rounds, and the sweep for drift.

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, Subcommand, ValueEnum, value_parser};

use super::options::{self, ReviewChoice};
use super::out::{Exit, Out};
use super::verbs::{self, Here, Verb};
use crate::plan::TaskKind;
use crate::sys::repo::project_root;
use crate::workflows::yushio::compare::{self, Occasion};
use crate::workflows::yushio::propose::{self, Proposal, Quotation};
use crate::workflows::yushio::{
    InitOptions, LoopPlace, PROPOSAL_EXAMPLE, Section, Sweep, SweepScope, Yushio, close, note,
};

#[derive(Args)]
pub struct YushioCommand {
    /// Which of the project's loops [default: the one whose round you are in, or else the one with no name]
    #[arg(long = "loop", global = true, value_name = "NAME")]
    name: Option<String>,
    #[command(subcommand)]
    action: YushioAction,
}

#[derive(Subcommand)]
enum YushioAction {
    /// Set a loop up, or change its limits
    Init {
        /// What each round works toward
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        goal: Option<String>,
        /// Let the goal take the place of the one that the loop has
        #[arg(long, requires = "goal")]
        replace: bool,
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
        /// What sort of work it is, which decides what proves it
        #[arg(long, default_value = "change")]
        kind: WorkKind,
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
    /// Check the worktree's draft and commit it, or exit 1 and send it to the inbox. It first waits for the maker's answer on stdin to end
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
    /// Tick an item of the inbox or the watch list
    Close {
        /// Words that only this item has
        #[arg(allow_hyphen_values = true)]
        words: String,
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
    /// Find stale references in docs and memory, and list the files whose meaning to compare. Writes nothing
    Sweep {
        /// List every finding, not the first 20, the unsure ones too, and pairs for every spec
        #[arg(long)]
        all: bool,
        /// List files to compare only if a spec has changed or ten rounds have passed, as the end of a round does
        #[arg(long)]
        if_due: bool,
        /// What the user has just corrected, which makes tier 2 due
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        corrected: Option<String>,
        #[command(flatten)]
        scope: ScopeArgs,
    },
    /// Put a suggested edit in the inbox, if its quotations are in today's files
    #[command(after_help = format!("Without --file, the proposal is JSON on stdin:\n{}", PROPOSAL_EXAMPLE))]
    Propose {
        #[command(flatten)]
        edit: Option<EditArgs>,
        #[command(flatten)]
        scope: ScopeArgs,
    },
    /// Record that tier 2 has read the pairs that the sweep gave
    Compared {
        #[command(flatten)]
        scope: ScopeArgs,
    },
}

#[derive(Args)]
struct ScopeArgs {
    /// The memory folder, when it is not Claude Code's for this project
    #[arg(long, value_name = "DIR")]
    memory: Option<PathBuf>,
    /// A page or folder that counts as a spec, whatever its name; may repeat
    #[arg(long, value_name = "PATH")]
    spec: Vec<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum WorkKind {
    /// A check must fail without it
    Change,
    /// Behaviour and tests stay the same
    Refactor,
    /// More tests pass, and no other code changes
    Tests,
    /// Its findings are the result, and no file changes
    Review,
}

#[derive(Args)]
#[group(requires_all = ["file", "quote", "replacement", "evidence", "why"])]
struct EditArgs {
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
    let YushioCommand { name, action } = command;
    let place = match action {
        // A round that this caller is in says nothing about which loop it sets up or starts.
        YushioAction::Init { .. } | YushioAction::Begin | YushioAction::Settle => {
            LoopPlace::named(name.as_deref())?
        }
        _ => LoopPlace::meant(name.as_deref())?,
    };
    let open = || Yushio::open(place.clone());
    match action {
        YushioAction::Init {
            goal,
            replace,
            check,
            max_iter,
            max_stalls,
            budget_usd,
            review,
        } => {
            let options = InitOptions {
                goal,
                replace,
                check,
                max_iter,
                max_stalls,
                budget_usd,
                review: review.chosen(),
            };
            let yushio = Yushio::init(place, options)?;
            let mut status = yushio.loop_status()?;
            status.suggests_base_skill = yushio.suggests_the_base_skill();
            out.show(&status)
        }
        YushioAction::Begin => out.show(&open()?.begin()?),
        YushioAction::Take {
            title,
            details,
            kind,
        } => out.show(&open()?.take(&title, &details, kind.into())?),
        YushioAction::Brief => out.show(&open()?.brief()?),
        YushioAction::Review => out.show(&open()?.review()?),
        YushioAction::Verdict { word, quote, why } => {
            out.show(&open()?.verdict(word == "pass", &quote, &why)?)
        }
        YushioAction::Land => {
            let status = open()?.land(options::piped)?;
            out.verdict(&status, !status.is_refused())
        }
        YushioAction::End { spent_usd } => out.show(&open()?.end(spent_usd)?),
        YushioAction::Note { text, to } => out.show(&note(&place, to, &text)?),
        YushioAction::Close { words } => out.show(&close(&place, &words)?),
        YushioAction::Status { wait: true } => out.show(&open()?.wait()?),
        YushioAction::Status { wait: false } => out.show(&open()?.loop_status()?),
        YushioAction::Shared(verb) => verbs::run(verb, |_| open(), out),
        YushioAction::Settle => open()?.settle().map(|()| Exit::Done),
        YushioAction::Sweep {
            all,
            if_due,
            corrected,
            scope,
        } => {
            let occasion = match (if_due, all) {
                (true, _) => Occasion::Routine,
                (false, false) => Occasion::Asked,
                (false, true) => Occasion::AskedForAll,
            };
            let mut sweep = Sweep::of(&scope.resolve()?, &place, occasion, corrected.as_deref())?;
            if all {
                sweep.limit = None;
            }
            out.show(&sweep)
        }
        YushioAction::Propose { edit, scope } => {
            let proposal = match edit {
                Some(edit) => edit.into(),
                None => Proposal::parse(&options::piped()?)?,
            };
            out.show(&propose::propose(&place, &scope.resolve()?, &proposal)?)
        }
        YushioAction::Compared { scope } => out.show(&compare::record(&scope.resolve()?, &place)?),
    }
}

impl ScopeArgs {
    fn resolve(&self) -> Result<SweepScope> {
        SweepScope::new(&project_root()?, self.memory.as_deref(), &self.spec)
    }
}

impl From<WorkKind> for TaskKind {
    fn from(kind: WorkKind) -> Self {
        match kind {
            WorkKind::Change => Self::Change,
            WorkKind::Refactor => Self::Refactor,
            WorkKind::Tests => Self::Tests,
            WorkKind::Review => Self::Review,
        }
    }
}

impl From<EditArgs> for Proposal {
    fn from(edit: EditArgs) -> Self {
        let quotation = |pair: &[String]| Quotation {
            file: (&pair[0]).into(),
            quote: pair[1].clone(),
        };
        Self {
            file: edit.file,
            quote: edit.quote,
            replacement: edit.replacement,
            why: edit.why,
            evidence: edit.evidence.chunks(2).map(quotation).collect(),
        }
    }
}

/// Unlike a budget, a spend may be nothing.
fn spend(text: &str) -> Result<f64, String> {
    if text.trim_start_matches('$').parse() == Ok(0.0) {
        Ok(0.0)
    } else {
        options::dollars(text)
    }
}
