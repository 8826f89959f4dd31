//! What each program does, from the tables in `tools/`.

use serde::Deserialize;

use crate::model::Rule;
use crate::syntax::shell::Args;
use crate::syntax::shell::table::{self, TableRow};

const TOOLS: &str = concat!(
    include_str!("tools/shell.txt"),
    include_str!("tools/git.txt"),
    include_str!("tools/packages.txt"),
    include_str!("tools/cloud.txt"),
    include_str!("tools/data.txt"),
    include_str!("tools/network.txt"),
);
const NAMES: &str = include_str!("tools/names.txt");

/// The first word of a row.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    Values,
    Chdir,
    Write,
    Remove,
    Move,
    Copy,
    Patch,
    Send,
    Upload,
    Task,
    Create,
    Stop,
    FindProcesses,
    Signal,
    Read,
    Filter,
    List,
    Allow,
    Restore,
    Run,
    Line,
    Lines,
    Contain,
    Remote,
    Shell,
    Code,
    File,
    Script,
    Make,
    Query,
    QueryFile,
    #[serde(skip)]
    Refuse(Rule),
}

impl Effect {
    pub fn of(row: &TableRow) -> Self {
        row.effect()
            .unwrap_or_else(|| Self::Refuse(row.effect().unwrap_or(Rule::Crashed)))
    }
}

/// The rows for a program, or for a kind of name such as `(mcp)`, in order.
pub fn rows(program: &str) -> Vec<TableRow> {
    table::rows(
        if program.starts_with('(') {
            NAMES
        } else {
            TOOLS
        },
        program,
    )
}

/// The effect of the first row of `kind` that fits.
pub fn effect_of(kind: &str, words: &[String]) -> Option<Effect> {
    first_effect(&rows(kind), words)
}

/// As [`effect_of`], for one name.
pub fn effect_of_name(kind: &str, name: &str) -> Option<Effect> {
    effect_of(kind, &[name.to_owned()])
}

pub fn first_effect(rows: &[TableRow], words: &[String]) -> Option<Effect> {
    let args = Args::new(words, &[]);
    rows.iter()
        .find(|row| row.fit(&args, &|_, _| false).is_some())
        .map(Effect::of)
}

/// The words of a name such as `db:migrate` or `createIssue`, in lower case.
pub fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for (previous, c) in std::iter::once(' ').chain(name.chars()).zip(name.chars()) {
        if previous.is_lowercase() && c.is_uppercase() {
            spaced.push(' ');
        }
        spaced.push(if c.is_alphanumeric() {
            c.to_ascii_lowercase()
        } else {
            ' '
        });
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_is_well_formed() {
        for (table, kinds) in [(TOOLS, false), (NAMES, true)] {
            assert!(table.ends_with('\n'));
            for line in table
                .lines()
                .filter(|line| !line.is_empty() && !line.starts_with('#'))
            {
                let columns: Vec<_> = line.split_whitespace().collect();
                assert!(
                    rows(columns[1].split('|').next().unwrap())
                        .iter()
                        .all(|row| Effect::of(row) != Effect::Refuse(Rule::Crashed)),
                    "unknown effect: {line}"
                );
                assert_eq!(
                    columns[1].starts_with('('),
                    kinds,
                    "in the wrong file: {line}"
                );
                assert!(
                    columns[0] != "values" || columns.len() == 3,
                    "one list of options: {line}"
                );
                assert!(
                    columns
                        .iter()
                        .flat_map(|column| column.split('|'))
                        .all(|choice| !choice.is_empty()),
                    "{line}"
                );
            }
        }
    }
}
