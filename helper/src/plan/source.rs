//! Opening the plan that a command was given, in whichever format it is.

use std::path::Path;
use std::{fs, io};

use anyhow::{Context, Result};

use super::parsed::Plan;
use super::reader;
use super::records::{self, backlog};
use super::task::Lists;
use crate::sys::file::Text;
use crate::sys::problem::Cannot;

/// What a plan is called in messages.
pub fn name_of(source: &Path) -> String {
    if source == Path::new("-") {
        return "plan".to_owned();
    }
    source.display().to_string()
}

/// `source` is a file, a folder of Backlog.md's task files, or `-` for stdin.
pub fn open(source: &Path, lists: Lists) -> Result<Plan> {
    let name = name_of(source);
    if source.is_dir() {
        return backlog::read(&markdown_files_in(source)?);
    }
    let text = if source == Path::new("-") {
        Text::from_reader(io::stdin().lock(), &name)?
    } else {
        Text::read(source)?
    };
    if is_json(source, &text.body) {
        return records::read_json(&text.body, source, &name);
    }
    if backlog::is_task_file(&text.body) {
        return backlog::read(&[(name, text.body)]);
    }
    reader::read(&text.body, &name, lists)
}

/// A pipe has no name to go by.
fn is_json(source: &Path, text: &str) -> bool {
    let extension = source.extension().unwrap_or_default();
    let opened = text.trim_start().trim_start_matches('[').trim_start();
    let opens_an_object = opened
        .strip_prefix('{')
        .is_some_and(|rest| rest.trim_start().starts_with('"'));
    opens_an_object
        || extension.eq_ignore_ascii_case("json")
        || extension.eq_ignore_ascii_case("jsonl")
}

/// Each one's name and text.
fn markdown_files_in(folder: &Path) -> Result<Vec<(String, String)>> {
    let entries = fs::read_dir(folder).with_context(|| Cannot::Read.at(folder))?;
    let mut files = Vec::new();
    for entry in entries {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension == "md") && path.is_file() {
            files.push((name_of(&path), Text::read(&path)?.body));
        }
    }
    Ok(files)
}
