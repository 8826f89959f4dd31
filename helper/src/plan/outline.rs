//! Walking a file's blocks to find its tasks, and which lines belong to each.

use std::cell::OnceCell;
use std::collections::HashSet;

use super::blocks::{Block, BlockKind};
use super::markup::{self, after_joiner, bare, span};
use super::status::{self, Dialect, Reading};
use super::table::{self, Columns};
use super::task::{FieldForm, FieldSpan, Foot, PlanStatus, PlanTask, Shape, TaskField, TaskSpans};
use super::title::{self, Id, Line, Sureness};
use super::warning::{Warning, WarningKind};
use super::{Lists, words};

/// One place where the file speaks of a task. Its fields are located but not yet read.
#[derive(Default)]
pub struct Draft {
    pub task: PlanTask,
    /// The line of the table header or heading that it stands under.
    pub group: usize,
    /// The number of the phase heading that it stands under.
    pub phase: Option<u32>,
    /// The checkboxes under a task heading: how many are ticked, of how many.
    pub steps: (usize, usize),
}

/// Where a new pending item belongs: the end of the line that it would follow.
#[derive(Debug, Clone, Copy)]
pub enum Opening {
    AfterItem(usize),
    AfterText(usize),
}

#[derive(Clone, Copy, Default)]
struct Section {
    level: usize,
    line: usize,
    status: PlanStatus,
    phase: Option<u32>,
    /// It lists risks, decisions or the like.
    other: bool,
    /// Its plain bullets are remarks.
    aside: bool,
    /// The task whose heading this is, or is under.
    task: Option<usize>,
}

pub struct Outline<'a> {
    text: &'a str,
    lists: Lists,
    blocks: &'a [Block<'a>],
    /// Found only if a doubtful ID calls for it.
    series: OnceCell<HashSet<&'a str>>,
    sections: Vec<Section>,
    /// The open list items that are tasks, by indent.
    items: Vec<(usize, usize)>,
    /// A key with no value on its line, and the least indent of the bullets that give it one.
    label: Option<(TaskField, usize)>,
    in_legend: bool,
    last_phase: u32,
    pub opening: Option<Opening>,
    pub drafts: Vec<Draft>,
    pub dialect: Dialect,
    pub warnings: Vec<Warning>,
}

