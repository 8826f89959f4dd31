//! Reading what a file states about a task into the task's fields.

use std::borrow::Cow;

use super::markup::{self, after_joiner, bare, bracketed, plain};
use super::outline::Draft;
use super::status::{Dialect, Reading};
use super::task::{FieldForm, FieldSpan, Grade, PlanStatus, PlanTask, TaskField};
use super::warning::{Warning, WarningKind};
use super::words;
use crate::sys::text::clip;

impl FieldSpan {
    /// The value as written. In a table, `\|` stands for a bar, even in code.
    pub fn text<'a>(&self, file: &'a str) -> Cow<'a, str> {
        let value = &file[self.value.clone()];
        if matches!(self.form, FieldForm::Cell { .. }) && value.contains("\\|") {
            value.replace("\\|", "|").into()
        } else {
            value.into()
        }
    }
}

pub fn fill(draft: &mut Draft, file: &str, dialect: &mut Dialect, warnings: &mut Vec<Warning>) {
    let line = draft.task.line;
    let mut warn = |kind, message: String| warnings.push(Warning::new(kind, line, message));
    draft.task.status = status(draft, file, dialect, &mut warn);
    let task = &mut draft.task;
    let fields = std::mem::take(&mut task.source.fields);
    for stated in &fields {
        let value = &*stated.text(file);
        let is_free_text = stated.field == TaskField::Other && stated.form == FieldForm::Line;
        if !is_free_text && (value.is_empty() || words::NOTHING.has(value)) {
            continue;
        }
        match (stated.field, stated.form) {
            (TaskField::Check | TaskField::Acceptance, _) => {
                match command(value).filter(|_| task.check.is_none()) {
                    Some(command) => task.check = Some(command.to_owned()),
                    None => add_line(&mut task.acceptance, &plain(value)),
                }
            }
            (TaskField::Files, _) => match paths(value) {
                paths if paths.is_empty() => add_line(&mut task.details, value),
                paths => task.files.extend(paths),
            },
            (TaskField::Grade, _) => grade(task, value, &mut warn),
            (TaskField::Kind, _) => match words::KINDS.leading(bare(value)) {
                Some((kind, _)) => task.kind = kind,
                None => warn(
                    WarningKind::UnknownKind,
                    format!(
                        "unknown kind \"{}\", proved as a change; use change, refactor, tests or review",
                        clip(value, 40)
                    ),
                ),
            },
            (TaskField::Role, _) => {
                task.role = words::ROLES
                    .leading(bare(value))
                    .map(|(role, _)| role)
                    .unwrap_or_default()
            }
            (TaskField::Caveat, _) => add_line(task.caveat.get_or_insert_default(), &plain(value)),
            (TaskField::Left, _) => {
                let left = task.left.get_or_insert_default();
                add_line(
                    left,
                    only_code(value)
                        .filter(|(before, _, after)| before.is_empty() && after.is_empty())
                        .map_or(value, |(_, code, _)| code),
                );
            }
            (TaskField::Details | TaskField::Notes, _) => {
                add_line(&mut task.details, &plain(value))
            }
            (
                TaskField::Other,
                FieldForm::Cell {
                    header: (start, end),
                },
            ) if start < end => {
                add_line(
                    &mut task.details,
                    &format!("{}: {value}", bare(&file[start..end])),
                );
            }
            (TaskField::Other, _) => add_line(&mut task.details, value),
            _ => {}
        }
    }
    task.source.fields = fields;
}

fn add_line(text: &mut String, line: &str) {
    text.extend((!text.is_empty()).then_some('\n'));
    text.push_str(line);
}

