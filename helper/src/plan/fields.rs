//! Reading what a file states about a task into the task's fields.

use super::draft::{Draft, Sequence};
use super::markup::{self, after_separator, bare, plain, unbracketed};
use super::status::{Dialect, StatusReading};
use super::task::{FieldForm, FieldSpan, Grade, PlanStatus, PlanTask, TaskField};
use super::warning::Warning;
use super::{ids, order, wording, words};
use crate::syntax::scan::span;

pub fn fill(draft: &mut Draft, file: &str, dialect: &mut Dialect, warnings: &mut Vec<Warning>) {
    draft.task.status = status(draft, file, dialect, warnings);
    let spans = std::mem::take(&mut draft.task.source.fields);
    for span in &spans {
        read_field(&mut draft.task, span, file, warnings);
    }
    draft.task.source.fields = spans;
    if draft.task.spans_of(TaskField::Depends).next().is_some() {
        draft.sequence = Sequence::Free;
    } else if draft.sequence == Sequence::AfterTheLast
        && draft.task.details.lines().any(order::says_parallel)
    {
        draft.sequence = Sequence::Alongside;
    }
}

fn read_field(task: &mut PlanTask, span: &FieldSpan, file: &str, warnings: &mut Vec<Warning>) {
    let value = &*span.text(file);
    let is_free_text = span.field == TaskField::Other && span.form == FieldForm::Line;
    if !is_free_text && (value.is_empty() || words::NOTHING.has(value)) {
        return;
    }
    match span.field {
        TaskField::Check | TaskField::Acceptance => match command(value) {
            Some(command) if task.check.is_none() => task.check = Some(command.to_owned()),
            _ => add_line(&mut task.acceptance, &plain(value)),
        },
        TaskField::Files => match paths(value) {
            paths if paths.is_empty() => add_line(&mut task.details, value),
            paths => task.files.extend(paths),
        },
        TaskField::Grade => read_grade(task, value, warnings),
        TaskField::Kind => match words::KINDS.leading(bare(value)) {
            Some((kind, _)) => task.kind = kind,
            None => warnings.push(wording::unknown_kind(task.line, value)),
        },
        TaskField::Role => task.role = words::ROLES.leading(bare(value)).unwrap_or_default().0,
        TaskField::Caveat => add_line(task.caveat.get_or_insert_default(), &plain(value)),
        TaskField::Left => {
            let command = match only_code_span(value) {
                Some(("", code, "")) => code,
                _ => value,
            };
            add_line(task.left.get_or_insert_default(), command);
        }
        TaskField::Details | TaskField::Notes => add_line(&mut task.details, &plain(value)),
        TaskField::Other => match span.form {
            FieldForm::Cell {
                header: (start, end),
            } if start < end => {
                add_line(
                    &mut task.details,
                    &format!("{}: {value}", bare(&file[start..end])),
                );
            }
            _ => add_line(&mut task.details, value),
        },
        _ => {}
    }
}

fn add_line(text: &mut String, line: &str) {
    if !text.is_empty() {
        text.push('\n');
    }
    text.push_str(line);
}

/// A marked checkbox decides. Otherwise the places that state a status must agree before the task is done.
fn status(
    draft: &Draft,
    file: &str,
    dialect: &mut Dialect,
    warnings: &mut Vec<Warning>,
) -> PlanStatus {
    let task = &draft.task;
    let is_marked = task.spans_of(TaskField::Status).any(|span| {
        span.form == FieldForm::Box && dialect.read(span.written(file)) != StatusReading::Blank
    });
    let mut stated = None;
    let (mut has_checkbox, mut has_empty_box) = (false, false);
    for span in task.spans_of(TaskField::Status) {
        if is_marked && matches!(span.form, FieldForm::Line | FieldForm::Inline) {
            continue;
        }
        has_checkbox |= span.form == FieldForm::Box;
        let value = span.written(file);
        let status = match dialect.read(value) {
            StatusReading::Blank => {
                has_empty_box |= value.contains(['[', '［']);
                continue;
            }
            StatusReading::Known(status, spelling) => {
                if span.form != FieldForm::Box {
                    dialect.note_spelling(status, spelling);
                }
                status
            }
            StatusReading::Unknown => {
                warnings.push(wording::unknown_status(task.line, bare(value)));
                PlanStatus::Blocked
            }
        };
        let earlier = stated.get_or_insert(status);
        if *earlier != status {
            warnings.push(wording::conflicting_status(task.line, *earlier, status));
            *earlier = safer(*earlier, status);
        }
    }
    let all_steps_ticked = draft.steps > 0 && draft.ticked_steps == draft.steps;
    match stated {
        Some(PlanStatus::Done) if has_empty_box => task.source.implied,
        Some(PlanStatus::Done) if !task.source.open_steps.is_empty() => {
            warnings.push(wording::open_steps(task.line));
            PlanStatus::Running
        }
        Some(status) => status,
        None if all_steps_ticked && !has_checkbox && !has_empty_box => PlanStatus::Done,
        None => task.source.implied,
    }
}