impl<'a> Outline<'a> {
    /// With [`Lists::AsTasks`], every plain item at the top of a list is a task.
    pub fn of(text: &'a str, blocks: &'a [Block<'a>], lists: Lists) -> Self {
        let mut outline = Self {
            text,
            lists,
            blocks,
            series: OnceCell::new(),
            sections: Vec::new(),
            items: Vec::new(),
            label: None,
            in_legend: false,
            last_phase: 0,
            opening: None,
            drafts: Vec::new(),
            dialect: Dialect::default(),
            warnings: Vec::new(),
        };
        let mut rest = blocks;
        while let [block, after @ ..] = rest {
            rest = after;
            match block.kind {
                BlockKind::Heading(level) => outline.heading(block, level, after),
                BlockKind::Header => {
                    let rows;
                    (rows, rest) = after.split_at(
                        after
                            .iter()
                            .take_while(|row| row.kind == BlockKind::Row)
                            .count(),
                    );
                    outline.table(block, rows);
                }
                BlockKind::Item { numeral, tick } => outline.item(block, numeral, tick),
                BlockKind::Row | BlockKind::Code | BlockKind::Text => outline.other(block),
            }
            outline.note_opening(&blocks[blocks.len() - rest.len() - 1]);
        }
        outline
    }

    /// After the last checklist in a section for open work, or else at the end of the last such section.
    fn note_opening(&mut self, block: &Block) {
        let section = self.section();
        if section.status != PlanStatus::Pending
            || section.task.is_some()
            || section.aside
            || self.in_legend
        {
            return;
        }
        let end = span(self.text, block.line).end;
        if !self.items.is_empty() {
            self.opening = Some(Opening::AfterItem(end));
        } else if !matches!(self.opening, Some(Opening::AfterItem(_))) {
            self.opening = Some(Opening::AfterText(end));
        }
    }

    fn section(&self) -> Section {
        self.sections.last().copied().unwrap_or_default()
    }

    fn accepts(&self, found: &Id) -> bool {
        found.sureness > Sureness::Doubtful
            || self
                .series
                .get_or_init(|| title::series(self.blocks))
                .contains(title::prefix(found.id))
    }

    fn begin(&mut self, block: &Block, shape: Shape, line: &Line) -> usize {
        let section = self.section();
        let at = |part| span(self.text, part);
        let title = at(line.pieces[0]).start..at(line.pieces[line.pieces.len() - 1]).end;
        let inline = |&(field, value)| FieldSpan {
            field,
            value: at(value),
            form: FieldForm::Inline,
        };
        let source = TaskSpans {
            id: line
                .id
                .map_or(at(block.text).start..at(block.text).start, |found| {
                    at(found.id)
                }),
            title,
            fields: line.fields.iter().map(inline).collect(),
            foot: (shape != Shape::Table).then(|| Foot {
                at: at(block.line).end,
                indent: 0,
            }),
            implied: match section.status {
                _ if line.struck => PlanStatus::Cancelled,
                PlanStatus::Done => PlanStatus::Pending,
                status => status,
            },
        };
        let id = line.id.map(|found| found.id.to_owned());
        let task = PlanTask {
            id,
            title: line.title(),
            line: block.number,
            shape,
            source,
            ..PlanTask::default()
        };
        self.drafts.push(Draft {
            task,
            group: section.line,
            phase: section.phase,
            steps: (0, 0),
        });
        self.label = None;
        self.drafts.len() - 1
    }

    fn state(&mut self, task: usize, field: TaskField, value: &str, form: FieldForm) {
        self.drafts[task].task.source.fields.push(FieldSpan {
            field,
            value: span(self.text, value),
            form,
        });
    }

    fn heading(&mut self, block: &Block<'a>, level: usize, after: &[Block<'a>]) {
        self.items.clear();
        self.sections.retain(|section| section.level < level);
        self.in_legend = words::LEGEND.has(markup::name(block.text));
        let mut section = Section {
            level,
            line: block.number,
            ..self.section()
        };
        let line = Line::parse(block.text, |found| self.accepts(found), true);
        let unnumbered = markup::field(block.text)
            .filter(|&(field, title)| field == TaskField::Title && level > 1 && !title.is_empty());
        if let Some((_, title)) = unnumbered {
            section.task =
                Some(self.begin(block, Shape::Heading, &Line::parse(title, |_| false, true)));
        } else if self.is_task_heading(&line, level, after) {
            section.task = Some(self.begin(block, Shape::Heading, &line));
        } else if let Some(task) = section.task {
            self.label = None;
            match words::FIELDS
                .whole(markup::name(block.text))
                .filter(|&field| takes_list(field))
            {
                Some(field) => self.label = Some((field, 0)),
                None => self.attach(task, block, markup::field(block.text).is_some()),
            }
        } else {
            section.status = status::of_section(block.text).unwrap_or(section.status);
            // A document's own title says little about each table in it.
            section.other = level > 1 && (section.other || is_about_other_things(block.text));
            section.aside =
                section.other || self.in_legend || words::ASIDES.has(markup::name(block.text));
            if let Some(number) = phase_of(block.text) {
                self.last_phase = number.unwrap_or(self.last_phase.saturating_add(1));
                (section.phase, section.other) = (Some(self.last_phase), false);
            }
        }
        self.sections.push(section);
    }

