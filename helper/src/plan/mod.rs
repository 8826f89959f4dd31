//! Markdown task lists: read, and edit in place.
//!
//! `blocks` sorts the lines, `outline` finds the tasks among them, `repeats` joins those that are one, and `fields`
//! and `depends` read what is said of each. All the vocabulary is in `words`.

mod blocks;
mod depends;
mod edit;
mod fields;
mod lexicon;
mod markup;
mod outline;
mod repeats;
mod status;
mod table;
mod task;
mod title;
mod warning;
mod words;

use std::collections::HashSet;
use std::fmt;

use anyhow::{Result, bail};
use serde::Serialize;

use crate::sys::problem::Problem;
use crate::sys::text::{Language, counted, one_line};
pub use edit::PlanEdit;
pub use markup::{escape, plain};
use outline::{Draft, Outline};
pub use task::{
    FieldForm, FieldSpan, Foot, Grade, PlanStatus, PlanTask, Shape, TaskField, TaskKind, TaskSpans,
    WorkerRole,
};
pub use warning::{Warning, WarningKind};

pub const MAX_TASKS: usize = 100_000;
/// The longest heading, list item or table row, in bytes.
pub const MAX_LINE: usize = 64 << 10;
/// The deepest indent of a list item, in columns.
pub const MAX_INDENT: usize = 400;

/// Whether a plain numbered or bulleted list counts as tasks, in a file that has no other shape.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Lists {
    Ignore,
    AsTasks,
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct Plan {
    pub tasks: Vec<PlanTask>,
    pub warnings: Vec<Warning>,
    #[serde(skip)]
    dialect: status::Dialect,
    #[serde(skip)]
    opening: Option<outline::Opening>,
}

/// `name` stands for the file in messages. Only a file past the limits fails; other faults become warnings.
pub fn read(text: &str, name: &str, lists: Lists) -> Result<Plan> {
    let too_large =
        |line: usize, what: String| Problem::new("too_large", format!("{name}:{line}: {what}"));
    let (mut blocks, unclosed) = blocks::scan(text);
    // Long prose is an embedded picture or the like, and says nothing of tasks.
    blocks.retain(|block| {
        block.line.len() <= MAX_LINE
            || !matches!(
                block.kind,
                blocks::BlockKind::Text | blocks::BlockKind::Code
            )
    });
    for block in &blocks {
        if block.line.len() > MAX_LINE {
            bail!(too_large(
                block.number,
                format!("this line is over the limit of {} KB", MAX_LINE >> 10)
            ));
        } else if block.indent > MAX_INDENT && matches!(block.kind, blocks::BlockKind::Item { .. })
        {
            bail!(too_large(
                block.number,
                format!("this item is nested past the limit of {MAX_INDENT} columns")
            ));
        }
    }
    let mut outline = Outline::of(text, &blocks, Lists::Ignore);
    if outline.drafts.is_empty() && lists == Lists::AsTasks {
        outline = Outline::of(text, &blocks, lists);
    }
    let Outline {
        drafts,
        mut dialect,
        mut warnings,
        opening,
        ..
    } = outline;
    if let Some(draft) = drafts.get(MAX_TASKS) {
        bail!(too_large(
            draft.task.line,
            format!("the plan is over the limit of {MAX_TASKS} tasks")
        ));
    }
    let is_kiro_title = |block: &blocks::Block| block.text.starts_with("Implementation Plan");
    let is_outlined = |draft: &Draft| {
        draft.task.shape == Shape::Checklist
            && draft.task.id.as_deref().is_some_and(title::is_number)
    };
    dialect.kiro |= name.contains(".kiro")
        || (blocks.first().is_some_and(is_kiro_title) && drafts.first().is_some_and(is_outlined));
    dialect.language = Language::of(
        &blocks
            .iter()
            .take(20)
            .map(|block| block.text)
            .collect::<String>(),
    );

    let mut drafts = repeats::merge(drafts);
    restore_quantity(&mut drafts, text);
    for draft in &mut drafts {
        fields::fill(draft, text, &mut dialect, &mut warnings);
    }
    number_phases(&mut drafts, text);
    let (groups, mut tasks): (Vec<_>, Vec<_>) = drafts
        .into_iter()
        .map(|draft| (draft.group, draft.task))
        .unzip();
    depends::resolve(&mut tasks, &groups, text, &mut warnings).map_err(|line| {
        too_large(
            line,
            format!(
                "the plan is over the limit of {} dependencies",
                depends::MAX_LINKS
            ),
        )
    })?;

    let hidden = "this code fence or comment is never closed, so nothing after it was read";
    warnings.extend(unclosed.map(|line| Warning::new(WarningKind::Unclosed, line, hidden)));
    warnings.sort_by_key(|warning| warning.line);
    warnings
        .iter_mut()
        .for_each(|warning| warning.file = name.to_owned());
    Ok(Plan {
        tasks,
        warnings,
        dialect,
        opening,
    })
}

