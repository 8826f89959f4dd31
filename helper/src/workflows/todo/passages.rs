//! What was said or written around a project, line by line: conversations, notes and history.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use serde::Deserialize;
use serde_json::Value;
use walkdir::WalkDir;

use super::settings::ListConfig;
use crate::syntax::fence::Fences;
use crate::sys::file::Text;
use crate::sys::{home, marker};

/// Where some people keep a log of each day's conversations.
const DAILY_RECORDS: &str = "contexts/daily_records/claude";

/// The most that one search reads, newest files first.
const MAX_BYTES: u64 = 256 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Speaker {
    User,
    Assistant,
}

pub struct Passage<'a> {
    pub path: &'a Path,
    pub line: usize,
    pub date: Date,
    /// Known only in a transcript.
    pub speaker: Option<Speaker>,
    /// A whole message, or a whole file from line 1.
    pub text: &'a str,
}

impl Passage<'_> {
    /// Its lines outside code fences, each with the line of the file that holds it.
    pub fn lines(&self) -> impl Iterator<Item = (usize, &str)> {
        let mut fences = Fences::BACKTICKS;
        self.text
            .lines()
            .map(str::trim)
            .enumerate()
            .filter_map(move |(offset, line)| {
                let number = if self.speaker.is_some() {
                    self.line
                } else {
                    self.line + offset
                };
                (!fences.hold(line) && !line.is_empty()).then_some((number, line))
            })
    }
}

/// The configured log folders, or else the project's daily records and Claude Code's transcripts of it.
pub fn conversations(config: &ListConfig) -> Vec<PathBuf> {
    if !config.settings.conversations.is_empty() {
        return config
            .settings
            .conversations
            .iter()
            .map(|folder| config.resolve(folder))
            .collect();
    }
    // The host names the folder after the path, with a hyphen for each UTF-16 unit that is no letter or digit.
    let units = config
        .root
        .to_string_lossy()
        .encode_utf16()
        .collect::<Vec<_>>();
    let plain = |unit: &u16| {
        u8::try_from(*unit)
            .ok()
            .filter(u8::is_ascii_alphanumeric)
            .map_or('-', char::from)
    };
    let name: String = units.iter().map(plain).collect();
    let projects = home::claude().join("projects");
    // A long name is cut and ends in a hash. A session begun in a subfolder has a longer one, and so has a worker.
    let is_ours = |found: &str| {
        let rest = found.strip_prefix(&name[..name.len().min(200)]);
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
    let zone = TimeZone::system();
    let walk = |folder| {
        WalkDir::new(folder).into_iter().filter_entry(|entry| {
            !["subagents", "tool-results", "memory"]
                .iter()
                .any(|name| entry.file_name() == *name)
        })
    };
    let dated = |entry: walkdir::DirEntry| {
        let metadata = entry
            .metadata()
            .ok()
            .filter(|metadata| metadata.is_file())?;
        let modified = Timestamp::try_from(metadata.modified().ok()?).ok()?;
        let date = date_in_name(entry.path()).unwrap_or_else(|| zone.to_datetime(modified).date());
        (date >= since).then(|| (date, modified, metadata.len(), entry.into_path()))
    };
    let mut files: Vec<_> = folders
        .iter()
        .flat_map(walk)
        .flatten()
        .filter_map(dated)
        .collect();
    files.sort_unstable_by(|a, b| b.cmp(a));
    let mut read = 0;
    for (date, _, bytes, path) in files {
        match path.extension().and_then(|extension| extension.to_str()) {
            _ if read > MAX_BYTES => return,
            Some("jsonl") => transcript(config, &path, &zone, date, &mut |passage| {
                if passage.date >= since {
                    visit(passage);
                }
            }),
            Some("md" | "txt" | "log") => {
                if let Ok(text) = Text::read(&path) {
                    visit(Passage {
                        path: &path,
                        line: 1,
                        date,
                        speaker: None,
                        text: &text.body,
                    });
                }
            }
            _ => continue,
        }
        read += bytes;
    }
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

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TranscriptLine {
    #[serde(rename = "type")]
    kind: String,
    message: Message,
    timestamp: Option<Timestamp>,
    cwd: Option<PathBuf>,
    #[serde(default)]
    is_sidechain: bool,
    #[serde(default)]
    is_meta: bool,
    #[serde(default)]
    is_compact_summary: bool,
}

#[derive(Deserialize)]
struct Message {
    content: Value,
}

/// What the user and the model said to each other, without tools, sub-agents or the host's own additions.
fn transcript(
    config: &ListConfig,
    path: &Path,
    zone: &TimeZone,
    date: Date,
    visit: &mut dyn FnMut(Passage),
) {
    let Ok(file) = File::open(path) else { return };
    let is_the_hosts = config.settings.conversations.is_empty() && path.starts_with(home::claude());
    let finders = [
        r#""type":"text""#,
        r#""tool_use_id""#,
        r#""type":"tool_use""#,
    ]
    .map(memchr::memmem::Finder::new);
    for (bytes, line) in BufReader::with_capacity(1 << 16, file)
        .split(b'\n')
        .map_while(Result::ok)
        .zip(1..)
    {
        // Most of a transcript is tool calls and their output, which need not be parsed.
        let has = |finder: usize| finders[finder].find(&bytes).is_some();
        if has(1) || (has(2) && !has(0)) {
            continue;
        }
        let Ok(record) = serde_json::from_slice::<TranscriptLine>(&bytes) else {
            continue;
        };
        // Two projects can share a folder: `a-b` and `a/b`, or any two Chinese names of one length.
        let is_elsewhere = record
            .cwd
            .is_some_and(|cwd| !cwd.starts_with(&config.root) || marker::is_tao_worktree(&cwd))
            && is_the_hosts;
        let speaker = match &*record.kind {
            _ if is_elsewhere
                || record.is_sidechain
                || record.is_meta
                || record.is_compact_summary =>
            {
                continue;
            }
            "user" => Some(Speaker::User),
            "assistant" => Some(Speaker::Assistant),
            _ => continue,
        };
        let date = record
            .timestamp
            .map_or(date, |at| zone.to_datetime(at).date());
        let content = &record.message.content;
        let blocks = content
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(|block| block["text"].as_str());
        for text in content
            .as_str()
            .into_iter()
            .chain(blocks)
            .filter(|text| !text.starts_with('<'))
        {
            visit(Passage {
                path,
                line,
                date,
                speaker,
                text,
            });
        }
    }
}