    /// "Task 1" always is. A heading with a code or a number needs a status, or steps, to tell it from a section.
    fn is_task_heading(&self, line: &Line, level: usize, after: &[Block]) -> bool {
        let Some(found) = line.id else { return false };
        if found.sureness == Sureness::Named {
            return true;
        }
        let body = after
            .iter()
            .take_while(|block| !matches!(block.kind, BlockKind::Heading(next) if next <= level));
        let holds_tasks = body.clone().any(|block| match block.kind {
            BlockKind::Heading(_) | BlockKind::Item { tick: Some(_), .. } => {
                title::leading_id(block.text).is_some_and(|inner| {
                    inner.sureness >= Sureness::Coded
                        && !words::OTHER_IDS.has(title::prefix(inner.id))
                })
            }
            BlockKind::Header => {
                Columns::of(block, &[], false).is_some_and(|columns| columns.says_task)
            }
            _ => false,
        });
        if table::is_task_id(found.id) {
            return !holds_tasks
                || body
                    .clone()
                    .any(|block| matches!(block.kind, BlockKind::Item { .. }));
        }
        let is_number = found.sureness == Sureness::Number;
        let repeats = || {
            self.drafts
                .iter()
                .rev()
                .take(2000)
                .any(|draft| draft.task.id.as_deref() == Some(found.id))
        };
        if !is_number && !holds_tasks && repeats() {
            return true;
        }
        let mut own =
            body.take_while(|block| !matches!(block.kind, BlockKind::Heading(_)) || !is_number);
        let is_evidence = |block: &Block| match markup::field(markup::unquoted(block.text)) {
            _ if block.kind == BlockKind::Code => false,
            Some((TaskField::Status, value)) => {
                matches!(self.dialect.read(value), Reading::Known(..))
            }
            Some((TaskField::Depends | TaskField::Acceptance | TaskField::Check, _)) => !is_number,
            _ => !is_number && matches!(block.kind, BlockKind::Item { tick: Some(_), .. }),
        };
        let is_marked = !is_number
            && line
                .fields
                .iter()
                .any(|(field, _)| *field == TaskField::Status);
        let is_other = self.section().other || words::OTHER_IDS.has(title::prefix(found.id));
        let has_steps = || {
            after
                .iter()
                .take_while(|block| !matches!(block.kind, BlockKind::Heading(_)))
                .any(|block| matches!(block.kind, BlockKind::Item { tick: Some(_), .. }))
        };
        !(holds_tasks || is_other || self.section().task.is_some() || (is_number && has_steps()))
            && (is_marked || own.any(is_evidence))
    }

    fn item(&mut self, block: &Block<'a>, numeral: Option<&'a str>, tick: Option<&'a str>) {
        self.items.truncate(
            self.items
                .partition_point(|&(indent, _)| indent < block.indent),
        );
        let section = self.section();
        let shape = match tick {
            Some(tick) if self.is_legend_entry(tick, block) => {
                return self.dialect.learn(
                    &self.text[span(self.text, tick).start..span(self.text, block.text).end],
                    true,
                );
            }
            Some(tick) => match section.task {
                Some(task) => {
                    let steps = &mut self.drafts[task].steps;
                    steps.0 += usize::from(matches!(
                        self.dialect.read(tick),
                        Reading::Known(PlanStatus::Done, _)
                    ));
                    steps.1 += 1;
                    return self.attach(task, block, false);
                }
                None => Shape::Checklist,
            },
            None if self.lists == Lists::AsTasks
                && self.items.is_empty()
                && !section.aside
                && !self.in_legend =>
            {
                Shape::List
            }
            None => return self.other(block),
        };
        let line = Line::parse(block.text, |found| self.accepts(found), false);
        if line.id.is_none() && bare(line.pieces[0]).is_empty() {
            return;
        }
        self.in_legend = false;
        let task = self.begin(block, shape, &line);
        let source = &mut self.drafts[task].task.source;
        source.foot.iter_mut().for_each(|foot| {
            foot.indent = block.indent + numeral.map_or(2, |numeral| numeral.len() + 2)
        });
        if let Some(tick) = tick {
            self.dialect.kiro |= self.text[span(self.text, tick).end..].starts_with("* ");
            source.fields.insert(
                0,
                FieldSpan {
                    field: TaskField::Status,
                    value: span(self.text, tick),
                    form: FieldForm::Box,
                },
            );
        } else if let (None, Some(numeral)) = (line.id, numeral) {
            source.id = span(self.text, numeral);
            self.drafts[task].task.id = Some(numeral.to_owned());
        }
        self.items.push((block.indent, task));
    }

