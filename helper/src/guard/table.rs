//! Looking a program up in `tools/`, whose README gives the form of a row.
//!
//! The text is searched as it stands, since building an index would cost more than the few look-ups of one call.

use serde::Deserialize;
use serde::de::IntoDeserializer;
use serde::de::value::{Error, StrDeserializer};

use super::args::{Args, Operand};
use crate::model::Rule;

const TOOLS: &str = concat!(
    include_str!("tools/shell.txt"),
    include_str!("tools/git.txt"),
    include_str!("tools/packages.txt"),
    include_str!("tools/cloud.txt"),
    include_str!("tools/data.txt"),
    include_str!("tools/network.txt"),
);
const NAMES: &str = include_str!("tools/names.txt");

/// How many operands in a row may be passed over as options' values. Without a bound, the readings multiply.
const MAX_UNKNOWN_VALUES: usize = 24;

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
    /// Whether it only checks what was picked, so that later rows still count.
    pub fn is_a_check(self) -> bool {
        matches!(
            self,
            Self::Write
                | Self::Remove
                | Self::Move
                | Self::Copy
                | Self::Patch
                | Self::Send
                | Self::Upload
        )
    }

    fn named(name: &str) -> Option<Self> {
        let name: StrDeserializer<Error> = name.into_deserializer();
        Self::deserialize(name)
            .or_else(|_| Rule::deserialize(name).map(Self::Refuse))
            .ok()
    }
}

#[derive(Clone, Copy)]
pub struct Row {
    effect: &'static str,
    pattern: &'static str,
}

/// What the `@` terms of a row picked out.
#[derive(Default)]
pub struct Picked<'a> {
    pub values: Vec<&'a str>,
    /// The place, among all the arguments, of the first operand picked.
    pub from: Option<usize>,
}

/// Decides the terms that depend on more than the text, such as `<local>`.
pub type Classes<'a> = &'a dyn Fn(&str, &str) -> bool;

/// The rows for a program, or for a kind of name such as `(mcp)`, in order.
pub fn rows(program: &str) -> Vec<Row> {
    let table = if program.starts_with('(') {
        NAMES
    } else {
        TOOLS
    };
    let bytes = table.as_bytes();
    let whole = |&at: &usize| {
        at > 0 && b" |".contains(&bytes[at - 1]) && b" |\n".contains(&bytes[at + program.len()])
    };
    let row = |at: usize| {
        let start = memchr::memrchr(b'\n', &bytes[..at]).map_or(0, |end| end + 1);
        let (effect, before) = table[start..at].split_once(' ')?;
        let after = table[at..].lines().next()?;
        let pattern = after.split_once(' ').map_or("", |(_, pattern)| pattern);
        (effect != "#" && !before.trim_start().contains(' ')).then_some(Row { effect, pattern })
    };
    if program.is_empty() || program.contains([' ', '|', '\n']) {
        return Vec::new();
    }
    memchr::memmem::find_iter(bytes, program)
        .filter(whole)
        .filter_map(row)
        .collect()
}

/// The arguments, sorted by what the rows say of the program's options.
pub fn sort<'a>(rows: &[Row], arguments: &'a [String]) -> Args<'a> {
    let valued: Vec<_> = rows
        .iter()
        .filter(|row| row.effect == "values")
        .map(|row| row.pattern.trim())
        .collect();
    Args::new(arguments, &valued)
}

/// The effect of the first row of `kind` that fits.
pub fn effect_of(kind: &str, words: &[String]) -> Option<Effect> {
    first_effect(&rows(kind), words)
}

pub fn first_effect(rows: &[Row], words: &[String]) -> Option<Effect> {
    let args = Args::new(words, &[]);
    rows.iter()
        .find(|row| row.fit(&args, &|_, _| false).is_some())
        .map(Row::effect)
}

/// The words of a name such as `db:migrate` or `createIssue`, in lower case.
pub fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for (previous, c) in std::iter::once(' ').chain(name.chars()).zip(name.chars()) {
        spaced.extend((previous.is_lowercase() && c.is_uppercase()).then_some(' '));
        spaced.push(if c.is_alphanumeric() {
            c.to_ascii_lowercase()
        } else {
            ' '
        });
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}

impl Row {
    pub fn effect(&self) -> Effect {
        Effect::named(self.effect).unwrap_or(Effect::Refuse(Rule::Crashed))
    }

