//! Telling the user something when they are not looking at tao.

use std::path::Path;

use super::{home, os, process};

/// Shows a notice on this machine's desktop, and starts the user's own command if they have one.
///
/// Neither is waited for, and a failure is no error: a machine may have no desktop, and the work is done either way.
pub fn user(project: &Path, message: &str, own_command: Option<&str>) {
    let mut commands = vec![os::desktop_notice(message)];
    commands.extend(own_command.map(|line| process::shell(line, project)));
    for mut command in commands {
        // In a variable, the message is never read as code.
        command.env("TAO_MESSAGE", message);
        let _ = process::detach(&mut command, &home::tao().join("notify.log"));
    }
}