    /// `- [x] done`: a checkbox that only says what it means.
    fn is_legend_entry(&self, tick: &str, block: &Block) -> bool {
        let meaning = bare(after_joiner(block.text));
        meaning.starts_with(['=', '＝'])
            || (self.in_legend && words::STATUS.leading(meaning).is_some())
            || (words::USUAL.has(meaning)
                && (self.dialect.read(tick) != Reading::Blank
                    || words::STATUS.whole(meaning) == Some(PlanStatus::Pending)))
    }

    /// A line that starts no task.
    fn other(&mut self, block: &Block<'a>) {
        self.items.truncate(
            self.items
                .partition_point(|&(indent, _)| indent < block.indent),
        );
        let is_prose = block.kind != BlockKind::Code;
        self.dialect.kiro |= is_prose
            && ["_Requirements", "_需求"]
                .iter()
                .any(|mark| block.text.starts_with(mark));
        if let Some(&(_, task)) = self.items.last() {
            self.attach(task, block, is_prose);
            // A new line goes after the task's own notes, and before any task inside it.
            if task + 1 == self.drafts.len() {
                self.drafts[task]
                    .task
                    .source
                    .foot
                    .iter_mut()
                    .for_each(|foot| foot.at = span(self.text, block.line).end);
            }
        } else if let Some(task) = self.section().task {
            self.attach(task, block, is_prose && block.indent < 2);
            if is_prose && words::LEGEND.leading(bare(block.text)).is_some() {
                self.dialect.learn(block.text, true);
            }
        } else if is_prose {
            if block.kind == BlockKind::Text {
                self.in_legend = block.text.len() < 40 && words::LEGEND.within(block.text);
            }
            self.dialect.learn(block.text, self.in_legend);
        }
    }

    /// Gives a line to a task: as its fields if `keyed` and it has any, and as a detail if not.
    fn attach(&mut self, task: usize, block: &Block<'a>, keyed: bool) {
        let is_item = matches!(block.kind, BlockKind::Item { .. });
        let text = markup::unquoted(block.text);
        let mut field = markup::field(text)
            .filter(|(field, _)| keyed && !matches!(field, TaskField::Id | TaskField::Title));
        match self.label {
            Some((label, indent))
                if is_item && block.indent >= indent && (field.is_none() || indent > 0) =>
            {
                return self.state(task, label, block.text, FieldForm::Line);
            }
            _ => self.label = None,
        }
        if field.is_none() {
            return self.state(task, TaskField::Other, block.line, FieldForm::Line);
        }
        while let Some((key, value)) = field {
            // `**Status**: done | **Depends**: 1` holds two.
            let next = markup::signs(value)
                .filter(|&(_, c)| matches!(c, '|' | '｜' | '·' | '*'))
                .find_map(|(at, c)| {
                    let rest = if c == '*' {
                        &value[at..]
                    } else {
                        value[at + c.len_utf8()..].trim_start()
                    };
                    Some((
                        at,
                        markup::field(rest).filter(|_| {
                            at > 0 && !matches!(key, TaskField::Details | TaskField::Notes)
                        })?,
                    ))
                });
            self.state(
                task,
                key,
                next.map_or(value, |(at, _)| value[..at].trim_end()),
                FieldForm::Line,
            );
            if value.is_empty() && takes_list(key) {
                self.label = Some((key, block.indent + usize::from(is_item)));
            }
            field = next.map(|(_, next)| next);
        }
    }

