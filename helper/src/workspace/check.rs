//! Running a check and writing its receipt.

use std::process::Command;

use anyhow::Result;

use super::output::OutputReader;
use crate::model::Receipt;
use crate::sys::git::Oid;
use crate::sys::process::{self, Watch};

/// Supervises `process`, which is `line` made ready to run in a checkout of `tree`.
pub fn run(process: &mut Command, line: &str, tree: Oid, watch: Watch) -> Result<Receipt> {
    // Python trusts a cached module whose source has the same size and second, as two trees' files can.
    process.env("PYTHONDONTWRITEBYTECODE", "1");
    let mut reader = OutputReader::default();
    let mut read = |_, lines: &str| reader.read(lines);
    let watch = Watch {
        on_output: Some(&mut read),
        ..watch
    };
    let finished = process::supervise(process, watch)?;
    Ok(reader.into_receipt(line, tree, finished.end, finished.elapsed))
}
