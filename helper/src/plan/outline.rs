//! Walking a file's blocks to find its tasks, and which lines belong to each.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};

use super::blocks::{Block, BlockKind, split_before};
use super::draft::{Draft, Sequence};
use super::heading::HeadingContext;
use super::ids::{self, IdStyle, LeadingId};
use super::marks::{leading_mark, strip_marks};
use super::markup::{self, after_separator, bare};
use super::status::{self, Dialect, StatusReading};
use super::table::{Columns, TaskRow};
use super::task::{
    FieldForm, FieldSpan, Lists, NewFieldPlace, PlanStatus, PlanTask, Shape, TaskField,
};
use super::title::TitleLine;
use super::warning::Warning;
use super::words::{self, Topic};
use super::{cells, context, order, phases, wording};
use crate::syntax::scan::{span, starts_with_any};

/// Where a new pending item belongs: the end of the line that it would follow.
#[derive(Debug, Clone, Copy)]
pub enum NewItemPlace {
    AfterItem(usize),
    AfterText(usize),
}

/// What a heading says of the lines under it.
#[derive(Clone, Copy, Default)]
struct OpenSection {
    level: usize,
    line: usize,
    status: PlanStatus,
    phase: Option<u32>,
    /// It lists risks, decisions or the like.
    is_off_topic: bool,
    /// Its plain bullets are not work.
    holds_remarks: bool,
    /// Nothing in it is work: it lists criteria or what is out of scope, or it is a story's notes.
    holds_no_tasks: bool,
    /// The task whose heading this is, or is under.
    task: Option<usize>,
}