/// A tick decides. Otherwise the places that state a status must agree before the task is done.
fn status(
    draft: &Draft,
    file: &str,
    dialect: &mut Dialect,
    warn: &mut impl FnMut(WarningKind, String),
) -> PlanStatus {
    let source = &draft.task.source;
    let mut found: Option<PlanStatus> = None;
    let mut boxes = source
        .fields
        .iter()
        .filter(|stated| stated.form == FieldForm::Box)
        .peekable();
    let has_box = boxes.peek().is_some();
    let is_ticked = boxes.any(|tick| dialect.read(&file[tick.value.clone()]) != Reading::Blank);
    let mut open_box = false;
    for stated in source
        .fields
        .iter()
        .filter(|stated| stated.field == TaskField::Status)
    {
        if is_ticked && matches!(stated.form, FieldForm::Line | FieldForm::Inline) {
            continue;
        }
        let value = &file[stated.value.clone()];
        let status = match dialect.read(value) {
            Reading::Blank => {
                open_box |= value.contains(['[', '［']);
                continue;
            }
            Reading::Known(status, wording) => {
                if stated.form != FieldForm::Box {
                    dialect.note_wording(status, wording);
                }
                status
            }
            Reading::Unknown => {
                warn(
                    WarningKind::UnknownStatus,
                    format!(
                        "unknown status \"{}\", read as blocked",
                        clip(bare(value), 40)
                    ),
                );
                PlanStatus::Blocked
            }
        };
        found = Some(match found {
            Some(first) if first != status => {
                warn(
                    WarningKind::ConflictingStatus,
                    format!(
                        "this task is given as both {} and {}",
                        first.name(),
                        status.name()
                    ),
                );
                if first == PlanStatus::Done
                    || (first == PlanStatus::Pending && status != PlanStatus::Done)
                {
                    status
                } else {
                    first
                }
            }
            _ => status,
        });
    }
    let (ticked, steps) = draft.steps;
    match found {
        Some(PlanStatus::Done) if open_box => source.implied,
        Some(status) => status,
        None if steps > 0 && ticked == steps && !has_box && !open_box => PlanStatus::Done,
        None => source.implied,
    }
}

/// What stands before, in and after a text's one code span.
fn only_code(text: &str) -> Option<(&str, &str, &str)> {
    let start = text.find('`')?;
    let (length, code) = markup::code_span(&text[start..]);
    let after = &text[start + length..];
    (!after.contains('`')).then_some((&text[..start], code.filter(|code| !code.is_empty())?, after))
}

/// A check is a command only when it is one code span, alone or with a word such as "passes".
fn command(text: &str) -> Option<&str> {
    let (before, code, after) = only_code(text)?;
    let is_idle = |words: &str| {
        let words = words.trim_matches(|c| markup::is_joiner(c) || ".。*".contains(c));
        words.is_empty() || words::PASSES.has(words)
    };
    (is_idle(before) && is_idle(after)).then_some(code)
}

/// A remark after the grade is the caveat. An unknown word makes the task red.
fn grade(task: &mut PlanTask, text: &str, warn: &mut impl FnMut(WarningKind, String)) {
    let mut rest = bare(text);
    let mut grades = Vec::new();
    while let Some((grade, length)) = words::GRADES.leading(rest).filter(|_| grades.len() < 2) {
        grades.push(grade);
        rest = rest[length..].trim_start_matches([' ', '*', '/', '\u{fe0f}']);
    }
    let Some(worst) = grades.into_iter().max_by_key(|&grade| grade as u8) else {
        let message = format!(
            "unknown grade \"{}\", read as red; use green, yellow or red",
            clip(text, 40)
        );
        task.grade = Grade::Red;
        add_line(task.caveat.get_or_insert_default(), &message);
        return warn(WarningKind::UnknownGrade, message);
    };
    task.grade = worst;
    let remark = &text[markup::span(text, rest).start..];
    let remark = after_joiner(remark.strip_prefix("` ").unwrap_or(remark));
    let remark = bracketed(remark)
        .filter(|(_, after)| after.is_empty())
        .map_or(remark, |(inside, _)| inside);
    if !bare(remark).is_empty() {
        add_line(task.caveat.get_or_insert_default(), &plain(remark));
    }
}

/// Code spans where there are any; otherwise what stands between commas, or between spaces if each word is a path.
fn paths(text: &str) -> Vec<String> {
    let mut found = Vec::new();
    let text = text.replace("<br>", ",");
    let mut from = 0;
    let commas = markup::signs(&text)
        .filter(|(_, c)| ",，、;；".contains(*c))
        .chain([(text.len(), ',')]);
    for (at, comma) in commas {
        let piece = text[from..at].trim();
        from = at + comma.len_utf8();
        let piece = piece
            .split_once(" (")
            .or(piece.split_once('（'))
            .filter(|_| !piece.ends_with('`'))
            .map_or(piece, |(path, _)| path);
        if piece.contains('`') {
            found.extend(
                piece
                    .split('`')
                    .skip(1)
                    .step_by(2)
                    .map(without_line_numbers),
            );
        } else if piece.split(' ').all(|word| word.contains(['/', '.'])) {
            found.extend(piece.split(' '));
        } else if !piece.contains(' ') || piece.contains('/') {
            found.push(piece);
        }
    }
    found
        .into_iter()
        .filter(|path| !path.is_empty())
        .map(str::to_owned)
        .collect()
}

fn without_line_numbers(path: &str) -> &str {
    path.split_once(':')
        .filter(|(_, lines)| super::title::is_number(lines))
        .map_or(path, |(path, _)| path)
}
