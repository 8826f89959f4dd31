//! Proposing todos from recent conversations: the helper narrows the text, and an agent judges it.

use std::collections::{BTreeMap, HashSet};
use std::fmt;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use jiff::civil::Date;
use jiff::{ToSpan, ZonedDateTime};
use serde::{Deserialize, Serialize};

use super::item::EXTRACTED;
use super::list::{self, List};
use super::passages::{self, Passage, Speaker};
use super::{Change, Place, Priority, Todo};
use crate::agent::{self, Ending, GUARD_IS_LIVE, Request};
use crate::model::{Agent, AgentOptions};
use crate::sys::file::{self, Text};
use crate::sys::problem::Problem;
use crate::sys::text::{clip, counted, one_line};

const BRIEF: &str = include_str!("../../../../references/todo-extract.md");
const MEMORY: &str = ".tao-todo-extracted.json";
/// The most text that one extraction shows the agent. The rest waits for the next.
const MAX_BYTES: usize = 32 << 10;

/// Words with which people put work off.
const CUES: &str = "todo|to-do|to do|fixme|later|tomorrow|next step|next time|next week|follow up|follow-up|remaining|\
    remains|still need|still have to|still to|not yet|haven't|didn't get|unfinished|left to|remind me|remember to|\
    forget to|we should|should also|need to|needs to|eventually|at some point|for now|out of scope|skipped|[ ]|\
    待办|以后|之后|回头|稍后|明天|下次|下周|下一步|后续|还没|尚未|未完成|还需|还要|还差|记得|别忘|先不|暂时|暂不|遗留|有空|改天|待完成";

/// What earlier extractions have been through, so that nothing is judged or proposed twice.
#[derive(Default, Serialize, Deserialize)]
struct Memory {
    format: u32,
    /// A hash of each passage, and the day that it was said.
    judged: BTreeMap<String, Date>,
    /// The titles that were added, whatever became of them.
    proposed: Vec<String>,
}

struct Candidate {
    hash: String,
    date: Date,
    pointer: String,
    text: String,
}

#[derive(Debug, Default, Serialize)]
pub struct Extracted {
    dry_run: bool,
    /// How many passages the agent was shown, and how many wait for the next extraction.
    passages: usize,
    passages_left: usize,
    tasks: Vec<Todo>,
}

pub fn extract(place: &Place, days: u16, agent: Option<Agent>, dry_run: bool) -> Result<Extracted> {
    let _one_extraction = (!dry_run)
        .then(|| list::take_lock(place, ".tao-todo-extract.lock"))
        .transpose()?;
    let path = place.beside(MEMORY);
    let remembered =
        Text::read_if_present(&path)?.map(|text| serde_json::from_str::<Memory>(&text.body));
    let mut memory = remembered
        .transpose()
        .with_context(|| place.short(&path))?
        .unwrap_or_default();
    let since = ZonedDateTime::now()
        .date()
        .saturating_sub(i32::from(days).days());

    let mut seen: HashSet<_> = memory.judged.keys().cloned().collect();
    let mut candidates = Vec::new();
    passages::each(
        place,
        &passages::conversations(place),
        since,
        &mut |passage| {
            candidates.extend(
                narrow(place, &passage)
                    .into_iter()
                    .filter(|candidate| seen.insert(candidate.hash.clone())),
            );
        },
    );
    let (found, mut bytes) = (candidates.len(), 0);
    candidates.retain(|candidate| {
        bytes += candidate.text.len();
        bytes <= MAX_BYTES
    });
    let mut extracted = Extracted {
        dry_run,
        passages: candidates.len(),
        passages_left: found - candidates.len(),
        tasks: Vec::new(),
    };
    if candidates.is_empty() {
        return Ok(extracted);
    }

    let answer = ask(
        place,
        agent.map_or_else(agent::choose, Ok)?,
        &prompt(&List::rehearse(place)?, &candidates),
    )?;
    let mut list = if dry_run {
        List::rehearse(place)?
    } else {
        List::lock(place)?
    };
    let mut known: HashSet<_> = list
        .todos
        .iter()
        .map(|todo| &todo.title)
        .chain(&memory.proposed)
        .map(|title| gist(title))
        .collect();
    let proposals = proposals(&answer, &candidates)?;
    let new = proposals.into_iter().filter(|change| {
        change
            .title
            .as_ref()
            .is_some_and(|title| known.insert(gist(title)))
    });
    for id in list.apply(new.map(|change| (None, change)).collect())? {
        extracted.tasks.push(list.get(&id)?.clone());
    }
    if !dry_run {
        memory.format = 1;
        memory.judged.extend(
            candidates
                .into_iter()
                .map(|candidate| (candidate.hash, candidate.date)),
        );
        memory
            .proposed
            .extend(extracted.tasks.iter().map(|todo| todo.title.clone()));
        file::write(&path, serde_json::to_string(&memory)?)?;
    }
    Ok(extracted)
}

