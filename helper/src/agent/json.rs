//! Reading the hosts' JSON leniently: their fields change, and a missing one is empty.

use std::fs;
use std::path::Path;

use serde_json::Value;

pub fn string(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// A missing or broken file has no fields.
pub fn read_file(path: &Path) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap_or_default()).unwrap_or_default()
}