    /// A quick way to pass over rows, where the first term of each is about the first operand.
    pub fn opens_with(&self, operand: &str) -> bool {
        self.pattern
            .split_ascii_whitespace()
            .next()
            .is_some_and(|term| one_of(term, operand, &|_, _| false))
    }

    pub fn fit<'a>(&self, args: &Args<'a>, classes: Classes) -> Option<Picked<'a>> {
        if self.effect == "values" {
            return None;
        }
        let mut picked = Picked::default();
        let mut sequence = Vec::new();
        for term in self.pattern.split_ascii_whitespace() {
            let bare = term.trim_start_matches(['!', '+', '@', '^']);
            let marks = &term[..term.len() - bare.len()];
            let found = if bare.starts_with('-') && !bare.starts_with("-|") {
                let (names, wanted) = bare
                    .split_once('=')
                    .map_or((bare, None), |(names, value)| (names, Some(value)));
                let mut options = args.options.iter().filter(|option| {
                    (option.leading || !marks.contains('^'))
                        && names
                            .split('|')
                            .any(|name| glob(name, &option.name, u8::eq))
                        && wanted.is_none_or(|wanted| {
                            option
                                .value
                                .is_some_and(|value| one_of(wanted, value, classes))
                        })
                });
                let before = picked.values.len();
                if marks.contains('@') {
                    picked
                        .values
                        .extend(options.by_ref().filter_map(|option| option.value));
                }
                picked.values.len() > before || options.next().is_some()
            } else if marks == "!" || marks == "+" {
                args.operands
                    .iter()
                    .any(|operand| one_of(bare, operand.text, classes))
            } else {
                sequence.push(term);
                continue;
            };
            if found == marks.contains('!') {
                return None;
            }
        }
        in_order(&sequence, &args.operands, classes, &mut picked).then_some(picked)
    }
}

fn in_order<'a>(
    terms: &[&str],
    operands: &[Operand<'a>],
    classes: Classes,
    picked: &mut Picked<'a>,
) -> bool {
    let Some((&term, later)) = terms.split_first() else {
        return true;
    };
    match term {
        "$" => operands.iter().all(|operand| operand.may_be_value),
        "..." => (0..=operands.len())
            .any(|skipped| in_order(later, &operands[skipped..], classes, picked)),
        "@..." | "@last" => {
            let taken = if term == "@last" {
                &operands[operands.len().saturating_sub(1)..]
            } else {
                operands
            };
            picked
                .values
                .extend(taken.iter().map(|operand| operand.text));
            picked.from = taken.first().map(|operand| operand.index);
            !taken.is_empty()
        }
        _ => {
            let choices =
                term.strip_prefix('@').map_or(
                    term,
                    |choices| if choices.is_empty() { "*" } else { choices },
                );
            for (place, operand) in operands.iter().enumerate().take(MAX_UNKNOWN_VALUES) {
                if one_of(choices, operand.text, classes)
                    && in_order(later, &operands[place + 1..], classes, picked)
                {
                    if term.starts_with('@') {
                        picked.values.insert(0, operand.text);
                        picked.from = Some(operand.index);
                    }
                    return true;
                }
                if !operand.may_be_value {
                    break;
                }
            }
            false
        }
    }
}

fn one_of(choices: &str, text: &str, classes: Classes) -> bool {
    choices.split('|').any(|choice| {
        if choice.starts_with('<') {
            classes(choice, text)
        } else {
            glob(choice, text, u8::eq_ignore_ascii_case)
        }
    })
}

/// Whether `text` fits a pattern in which `*` stands for anything.
pub fn glob(pattern: &str, text: &str, same: fn(&u8, &u8) -> bool) -> bool {
    let (pattern, text) = (pattern.as_bytes(), text.as_bytes());
    let (mut in_pattern, mut in_text, mut retry) = (0, 0, None);
    while in_text < text.len() {
        match (pattern.get(in_pattern), retry) {
            (Some(b'*'), _) => {
                (in_pattern, retry) = (in_pattern + 1, Some((in_pattern + 1, in_text)))
            }
            (Some(byte), _) if same(byte, &text[in_text]) => {
                (in_pattern, in_text) = (in_pattern + 1, in_text + 1)
            }
            (_, Some((after, from))) => {
                (in_pattern, in_text, retry) = (after, from + 1, Some((after, from + 1)))
            }
            (_, None) => return false,
        }
    }
    pattern[in_pattern..].iter().all(|&byte| byte == b'*')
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
                    Effect::named(columns[0]).is_some(),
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
