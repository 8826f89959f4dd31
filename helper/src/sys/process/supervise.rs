//! Running a program that may hang, flood its output or leave children behind.

use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::sys::{file, os, text};

const POLL: Duration = Duration::from_millis(100);
/// Something that escaped the group may hold the pipe, so reading ends after this much silence, or this long in all.
const DRAIN_SILENCE: Duration = Duration::from_millis(500);
const DRAIN_TOTAL: Duration = Duration::from_secs(10);
const MAX_LINE_BYTES: u64 = 4 << 20;
const MAX_LOG_BYTES: usize = 2 << 20;
const TAIL_BYTES: usize = 16 << 10;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stream {
    Out,
    Err,
}

/// Limits and listeners for one process. The default has none.
#[derive(Default)]
pub struct Watch<'a> {
    pub input: &'a str,
    /// Holds the input back until this says yes. Asked after each line.
    pub ready: Option<&'a dyn Fn() -> bool>,
    pub total: Option<Duration>,
    /// The longest silence.
    pub idle: Option<Duration>,
    /// Gets both streams, and starts afresh whenever it passes 2 MB.
    pub log: Option<&'a Path>,
    pub on_line: Option<OnLine<'a>>,
    /// Also end the descendants that left the group. It costs a look at every process.
    pub end_strays: bool,
    /// Asked ten times a second.
    pub cancelled: Option<&'a dyn Fn() -> bool>,
}

type OnLine<'a> = &'a mut dyn FnMut(Stream, &str);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum End {
    Exit(i32),
    Signalled,
    TimedOut,
    Idle,
    Cancelled,
}

impl End {
    pub fn is_success(self) -> bool {
        self == Self::Exit(0)
    }
}

#[derive(Debug)]
pub struct Finished {
    pub end: End,
    /// The last 16 kB of both streams.
    pub tail: String,
    pub elapsed: Duration,
}

enum Event {
    Line(Stream, String),
    Exited(End),
}

/// Runs `command` to its end or to a limit. Either way, its whole process group is gone on return.
pub fn supervise(command: &mut Command, mut watch: Watch) -> Result<Finished> {
    let mut log = watch.log.map(Log::open).transpose()?;
    let mut lifeline = os::Lifeline::new()?;
    os::isolate(command);
    // Whatever it starts inherits this variable, in any group.
    let mark = watch
        .end_strays
        .then(|| format!("TAO_MARK_{:016X}", RandomState::new().hash_one(())));
    command.envs(mark.iter().map(|name| (name, "1")));
    if !watch.input.is_empty() {
        command.stdin(Stdio::piped());
    }
    let started = Instant::now();
    let spawned = command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn();
    let mut child = spawned.with_context(|| super::cannot_start(command))?;
    let leader = child.id();
    lifeline.tie(leader)?;

    let (sender, events) = mpsc::sync_channel(16);
    let mut stdin = child.stdin.take();
    forward(child.stdout.take(), Stream::Out, sender.clone());
    forward(child.stderr.take(), Stream::Err, sender.clone());
    thread::spawn(move || {
        let code = child.wait().ok().and_then(|status| status.code());
        sender.send(Event::Exited(code.map_or(End::Signalled, End::Exit)))
    });

    let mut tail = Tail::new(TAIL_BYTES);
    let mut hear = |stream, line: &str| {
        tail.push_line(line);
        if let Some(log) = &mut log {
            log.push_line(line);
        }
        if let Some(on_line) = &mut watch.on_line {
            on_line(stream, line);
        }
    };
    let (mut heard, mut polled) = (started, started);
    let end = loop {
        if let Some(mut pipe) = stdin.take_if(|_| watch.ready.is_none_or(|ready| ready())) {
            let input = watch.input.to_owned();
            thread::spawn(move || pipe.write_all(input.as_bytes()));
        }
        match events.recv_timeout(POLL) {
            Ok(Event::Exited(end)) => break end,
            Ok(Event::Line(stream, line)) => {
                heard = Instant::now();
                hear(stream, &line);
            }
            Err(_) => {}
        }
        if polled.elapsed() < POLL {
            continue;
        }
        polled = Instant::now();
        if watch.total.is_some_and(|limit| started.elapsed() > limit) {
            break End::TimedOut;
        } else if watch.idle.is_some_and(|limit| heard.elapsed() > limit) {
            break End::Idle;
        } else if watch.cancelled.is_some_and(|cancelled| cancelled()) {
            break End::Cancelled;
        }
    };
    let elapsed = started.elapsed();

    os::end_group(leader);
    if let Some(mark) = mark {
        os::end_marked(&mark);
    }
    let ended = Instant::now();
    while ended.elapsed() < DRAIN_TOTAL
        && let Ok(event) = events.recv_timeout(DRAIN_SILENCE)
    {
        if let Event::Line(stream, line) = event {
            hear(stream, &line);
        }
    }
    Ok(Finished {
        end,
        tail: tail.into_string(),
        elapsed,
    })
}

