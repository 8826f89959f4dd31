//! Proposing todos from recent conversations: the helper narrows the text, and an agent judges it.

use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use jiff::civil::Date;
use jiff::{ToSpan, ZonedDateTime};
use serde::{Deserialize, Serialize};

use super::item::{EXTRACTED, Priority, Todo, TodoChange};
use super::list::{self, List};
use super::passages::{self, Passage};
use super::settings::ListConfig;
use crate::agent::{self, Ending, GUARD_IS_LIVE, Request};
use crate::model::{Agent, AgentOptions};
use crate::sys::file::{self, Text};
use crate::sys::problem::Problem;
use crate::sys::text::{Language, Phrase, clip, digest, letters, one_line, phrase};

const BRIEF: &str = include_str!("../../../../references/todo-extract.md");
const MEMORY: &str = ".tao-todo-extracted.json";
/// The most text that one extraction shows the agent. The rest waits for the next.
const MAX_BYTES: usize = 32 << 10;
/// How much of a list goes with the line that introduces it.
const MOST_ITEMS: usize = 8;

/// Words with which people put work off.
const CUES: &str = "todo|to-do|to do|fixme|later|tomorrow|next step|next time|next week|follow up|follow-up|remaining|\
    remains|still need|still have to|still to|not yet|haven't|didn't get|unfinished|left to|remind me|remember to|\
    forget to|we should|should also|need to|needs to|eventually|at some point|for now|out of scope|skipped|[ ]|\
    待办|以后|之后|回头|稍后|明天|下次|下周|下一步|后续|还没|尚未|未完成|还需|还要|还差|记得|别忘|先不|暂时|暂不|遗留|有空|改天|待完成";

/// What earlier extractions have been through, so that nothing is judged or proposed twice.
#[derive(Default, Serialize, Deserialize)]
struct ExtractionLog {
    format: u32,
    /// A hash of each passage, and the day that it was said.
    judged: BTreeMap<String, Date>,
    /// The titles that were added, whatever became of them.
    proposed: Vec<String>,
}

struct CuedLine {
    hash: String,
    date: Date,
    pointer: String,
    text: String,
}

#[derive(Serialize)]
pub struct Extracted {
    pub dry_run: bool,
    /// How many passages the agent was shown, and how many wait for the next extraction.
    pub passages: usize,
    pub passages_left: usize,
    pub tasks: Vec<Todo>,
    #[serde(skip)]
    pub language: Language,
}

pub fn extract(
    config: &ListConfig,
    days: u16,
    agent: Option<Agent>,
    dry_run: bool,
) -> Result<Extracted> {
    let take_lock = || list::take_lock(config, ".tao-todo-extract.lock");
    let _one_extraction = (!dry_run).then(take_lock).transpose()?;
    let path = config.beside(MEMORY);
    let mut memory = match Text::read_if_present(&path)? {
        Some(text) => serde_json::from_str(&text.body).with_context(|| config.short(&path))?,
        None => ExtractionLog::default(),
    };
    let since = ZonedDateTime::now()
        .date()
        .saturating_sub(i32::from(days).days());

    let mut seen: HashSet<_> = memory.judged.keys().cloned().collect();
    let mut excerpts = Vec::new();
    passages::each(
        config,
        &passages::conversations(config),
        since,
        &mut |passage| {
            excerpts.extend(narrow(config, &passage));
        },
    );
    excerpts.retain(|excerpt| seen.insert(excerpt.hash.clone()));
    let (found, mut bytes) = (excerpts.len(), 0);
    excerpts.retain(|excerpt| {
        bytes += excerpt.text.len();
        bytes <= MAX_BYTES
    });

    let (mut list, mut tasks) = (List::in_memory(config)?, Vec::new());
    if !excerpts.is_empty() {
        let agent = agent.map_or_else(agent::choose, Ok)?;
        let answer = ask(config, agent, &prompt(&list, &excerpts))?;
        let mut new = proposals(&answer, &excerpts)?;
        list = List::lock_unless(dry_run, config)?;
        let titles = list
            .todos
            .iter()
            .map(|todo| &todo.title)
            .chain(&memory.proposed);
        let mut known: HashSet<_> = titles.map(|title| letters(title)).collect();
        new.retain(|change| {
            change
                .title
                .as_ref()
                .is_some_and(|title| known.insert(letters(title)))
        });
        for id in list.apply(Vec::new(), new)? {
            let todo = list.get(&id)?;
            memory.proposed.push(todo.title.clone());
            tasks.push(todo.clone());
        }
        if !dry_run {
            memory.format = 1;
            memory
                .judged
                .extend(excerpts.iter().map(|it| (it.hash.clone(), it.date)));
            file::write(&path, serde_json::to_string(&memory)?)?;
        }
    }
    Ok(Extracted {
        dry_run,
        passages: excerpts.len(),
        passages_left: found - excerpts.len(),
        tasks,
        language: list.language,
    })
}