/// Tasks are referred to by their index in `drafts`.
#[derive(Default)]
pub struct Outline<'a> {
    text: &'a str,
    lists: Lists,
    blocks: &'a [Block<'a>],
    /// See [`id_series`]. Computed only if an ambiguous ID calls for it.
    series: OnceCell<HashSet<&'a str>>,
    /// The headings above the current line, outermost first.
    sections: Vec<OpenSection>,
    /// The list items above the current line that are tasks, outermost first: each one's indent and task.
    items: Vec<(usize, usize)>,
    /// A key that had no value on its line, and the least indent of the bullets that give it one.
    open_field: Option<(TaskField, usize)>,
    in_legend: bool,
    /// The line above, if it is a label such as "Out of scope:" or is in the list that such a label opens.
    aside: Option<Block<'a>>,
    /// The file is a user story, as BMAD writes them. Its tasks are in one section, and go in order.
    is_story: bool,
    last_phase: u32,
    pub new_item_place: Option<NewItemPlace>,
    pub drafts: Vec<Draft>,
    /// The lines that belong to no task.
    pub loose_lines: Vec<Block<'a>>,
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
            is_story: is_story(blocks, lists),
            ..Self::default()
        };
        let mut rest = blocks;
        while let [block, following @ ..] = rest {
            rest = following;
            // A line ends the list items that it is not indented under, unless it is a blank line of code.
            let still_open = outline.items.partition_point(|&(indent, _)| {
                indent < block.indent || block.line.trim().is_empty()
            });
            outline.items.truncate(still_open);
            let mut rows: &[Block] = &[];
            let tasks_before = outline.drafts.len();
            outline.follow_aside(block);
            match block.kind {
                BlockKind::Heading(level) => outline.read_heading(block, level, following),
                BlockKind::TableHeader => {
                    (rows, rest) = split_before(following, |row| row.kind != BlockKind::TableRow);
                    outline.read_table(block, rows);
                }
                BlockKind::Item {
                    numeral,
                    checkbox: Some(checkbox),
                } => outline.read_checkbox(block, numeral, checkbox),
                BlockKind::Item { numeral, .. } if outline.takes_plain_item() => {
                    outline.start_item(block, numeral, None)
                }
                _ => outline.read_other(block),
            }
            if outline.drafts.len() == tasks_before && outline.owner().is_none() {
                outline.loose_lines.push(*block);
                outline.loose_lines.extend(rows);
            }
            outline.update_new_item_place(rows.last().unwrap_or(block));
        }
        outline
    }

    fn section(&self) -> OpenSection {
        self.sections.last().copied().unwrap_or_default()
    }

    /// A label's list ends at a gap, or at an item with a task's ID.
    fn follow_aside(&mut self, block: &Block<'a>) {
        let goes_on = self.aside.is_some_and(|last| {
            let is_close = last.number + 1 == block.number || context::is_lone_label(&last);
            is_close
                && (block.is_item() || block.indent > 0)
                && ids::certain_id(block.text).is_none_or(ids::is_other_id)
        });
        let opens = context::is_lone_label(block)
            && self.owner().is_none()
            && context::topic_named(block.text).is_some_and(Topic::rules_out_tasks);
        self.aside = (goes_on || opens).then_some(*block);
    }

    fn may_start_task(&self) -> bool {
        !self.section().holds_no_tasks && self.aside.is_none()
    }

    /// The task that the current line is inside.
    fn owner(&self) -> Option<usize> {
        let item = self.items.last().map(|&(_, task)| task);
        item.or(self.section().task)
    }

    /// After the last checklist in a section for open work, or else at the end of the last such section.
    fn update_new_item_place(&mut self, block: &Block) {
        let section = self.section();
        if section.status != PlanStatus::Pending
            || section.task.is_some()
            || section.holds_remarks
            || !self.may_start_task()
            || self.in_legend
        {
            return;
        }
        let end = span(self.text, block.line).end;
        if !self.items.is_empty() {
            self.new_item_place = Some(NewItemPlace::AfterItem(end));
        } else if !matches!(self.new_item_place, Some(NewItemPlace::AfterItem(_))) {
            self.new_item_place = Some(NewItemPlace::AfterText(end));
        }
    }

    fn accepts(&self, found: &LeadingId) -> bool {
        let series = || self.series.get_or_init(|| id_series(self.blocks));
        found.style > IdStyle::Ambiguous || series().contains(ids::prefix(found.id))
    }

    fn start_task(&mut self, block: &Block, shape: Shape, line: &TitleLine) -> usize {
        let section = self.section();
        let at = |part| span(self.text, part);
        let mut task = PlanTask {
            id: line.id.map(|found| found.id.to_owned()),
            title: line.title(),
            line: block.number,
            shape,
            ..PlanTask::default()
        };
        task.source.id = at(line.id.map_or(&block.text[..0], |found| found.id));
        task.source.title = at(line.pieces[0]).start..at(line.pieces[line.pieces.len() - 1]).end;
        if shape != Shape::Table {
            task.source.new_field = Some(NewFieldPlace {
                at: at(block.line).end,
                indent: 0,
            });
        }
        // A heading such as "Done" is not enough to call an unticked task done.
        if line.is_struck_out {
            task.source.implied = PlanStatus::Cancelled;
        } else if section.status != PlanStatus::Done {
            task.source.implied = section.status;
        }
        let is_numbered_heading =
            shape == Shape::Heading && line.id.is_some_and(|found| order::counts_steps(found.id));
        let sequence = match is_numbered_heading || self.is_story {
            false => Sequence::Free,
            true if order::has_parallel_mark(block.text) => Sequence::Alongside,
            true => Sequence::AfterTheLast,
        };
        let index = self.drafts.len();
        self.drafts.push(Draft {
            task,
            group: section.line,
            phase: section.phase,
            sequence,
            has_steps: self.is_story
                || line
                    .id
                    .is_some_and(|found| found.style == IdStyle::Labelled),
            ..Draft::default()
        });
        for &(field, value) in &line.fields {
            self.add_field(index, field, value, FieldForm::Inline);
        }
        self.open_field = None;
        index
    }

    fn add_field(&mut self, task: usize, field: TaskField, value: &str, form: FieldForm) {
        let value = span(self.text, value);
        self.drafts[task]
            .task
            .source
            .fields
            .push(FieldSpan { field, value, form });
    }

    fn read_heading(&mut self, block: &Block<'a>, level: usize, following: &[Block<'a>]) {
        self.items.clear();
        self.sections.retain(|section| section.level < level);
        self.in_legend = words::LEGEND.has(markup::name(block.text));
        let mut section = OpenSection {
            level,
            line: block.number,
            ..self.section()
        };
        // Writers often put `### Task 1` straight after `## Success criteria`, with no heading of the tasks' own between.
        let opens_the_tasks = self
            .drafts
            .first()
            .is_none_or(|first| first.task.line > self.section().line);
        if (!section.holds_no_tasks || opens_the_tasks)
            && let Some(line) = self.task_in_heading(block.text, level, following)
        {
            section.task = Some(self.start_task(block, Shape::Heading, &line));
        } else if let Some(task) = section.task {
            // A subheading such as "Acceptance" is the key of the bullets under it.
            let key = markup::field_named(block.text).filter(|&field| takes_list(field));
            self.open_field = key.map(|field| (field, 0));
            if key.is_none() {
                self.attach(task, block, markup::field(block.text).is_some());
            }
        } else {
            self.describe_section(&mut section, block.text);
        }
        self.sections.push(section);
    }

    fn task_in_heading(
        &self,
        text: &'a str,
        level: usize,
        following: &[Block<'a>],
    ) -> Option<TitleLine<'a>> {
        // "## Task: Add a login page"
        if let Some((TaskField::Title, title)) = markup::field(text)
            && level > 1
            && !title.is_empty()
        {
            return Some(TitleLine::parse(title, |_| false, true));
        }
        let line = TitleLine::parse(text, |found| self.accepts(found), true);
        let context = HeadingContext {
            level,
            following,
            earlier_tasks: &self.drafts,
            expects_tasks: !self.section().is_off_topic && self.section().task.is_none(),
            dialect: &self.dialect,
        };
        context.is_task_heading(&line).then_some(line)
    }

    /// `section` comes with what it inherits from the heading above it.
    fn describe_section(&mut self, section: &mut OpenSection, heading: &str) {
        section.status = status::of_section(heading).unwrap_or(section.status);
        section.is_off_topic |=
            words::OTHER_SECTIONS.within(heading) && !words::WORK.within(heading);
        // A document's own title says little about each table in it.
        section.is_off_topic &= section.level > 1;
        let topic = context::topic_named(heading).filter(|_| section.level > 1);
        if topic.is_some_and(Topic::rules_out_tasks) {
            section.holds_no_tasks = true;
        } else if self.is_story {
            let is_within_tasks = !self.sections.is_empty() && !section.holds_no_tasks;
            section.holds_no_tasks = !is_within_tasks && !is_task_section(heading, section.level);
        }
        section.holds_remarks = section.is_off_topic
            || matches!(topic, Some(Topic::Goal | Topic::Overview))
            || self.in_legend
            || words::REMARK_HEADINGS.has(markup::name(heading));
        if let Some(number) = phases::opened_by(heading, self.last_phase) {
            self.last_phase = number;
            section.phase = Some(number);
            section.is_off_topic = false;
        }
    }

    /// A checkbox is an entry of a legend, a step or criterion of the task that it is inside, a remark, or a task.
    fn read_checkbox(&mut self, block: &Block<'a>, numeral: Option<&str>, checkbox: &str) {
        if self.is_legend_entry(checkbox, block.text) {
            self.dialect
                .learn(self.text_from(checkbox, block.text), true);
        } else if let Some(task) = self.section().task {
            self.drafts[task].steps += 1;
            if self.dialect.status(checkbox) == Some(PlanStatus::Done) {
                self.drafts[task].ticked_steps += 1;
            }
            self.attach(task, block, false);
        } else if let Some(task) = self.item_with_step(block) {
            let status = self.dialect.status(checkbox).unwrap_or_default();
            if matches!(status, PlanStatus::Pending | PlanStatus::Running) {
                let place = span(self.text, checkbox);
                self.drafts[task].task.source.open_steps.push(place);
            }
            self.read_other(block);
        } else if self.may_start_task() {
            self.start_item(block, numeral, Some(checkbox));
        }
    }

    /// The checklist item that a nested checkbox is a step or criterion of. In a plain list of todos it is a task itself.
    fn item_with_step(&self, block: &Block) -> Option<usize> {
        let &(_, task) = self.items.last()?;
        let is_criterion = self.open_field.is_some_and(|(field, indent)| {
            matches!(field, TaskField::Acceptance | TaskField::Check) && block.indent >= indent
        });
        let has_own_id = ids::certain_id(block.text).is_some() && !self.is_story;
        let is_step = words::STEP
            .after(bare(block.text))
            .is_some_and(|rest| ids::is_number(rest.trim_start()));
        (is_criterion || is_step || (self.drafts[task].has_steps && !has_own_id)).then_some(task)
    }

    /// `- [x] done`: a checkbox that only says what it means.
    fn is_legend_entry(&self, checkbox: &str, text: &str) -> bool {
        let meaning = bare(after_separator(text));
        if meaning.starts_with(['=', '＝']) || (self.in_legend && words::STATUS.starts(meaning)) {
            return true;
        }
        // `- [ ] complete` is a task, since an empty box cannot mean that.
        words::COMMON_STATUSES.has(meaning)
            && (self.dialect.read(checkbox) != StatusReading::Blank
                || words::STATUS.whole(meaning) == Some(PlanStatus::Pending))
    }

    fn takes_plain_item(&self) -> bool {
        self.lists == Lists::AsTasks
            && self.items.is_empty()
            && !self.section().holds_remarks
            && self.may_start_task()
            && !self.in_legend
    }

    fn start_item(&mut self, block: &Block<'a>, numeral: Option<&str>, checkbox: Option<&str>) {
        let mut line = TitleLine::parse(block.text, |found| self.accepts(found), false);
        if line.id.is_none() && bare(line.pieces[0]).is_empty() {
            return;
        }
        self.in_legend = false;
        if checkbox.is_none() && line.id.is_none() {
            line.id = numeral.map(|id| LeadingId {
                id,
                style: IdStyle::Number,
                rest: block.text,
            });
        }
        let shape = if checkbox.is_some() {
            Shape::Checklist
        } else {
            Shape::List
        };
        let task = self.start_task(block, shape, &line);
        self.items.push((block.indent, task));
        let source = &mut self.drafts[task].task.source;
        if let Some(place) = &mut source.new_field {
            place.indent = block.indent + 2 + numeral.map_or(0, str::len);
        }
        if let Some(checkbox) = checkbox {
            let value = span(self.text, checkbox);
            self.dialect.is_kiro |= self.text[value.end..].starts_with("* ");
            source.fields.insert(
                0,
                FieldSpan {
                    field: TaskField::Status,
                    value,
                    form: FieldForm::Box,
                },
            );
        }
    }

    /// A line that starts no task belongs to the task above it, or may be a legend.
    fn read_other(&mut self, block: &Block<'a>) {
        let is_prose = block.kind != BlockKind::Code;
        self.dialect.is_kiro |=
            is_prose && starts_with_any(block.text, &["_Requirements", "_需求"]);
        if let Some(&(_, task)) = self.items.last() {
            self.attach(task, block, is_prose);
            // A new field goes after the task's own notes, and before any task inside it.
            if task + 1 == self.drafts.len()
                && let Some(place) = &mut self.drafts[task].task.source.new_field
            {
                place.at = span(self.text, block.line).end;
            }
        } else if let Some(task) = self.section().task {
            self.attach(task, block, is_prose && block.indent < 2);
            if is_prose && words::LEGEND.starts(bare(block.text)) {
                self.dialect.learn(block.text, true);
            }
        } else if is_prose {
            if block.kind == BlockKind::Text {
                self.in_legend = block.text.len() < 40 && words::LEGEND.within(block.text);
            }
            self.dialect.learn(block.text, self.in_legend);
        }
    }

    /// Gives a line to a task: as a value of the open field, as `key: value` fields, or as free text.
    fn attach(&mut self, task: usize, block: &Block<'a>, may_have_keys: bool) {
        let mut field = markup::field(markup::unquoted(block.text))
            .filter(|(key, _)| may_have_keys && !matches!(key, TaskField::Id | TaskField::Title));
        if let Some((key, indent)) = self.open_field
            && block.is_item()
            && block.indent >= indent
            && (field.is_none() || indent > 0)
        {
            return self.add_field(task, key, block.text, FieldForm::Line);
        }
        self.open_field = None;
        if field.is_none() {
            self.add_field(task, TaskField::Other, block.line, FieldForm::Line);
        }
        while let Some((key, rest)) = field {
            let value;
            (value, field) = split_at_next_field(key, rest);
            self.add_field(task, key, value, FieldForm::Line);
            if rest.is_empty() && takes_list(key) {
                self.open_field = Some((key, block.indent + usize::from(block.is_item())));
            }
        }
    }

    fn read_table(&mut self, header: &Block<'a>, rows: &[Block<'a>]) {
        let (section, owner) = (self.section(), self.owner());
        if let Some(columns) = Columns::of(header, rows, section.is_off_topic)
            && (columns.has_task_column || owner.is_none())
            && self.may_start_task()
        {
            for block in rows {
                if let Some(row) = columns.task_in(block.text) {
                    self.start_row(block, header.number, row);
                }
            }
            return;
        }
        for row in [header].into_iter().chain(rows) {
            match owner {
                Some(task) => self.attach_row(task, row),
                None => self.learn_from_row(row),
            }
        }
    }

    fn start_row(&mut self, block: &Block<'a>, header_line: usize, row: TaskRow<'a>) {
        let block = Block {
            text: row.title_cell,
            ..*block
        };
        let task = self.start_task(&block, Shape::Table, &row.title);
        let draft = &mut self.drafts[task];
        draft.group = header_line;
        if row.title_cell.contains("\\|") {
            draft.task.title = draft.task.title.replace("\\|", "|");
        }
        for cell in row.other_cells {
            self.add_cell(task, cell.field, cell.text, cell.header);
        }
        if row.has_extra_cells {
            self.warnings.push(wording::extra_cell(block.number));
        }
    }

    /// A row of a table inside a task: `| Status | done |`, or free text.
    fn attach_row(&mut self, task: usize, row: &Block) {
        if let [key, value] = cells::split(row.text, 0)[..]
            && let Some(field) = markup::field_named(key)
            && row.kind == BlockKind::TableRow
        {
            self.add_cell(task, field, value, key);
        } else {
            self.add_field(task, TaskField::Other, row.line, FieldForm::Line);
        }
    }

    /// A table that is no task's may be a legend: `| 🚧 | in progress |`.
    fn learn_from_row(&mut self, row: &Block) {
        if let [mark, meaning, ..] = cells::split(row.text, 0)[..]
            && let Some((_, after_mark)) = leading_mark(bare(mark))
        {
            self.dialect
                .learn(self.text_from(mark, meaning), after_mark.is_empty());
        }
    }

    fn add_cell(&mut self, task: usize, field: TaskField, value: &str, header: &str) {
        let header = span(self.text, header);
        self.add_field(
            task,
            field,
            value,
            FieldForm::Cell {
                header: (header.start, header.end),
            },
        );
    }

    /// The file's text from the start of one part to the end of another.
    fn text_from(&self, first: &str, last: &str) -> &'a str {
        &self.text[span(self.text, first).start..span(self.text, last).end]
    }
}

