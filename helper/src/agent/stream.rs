//! Running a worker's process and reading its output, whichever CLI it is.

use std::cell::{Cell, RefCell};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::interface::{Ending, Request};
use crate::model::Answer;
use crate::sys::process::{self, End, Finished, Log, Stream, Tail, Watch};
use crate::sys::text;

/// How long a CLI that has given its answer gets to exit by itself.
pub const EXIT_GRACE: Duration = Duration::from_secs(5);

/// Makes sense of one CLI's stdout.
pub trait StreamParser {
    /// Takes one or more whole lines, and writes to `log` whatever a person would want to see of them.
    fn parse(&mut self, lines: &str, log: &mut Log);

    fn session(&self) -> Option<&str> {
        None
    }

    /// Whether the worker may be given its work.
    fn is_ready(&self) -> bool {
        true
    }

    /// How long a silence should now end the process, where that is known better than by the idle limit.
    fn silence_limit(&self) -> Option<Duration> {
        None
    }
}

/// Runs a worker to its end. The tail that comes back holds stderr alone.
pub fn run(
    command: &mut Command,
    input: &str,
    request: &Request,
    parser: &mut impl StreamParser,
) -> Result<Finished> {
    let mut log = Log::open(request.log)?;
    let mut errors = Tail::new(2000);
    let parser = RefCell::new(parser);
    let last_output = Cell::new(Instant::now());
    let mut on_output = |stream, lines: &str| {
        last_output.set(Instant::now());
        if stream == Stream::Err {
            errors.push(lines);
            log.push(lines);
            return;
        }
        let mut parser = parser.borrow_mut();
        let had_session = parser.session().is_some();
        parser.parse(lines, &mut log);
        if !had_session && let Some(session) = parser.session() {
            (request.on_session)(session);
        }
    };
    let is_done = || {
        let limit = parser.borrow().silence_limit();
        limit.is_some_and(|limit| last_output.get().elapsed() >= limit)
    };
    let watch = Watch {
        input,
        ready: Some(&|| parser.borrow().is_ready()),
        total: Some(request.total),
        idle: Some(request.idle),
        on_output: Some(&mut on_output),
        cancelled: Some(request.cancelled),
        is_done: Some(&is_done),
        end_strays: true,
        ..Watch::default()
    };
    let finished = process::supervise(command, watch)?;
    Ok(Finished {
        tail: errors.into_string(),
        ..finished
    })
}

/// The ending of a worker that gave no answer.
pub fn unanswered(finished: &Finished, request: &Request) -> Ending {
    let what = match finished.end {
        End::Cancelled => return Ending::Cancelled,
        End::TimedOut => format!("ran past its time limit of {}", in_words(request.total)),
        End::Idle => format!("was silent for {}", in_words(request.idle)),
        End::Signalled => "was killed".to_owned(),
        End::Exit(code) => format!("exited {code} with no answer"),
    };
    Ending::Failed(with_detail(&format!("the worker {what}"), &finished.tail))
}

pub fn with_detail(what: &str, detail: &str) -> String {
    if detail.trim().is_empty() {
        what.to_owned()
    } else {
        format!("{what}: {}", detail.trim())
    }
}

fn in_words(time: Duration) -> String {
    match time.as_secs() as usize {
        seconds @ ..120 => text::counted(seconds, "second"),
        seconds => text::counted(seconds / 60, "minute"),
    }
}

/// Whether the worker got as far as its answer block. What the block says is for the engine to read.
pub fn has_status(answer: &str) -> bool {
    Answer::parse(answer).status.is_some()
}

/// Logs a step of the work: `mark`, then the start of `text` on one line.
pub fn log_step(log: &mut Log, mark: &str, text: &str) {
    let start = text::one_line(&text::clip(text, 2000));
    log.push_line(&format!("{mark} {}", text::clip(&start, 300)));
}
