//! What a plan says outside its tasks, and so of all of them.

use serde::{Deserialize, Serialize};

use super::blocks::{Block, BlockKind};
use super::words::{self, Topic};
use super::{markup, phases};
use crate::syntax::scan::is_digit;
use crate::sys::text::clip;

/// Every brief carries these, so each has a limit in characters. The worker can read the rest in the plan's file.
const MOST_GOAL: usize = 1000;
const MOST_CONSTRAINTS: usize = 4000;
const MOST_BACKGROUND: usize = 3000;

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
    pub(super) fn new(goal: &str, constraints: &str, background: &str) -> Self {
        Self {
            path: None,
            goal: clip(goal.trim(), MOST_GOAL).into_owned(),
            constraints: clip(constraints.trim(), MOST_CONSTRAINTS).into_owned(),
            background: clip(background.trim(), MOST_BACKGROUND).into_owned(),
        }
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Sorts the lines that belong to no task.
    pub(super) fn of(lines: &[Block]) -> Self {
        let mut sorter = Sorter::default();
        for paragraph in lines.chunk_by(is_wrapped_onto) {
            match paragraph[0].kind {
                BlockKind::Heading(level) => sorter.open_section(&paragraph[0], level),
                _ => sorter.sort(paragraph),
            }
        }
        sorter.finish()
    }
}

#[derive(Clone, Copy, Default)]
struct TopicSection<'a> {
    level: usize,
    line: usize,
    heading: &'a str,
    topic: Option<Topic>,
    is_in_a_phase: bool,
}

#[derive(Default)]
struct Sorter<'a> {
    /// The headings above the current line, outermost first.
    sections: Vec<TopicSection<'a>>,
    /// The last paragraph's first line and topic, which a list under it shares.
    lead_in: Option<(Block<'a>, Topic)>,
    goal: PickedLines,
    overview: PickedLines,
    constraints: PickedLines,
    /// Sentences that say "must" or "never", though the plan does not call them constraints.
    orders: PickedLines,
    criteria: PickedLines,
    background: PickedLines,
}

impl<'a> Sorter<'a> {
    fn open_section(&mut self, heading: &Block<'a>, level: usize) {
        self.lead_in = None;
        self.sections.retain(|section| section.level < level);
        let outer = self.sections.last().copied().unwrap_or_default();
        // A title such as "Story: Log in" does not make the whole file its overview.
        let inherited = outer.topic.filter(|_| outer.level > 1);
        // "Code quality rules"
        let last_word = markup::name(heading.text)
            .rsplit(' ')
            .next()
            .unwrap_or_default();
        let names_rules = level > 1 && words::RULES.has(last_word);
        self.sections.push(TopicSection {
            level,
            line: heading.number,
            heading: heading.text,
            topic: topic_named(heading.text)
                .or(names_rules.then_some(Topic::Emphasis))
                .or(inherited),
            is_in_a_phase: outer.is_in_a_phase
                || (level > 1 && phases::opened_by(heading.text, 0).is_some()),
        });
        // "## Goal: monthly exports"
        if labelled(heading.text).is_some_and(|(_, value)| !value.is_empty()) {
            self.sort(&[Block {
                line: heading.text,
                kind: BlockKind::Text,
                ..*heading
            }]);
        }
    }

