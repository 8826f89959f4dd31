//! What was said or written around a project, line by line: conversations, notes and history.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use memchr::memmem::Finder;
use serde::Deserialize;
use serde_json::Value;
use walkdir::{DirEntry, WalkDir};

use super::settings::ListConfig;
use crate::syntax::fence::Fences;
use crate::sys::file::Text;
use crate::sys::{home, marker};

/// Where some people keep a log of each day's conversations.
const DAILY_RECORDS: &str = "contexts/daily_records/claude";

/// The most that one search reads, newest files first.
const MAX_BYTES: u64 = 256 << 20;

pub struct Passage<'a> {
    pub path: &'a Path,
    pub line: usize,
    pub date: Date,
    /// In a transcript, `user` or `assistant`.
    pub speaker: Option<&'a str>,
    /// A whole message, or a whole file from line 1.
    pub text: &'a str,
}

impl Passage<'_> {
    /// Its lines outside code fences, each with the line of the file that holds it.
    pub fn lines(&self) -> impl Iterator<Item = (usize, &str)> {
        let mut fences = Fences::BACKTICKS;
        // A whole message is one line of its transcript.
        let step = usize::from(self.speaker.is_none());
        let lines = self.text.lines().map(str::trim).enumerate();
        lines
            .filter(move |(_, line)| !fences.hold(line) && !line.is_empty())
            .map(move |(offset, line)| (self.line + offset * step, line))
    }
}

/// The configured log folders, or else the project's daily records and Claude Code's transcripts of it.
pub fn conversations(config: &ListConfig) -> Vec<PathBuf> {
    let configured = &config.settings.conversations;
    if !configured.is_empty() {
        return configured
            .iter()
            .map(|folder| config.resolve(folder))
            .collect();
    }
    // The host names the folder after the path, with a hyphen for each UTF-16 unit that is no letter or digit.
    let mut name = String::new();
    for c in config.root.to_string_lossy().chars() {
        if c.is_ascii_alphanumeric() {
            name.push(c);
        } else {
            name += &"-".repeat(c.len_utf16());
        }
    }
    name.truncate(200);
    let projects = home::claude().join("projects");
    // A long name is cut and ends in a hash. A session begun in a subfolder has a longer one, and so has a worker.
    let is_ours = |found: &str| {
        let rest = found.strip_prefix(&name);
        rest.is_some_and(|rest| {
            (rest.is_empty() || rest.starts_with('-'))
                && !(rest.contains("-tao-") && rest.contains("--"))
        })
    };
    let folders = projects.read_dir().into_iter().flatten().flatten();
    folders
        .filter(|entry| is_ours(&entry.file_name().to_string_lossy()))
        .map(|entry| entry.path())
        .chain([config.root.join(DAILY_RECORDS)])
        .collect()
}

/// Visits what the folders hold from `since` on, newest file first. A file that cannot be read is passed over.
pub fn each(config: &ListConfig, folders: &[PathBuf], since: Date, visit: &mut dyn FnMut(Passage)) {
    let is_wanted = |entry: &DirEntry| {
        !matches!(
            entry.file_name().to_str(),
            Some("subagents" | "tool-results" | "memory")
        )
    };
    let mut files = Vec::new();
    for folder in folders {
        for entry in WalkDir::new(folder)
            .into_iter()
            .filter_entry(is_wanted)
            .flatten()
        {
            if let Ok(file) = entry.metadata()
                && file.is_file()
                && let Ok(Ok(modified)) = file.modified().map(Timestamp::try_from)
            {
                let date = date_in_name(entry.path()).unwrap_or_else(|| day_of(modified));
                files.push((date, modified, file.len(), entry.into_path()));
            }
        }
    }
    files.sort_unstable();
    let mut read = 0;
    for (date, _, bytes, path) in files.into_iter().rev() {
        let file = Passage {
            path: &path,
            line: 1,
            date,
            speaker: None,
            text: "",
        };
        match path.extension().and_then(|extension| extension.to_str()) {
            _ if read > MAX_BYTES || date < since => return,
            Some("jsonl") => transcript(config, file, since, visit),
            Some("md" | "txt" | "log") => {
                let text = &Text::read(&path).unwrap_or_default().body;
                visit(Passage { text, ..file });
            }
            _ => continue,
        }
        read += bytes;
    }
}

fn day_of(time: Timestamp) -> Date {
    TimeZone::system().to_datetime(time).date()
}

/// A fresh clone gives every file the same time, so `2027-01-02` or `20270102` in a name counts for more.
fn date_in_name(path: &Path) -> Option<Date> {
    if path.extension()? == "jsonl" {
        return None;
    }
    let name = path.file_stem()?.to_str()?;
    name.match_indices("20").find_map(|(at, _)| {
        [10, 8]
            .iter()
            .find_map(|length| name.get(at..at + length)?.parse().ok())
    })
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct TranscriptLine {
    #[serde(rename = "type")]
    speaker: String,
    message: Value,
    timestamp: Option<Timestamp>,
    cwd: Option<PathBuf>,
    is_sidechain: bool,
    is_meta: bool,
    is_compact_summary: bool,
}

/// What the user and the model said to each other, without tools, sub-agents or the host's own additions.
fn transcript(config: &ListConfig, file: Passage, since: Date, visit: &mut dyn FnMut(Passage)) {
    let Ok(opened) = File::open(file.path) else {
        return;
    };
    let is_the_hosts =
        config.settings.conversations.is_empty() && file.path.starts_with(home::claude());
    // Two projects can share a folder of the host's: `a-b` and `a/b`, or any two Chinese names of one length.
    let is_elsewhere = |cwd: PathBuf| {
        is_the_hosts && (!cwd.starts_with(&config.root) || marker::is_tao_worktree(&cwd))
    };
    let [words, result, call] = [
        r#""type":"text""#,
        r#""tool_use_id""#,
        r#""type":"tool_use""#,
    ]
    .map(Finder::new);
    let lines = BufReader::with_capacity(1 << 16, opened).split(b'\n');
    for (bytes, line) in lines.map_while(Result::ok).zip(1..) {
        // Most of a transcript is tool calls and their output, which need not be parsed.
        let has = |finder: &Finder| finder.find(&bytes).is_some();
        if has(&result) || (has(&call) && !has(&words)) {
            continue;
        }
        let record: TranscriptLine = serde_json::from_slice(&bytes).unwrap_or_default();
        let date = record.timestamp.map_or(file.date, day_of);
        if !matches!(&*record.speaker, "user" | "assistant")
            || record.is_sidechain
            || record.is_meta
            || record.is_compact_summary
            || date < since
            || record.cwd.is_some_and(is_elsewhere)
        {
            continue;
        }
        let (speaker, content) = (Some(&*record.speaker), &record.message["content"]);
        let blocks = content
            .as_array()
            .into_iter()
            .flatten()
            .map(|block| &block["text"]);
        for text in blocks.chain([content]).filter_map(Value::as_str) {
            if !text.starts_with('<') {
                visit(Passage {
                    line,
                    date,
                    speaker,
                    text,
                    ..file
                });
            }
        }
    }
}
