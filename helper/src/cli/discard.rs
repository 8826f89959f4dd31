//! What `tao night drop` and `tao night prune` print.

use std::fmt;

use serde::Serialize;

use crate::engine::{DroppedNight, SparedBecause, SparedNight};
use crate::sys::text::counted;

#[derive(Serialize)]
pub struct Discarded {
    pub dry_run: bool,
    pub dropped: Vec<DroppedNight>,
    pub spared: Vec<SparedNight>,
}

impl fmt::Display for Discarded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.dropped.is_empty() {
            writeln!(f, "no night to drop")?;
        }
        let verb = if self.dry_run {
            "would drop"
        } else {
            "dropped"
        };
        for night in &self.dropped {
            write!(f, "{verb} {}: ", night.branch)?;
            if let Some(tip) = &night.tip {
                let unapplied = counted(night.unapplied, "commit");
                write!(
                    f,
                    "its branch (at {}, {unapplied} not applied), ",
                    tip.short()
                )?;
            }
            let refs = counted(night.refs.len(), "ref");
            writeln!(
                f,
                "{refs} with saved work, its worktrees, kept files, report and logs"
            )?;
        }
        for night in &self.spared {
            let why = match night.why {
                SparedBecause::Unfinished => "it is unfinished",
                SparedBecause::Unapplied => "it has commits that are not applied",
                SparedBecause::Undecided => "a decision waits",
                SparedBecause::IgnoredFiles => "it holds ignored files that a worker saved",
                SparedBecause::CheckedOut => "its branch is checked out",
                SparedBecause::ChangedByHand => "you have changed its branch",
            };
            writeln!(f, "kept {}: {why}", night.branch)?;
        }
        Ok(())
    }
}
