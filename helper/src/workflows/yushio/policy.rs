//! What a round asks of its draft, beyond the engine's checks.

use anyhow::Result;

use crate::engine::{Candidate, Policy};
use crate::model::{Receipt, State, Task};
use crate::sys::text::{self, Language, code_block, say};

/// Holds a draft to the check as triage found it.
pub struct RoundPolicy<'a> {
    triage: Option<&'a Receipt>,
    language: Language,
}

impl Policy for RoundPolicy<'_> {
    fn guidance(&self, _task: &Task) -> Result<String> {
        Ok(match self.triage {
            Some(triage) if !triage.passed() && !triage.output.trim().is_empty() => {
                format!(
                    "## The check, before your work\n\n{}",
                    code_block("text", &triage.output)
                )
            }
            _ => String::new(),
        })
    }

    /// A check that still fails lets a draft through only if more tests pass and fewer fail.
    fn objection(&self, candidate: &Candidate) -> Result<Option<String>> {
        for receipt in &candidate.evidence.receipts {
            if !receipt.passed() && !self.is_progress(receipt) {
                let output = text::last_part(&receipt.output, 1500);
                return Ok(Some(say!(
                    self.language,
                    "The check fails no less than before.\n{output}",
                    "检查仍然失败，没有比之前改善。\n{output}"
                )));
            }
        }
        Ok(None)
    }
}

impl<'a> RoundPolicy<'a> {
    pub fn of(state: &'a State) -> Self {
        Self {
            triage: state.round.triage.as_ref(),
            language: state.terms.language,
        }
    }

    fn is_progress(&self, receipt: &Receipt) -> bool {
        let Some(triage) = self.triage else {
            return false;
        };
        let (before, now) = (triage.counts(), receipt.counts());
        now.failed < before.failed && now.passed > before.passed
    }
}