    fn sort(&mut self, paragraph: &[Block<'a>]) {
        let section = self.sections.last().copied().unwrap_or_default();
        let first = &paragraph[0];
        let is_prose = matches!(first.kind, BlockKind::Text | BlockKind::Item { .. });
        let label = labelled(first.text).filter(|_| is_prose);
        self.lead_in.take_if(|(above, _)| !leads_into(above, first));
        if let Some((topic, _)) = label {
            self.lead_in = Some((*first, topic));
        }
        // "Never touch these:"
        if self.lead_in.is_none()
            && section.topic != Some(Topic::Criteria)
            && is_prose
            && ends_in_colon(first.text)
            && words::ORDERS.within(first.text)
        {
            self.lead_in = Some((*first, Topic::Constraints));
        }
        let topic = self.lead_in.map(|(_, topic)| topic).or(section.topic);

        let lines: Vec<&str> = paragraph
            .iter()
            .map(|block| block.line.trim_end())
            .collect();
        let whole = lines.join("\n");
        let without_label = match label {
            Some((_, value)) => value.to_owned() + &whole[lines[0].len()..],
            None => whole.clone(),
        };
        let is_order = is_prose && words::ORDERS.within(&whole);
        match topic {
            Some(Topic::Constraints | Topic::Emphasis) => {
                return self.constraints.add_under(section, &whole);
            }
            // These are asked of the whole plan, so no one task is held to them.
            Some(Topic::Criteria) => return self.criteria.add_under(section, &whole),
            // A phase's own goal is not the plan's.
            Some(Topic::Goal) if !section.is_in_a_phase => self.goal.add(&without_label),
            Some(Topic::Overview) if !section.is_in_a_phase => self.overview.add(&without_label),
            _ if is_order => {}
            _ => self.background.add_under(section, &whole),
        }
        if is_order {
            self.orders.add_under(section, &whole);
        }
    }

    /// What matters most goes first, since the end may be cut off.
    fn finish(mut self) -> PlanContext {
        if self.goal.text.is_empty() {
            self.goal = std::mem::take(&mut self.overview);
        }
        PlanContext::new(
            &self.goal.text,
            &joined([self.constraints, self.orders]),
            &joined([self.criteria, self.overview, self.background]),
        )
    }
}

/// Lines picked from the plan.
#[derive(Default)]
struct PickedLines {
    text: String,
    /// The line of the last heading that it has named.
    section: usize,
}

impl PickedLines {
    fn add(&mut self, line: &str) {
        if !line.is_empty() {
            self.text += line.trim_matches('\n');
            self.text.push('\n');
        }
    }

    /// Without its heading, a line under "Out of scope" would read as work to do.
    fn add_under(&mut self, section: TopicSection, line: &str) {
        if self.section != section.line && (section.level > 1 || section.topic.is_some()) {
            self.section = section.line;
            self.text.push('\n');
            self.add(&format!(
                "{}:",
                section.heading.trim_end_matches([':', '：'])
            ));
        }
        self.add(line);
    }
}

/// With a gap between them, so that one's first line is not read as under another's last heading.
fn joined<const N: usize>(excerpts: [PickedLines; N]) -> String {
    let mut texts: Vec<&str> = excerpts.iter().map(|excerpt| excerpt.text.trim()).collect();
    texts.retain(|text| !text.is_empty());
    texts.join("\n\n")
}

/// Whether two lines are one paragraph or list item.
fn is_wrapped_onto(line: &Block, next: &Block) -> bool {
    let text = markup::unquoted(next.text);
    let has_own_label =
        labelled(text).is_some() || (text.starts_with("**") && text.contains([':', '：']));
    matches!(line.kind, BlockKind::Text | BlockKind::Item { .. })
        && next.kind == BlockKind::Text
        && next.number == line.number + 1
        && !has_own_label
}

/// Whether `next` belongs to a paragraph or item above it: as its list, or as the text of a label that stood alone.
fn leads_into(above: &Block, next: &Block) -> bool {
    if above.is_item() {
        return next.indent > above.indent;
    }
    let opens_a_list = is_lone_label(above) || ends_in_colon(above.text);
    let is_next_paragraph = is_lone_label(above) && next.number <= above.number + 2;
    is_next_paragraph || (next.is_item() && (opens_a_list || next.number == above.number + 1))
}

fn ends_in_colon(text: &str) -> bool {
    markup::bare(text).ends_with([':', '：'])
}

/// Whether a line is `**Out of scope:**` or the like, and no more.
pub(super) fn is_lone_label(block: &Block) -> bool {
    block.kind == BlockKind::Text && labelled(block.text).is_some_and(|(_, value)| value.is_empty())
}

/// What a heading or a label such as "2. Out of scope" is about.
pub(super) fn topic_named(text: &str) -> Option<Topic> {
    let name = markup::section_name(markup::unquoted(text).split([':', '：']).next()?);
    // "Phase 1 acceptance criteria"
    let name = match phases::opened_by(name, 0) {
        Some(_) => name
            .trim_start_matches(|c| !is_digit(c))
            .trim_start_matches(|c| is_digit(c) || c == ' '),
        None => name,
    };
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
