//! Keeping the machine from sleeping.

use std::process::Stdio;

use super::os;
use super::process::{self, Standby};

pub struct Awake {
    _inhibitor: Standby,
}

impl Awake {
    /// Holds the machine awake until this is dropped or tao dies: the inhibitor wraps a `cat` whose input only tao holds.
    /// `None` on a system that has no inhibitor.
    pub fn hold() -> Option<Self> {
        let (program, arguments) = os::KEEP_AWAKE.split_first()?;
        let mut command = process::command(program);
        command
            .args(arguments)
            .arg("cat")
            .stdin(Stdio::piped())
            .stderr(Stdio::null());
        let _inhibitor = Standby::start(&mut command).ok()?;
        Some(Self { _inhibitor })
    }
}
