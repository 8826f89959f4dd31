//! The second agent, who did not make the draft and sets out to refute it.

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::{Loop, Round, Standing};
use crate::engine::{Assignment, Brief, Subagents};
use crate::model::{Attempt, Stage};
use crate::sys::problem::Problem;
use crate::sys::text::{clip, code_block, one_line};
use crate::workflows::yushio::propose::LEAST_QUOTE_BYTES;

const RULES: &str = include_str!("../../../../../references/yushio-checker.md");
const MOST_DIFF_CHARS: usize = 20_000;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Verdict {
    pub passes: bool,
    /// Words of the draft that bear the verdict out.
    pub quote: String,
    /// What the change does and why that is right, or what goes wrong.
    pub why: String,
}

impl Loop {
    /// Takes the draft from its maker, so that what is reviewed is what would land, and says how to review it.
    pub fn review(&self) -> Result<Brief> {
        let _turn = self.turn()?;
        let round = self.own_round()?;
        if self.draft(&round).is_err() {
            self.require_drafting(&round, self.run.state()?.task(&round.task)?)?;
        }
        Subagents::of(&self.run).require_no_live_worker(&round.task)?;
        Assignment::new(&self.run, &round.task).deliver(None)?;
        let (run, attempt) = (self.run.state()?, self.draft(&round)?);
        let task = run.task(&round.task)?;
        let worktree = self.run.worktree_of(task).path;
        let facts = format!(
            "# Check: {}\n\n{}\n\nThe draft is in {}",
            task.spec.title,
            task.spec.details,
            worktree.display()
        );
        let diff = code_block("diff", &clip(&self.diff(&attempt)?, MOST_DIFF_CHARS));
        let text = format!(
            "{facts}\n\n{RULES}\n## The draft, which is `git show {}`\n\n{diff}",
            attempt.commit.short()
        );
        Ok(Brief {
            id: round.task,
            worktree,
            text,
        })
    }

    /// Records the checker's word, if what it quotes is in the draft. A refutation stands.
    pub fn judge(&self, verdict: Verdict) -> Result<Standing> {
        let _turn = self.turn()?;
        let round = self.own_round()?;
        let attempt = self.draft(&round)?;
        let refused = round
            .verdict
            .as_ref()
            .is_some_and(|earlier| !earlier.passes);
        ensure!(
            !refused,
            Problem::new("refuted", "this draft has been refuted").next("tao yushio land")
        );
        let explained = one_line(&verdict.why).len() >= 20;
        ensure!(
            explained,
            Problem::new(
                "unexplained",
                "explain the change in a sentence; one that you cannot explain fails"
            )
        );
        let (quote, diff) = (one_line(&verdict.quote), self.diff(&attempt)?);
        let in_a_file = || {
            let args = [
                "grep",
                "--quiet",
                "--fixed-strings",
                "-e",
                &quote,
                &attempt.commit,
            ];
            self.run.git().ask(&args).is_ok_and(|found| found.is_some())
        };
        // A fault may show in a caller, but only the change itself can bear out a pass.
        if quote.len() < LEAST_QUOTE_BYTES
            || !(quotes_a_change(&diff, &quote) || (!verdict.passes && in_a_file()))
        {
            bail!(
                Problem::new(
                    "not_quoted",
                    format!("the draft's changes do not say \"{quote}\"")
                )
                .next("quote exactly a whole line that the draft adds or removes")
            );
        }
        self.save(Round {
            verdict: Some(verdict),
            ..round
        })?;
        self.standing()
    }

    /// The draft that waits to land.
    fn draft(&self, round: &Round) -> Result<Attempt> {
        let run = self.run.state()?;
        let task = run.task(&round.task)?;
        let waiting = task
            .attempt
            .clone()
            .filter(|_| matches!(task.stage, Stage::Delivered));
        Ok(waiting.ok_or_else(|| {
            Problem::new("no_draft", "no draft is waiting for a verdict").next("tao yushio status")
        })?)
    }

    pub(super) fn diff(&self, attempt: &Attempt) -> Result<String> {
        self.run.git().run(&[
            "diff-tree",
            "--patch",
            "--find-renames",
            &attempt.base,
            &attempt.commit,
        ])
    }
}

/// Whether a quotation is of changed lines, or of one with its neighbours. Their `+` and `-` may be left off.
fn quotes_a_change(diff: &str, quote: &str) -> bool {
    let hunks = diff
        .split("\ndiff --git ")
        .flat_map(|file| file.split("\n@@").skip(1));
    let lines: Vec<&str> = hunks.flat_map(|hunk| hunk.lines().skip(1)).collect();
    if lines.is_empty() {
        // A rename, a mode or a binary file has only git's own lines to show.
        return diff.lines().any(|line| one_line(line) == quote);
    }
    let changed: Vec<&str> = lines
        .iter()
        .copied()
        .filter(|line| line.starts_with(['+', '-']))
        .collect();
    let says = |lines: &[&str]| {
        let unmarked: Vec<&str> = lines.iter().filter_map(|line| line.get(1..)).collect();
        [lines, &unmarked]
            .iter()
            .any(|lines| one_line(&lines.join(" ")).contains(quote))
    };
    let is_quoted =
        |line: &&str| !line[1..].trim().is_empty() && quote.contains(&one_line(&line[1..]));
    says(&changed) || (says(&lines) && changed.iter().any(is_quoted))
}
