//! What a plan says outside its tasks, and so of all of them.

use serde::{Deserialize, Serialize};

use super::blocks::{Block, BlockKind};
use super::words::{self, Topic};
use super::{markup, phases};
use crate::sys::text::clip;

/// Every brief carries these, so each has a limit in characters. The worker can read the rest in the plan's file.
const MOST_GOAL: usize = 1000;
const MOST_CONSTRAINTS: usize = 4000;
const MOST_BACKGROUND: usize = 2000;

/// Each text is Markdown, in the plan's own words, and may be empty.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct PlanContext {
    /// The plan's file, from the project's root if it is inside. The reader leaves this to its caller.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub goal: String,
    /// What no task may break.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub constraints: String,
    /// The rest, such as the design.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub background: String,
}

impl PlanContext {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Sorts the lines that belong to no task.
    pub(super) fn of(lines: &[Block]) -> Self {
        let mut sorter = Sorter::default();
        for block in lines {
            match block.kind {
                BlockKind::Heading(level) => sorter.open_section(block, level),
                _ => sorter.sort(block),
            }
        }
        sorter.finish()
    }
}

#[derive(Clone, Copy, Default)]
struct Section<'a> {
    level: usize,
    line: usize,
    heading: &'a str,
    topic: Option<Topic>,
    is_in_a_phase: bool,
}

#[derive(Default)]
struct Sorter<'a> {
    /// The headings above the current line, outermost first.
    sections: Vec<Section<'a>>,
    /// The topic of the paragraph or list that is being read, and the last line of it so far.
    passage: Option<(Topic, Block<'a>)>,
    goal: Excerpt,
    overview: Excerpt,
    constraints: Excerpt,
    background: Excerpt,
}

impl<'a> Sorter<'a> {
    fn open_section(&mut self, heading: &Block<'a>, level: usize) {
        self.passage = None;
        self.sections.retain(|section| section.level < level);
        let outer = self.sections.last().copied().unwrap_or_default();
        self.sections.push(Section {
            level,
            line: heading.number,
            heading: heading.text,
            topic: topic_named(heading.text).or(outer.topic),
            is_in_a_phase: outer.is_in_a_phase || phases::opened_by(heading.text, 0).is_some(),
        });
        // "## Goal: monthly exports"
        if labelled(heading.text).is_some_and(|(_, value)| !value.is_empty()) {
            self.sort(&Block {
                line: heading.text,
                ..*heading
            });
        }
    }

    fn sort(&mut self, block: &Block<'a>) {
        let section = self.sections.last().copied().unwrap_or_default();
        let is_prose = block.kind != BlockKind::Code;
        let label = labelled(block.text).filter(|_| is_prose);
        let carried_on = self.passage.filter(|(_, last)| continues(last, block));
        let own_topic = label.map(|(topic, _)| topic).or(carried_on.unzip().0);
        self.passage = own_topic.map(|topic| (topic, *block));

        let topic = own_topic.or(section.topic);
        let is_order = is_prose && words::ORDERS.within(block.text);
        if topic == Some(Topic::Constraints) || is_order {
            self.constraints.add_under(section, block.line);
            self.passage.get_or_insert((Topic::Constraints, *block));
        }
        let without_label = label.map_or(block.line, |(_, value)| value);
        match topic {
            // A phase's own goal is not the plan's.
            Some(Topic::Goal) if !section.is_in_a_phase => self.goal.add(without_label),
            Some(Topic::Overview) if !section.is_in_a_phase => self.overview.add(without_label),
            Some(Topic::Constraints) => {}
            _ if is_order => {}
            _ => self.background.add_under(section, block.line),
        }
    }

    fn finish(self) -> PlanContext {
        let (goal, background) = if self.goal.text.is_empty() {
            (self.overview.text, self.background.text)
        } else {
            (self.goal.text, self.overview.text + &self.background.text)
        };
        PlanContext {
            path: None,
            goal: clip(goal.trim(), MOST_GOAL).into_owned(),
            constraints: clip(self.constraints.text.trim(), MOST_CONSTRAINTS).into_owned(),
            background: clip(background.trim(), MOST_BACKGROUND).into_owned(),
        }
    }
}

/// Lines picked from the plan.
#[derive(Default)]
struct Excerpt {
    text: String,
    /// The line of the last heading that it has named.
    section: usize,
}

impl Excerpt {
    fn add(&mut self, line: &str) {
        if !line.is_empty() {
            self.text += line.trim_end();
            self.text.push('\n');
        }
    }

    /// Without its heading, a line under "Out of scope" would read as work to do.
    fn add_under(&mut self, section: Section, line: &str) {
        if self.section != section.line && (section.level > 1 || section.topic.is_some()) {
            self.section = section.line;
            self.add(&format!(
                "{}:",
                section.heading.trim_end_matches([':', '：'])
            ));
        }
        self.add(line);
    }
}

/// Whether `next` is more of the paragraph or list item that `last` is in, or of the list that `last` introduces.
fn continues(last: &Block, next: &Block) -> bool {
    let introduces = labelled(last.text).is_some_and(|(_, value)| value.is_empty())
        || markup::bare(last.text).ends_with([':', '：']);
    if next.is_item() {
        let is_sibling = last.is_item() && labelled(last.text).is_none();
        return introduces || is_sibling || next.indent > last.indent;
    }
    let has_its_own_label = next.text.starts_with("**") && next.text.contains([':', '：']);
    !has_its_own_label && (introduces || next.number == last.number + 1)
}

/// What a heading or a label such as "2. Out of scope" is about.
pub(super) fn topic_named(text: &str) -> Option<Topic> {
    let name = markup::section_name(text.split([':', '：']).next()?);
    let (topic, rest) = words::TOPICS.leading(name)?;
    // "Constraints and assumptions" has the topic, and "Rules engine" has not.
    (rest.is_empty() || words::AND.starts(rest.trim_start())).then_some(topic)
}

/// Reads `**Goal:** text` and the like. A label that is alone on its line needs no colon.
fn labelled(text: &str) -> Option<(Topic, &str)> {
    let text = markup::unquoted(text);
    let (label, value) = text.split_once([':', '：']).unwrap_or((text, ""));
    let topic = topic_named(label).filter(|_| label.len() < 60)?;
    let is_still_bold = label.matches("**").count() == 1;
    let value = match value.strip_prefix("**") {
        Some(after_bold) if is_still_bold => after_bold,
        _ => value,
    };
    Some((topic, value.trim()))
}
