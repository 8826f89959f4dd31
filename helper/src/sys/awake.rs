//! Keeping the machine from sleeping.

use std::process::{Child, Stdio};

use super::{os, process};

/// Holds the machine awake until it is dropped or tao dies: the inhibitor wraps a `cat` whose input only tao holds.
pub struct Awake(Child);

impl Awake {
    /// `None` on a system that has no inhibitor.
    pub fn hold() -> Option<Self> {
        let (program, arguments) = os::KEEP_AWAKE.split_first()?;
        let mut command = process::command(program);
        command
            .args(arguments)
            .arg("cat")
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        os::isolate(&mut command);
        command.spawn().ok().map(Self)
    }
}

impl Drop for Awake {
    fn drop(&mut self) {
        drop(self.0.stdin.take());
        let _ = self.0.kill();
        let _ = self.0.wait();
        os::end_group(self.0.id());
    }
}
