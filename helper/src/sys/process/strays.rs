//! Ending what a program started in a session of its own, where the end of its group does not reach.
//!
//! Such a process still has the environment that it inherited, so a variable with a random name marks it.

use std::process::Command;

use anyhow::Result;

pub struct Mark(String);

impl Mark {
    pub fn put_on(command: &mut Command) -> Result<Self> {
        let name = format!("TAO_MARK_{:016X}", getrandom::u64().map_err(|error| anyhow::anyhow!(error))?);
        command.env(&name, "1");
        Ok(Self(name))
    }

    /// On Windows, ending the group has already taken the whole tree.
    #[cfg_attr(windows, expect(unused_variables))]
    pub fn end_all(self) {
        let Self(name) = self;
        #[cfg(unix)]
        unix::end_all(&name);
    }
}

#[cfg(unix)]
mod unix {
    use std::time::Duration;
    use std::{fs, thread};

    use rustix::process::{Pid, Signal, kill_process};

    use crate::sys::process;

    /// Build servers that other builds may be using by now. They exit by themselves when idle.
    const SHARED: [&str; 5] = ["GradleDaemon", "KotlinCompileDaemon", "mvnd", "SCCACHE_START_SERVER", "VBCSCompiler"];

    pub fn end_all(mark: &str) {
        for signal in [Signal::TERM, Signal::KILL] {
            let strays = marked(mark);
            if strays.is_empty() {
                return;
            }
            for stray in strays {
                let _ = kill_process(stray, signal);
            }
            thread::sleep(Duration::from_millis(250));
        }
    }

    fn marked(mark: &str) -> Vec<Pid> {
        let is_stray = |about: &str| about.contains(mark) && !SHARED.iter().any(|server| about.contains(server));
        let pid = |number: &str| Pid::from_raw(number.parse().ok()?);
        if cfg!(target_os = "linux") {
            let stray = |entry: fs::DirEntry| {
                let id = pid(entry.file_name().to_str()?)?;
                let read = |name| fs::read(entry.path().join(name)).ok();
                let environment = read("environ").filter(|it| memchr::memmem::find(it, mark.as_bytes()).is_some())?;
                is_stray(&String::from_utf8_lossy(&[read("cmdline")?, environment].concat())).then_some(id)
            };
            return fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(stray).collect();
        }
        let listing = process::capture(process::command("ps").args(["-xEww", "-o", "pid=,command="]), b"");
        let listing = listing.map(|listing| listing.stdout).unwrap_or_default();
        let listing = String::from_utf8_lossy(&listing);
        listing.lines().filter(|line| is_stray(line)).filter_map(|line| pid(line.split_whitespace().next()?)).collect()
    }
}
