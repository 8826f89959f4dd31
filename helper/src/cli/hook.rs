//! `tao hook`, which speaks the host's hook protocol.

use std::io::{self, Write};

use super::out::Exit;
use crate::host::hook::{self, HeadlessWorker};

/// `worker` is empty, or a headless worker's checkout, run and task.
pub fn run(worker: Vec<String>) -> Exit {
    let answer = match <[String; 3]>::try_from(worker) {
        Ok([checkout, run, task]) => hook::answer_worker(
            io::stdin().lock(),
            &HeadlessWorker {
                checkout: checkout.into(),
                run,
                task,
            },
        ),
        Err(_) => Ok(hook::answer(io::stdin().lock())),
    };
    match answer {
        Ok(answer) => {
            let _ = answer.map(|answer| writeln!(io::stdout(), "{answer}"));
            Exit::Done
        }
        Err(error) => {
            let _ = writeln!(io::stderr(), "tao refused this call: {error:#}");
            // The host takes exit code 2 as a refusal.
            Exit::Usage
        }
    }
}
