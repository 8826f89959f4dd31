//! `tao hook` and `tao guard`, which speak the host's hook protocol. It takes exit code 2 as a refusal.

use std::io::{self, Write};
use std::path::Path;

use super::out::Exit;
use crate::host::hook;

/// `worker` is empty, or a headless worker's checkout, run and task.
pub fn run(worker: &[String]) -> Exit {
    let answer = match worker {
        [checkout, run, task] => hook::answer_worker(Path::new(checkout), run, task),
        _ => Ok(hook::answer_chat()),
    };
    match answer {
        Ok(None) => Exit::Done,
        Ok(Some(answer)) => {
            let _ = writeln!(io::stdout(), "{answer}");
            Exit::Done
        }
        Err(error) => {
            let _ = writeln!(io::stderr(), "tao refused this call: {error:#}");
            Exit::Usage
        }
    }
}

pub fn guard() -> Exit {
    match hook::answer_by_the_rules() {
        Some(refusal) if writeln!(io::stdout(), "{refusal}").is_err() => Exit::Usage,
        _ => Exit::Done,
    }
}
