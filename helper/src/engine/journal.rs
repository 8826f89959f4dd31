//! The append-only file that is the only truth of a run: a header line, then one event a line.

use std::env;
use std::fs::File;
use std::io::{ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::model::{Event, Importance, RunHeader, State};
use crate::sys::file;
use crate::sys::mask::Masker;
use crate::sys::problem::{Cannot, Problem};
use crate::sys::text::phrase;

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Header<T> {
    format: u32,
    run: T,
}

#[derive(Serialize, Deserialize)]
struct Line<E> {
    at: Timestamp,
    event: E,
}

pub struct Journal {
    path: PathBuf,
    /// How much of the file `state` reflects. It is always a whole number of lines.
    bytes_read: u64,
    lines_read: usize,
    state: Arc<State>,
}

impl Journal {
    /// Writes a new journal whole, so that there is never a run without its tasks.
    pub fn create(path: &Path, header: &RunHeader, events: &[Event]) -> Result<()> {
        let header = serde_json::to_string(&Header {
            format: FORMAT,
            run: header,
        })?;
        file::write(path, format!("{header}\n{}", lines(events)?))
    }

    pub fn open(path: PathBuf) -> Result<Option<Self>> {
        let bytes = match std::fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            bytes => bytes.with_context(|| Cannot::Read.at(&path))?,
        };
        let (first, rest) = bytes.split_at(memchr::memchr(b'\n', &bytes).map_or(0, |end| end + 1));
        let Header { format, run } = serde_json::from_slice::<Header<serde_json::Value>>(first)
            .with_context(|| damaged(&path, 1))?;
        if format > FORMAT {
            let path = path.display();
            let message = phrase!(
                "{path} has format {format}, and this tao reads up to {FORMAT}",
                "{path} 的格式版本是 {format}，当前的 tao 最高只支持 {FORMAT}"
            );
            bail!(Problem::new("newer_format", message).next(phrase!("update tao", "升级 tao")));
        }
        let state =
            State::new(serde_json::from_value(run).with_context(|| damaged(&path, 1))?).into();
        let mut journal = Self {
            path,
            bytes_read: first.len() as u64,
            lines_read: 1,
            state,
        };
        journal.fold(rest)?;
        Ok(Some(journal))
    }

    pub fn state(&self) -> Arc<State> {
        Arc::clone(&self.state)
    }

    /// Takes in what has been appended since the last look.
    pub fn catch_up(&mut self) -> Result<()> {
        let mut file = File::open(&self.path).with_context(|| Cannot::Read.at(&self.path))?;
        let mut news = Vec::new();
        file.seek(SeekFrom::Start(self.bytes_read))?;
        file.read_to_end(&mut news)?;
        self.fold(&news)
    }

    /// A last line with no end is still being written, or was cut off by a crash. It does not count.
    fn fold(&mut self, bytes: &[u8]) -> Result<()> {
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', bytes) {
            let line = &bytes[start..=end];
            let Line { at, event } = serde_json::from_slice(line)
                .with_context(|| damaged(&self.path, self.lines_read + 1))?;
            Arc::make_mut(&mut self.state).apply(at, event);
            self.bytes_read += line.len() as u64;
            self.lines_read += 1;
            start = end + 1;
        }
        Ok(())
    }

    /// The caller holds the writer's lock and has caught up, so whatever lies past the last line is a crash's.
    pub fn append(&mut self, events: &[Event]) -> Result<()> {
        if events.is_empty() {
            return Ok(());
        }
        let lines = lines(events)?;
        let write = || {
            let mut file = File::options().write(true).open(&self.path)?;
            if file.metadata()?.len() > self.bytes_read {
                file.set_len(self.bytes_read)?;
            }
            file.seek(SeekFrom::Start(self.bytes_read))?;
            file.write_all(lines.as_bytes())?;
            if events
                .iter()
                .any(|event| event.importance() == Importance::Durable)
            {
                file.sync_data()
            } else {
                Ok(())
            }
        };
        write().with_context(|| Cannot::Write.at(&self.path))?;
        self.fold(lines.as_bytes())
    }
}

fn lines(events: &[Event]) -> Result<String> {
    let at = Timestamp::from_millisecond(Timestamp::now().as_millisecond())?;
    let mut lines = String::new();
    for event in events {
        let mut line = serde_json::to_string(&Line { at, event })? + "\n";
        // In a chat, a worker's answer and commands come through hooks, not through a process whose output is masked.
        if matches!(
            event,
            Event::Answered { .. } | Event::Reviewed { .. } | Event::Left { .. }
        ) {
            line = Masker::new(&env::current_dir().unwrap_or_default()).mask(line);
        }
        lines += &line;
    }
    Ok(lines)
}

fn damaged(path: &Path, line: usize) -> Problem {
    let path = path.display();
    let message = phrase!(
        "{path}:{line}: this line of the journal is damaged",
        "{path}:{line}：运行记录的这一行已损坏"
    );
    Problem::new("damaged_journal", message)
}
