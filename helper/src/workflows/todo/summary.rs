//! What a run of todos came to, and waiting for one that goes on in the background.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;
use std::{fmt, fs, thread};

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use super::{Place, Todo, list, work};
use crate::model::{Notice, Outcome, Phase};
use crate::report::{Entry, Report};
use crate::sys::file::{self, Lock, Text};
use crate::sys::git::Oid;
use crate::sys::problem::Problem;
use crate::sys::process;
use crate::sys::text::{self, Language, clip, one_line, say};

const LOCK: &str = ".tao-todo-run.lock";
const SAVED: &str = ".tao-todo-run.json";
const LOG: &str = ".tao-todo-run.log";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Fate {
    /// Its work has landed and is not partial, so the todo is done.
    Succeeded,
    Failed,
    Skipped,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Line {
    id: String,
    title: String,
    result: Fate,
    pub outcome: Option<Outcome>,
    pub commit: Option<Oid>,
    pub session: Option<String>,
    pub reasons: Vec<String>,
    /// Commands that only the user may run.
    pub left: Vec<String>,
    /// What the worker says that it did.
    summary: Option<String>,
}

impl Line {
    pub fn skipped(todo: &Todo, why: String) -> Self {
        let (id, title, reasons) = (todo.id.clone(), todo.title.clone(), vec![why]);
        Self {
            id,
            title,
            result: Fate::Skipped,
            outcome: None,
            commit: None,
            session: None,
            reasons,
            left: Vec::new(),
            summary: None,
        }
    }

    pub fn of(todo: &Todo, result: Fate, entry: &Entry) -> Self {
        Self {
            result,
            outcome: Some(entry.outcome),
            commit: entry.commit.clone(),
            session: entry.session.clone(),
            reasons: entry
                .reasons
                .iter()
                .map(|reason| reason.text.clone())
                .collect(),
            left: entry.left.iter().map(|left| left.command.clone()).collect(),
            summary: entry.summary.clone(),
            ..Self::skipped(todo, String::new())
        }
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Summary {
    /// It goes on in the background, and nothing else here is known yet.
    pub running: bool,
    /// It was stopped, or reached a limit, before its queue was empty.
    pub halted: bool,
    pub language: Language,
    pub tasks: Vec<Line>,
    /// Why the run ended early, and whatever else the user should know.
    pub notices: Vec<String>,
    pub branch: Option<String>,
    pub report: Option<PathBuf>,
    /// How many commits wait on the branch, and the command that applies them.
    pub unapplied: usize,
    pub next: Option<String>,
}

impl Summary {
    pub(super) fn complete(&mut self, report: &Report, has_run: bool) {
        if has_run {
            let notices = report
                .notices
                .iter()
                .filter(|notice| !matches!(notice, Notice::NoCost));
            self.notices = report
                .state()
                .into_iter()
                .chain(notices.map(|notice| notice.remark(self.language).text))
                .collect();
            self.report = Some(report.page.clone());
            self.halted = report.phase != Phase::Finished;
        }
        (self.branch, self.unapplied) = (Some(report.branch.clone()), report.unapplied);
        self.next = (report.unapplied > 0).then(|| report.apply_command());
    }

    pub(super) fn save(&self, place: &Place) -> Result<()> {
        file::write_derived(&place.beside(SAVED), serde_json::to_string(self)?)
    }

    fn in_background() -> Self {
        Self {
            running: true,
            next: Some("tao todo wait".to_owned()),
            ..Self::default()
        }
    }
}

fn refuse_second(place: &Place) -> Result<()> {
    if Lock::is_held(&place.beside(LOCK)) {
        bail!(Problem::new("busy", "the todos are already being run").next("tao todo wait"));
    }
    let _ = fs::remove_file(place.beside(SAVED));
    Ok(())
}

/// Held for as long as a run goes on.
pub(super) fn begin(place: &Place) -> Result<Lock> {
    refuse_second(place)?;
    list::take_lock(place, LOCK)
}

/// Starts tao with these arguments, apart from this process, and returns once its run has begun.
pub fn detach(place: &Place, arguments: impl Iterator<Item = OsString>) -> Result<Summary> {
    refuse_second(place)?;
    file::write_derived(&place.beside(LOG), "")?;
    let child = process::detach(process::myself()?.args(arguments), &place.beside(LOG))?;
    process::wait_until(Duration::MAX, || {
        !process::is_alive(child) || Lock::is_held(&place.beside(LOCK))
    });
    wait(place, Duration::from_millis(500))
}

/// The last run's summary, once it has ended.
pub fn wait(place: &Place, patience: Duration) -> Result<Summary> {
    if !process::wait_until(patience, || !Lock::is_held(&place.beside(LOCK))) {
        return Ok(Summary::in_background());
    }
    if let Some(saved) = Text::read_if_present(&place.beside(SAVED))? {
        let (summary, unapplied): (Summary, _) =
            (serde_json::from_str(&saved.body)?, work::unapplied(place)?);
        return Ok(Summary {
            unapplied,
            next: summary.next.filter(|_| unapplied > 0),
            ..summary
        });
    }
    // A run that fails lets go of its lock just before it says why.
    thread::sleep(Duration::from_millis(200));
    let log = fs::read_to_string(place.beside(LOG)).unwrap_or_default();
    let message = format!(
        "no run has ended with a summary\n{}",
        text::last_part(&log, 1000)
    );
    bail!(Problem::new("no_run", message.trim_end()).next("tao todo run"))
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let language = self.language;
        let with = |fate| self.tasks.iter().filter(move |line| line.result == fate);
        let fates = [Fate::Succeeded, Fate::Failed, Fate::Skipped];
        let [succeeded, failed, skipped] = fates.map(|fate| with(fate).count());
        let totals = say!(
            language,
            "{succeeded} succeeded, {failed} failed, {skipped} skipped",
            "成功 {succeeded}，失败 {failed}，跳过 {skipped}"
        );
        writeln!(
            f,
            "{}",
            if self.running {
                "still running"
            } else {
                &totals
            }
        )?;
        let words = language.pick(["done", "failed", "skipped"], ["完成", "失败", "跳过"]);
        for (fate, word) in fates.into_iter().zip(words) {
            for line in with(fate).take(30) {
                let mark = line.outcome.unwrap_or(Outcome::Untouched).mark();
                let commit = line
                    .commit
                    .as_ref()
                    .map(|commit| format!(" ({})", commit.short()))
                    .unwrap_or_default();
                writeln!(
                    f,
                    "{mark} {word} {} {}{commit}",
                    line.id,
                    clip(&one_line(&line.title), 80)
                )?;
                line.summary
                    .iter()
                    .chain(line.reasons.iter().take(3))
                    .try_for_each(|reason| writeln!(f, "   {}", clip(&one_line(reason), 240)))?;
                line.left.iter().try_for_each(|command| {
                    writeln!(
                        f,
                        "   {}{command}",
                        language.pick("left for you: ", "留给你：")
                    )
                })?;
            }
        }
        self.notices
            .iter()
            .try_for_each(|notice| writeln!(f, "! {notice}"))?;
        self.report.iter().try_for_each(|page| {
            writeln!(
                f,
                "{}{}",
                language.pick("report: ", "报告："),
                page.display()
            )
        })?;
        if let (count @ 1.., Some(branch)) = (self.unapplied, &self.branch) {
            let commits = text::counted(count, "commit");
            writeln!(
                f,
                "{}",
                say!(
                    language,
                    "{commits} on {branch}, not yet applied",
                    "{branch} 上有 {count} 个提交尚未应用"
                )
            )?;
        }
        self.next
            .iter()
            .try_for_each(|next| writeln!(f, "next: {next}"))
    }
}
