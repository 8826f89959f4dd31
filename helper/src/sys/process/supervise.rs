//! Running a program that may hang, flood its output, print secrets or leave children behind.

use std::hash::{BuildHasher, RandomState};
use std::io::{Read, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::output::{Log, Pieces, Stream, Tail};
use super::start::spawn;
use crate::sys::mask::Masker;
use crate::sys::os;

const POLL: Duration = Duration::from_millis(100);
/// Something that escaped the group may hold the pipe, so reading ends after this much silence, or this long in all.
const DRAIN_SILENCE: Duration = Duration::from_millis(500);
const DRAIN_TOTAL: Duration = Duration::from_secs(10);
const TAIL_BYTES: usize = 16 << 10;

/// Limits and listeners for one process. The default has none.
#[derive(Default)]
pub struct Watch<'a> {
    pub input: &'a str,
    /// Holds the input back until this says yes. Asked after each piece of output.
    pub ready: Option<&'a dyn Fn() -> bool>,
    /// For a server, which would take the end of its input as the order to exit.
    pub keeps_input_open: bool,
    pub total: Option<Duration>,
    /// The longest silence.
    pub idle: Option<Duration>,
    /// Gets both streams, and starts afresh whenever it would pass 2 MB.
    pub log: Option<&'a Path>,
    /// Gets the output as it comes, one or more whole lines at a time.
    pub on_output: Option<OnOutput<'a>>,
    /// Leave secrets in the output. Only for data that goes back to where it came from, which masking would damage.
    pub unmasked: bool,
    /// Also end the descendants that left the group. It costs a look at every process.
    pub end_strays: bool,
    /// Asked ten times a second.
    pub cancelled: Option<&'a dyn Fn() -> bool>,
    /// Ends the process as a silent one would be ended. Asked ten times a second, and after each piece of output.
    pub is_done: Option<&'a dyn Fn() -> bool>,
}

type OnOutput<'a> = &'a mut dyn FnMut(Stream, &str);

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

/// What the threads that follow a process tell its supervisor.
enum ChildUpdate {
    Printed(Stream, String),
    Exited(End),
}

/// Runs `command` to its end or to a limit. Either way, its whole process group is gone on return.
pub fn supervise(command: &mut Command, mut watch: Watch) -> Result<Finished> {
    let mut log = watch.log.map(Log::open).transpose()?;
    let mut watchdog = os::Watchdog::new()?;
    os::isolate(command);
    // Whatever it starts inherits this variable, in any group.
    let mark = format!("TAO_MARK_{:016X}", RandomState::new().hash_one(()));
    if watch.end_strays {
        command.env(&mark, "1");
    }
    if !watch.input.is_empty() {
        command.stdin(Stdio::piped());
    }
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    let masker = (!watch.unmasked).then(|| Masker::for_command(command));
    let started = Instant::now();
    let mut child = spawn(command)?;
    let leader = child.id();
    watchdog.guard(&child)?;
    let mut stdin = child.stdin.take();
    let updates = follow(child, masker);

    let mut tail = Tail::new(TAIL_BYTES);
    let mut record = |stream, lines: &str| {
        tail.push(lines);
        if let Some(log) = &mut log {
            log.push(lines);
        }
        if let Some(on_output) = &mut watch.on_output {
            on_output(stream, lines);
        }
    };
    let (mut last_output, mut last_poll) = (started, started);
    let mut _open_input = None;
    let end = loop {
        if let Some(mut pipe) = stdin.take_if(|_| watch.ready.is_none_or(|ready| ready())) {
            let input = watch.input.to_owned();
            let writer = thread::spawn(move || pipe.write_all(input.as_bytes()).map(|()| pipe));
            // The pipe closes when the thread's result is dropped.
            _open_input = watch.keeps_input_open.then_some(writer);
        }
        match updates.recv_timeout(POLL) {
            Ok(ChildUpdate::Exited(end)) => break end,
            Ok(ChildUpdate::Printed(stream, lines)) => {
                last_output = Instant::now();
                record(stream, &lines);
            }
            Err(_) => {}
        }
        if watch.is_done.is_some_and(|is_done| is_done()) {
            break End::Idle;
        }
        if last_poll.elapsed() < POLL {
            continue;
        }
        last_poll = Instant::now();
        if watch.total.is_some_and(|limit| started.elapsed() > limit) {
            break End::TimedOut;
        } else if watch
            .idle
            .is_some_and(|limit| last_output.elapsed() > limit)
        {
            break End::Idle;
        } else if watch.cancelled.is_some_and(|cancelled| cancelled()) {
            break End::Cancelled;
        }
    };
    let elapsed = started.elapsed();

    os::end_group(leader);
    if watch.end_strays {
        os::end_marked(&mark, None);
    }
    let ended = Instant::now();
    while ended.elapsed() < DRAIN_TOTAL
        && let Ok(update) = updates.recv_timeout(DRAIN_SILENCE)
    {
        if let ChildUpdate::Printed(stream, lines) = update {
            record(stream, &lines);
        }
    }
    Ok(Finished {
        end,
        tail: tail.into_string(),
        elapsed,
    })
}

/// Starts a thread for each of the child's streams, and one that waits for its exit.
fn follow(mut child: Child, masker: Option<Masker>) -> Receiver<ChildUpdate> {
    let (sender, updates) = mpsc::sync_channel(16);
    if let Some(pipe) = child.stdout.take() {
        forward(pipe, Stream::Out, masker.clone(), sender.clone());
    }
    if let Some(pipe) = child.stderr.take() {
        forward(pipe, Stream::Err, masker, sender.clone());
    }
    thread::spawn(move || {
        let code = child.wait().ok().and_then(|status| status.code());
        sender.send(ChildUpdate::Exited(code.map_or(End::Signalled, End::Exit)))
    });
    updates
}

fn forward(
    pipe: impl Read + Send + 'static,
    stream: Stream,
    mut masker: Option<Masker>,
    sender: SyncSender<ChildUpdate>,
) {
    thread::spawn(move || {
        for mut lines in Pieces::new(pipe) {
            if let Some(masker) = &mut masker {
                lines = masker.mask(lines);
            }
            if sender.send(ChildUpdate::Printed(stream, lines)).is_err() {
                return;
            }
        }
    });
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sys::process::output::MAX_LOG_BYTES;
    use crate::sys::process::start::shell;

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
            "for n in $(seq 150); do echo $n; sleep 0.001; done",
            Watch {
                on_output: Some(&mut dawdle),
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
        assert!(log.metadata().unwrap().len() as usize <= MAX_LOG_BYTES);
    }
}