/// Each line that puts work off, with the list that it introduces.
fn narrow(place: &Place, passage: &Passage) -> Vec<Candidate> {
    let lines: Vec<_> = passage.lines().collect();
    let is_item = |line: &str| {
        line.starts_with(['-', '*', '•']) || line.starts_with(|c: char| c.is_ascii_digit())
    };
    let mut candidates = Vec::new();
    let mut rest = &lines[..];
    while let [(number, line), after @ ..] = rest {
        rest = after;
        let lower = line.to_ascii_lowercase();
        let Some(cue) = CUES.split('|').find_map(|cue| lower.find(cue)) else {
            continue;
        };
        let items;
        (items, rest) = after.split_at(
            after
                .iter()
                .take(8)
                .take_while(|(_, next)| !is_item(line) && is_item(next))
                .count(),
        );
        let start = line[..cue]
            .char_indices()
            .rev()
            .nth(250)
            .map_or(0, |(at, _)| at);
        let said = [&line[start..]]
            .into_iter()
            .chain(items.iter().map(|(_, item)| *item));
        let text = said
            .map(|line| clip(&one_line(line), 500).into_owned())
            .collect::<Vec<_>>()
            .join(" / ");
        let hash = text.bytes().fold(0xcbf2_9ce4_8422_2325, |hash: u64, byte| {
            (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
        });
        let speaker = match passage.speaker {
            Some(Speaker::User) => "user",
            Some(Speaker::Assistant) => "assistant",
            None => "log",
        };
        candidates.push(Candidate {
            hash: format!("{hash:016x}"),
            date: passage.date,
            pointer: format!("{}:{number}", place.short(passage.path)),
            text: format!("{} {speaker}: {text}", passage.date),
        });
    }
    candidates
}

fn prompt(list: &List, candidates: &[Candidate]) -> String {
    let known = list.todos.iter().rev().take(200).map(|todo| {
        format!(
            "- ({}) {}\n",
            todo.status.name(),
            clip(&one_line(&todo.title), 100)
        )
    });
    let numbered = candidates
        .iter()
        .zip(1..)
        .map(|(candidate, number)| format!("[{number}] {}\n", candidate.text));
    format!(
        "{BRIEF}\n## Already on the list\n\n{}\n## Passages\n\n{}",
        known.collect::<String>(),
        numbered.collect::<String>()
    )
}

/// The agent works in an empty folder, so that its own transcript is never taken for a conversation of the project.
fn ask(place: &Place, agent: Agent, prompt: &str) -> Result<String> {
    let folder = tempfile::Builder::new().prefix("tao-extract-").tempdir()?;
    // The passages are other people's words, so the judge gets no tool at all.
    let no_tools = format!(
        r#"if grep -q '"tool_name"'; then echo 'use no tools' >&2; exit 2; fi; echo '{GUARD_IS_LIVE}'"#
    );
    let hook = ["sh".to_owned(), "-c".to_owned(), no_tools];
    let reply = agent.ask(Request {
        dir: folder.path(),
        prompt,
        resume: None,
        options: &AgentOptions {
            model: place.settings.model.clone(),
            max_turns: Some(3),
            without_mcp: true,
            may_use_credits: false,
        },
        read_only: true,
        sandboxed: false,
        budget_usd: None,
        hook: &hook,
        prepare: &|_| {},
        total: Duration::from_mins(10),
        idle: Duration::from_mins(10),
        log: &folder.path().join("log"),
        cancelled: &|| false,
        on_session: &|_| {},
    })?;
    let why = match reply.ending {
        Ending::Answered => return Ok(reply.answer),
        Ending::Failed(why) | Ending::Unavailable(why) | Ending::Fatal(why) => why,
        _ => "it reached a limit".to_owned(),
    };
    bail!(
        Problem::new(
            "agent",
            format!("{agent} did not judge the passages: {why}")
        )
        .next("tao todo extract")
    )
}

/// Reads the lines `TODO: 3 | high | title`. One that names no passage is made up, and is dropped.
fn proposals(answer: &str, candidates: &[Candidate]) -> Result<Vec<Change>> {
    let lines = || {
        answer
            .lines()
            .map(|line| line.trim().trim_start_matches(['-', '*', ' ']))
    };
    let proposal = |line: &str| {
        let mut parts = line.strip_prefix("TODO:")?.splitn(3, '|').map(str::trim);
        let number: usize = parts.next()?.trim_matches(['[', ']']).parse().ok()?;
        let candidate = candidates.get(number.checked_sub(1)?)?;
        Some(Change {
            priority: Some(Priority::read(parts.next()?)),
            title: Some(clip(parts.next().filter(|title| !title.is_empty())?, 200).into_owned()),
            source: Some(format!("{EXTRACTED} {}", candidate.pointer)),
            ..Change::default()
        })
    };
    let proposals: Vec<_> = lines().filter_map(proposal).collect();
    if proposals.is_empty() && !lines().any(|line| line.starts_with("NONE")) {
        let message = format!(
            "the agent answered with neither TODO lines nor NONE: {}",
            clip(&one_line(answer), 200)
        );
        bail!(Problem::new("agent", message).next("tao todo extract"));
    }
    Ok(proposals)
}

/// A title without its case, spacing or punctuation.
fn gist(title: &str) -> String {
    title
        .to_lowercase()
        .chars()
        .filter(|c| c.is_alphanumeric())
        .collect()
}

impl fmt::Display for Extracted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verb = if self.dry_run { "would add" } else { "added" };
        writeln!(
            f,
            "{verb} {} from {}",
            counted(self.tasks.len(), "todo"),
            counted(self.passages, "new passage")
        )?;
        for todo in &self.tasks {
            writeln!(
                f,
                "{} {} ({})",
                todo.id,
                one_line(&todo.title),
                todo.origin.as_deref().unwrap_or_default()
            )?;
        }
        if self.passages_left > 0 {
            writeln!(
                f,
                "{} left; extract again for those",
                counted(self.passages_left, "passage")
            )?;
        }
        match self.tasks.first().filter(|_| !self.dry_run) {
            Some(todo) => writeln!(
                f,
                "none runs until it is confirmed\nnext: tao todo edit {} --confirm",
                todo.id
            ),
            None => Ok(()),
        }
    }
}
