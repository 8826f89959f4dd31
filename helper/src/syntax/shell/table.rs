//! Tables of programs: rows of an effect, some programs and a pattern for their arguments. `guard/tools/README.md`
//! gives the form of a row.
//!
//! The text is searched as it stands, since building an index would cost more than the few look-ups of one call.

use serde::de::DeserializeOwned;
use serde::de::value::{Error, StrDeserializer};

use super::args::{Args, Flag, Operand};

/// How many operands in a row may be passed over as options' values. Without a bound, the readings multiply.
const MAX_UNKNOWN_VALUES: usize = 24;

pub struct TableRow {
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

/// The rows for a program, in order.
pub fn rows(table: &'static str, program: &str) -> Vec<TableRow> {
    let mut rows = Vec::new();
    if program.is_empty() || program.contains([' ', '|', '\n']) {
        return rows;
    }
    for at in memchr::memmem::find_iter(table.as_bytes(), program) {
        let (before, after) = (&table[..at], &table[at + program.len()..]);
        let ([.., b' ' | b'|'], [b' ' | b'|' | b'\n', ..]) = (before.as_bytes(), after.as_bytes())
        else {
            continue;
        };
        let before = &before[memchr::memrchr(b'\n', before.as_bytes()).map_or(0, |end| end + 1)..];
        let after = after.lines().next().unwrap_or_default();
        let (effect, programs) = before.split_once(' ').unwrap_or_default();
        let (_, pattern) = after.split_once(' ').unwrap_or_default();
        let is_in_second_column = !effect.is_empty() && !programs.trim_start().contains(' ');
        if is_in_second_column && effect != "#" {
            rows.push(TableRow { effect, pattern });
        }
    }
    rows
}

/// The arguments, sorted by what the rows say of the program's options.
pub fn sort<'a>(rows: &[TableRow], arguments: &'a [String]) -> Args<'a> {
    let valued: Vec<_> = rows
        .iter()
        .filter(|row| row.effect == "values")
        .map(|row| row.pattern.trim())
        .collect();
    Args::new(arguments, &valued)
}

impl TableRow {
    /// The first column, as the variant of that name.
    pub fn effect<E: DeserializeOwned>(&self) -> Option<E> {
        E::deserialize(StrDeserializer::<Error>::new(self.effect)).ok()
    }

    /// A quick way to pass over rows, where the first term of each is about the first operand.
    pub fn opens_with(&self, operand: &str) -> bool {
        let first = self.pattern.split_ascii_whitespace().next();
        one_of(first.unwrap_or_default(), operand, &|_, _| false)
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
            let mut found = false;
            if bare.starts_with('-') && !bare.starts_with("-|") {
                for option in &args.options {
                    if marks.contains('^') && !option.leading || !is_option(bare, option, classes) {
                        continue;
                    }
                    if marks.contains('@') {
                        let Some(value) = option.value else { continue };
                        picked.values.push(value);
                    }
                    found = true;
                }
            } else if marks == "!" || marks == "+" {
                found = args
                    .operands
                    .iter()
                    .any(|operand| one_of(bare, operand.text, classes));
            } else {
                sequence.push(term);
                continue;
            }
            if found == marks.contains('!') {
                return None;
            }
        }
        in_order(&sequence, &args.operands, classes, &mut picked).then_some(picked)
    }
}

/// Whether an option fits a term such as `-f|--force` or `-X=POST|PUT`.
fn is_option(term: &str, option: &Flag, classes: Classes) -> bool {
    let (names, values) = term.split_once('=').unwrap_or((term, ""));
    names.split('|').any(|name| glob(name, &option.name))
        && (values.is_empty()
            || option
                .value
                .is_some_and(|value| one_of(values, value, classes)))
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
            let choices = if term == "@" {
                "*"
            } else {
                term.strip_prefix('@').unwrap_or(term)
            };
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
            glob_by(choice, text, u8::eq_ignore_ascii_case)
        }
    })
}

/// Whether `text` fits a pattern in which `*` stands for anything.
pub fn glob(pattern: &str, text: &str) -> bool {
    glob_by(pattern, text, u8::eq)
}

pub fn glob_by(pattern: &str, text: &str, same: fn(&u8, &u8) -> bool) -> bool {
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