/// Each line that puts work off, with the list that it introduces.
fn narrow(config: &ListConfig, passage: &Passage) -> Vec<CuedLine> {
    let is_item = |line: &str| line.starts_with(|c: char| c.is_ascii_digit() || "-*•".contains(c));
    let shorten = |line: &str| clip(&one_line(line), 500).into_owned();
    let Passage {
        path,
        date,
        speaker,
        ..
    } = *passage;
    let mut excerpts = Vec::new();
    let mut lines = passage.lines().peekable();
    while let Some((number, line)) = lines.next() {
        let lower = line.to_ascii_lowercase();
        let Some(cue) = CUES.split('|').find_map(|cue| lower.find(cue)) else {
            continue;
        };
        let start = line[..cue]
            .char_indices()
            .rev()
            .nth(250)
            .map_or(0, |(at, _)| at);
        let mut said = vec![shorten(&line[start..])];
        while let Some((_, item)) =
            lines.next_if(|(_, next)| said.len() <= MOST_ITEMS && !is_item(line) && is_item(next))
        {
            said.push(shorten(item));
        }
        let text = said.join(" / ");
        excerpts.push(CuedLine {
            hash: digest(&text),
            date,
            pointer: format!("{}:{number}", config.short(path)),
            text: format!("{date} {}: {text}", speaker.unwrap_or("log")),
        });
    }
    excerpts
}

fn prompt(list: &List, excerpts: &[CuedLine]) -> String {
    let mut prompt = format!("{BRIEF}\n## Already on the list\n\n");
    for todo in list.todos.iter().rev().take(200) {
        prompt += &format!(
            "- ({}) {}\n",
            todo.status.name(),
            clip(&one_line(&todo.title), 100)
        );
    }
    prompt += "\n## Passages\n\n";
    for (excerpt, number) in excerpts.iter().zip(1..) {
        prompt += &format!("[{number}] {}\n", excerpt.text);
    }
    prompt
}

/// The agent works in an empty folder, so that its own transcript is never taken for a conversation of the project.
fn ask(config: &ListConfig, agent: Agent, prompt: &str) -> Result<String> {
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
            model: config.settings.model.clone(),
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
    let Phrase { english, chinese } = match reply.ending {
        Ending::Answered => return Ok(reply.answer),
        Ending::Failed(why) | Ending::Unavailable(why) | Ending::Fatal(why) => why.into(),
        _ => phrase!("it reached a limit", "达到了用量上限"),
    };
    let message = phrase!(
        "{agent} did not judge the passages: {english}",
        "{agent} 没能分析这些对话片段：{chinese}"
    );
    bail!(Problem::new("agent", message).next("tao todo extract"))
}

/// Reads the lines `TODO: 3 | high | title`. One that names no passage is made up, and is dropped.
fn proposals(answer: &str, excerpts: &[CuedLine]) -> Result<Vec<TodoChange>> {
    let mut lines = answer
        .lines()
        .map(|line| line.trim().trim_start_matches(['-', '*', ' ']));
    let proposal = |line: &str| {
        let mut parts = line.strip_prefix("TODO:")?.splitn(3, '|').map(str::trim);
        let number: usize = parts.next()?.trim_matches(['[', ']']).parse().ok()?;
        let excerpt = excerpts.get(number.checked_sub(1)?)?;
        Some(TodoChange {
            priority: Some(Priority::read(parts.next()?)),
            title: Some(clip(parts.next().filter(|title| !title.is_empty())?, 200).into_owned()),
            source: Some(format!("{EXTRACTED} {}", excerpt.pointer)),
            ..TodoChange::default()
        })
    };
    let proposals: Vec<_> = lines.clone().filter_map(proposal).collect();
    if proposals.is_empty() && !lines.any(|line| line.starts_with("NONE")) {
        let answer = one_line(&clip(answer, 200));
        let message = phrase!(
            "the agent answered with neither TODO lines nor NONE: {answer}",
            "agent 的回答里既没有 TODO 行，也没有 NONE：{answer}"
        );
        bail!(Problem::new("agent", message).next("tao todo extract"));
    }
    Ok(proposals)
}