fn is_story(blocks: &[Block], lists: Lists) -> bool {
    let mut headings = blocks.iter().filter(|block| block.is_heading());
    let is_titled_story = headings
        .clone()
        .next()
        .is_some_and(|title| words::STORY.starts(markup::name(title.text)));
    // In a story that has no tasks yet, the bullets of its notes must not stand in for them.
    if is_titled_story && lists == Lists::AsTasks {
        return true;
    }
    headings.any(|heading| {
        words::STORY_TASKS.has(markup::section_name(heading.text))
            || matches!(heading.kind, BlockKind::Heading(level) if is_titled_story && is_task_section(heading.text, level))
    })
}

/// "## Implementation tasks" is a story's task section, and "### Quality gate tasks" among its notes is not.
fn is_task_section(heading: &str, level: usize) -> bool {
    words::WORK.starts(markup::section_name(heading)) || (level == 2 && words::WORK.within(heading))
}

/// The prefixes that start more than one ID, such as the `A` of `A1` and `A2`.
fn id_series<'a>(blocks: &[Block<'a>]) -> HashSet<&'a str> {
    let mut first_with_prefix = HashMap::new();
    let mut series = HashSet::new();
    for block in blocks {
        if (block.is_heading() || block.has_checkbox())
            && let Some(LeadingId { id, .. }) = ids::leading_id(strip_marks(block.text).1)
            && *first_with_prefix.entry(ids::prefix(id)).or_insert(id) != id
        {
            series.insert(ids::prefix(id));
        }
    }
    series
}

/// The value of `key`, and any field that follows it on the line, as in `**Status**: done | **Depends**: 1`.
fn split_at_next_field(key: TaskField, text: &str) -> (&str, Option<(TaskField, &str)>) {
    if matches!(key, TaskField::Details | TaskField::Notes) {
        return (text, None);
    }
    for (at, c) in markup::symbols(text) {
        let rest = match c {
            '*' => &text[at..],
            '|' | '｜' | '·' => text[at + c.len_utf8()..].trim_start(),
            _ => continue,
        };
        if at > 0
            && let Some(next) = markup::field(rest)
        {
            return (text[..at].trim_end(), Some(next));
        }
    }
    (text, None)
}

fn takes_list(field: TaskField) -> bool {
    matches!(
        field,
        TaskField::Acceptance | TaskField::Check | TaskField::Files | TaskField::Depends
    )
}