/// Where no other task is numbered, the 3.5 of "3.5 inch disk" is part of the title. Only 1.1 can be a whole outline.
fn restore_quantity(drafts: &mut [Draft], text: &str) {
    let tasks = drafts.iter_mut().map(|draft| &mut draft.task);
    let mut numbered = tasks.filter(|task| task.id.as_deref().is_some_and(title::is_number));
    let (Some(task), None) = (numbered.next(), numbered.next()) else {
        return;
    };
    let TaskSpans { id, title, .. } = &mut task.source;
    let is_bare = text
        .get(id.end..title.start)
        .is_some_and(|gap| gap.trim().is_empty())
        && !text[..id.start]
            .trim_end()
            .ends_with(|c: char| c.is_alphabetic() || c == '#');
    if is_bare
        && task
            .id
            .as_ref()
            .is_some_and(|id| id.contains('.') && id != "1.1")
        && !task.title.is_empty()
    {
        task.title.insert_str(0, &text[id.start..title.start]);
        (task.id, title.start, id.end) = (None, id.start, id.start);
    }
}

/// A phase comes from an ID such as `P1-01`, a Phase column or a heading. A task with none stays in the last one.
fn number_phases(drafts: &mut [Draft], text: &str) {
    let mut last = None;
    for draft in drafts.iter_mut() {
        let in_id = draft
            .task
            .id
            .as_deref()
            .and_then(|id| id.strip_prefix(['P', 'p']))
            .filter(|rest| rest.contains('-'));
        let stated = draft
            .task
            .source
            .fields
            .iter()
            .find(|stated| stated.field == TaskField::Phase);
        let in_column = stated.map(|stated| {
            text[stated.value.clone()]
                .trim_start_matches(|c: char| !c.is_ascii_digit() && !words::NUMERALS.contains(&c))
        });
        last = in_id
            .and_then(title::numeral)
            .or(in_column.and_then(title::numeral))
            .or(draft.phase)
            .or(last);
        draft.phase = last;
    }
    let mut numbers: Vec<_> = drafts.iter().map(|draft| draft.phase).collect();
    numbers.sort_unstable();
    numbers.dedup();
    for draft in drafts {
        draft.task.phase = numbers.partition_point(|&number| number < draft.phase);
    }
}

impl Plan {
    /// Fails on what a run cannot start with: a cycle, or an ID that could mean two tasks.
    pub fn runnable(&self) -> Result<()> {
        let faults: Vec<_> = self
            .warnings
            .iter()
            .filter(|warning| warning.kind.stops_a_run())
            .collect();
        let Some(first) = faults.first() else {
            return Ok(());
        };
        let (code, next) = match first.kind {
            WarningKind::Cycle => ("cycle", "remove one of those dependencies"),
            _ => ("duplicate_id", "give each task an ID of its own"),
        };
        let lines: Vec<_> = faults.iter().take(10).map(ToString::to_string).collect();
        bail!(Problem::new(code, lines.join("\n")).next(next))
    }

    /// The tasks as a run needs them: each with an ID of its own, and depending only on each other.
    ///
    /// A task with no ID gets its place in the plan. An ID that is taken gets a suffix, as in `1-2`.
    pub fn numbered(&self) -> Vec<PlanTask> {
        let stated: HashSet<_> = self
            .tasks
            .iter()
            .filter_map(|task| task.id.as_deref())
            .collect();
        let mut given = HashSet::new();
        let mut tasks = self.tasks.clone();
        for (task, place) in tasks.iter_mut().zip(1..) {
            let base = task.id.clone().unwrap_or_else(|| place.to_string());
            let is_own = task.id.is_some() || !stated.contains(&*base);
            let suffixed = (2..5)
                .chain(place..)
                .map(|count| format!("{base}-{count}"))
                .filter(|id| !stated.contains(&**id));
            task.id = is_own
                .then(|| base.clone())
                .into_iter()
                .chain(suffixed)
                .find(|id| given.insert(id.clone()));
        }
        let known =
            |id: &String| stated.contains(&**id) || (stated.is_empty() && given.contains(id));
        tasks.iter_mut().for_each(|task| task.depends.retain(known));
        tasks
    }

    /// `text`, which this plan was read from, with these statuses. A task with no place for one is left as it is.
    pub fn set_statuses<'a>(
        &self,
        text: &str,
        changes: impl IntoIterator<Item = (&'a PlanTask, PlanStatus)>,
    ) -> String {
        let mut edit = PlanEdit::new(text, self);
        for (task, status) in changes {
            edit.status(task, status);
        }
        edit.finish()
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let id = |task: &'_ PlanTask| task.id.clone().unwrap_or_else(|| "-".to_owned());
        let width = self
            .tasks
            .iter()
            .map(|task| id(task).len())
            .max()
            .unwrap_or(0)
            .min(24);
        for task in &self.tasks {
            write!(
                f,
                "{:width$}  {:9}  {}",
                id(task),
                task.status.name(),
                one_line(&task.title)
            )?;
            if !task.depends.is_empty() {
                write!(f, "  (after {})", task.depends.join(", "))?;
            }
            writeln!(f)?;
        }
        let done = self
            .tasks
            .iter()
            .filter(|task| task.status == PlanStatus::Done)
            .count();
        writeln!(f, "{}, {done} done", counted(self.tasks.len(), "task"))
    }
}
