//! Taking a time and printing it.

use std::fs::{self, File};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

/// The median time of a command with `input` on stdin: after one warm-up, 5 to 300 runs in about a second.
pub fn median(mut command: impl FnMut() -> Command, input: &str) -> Duration {
    let stdin = tempfile::NamedTempFile::new().unwrap();
    fs::write(&stdin, input).unwrap();
    let mut once = || {
        let mut command = command();
        command
            .stdin(File::open(&stdin).unwrap())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        let started = Instant::now();
        let status = command.status().unwrap();
        assert!(
            matches!(status.code(), Some(0 | 1)),
            "{command:?}: {status}"
        );
        started.elapsed()
    };
    once();
    let mut times = Vec::new();
    while times.len() < 5
        || (times.len() < 300 && times.iter().sum::<Duration>() < Duration::from_secs(1))
    {
        times.push(once());
    }
    times.sort();
    times[times.len() / 2]
}

/// One line of the table. Each peer is shown with how many times as long it takes.
pub fn row(command: &str, input: &str, time: Duration, peers: &[(&str, Duration)]) {
    let beside = |(name, theirs): &(&str, Duration)| {
        format!(
            "{name}: {} ({:.2}×)",
            milliseconds(*theirs),
            theirs.div_duration_f64(time)
        )
    };
    figure(
        command,
        input,
        &milliseconds(time),
        &peers.iter().map(beside).collect::<Vec<_>>().join("; "),
    );
}

/// A line for a figure that is not a plain time.
pub fn figure(command: &str, input: &str, value: &str, beside: &str) {
    println!("| `tao {command}` | {input} | {value} | {beside} |");
}

fn milliseconds(time: Duration) -> String {
    let milliseconds = time.as_secs_f64() * 1000.0;
    format!(
        "{milliseconds:.*} ms",
        if milliseconds < 10.0 { 2 } else { 0 }
    )
}
