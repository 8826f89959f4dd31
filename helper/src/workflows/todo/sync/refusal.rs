//! Getting word to the user when a scheduled sync fails. Nobody reads its log.

use std::fs;
use std::time::Duration;

use anyhow::Result;
use jiff::ZonedDateTime;

use super::remindctl::NO_ACCESS;
use crate::sys::problem::{self, Problem};
use crate::sys::stamp::Stamp;
use crate::sys::text::{Language, one_line, say};
use crate::sys::{file, language, notify};
use crate::workflows::todo::list::List;
use crate::workflows::todo::settings::ListConfig;
use crate::workspace::RunSettings;

/// One line, beside the list: the day and the cause of the last failure.
const FAILURE: &str = ".tao-todo-sync-failure";

/// Shows a notice, once a day for each cause: the job runs every half hour.
pub(super) fn report(config: &ListConfig, error: &anyhow::Error) -> Result<()> {
    // The list may be the very thing that cannot be read.
    let language =
        List::in_memory(config).map_or_else(|_| language::of_the_command(), |it| it.language);
    let message = one_line(&explain(error, language));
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

fn explain(error: &anyhow::Error, language: Language) -> String {
    let (day, mut why) = (
        ZonedDateTime::now().date(),
        problem::with_next_step(error, language),
    );
    // `remindctl authorize` would grant access only to the terminal in which it is typed.
    if error
        .downcast_ref::<Problem>()
        .is_some_and(|problem| problem.code == NO_ACCESS)
    {
        why = problem::say(error, language) + language.pick(
            ". A scheduled job does not share your terminal's access. Allow it in System Settings > Privacy & Security > Reminders, or run `tao todo sync` yourself.",
            "。定时任务用不了终端的授权。请在“系统设置 > 隐私与安全性 > 提醒事项”里允许它，或者自己运行 `tao todo sync`。",
        );
    }
    say!(
        language,
        "The scheduled sync with Reminders failed on {day}: {why}",
        "{day} 定时同步提醒事项失败：{why}"
    )
}

/// What `list` and `remind` repeat, for a user who missed the notice.
pub fn last(config: &ListConfig) -> Option<String> {
    let path = config.beside(FAILURE);
    // A job that still fails writes the file again each day. An older one is from a job that has been removed.
    if Stamp::of(&path).age()? > Duration::from_hours(48) {
        return None;
    }
    fs::read_to_string(path).ok()
}

pub(super) fn clear(config: &ListConfig) {
    let _ = fs::remove_file(config.beside(FAILURE));
}