/// Of two statuses for one task, "done" is believed last and "pending" next to last.
fn safer(earlier: PlanStatus, later: PlanStatus) -> PlanStatus {
    match earlier {
        PlanStatus::Done | PlanStatus::Pending if later != PlanStatus::Done => later,
        _ => earlier,
    }
}

/// What comes before, in and after a text's one code span.
fn only_code_span(text: &str) -> Option<(&str, &str, &str)> {
    let (before, rest) = text.split_at(text.find('`')?);
    let (span, after) = rest.split_at(markup::code_span_length(rest));
    let code = span.trim_matches('`').trim();
    (!code.is_empty() && !after.contains('`')).then_some((before, code, after))
}

/// A check is a command only when it is one code span, alone or with a word such as "passes".
fn command(text: &str) -> Option<&str> {
    let (before, code, after) = only_code_span(text)?;
    let adds_nothing = |words: &str| {
        let words = words.trim_matches(|c| markup::is_separator(c) || ".。*".contains(c));
        words.is_empty() || words::PASSES.has(words)
    };
    (adds_nothing(before) && adds_nothing(after)).then_some(code)
}

/// A remark after the grade is the caveat. An unknown word makes the task red.
fn read_grade(task: &mut PlanTask, text: &str, warnings: &mut Vec<Warning>) {
    let mut rest = bare(text);
    let mut worst = None;
    // An emoji and a word, or "green/yellow".
    for _ in 0..2 {
        if let Some((grade, after)) = words::GRADES.leading(rest) {
            worst = worst.max(Some(grade));
            rest = after.trim_start_matches([' ', '*', '/', '\u{fe0f}']);
        }
    }
    task.grade = worst.unwrap_or(Grade::Red);
    if worst.is_none() {
        let warning = wording::unknown_grade(task.line, text);
        add_line(task.caveat.get_or_insert_default(), &warning.message);
        return warnings.push(warning);
    }
    let remark = &text[span(text, rest).start..];
    let remark = unbracketed(after_separator(remark.strip_prefix("` ").unwrap_or(remark)));
    if !bare(remark).is_empty() {
        add_line(task.caveat.get_or_insert_default(), &plain(remark));
    }
}

/// The paths in a list with commas between its entries.
fn paths(text: &str) -> Vec<String> {
    let text = text.replace("<br>", ",");
    let commas = markup::symbols(&text).filter(|(_, c)| ",，、;；".contains(*c));
    let mut found = Vec::new();
    let mut from = 0;
    for (at, comma) in commas.chain([(text.len(), ',')]) {
        let mut entry = text[from..at].trim();
        from = at + comma.len_utf8();
        if !entry.ends_with('`')
            && let Some((path, _remark)) = entry.split_once(" (").or(entry.split_once('（'))
        {
            entry = path;
        }
        if entry.contains('`') {
            let code_spans = entry.split('`').skip(1).step_by(2);
            found.extend(code_spans.map(without_line_numbers));
        } else if entry.split(' ').all(|word| word.contains(['/', '.'])) {
            found.extend(entry.split(' '));
        } else if !entry.contains(' ') || entry.contains('/') {
            found.push(entry);
        }
    }
    found.retain(|path| !path.is_empty());
    found.into_iter().map(str::to_owned).collect()
}

fn without_line_numbers(path: &str) -> &str {
    match path.split_once(':') {
        Some((path, lines)) if ids::is_number(lines) => path,
        _ => path,
    }
}
