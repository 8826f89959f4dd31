//! Telling a table of tasks from any other, and reading its rows.

use super::blocks::Block;
use super::ids::{self, IdStyle, LeadingId};
use super::lexicon::WordList;
use super::marks::{checkbox, leading_mark};
use super::markup::{self, bare};
use super::status::Dialect;
use super::task::{PlanStatus, TaskField};
use super::title::TitleLine;
use super::{cells, words};

pub struct Columns<'a> {
    headers: Vec<&'a str>,
    fields: Vec<TaskField>,
    /// The cells of the first rows, which show what a column holds when its header does not.
    sample: Vec<Vec<&'a str>>,
    /// A column is called Task, Task ID or the like.
    pub has_task_column: bool,
}

pub struct TaskRow<'a> {
    pub title_cell: &'a str,
    /// With the row's ID, whichever cell that is in.
    pub title: TitleLine<'a>,
    pub other_cells: Vec<TableCell<'a>>,
    pub has_extra_cells: bool,
}

pub struct TableCell<'a> {
    pub field: TaskField,
    pub text: &'a str,
    pub header: &'a str,
}

impl<'a> Columns<'a> {
    /// `None` when the rows are not tasks. `is_off_topic` says that the section is about something other than work.
    pub fn of(header: &Block<'a>, rows: &[Block<'a>], is_off_topic: bool) -> Option<Self> {
        let headers = cells::split(header.text, 0);
        let field_of = |header: &&str| markup::field_named(header).unwrap_or(TaskField::Other);
        let says_task =
            |header: &&str| words::TASK.starts(bare(header)) && words::FIELDS.has(bare(header));
        let fields: Vec<_> = headers.iter().map(field_of).collect();
        let mut columns = Self {
            sample: rows
                .iter()
                .take(12)
                .map(|row| cells::split(row.text, headers.len()))
                .collect(),
            has_task_column: fields.contains(&TaskField::Title) || headers.iter().any(says_task),
            headers,
            fields,
        };

        // A column called Task may hold only IDs. After another column of IDs, it refers to tasks listed elsewhere.
        if let Some(index) = columns.position(TaskField::Title)
            && columns.holds_only(index, is_only_id)
        {
            columns.fields[index] = TaskField::Id;
            if columns.position(TaskField::Id) != Some(index) {
                return None;
            }
        }
        if !columns.has(TaskField::Status)
            && let Some(index) = columns.find_tick_column()
        {
            columns.fields[index] = TaskField::Status;
        }
        let title = columns.find_title_column();
        let names_tasks =
            title.is_some() || (columns.has_task_column && columns.has(TaskField::Id));
        if !names_tasks
            || columns.is_key_value_table()
            || columns.lists_other_things(title, is_off_topic)
        {
            return None;
        }
        for (index, field) in columns.fields.iter_mut().enumerate() {
            if Some(index) == title {
                *field = TaskField::Title;
            } else if *field == TaskField::Title {
                *field = TaskField::Details;
            }
        }
        Some(columns)
    }

    fn position(&self, wanted: TaskField) -> Option<usize> {
        self.fields.iter().position(|&field| field == wanted)
    }

    fn has(&self, field: TaskField) -> bool {
        self.fields.contains(&field)
    }

    fn named(&self, names: &WordList) -> Option<usize> {
        self.headers
            .iter()
            .position(|header| names.has(markup::name(header)))
    }

    /// Whether a column has any filled cells, and all of them pass the test.
    fn holds_only(&self, column: usize, test: impl Fn(&str) -> bool) -> bool {
        let cells = self.sample.iter().filter_map(|row| row.get(column));
        let mut filled = cells.filter(|cell| !cell.is_empty()).peekable();
        filled.peek().is_some() && filled.all(|cell| test(cell))
    }

    fn all_ids_are(&self, test: fn(&str) -> bool) -> bool {
        self.position(TaskField::Id)
            .is_some_and(|column| self.holds_only(column, |id| test(bare(id))))
    }

    /// Whether it has a column that only work would have.
    fn describes_work(&self) -> bool {
        self.has(TaskField::Acceptance)
            || self.has(TaskField::Check)
            || self.has(TaskField::Depends)
    }

    /// One called "Done" or the like, or one with no header that holds only marks.
    fn find_tick_column(&self) -> Option<usize> {
        let is_mark = |cell: &str| leading_mark(cell.trim_start_matches("- ")).is_some();
        let unnamed = (0..self.headers.len())
            .find(|&column| self.headers[column].is_empty() && self.holds_only(column, is_mark));
        self.named(&words::TICK_COLUMNS).or(unnamed)
    }

    /// The vaguer a header, the more the other columns must show that the rows are tasks.
    fn find_title_column(&self) -> Option<usize> {
        let surely_tasks = self.has_task_column || self.all_ids_are(ids::is_task_id);
        let has_status = self.has(TaskField::Status);
        let likely = self
            .named(&words::LIKELY_TITLES)
            .filter(|_| surely_tasks || has_status || self.describes_work());
        let possible = self
            .named(&words::POSSIBLE_TITLES)
            .filter(|_| surely_tasks || (has_status && self.has(TaskField::Id)));
        let is_checklist_item = |cell: &str| {
            checkbox(cell.trim_start_matches("- ")).is_some_and(|(_, title)| !title.is_empty())
        };
        let checklist = (0..self.headers.len()).find(|&column| {
            self.fields[column] != TaskField::Status && self.holds_only(column, is_checklist_item)
        });
        self.position(TaskField::Title)
            .or(likely)
            .or(possible)
            .or(checklist)
    }

    /// Two columns that give the fields of one task.
    fn is_key_value_table(&self) -> bool {
        let mut keys = self.sample.iter().filter_map(|row| row.first());
        self.headers.len() == 2
            && keys.any(|key| markup::field_named(key) == Some(TaskField::Status))
    }

    /// Whether the rows are risks, people, totals or the like.
    fn lists_other_things(&self, title: Option<usize>, is_off_topic: bool) -> bool {
        if self.all_ids_are(ids::is_task_id) {
            return false;
        }
        let other = self.named(&words::OTHER_THINGS);
        if !self.has_task_column {
            return is_off_topic
                || other.is_some()
                || (self.all_ids_are(ids::is_other_id) && !self.describes_work());
        }
        // `Member | Task` lists members, where `Task | Member | Status` lists tasks.
        other.is_some()
            && !self.has(TaskField::Id)
            && !self.describes_work()
            && (other < title || !self.has(TaskField::Status))
    }

    /// `None` for a row that is blank, a caption, a repeated header or a total.
    pub fn task_in(&self, row: &'a str) -> Option<TaskRow<'a>> {
        let mut cells = self.match_cells(row);
        let cell = |field| Some(cells.iter().find(|cell| cell.field == field)?.text);
        let id = cell(TaskField::Id).and_then(id_in);
        let has_status_cell = cell(TaskField::Status).is_some();
        let mut text = cell(TaskField::Title).or(id.map(|id| &id[..0]))?;
        if text.starts_with("- [") {
            text = &text[2..];
        }
        // Beside a column of IDs, a title can only repeat its row's.
        let accept = |found: &LeadingId| match id {
            Some(id) => id == found.id && found.style > IdStyle::Number,
            None => found.style > IdStyle::Ambiguous,
        };
        let mut title = TitleLine::parse(text, accept, !has_status_cell);
        if let Some(id) = id {
            title.id = Some(LeadingId {
                id,
                style: IdStyle::Code,
                rest: text,
            });
        }
        if has_status_cell {
            title
                .fields
                .retain(|(field, _)| *field != TaskField::Status);
        }

        let filled = cells.iter().filter(|cell| !cell.text.is_empty()).count();
        let is_caption = filled == 1 && self.fields.len() > 2 && row.contains("**");
        let is_blank = title.id.is_none() && (bare(text).is_empty() || words::NOTHING.has(text));
        let is_header = words::FIELDS.whole(bare(text)) == Some(TaskField::Title)
            && self.headers.contains(&text);
        if is_blank || is_caption || is_header || words::TOTALS.has(id.unwrap_or(bare(text))) {
            return None;
        }
        let has_extra_cells = cells.len() > self.headers.len();
        cells.retain(|cell| !matches!(cell.field, TaskField::Id | TaskField::Title));
        Some(TaskRow {
            title_cell: text,
            title,
            other_cells: cells,
            has_extra_cells,
        })
    }

    fn match_cells(&self, row: &'a str) -> Vec<TableCell<'a>> {
        let texts = cells::split_to_fit(row, self.headers.len());
        let cell = |(column, text)| TableCell {
            field: *self.fields.get(column).unwrap_or(&TaskField::Other),
            text,
            header: self.headers.get(column).copied().unwrap_or(&row[..0]),
        };
        let mut cells: Vec<_> = texts.into_iter().enumerate().map(cell).collect();
        if cells.len() > self.headers.len() {
            self.find_shifted_status(&mut cells);
        }
        cells
    }

    /// A stray bar pushes the status to the right. With no column for it, people add one at the row's end.
    fn find_shifted_status(&self, cells: &mut [TableCell]) {
        let status_in = |column: usize| Dialect::default().status(cells[column].text);
        let own = self.position(TaskField::Status);
        let shifted = own.map_or(cells.len() - 1, |own| {
            own + cells.len() - self.headers.len()
        });
        // Of two statuses, "done" is the riskier one to believe.
        if status_in(shifted).is_some()
            && matches!(own.and_then(status_in), None | Some(PlanStatus::Done))
        {
            if let Some(own) = own {
                cells[own].field = TaskField::Other;
            }
            cells[shifted].field = TaskField::Status;
        }
    }
}

fn is_only_id(cell: &str) -> bool {
    let (token, rest) = ids::token(bare(cell));
    (rest.is_empty() && token.parse::<u32>().is_ok())
        || ids::leading_id(cell).is_some_and(|found| bare(found.rest).is_empty())
}

/// The ID in a cell of the ID column, without its emphasis or a badge after it.
fn id_in(cell: &str) -> Option<&str> {
    let text = cell.trim_start_matches(|c| markup::is_decoration(c) || "~[#".contains(c));
    if let Some(LeadingId {
        id,
        style: IdStyle::Labelled,
        ..
    }) = ids::leading_id(text)
    {
        return Some(id);
    }
    let id = text
        .split(|c: char| !c.is_alphanumeric() && !".-_/".contains(c))
        .next()?
        .trim_end_matches(['.', '_']);
    (!id.is_empty() && !words::NOTHING.has(id)).then_some(id)
}
