//! Getting word to the user when a scheduled sync fails. Nobody reads its log.

use std::fs;

use anyhow::Result;
use jiff::ZonedDateTime;

use crate::sys::text::one_line;
use crate::sys::{file, language, notify};
use crate::workflows::todo::list::List;
use crate::workflows::todo::settings::ListConfig;
use crate::workflows::todo::wording;
use crate::workspace::RunSettings;

/// One line, beside the list: the day and the cause of the last failure.
const FAILURE: &str = ".tao-todo-sync-failure";

/// Shows a notice, once a day for each cause: the job runs every half hour.
pub(super) fn report(config: &ListConfig, error: &anyhow::Error) -> Result<()> {
    // The list may be the very thing that cannot be read.
    let language =
        List::in_memory(config).map_or_else(|_| language::of_the_command(), |it| it.language);
    let today = ZonedDateTime::now().date();
    let message = one_line(&wording::scheduled_sync_failed(error, today, language));
    if last(config).as_ref() == Some(&message) {
        return Ok(());
    }
    let own_command = RunSettings::load(&config.root)
        .ok()
        .and_then(|it| it.notify);
    let project = config.root.file_name().unwrap_or_default().display();
    notify::user(
        &config.root,
        &format!("{project}: {message}"),
        own_command.as_deref(),
    );
    file::write_derived(&config.beside(FAILURE), message)
}

/// What `list` and `remind` repeat, for a user who missed the notice.
pub fn last(config: &ListConfig) -> Option<String> {
    let path = config.beside(FAILURE);
    let age = path
        .metadata()
        .ok()?
        .modified()
        .ok()?
        .elapsed()
        .unwrap_or_default();
    // A job that still fails writes the file again each day. An older one is from a job that has been removed.
    if age.as_secs() > 2 * 24 * 60 * 60 {
        return None;
    }
    fs::read_to_string(path).ok()
}

pub(super) fn clear(config: &ListConfig) {
    let _ = fs::remove_file(config.beside(FAILURE));
}
