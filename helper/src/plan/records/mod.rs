//! The plans that other tools keep as records and not as prose. tao reads these, and never edits them.
//!
//! Their acceptance criteria stay prose: no command in a record is run as a check.

pub(super) mod backlog;
mod beads;
mod ralph;
mod record;
mod task_master;

use std::path::Path;

use anyhow::{Result, bail};
use serde_json::{Deserializer, Value};

use super::parsed::Plan;
use super::wording;
use record::Records;

/// Tells the formats apart by their keys, since people rename the files. JSON of any other kind holds no task.
pub(super) fn read_json(text: &str, source: &Path, name: &str) -> Result<Plan> {
    let mut values = Vec::new();
    for value in Deserializer::from_str(text).into_iter::<Value>() {
        match value {
            Ok(Value::Array(items)) => values.extend(items),
            Ok(value) => values.push(value),
            Err(error) => bail!(wording::malformed(name, error.line(), "JSON", &error)),
        }
    }
    let mut records = Records::in_json(text, name);
    match &values[..] {
        [file] if ralph::is_prd(file) => ralph::read(file, &mut records)?,
        [file] if task_master::is_task_list(file) => task_master::read(file, source, &mut records)?,
        issues if issues.iter().any(beads::is_issue) => beads::read(issues, &mut records)?,
        _ => {}
    }
    records.into_plan()
}