fn forward(pipe: Option<impl Read + Send + 'static>, stream: Stream, sender: SyncSender<Event>) {
    let Some(pipe) = pipe else { return };
    thread::spawn(move || {
        let (mut reader, mut bytes) = (BufReader::new(pipe), Vec::new());
        while (&mut reader)
            .take(MAX_LINE_BYTES)
            .read_until(b'\n', &mut bytes)
            .is_ok_and(|read| read > 0)
        {
            let line = String::from_utf8_lossy(&bytes)
                .trim_end_matches(['\r', '\n'])
                .to_owned();
            if sender.send(Event::Line(stream, line)).is_err() {
                return;
            }
            bytes.clear();
        }
    });
}

/// The end of a stream of lines, in bounded memory.
#[derive(Debug)]
pub struct Tail {
    text: String,
    limit: usize,
}

impl Tail {
    pub fn new(limit: usize) -> Self {
        Self {
            text: String::new(),
            limit,
        }
    }

    pub fn push_line(&mut self, line: &str) {
        self.text.extend([line, "\n"]);
        if self.text.len() > 2 * self.limit {
            self.text = text::last_part(&self.text, self.limit).to_owned();
        }
    }

    pub fn into_string(self) -> String {
        text::last_part(&self.text, self.limit).to_owned()
    }
}

/// A log that cannot fill the disk. Failing to write it never fails the work.
pub struct Log {
    file: File,
    size: usize,
}

impl Log {
    pub fn open(path: &Path) -> Result<Self> {
        let file = file::open_for_append(path)?;
        Ok(Self {
            size: file.metadata()?.len() as usize,
            file,
        })
    }

    pub fn push_line(&mut self, line: &str) {
        if self.size > MAX_LOG_BYTES && self.file.set_len(0).is_ok() {
            self.size = 0;
            self.push_line("[earlier output dropped]");
        }
        let line = format!("{}\n", text::clip(line, TAIL_BYTES));
        self.size += line.len();
        let _ = self.file.write_all(line.as_bytes());
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sys::process::shell;

    fn run(line: &str, watch: Watch) -> Finished {
        supervise(&mut shell(line, Path::new(".")), watch).unwrap()
    }

    #[test]
    fn a_child_that_holds_the_pipe_is_not_waited_for() {
        let finished = run(
            "sleep 600 & cat; exit 3",
            Watch {
                input: "heard",
                ..Watch::default()
            },
        );
        assert_eq!(
            (finished.end, finished.tail.as_str()),
            (End::Exit(3), "heard\n")
        );
    }

    #[test]
    fn a_slow_listener_still_hears_the_last_line() {
        let mut dawdle = |_, _: &str| thread::sleep(Duration::from_millis(10));
        let finished = run(
            "seq 150",
            Watch {
                on_line: Some(&mut dawdle),
                ..Watch::default()
            },
        );
        assert!(finished.tail.ends_with("\n150\n"));
    }

    #[test]
    fn silence_and_endless_output_both_end() {
        let limit = Some(Duration::from_millis(200));
        assert_eq!(
            run(
                "trap '' TERM; sleep 600",
                Watch {
                    idle: limit,
                    ..Watch::default()
                }
            )
            .end,
            End::Idle
        );

        let folder = tempfile::tempdir().unwrap();
        let log = folder.path().join("log");
        let flood = run(
            "yes $(printf %09999d 0)",
            Watch {
                total: limit,
                log: Some(&log),
                ..Watch::default()
            },
        );
        assert_eq!(flood.end, End::TimedOut);
        assert!(flood.tail.len() <= TAIL_BYTES);
        assert!(log.metadata().unwrap().len() as usize <= MAX_LOG_BYTES + TAIL_BYTES);
    }
}