    fn table(&mut self, header: &Block<'a>, rows: &[Block<'a>]) {
        self.items.truncate(
            self.items
                .partition_point(|&(indent, _)| indent < header.indent),
        );
        let section = self.section();
        let owner = self.items.last().map(|&(_, task)| task).or(section.task);
        let columns = Columns::of(header, rows, section.other)
            .filter(|columns| columns.says_task || owner.is_none());
        let Some(columns) = columns else {
            for row in [header].into_iter().chain(rows) {
                let cells = table::cells(row.text, 0);
                let field = cells
                    .first()
                    .and_then(|key| words::FIELDS.whole(markup::name(key)));
                match (owner, field, &cells[..]) {
                    (Some(task), Some(field), &[key, value]) if row.kind == BlockKind::Row => {
                        self.state(task, field, value, self.cell_form(key));
                    }
                    (Some(task), ..) => {
                        self.state(task, TaskField::Other, row.line, FieldForm::Line)
                    }
                    (None, _, [mark, meaning, ..])
                        if status::leading_mark(bare(mark)).is_some() =>
                    {
                        let pair = span(self.text, mark).start..span(self.text, meaning).end;
                        self.dialect.learn(
                            &self.text[pair],
                            status::leading_mark(bare(mark))
                                .is_some_and(|(_, rest)| rest.is_empty()),
                        );
                    }
                    _ => {}
                }
            }
            return;
        };
        for row in rows {
            self.row(&columns, header.number, row);
        }
    }

    fn cell_form(&self, name: &str) -> FieldForm {
        let name = span(self.text, name);
        FieldForm::Cell {
            header: (name.start, name.end),
        }
    }

    fn row(&mut self, columns: &Columns<'a>, group: usize, row: &Block<'a>) {
        let (cells, ragged) = columns.read(row.text);
        let cell = |wanted| {
            cells
                .iter()
                .find(|(field, ..)| *field == wanted)
                .map(|&(_, cell, _)| cell)
        };
        let id = cell(TaskField::Id).and_then(table::id_in);
        let Some(text) = cell(TaskField::Title).or(id.map(|id| &id[..0])) else {
            return;
        };
        let text = text
            .strip_prefix("- ")
            .filter(|rest| rest.starts_with('['))
            .unwrap_or(text);
        let accept = |found: &Id| {
            id.map_or(found.sureness > Sureness::Doubtful, |id| {
                id == found.id && found.sureness > Sureness::Number
            })
        };
        let line = Line::parse(text, accept, cell(TaskField::Status).is_none());
        let filled = cells.iter().filter(|(_, cell, _)| !cell.is_empty()).count();
        let is_caption = filled == 1 && columns.fields.len() > 2 && row.text.contains("**");
        let is_blank = id.is_none()
            && line.id.is_none()
            && (bare(text).is_empty() || words::NOTHING.has(text));
        let is_header = words::FIELDS.whole(bare(text)) == Some(TaskField::Title)
            && columns.names.contains(&text);
        if is_blank || is_caption || is_header || words::TOTALS.has(id.unwrap_or(bare(text))) {
            return;
        }
        let task = self.begin(&Block { text, ..*row }, Shape::Table, &line);
        let draft = &mut self.drafts[task];
        draft.group = group;
        if let Some(id) = id {
            (draft.task.id, draft.task.source.id) = (Some(id.to_owned()), span(self.text, id));
        }
        if cell(TaskField::Status).is_some() {
            draft
                .task
                .source
                .fields
                .retain(|stated| stated.field != TaskField::Status);
        }
        if text.contains("\\|") {
            draft.task.title = draft.task.title.replace("\\|", "|");
        }
        for &(field, cell, name) in cells
            .iter()
            .filter(|(field, ..)| !matches!(field, TaskField::Id | TaskField::Title))
        {
            self.state(task, field, cell, self.cell_form(name));
        }
        if ragged {
            self.warnings.push(Warning::new(
                WarningKind::ExtraCell,
                row.number,
                "this row has more cells than its header",
            ));
        }
    }
}

fn takes_list(field: TaskField) -> bool {
    matches!(
        field,
        TaskField::Acceptance | TaskField::Check | TaskField::Files | TaskField::Depends
    )
}

fn is_about_other_things(heading: &str) -> bool {
    words::OTHER_SECTIONS.within(heading) && !words::WORK.within(heading)
}

/// For a heading that opens a phase, its number if it has one.
fn phase_of(heading: &str) -> Option<Option<u32>> {
    let heading = heading.trim_start_matches(|c: char| !c.is_alphabetic());
    if let Some(rest) = heading.strip_prefix('第') {
        let after = rest.trim_start_matches(|c: char| {
            c.is_ascii_digit() || c == ' ' || words::NUMERALS.contains(&c)
        });
        return words::PHASE
            .leading(after)
            .map(|_| title::numeral(rest.trim_start()));
    }
    let rest = words::PHASE.after(heading)?.trim_start();
    let is_lettered = title::token(rest).0.len() == 1;
    title::numeral(rest)
        .map(Some)
        .or(is_lettered.then_some(None))
}
