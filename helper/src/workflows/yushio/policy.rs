//! What a round asks of its draft, beyond the engine's checks.

use anyhow::Result;

use crate::engine::{Candidate, Policy};
use crate::model::{Receipt, Round, Task};
use crate::sys::text::{self, code_block};

/// Holds a draft to the check as triage found it.
pub struct RoundPolicy<'a>(pub &'a Round);

impl Policy for RoundPolicy<'_> {
    fn guidance(&self, _task: &Task) -> Result<String> {
        Ok(match &self.0.triage {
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
                return Ok(Some(format!(
                    "The check fails no less than before.\n{output}"
                )));
            }
        }
        Ok(None)
    }
}

impl RoundPolicy<'_> {
    fn is_progress(&self, receipt: &Receipt) -> bool {
        let Some(triage) = &self.0.triage else {
            return false;
        };
        let (before, now) = (triage.counts(), receipt.counts());
        now.failed < before.failed && now.passed > before.passed
    }
}
