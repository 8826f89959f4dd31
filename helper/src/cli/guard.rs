//! `tao guard`, which speaks the host's hook protocol.

use std::io::{self, Write};

use super::out::Exit;
use crate::guard;

pub fn run() -> Exit {
    match guard::answer(io::stdin().lock()) {
        // The host takes exit code 2 as a refusal too.
        Some(refusal)
            if io::stdout()
                .write_all(format!("{refusal}\n").as_bytes())
                .is_err() =>
        {
            Exit::Usage
        }
        _ => Exit::Done,
    }
}
