//! What the page can ask for, and what it can do.

use std::cmp::Reverse;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use anyhow::Result;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::engine::RunOwner;
use crate::model::{Failure, Receipt, Ruling, TaskStatus};
use crate::report::Remark;
use crate::sys::home;
use crate::sys::text::{self, Language};
use crate::workflows::r#loop::run::RepoRun;
use crate::workflows::r#loop::{control, ledger, status};

const MOMENTS: usize = 60;
const CARD_LOG_BYTES: u64 = 2 << 10;
const TASK_LOG_BYTES: u64 = 48 << 10;
const DIFF_CHARS: usize = 300_000;

#[derive(Deserialize)]
#[serde(tag = "call", rename_all = "snake_case")]
pub enum Call {
    Fleet {
        language: Language,
    },
    Tasks {
        repo: String,
        language: Language,
    },
    Task {
        repo: String,
        id: String,
        language: Language,
    },
    Diff {
        repo: String,
        id: String,
    },
    Redo {
        repo: String,
        id: String,
        word: String,
    },
    Accept {
        repo: String,
        id: String,
    },
    Drop {
        repo: String,
        id: String,
    },
    Pause {
        repo: Option<String>,
        paused: bool,
    },
    OfferRemoval {
        repo: String,
        language: Language,
    },
    Remove {
        repo: String,
        token: String,
    },
}

pub fn answer(call: Call) -> Result<Value> {
    Ok(match call {
        Call::Fleet { language } => fleet(language)?,
        Call::Tasks { repo, language } => tasks(&repo, language)?,
        Call::Task { repo, id, language } => task(&repo, &id, language)?,
        Call::Diff { repo, id } => diff(&repo, &id)?,
        Call::Redo { repo, id, word } => rule(
            &repo,
            &id,
            Ruling::Redo {
                word: Some(word),
                check: None,
            },
        )?,
        Call::Accept { repo, id } => rule(&repo, &id, Ruling::Accept)?,
        Call::Drop { repo, id } => rule(&repo, &id, Ruling::Drop)?,
        Call::Pause { repo, paused } => json!(control::set_paused(repo.as_deref(), paused)?),
        Call::OfferRemoval { repo, language } => json!(control::offer_removal(&repo, language)?),
        Call::Remove { repo, token } => json!(control::remove(&repo, &token)?),
    })
}

fn rule(repo: &str, id: &str, ruling: Ruling) -> Result<Value> {
    Ok(json!(RepoRun::open(repo)?.answer(id, ruling, None)?))
}

fn fleet(language: Language) -> Result<Value> {
    let status = status::status(None, language)?;
    let mut timeline: Vec<_> = status
        .repos
        .iter()
        .flat_map(|repo| repo.timeline.iter().map(|line| (&repo.name, line)))
        .collect();
    timeline.sort_by_key(|(_, line)| Reverse(line.at));
    timeline.truncate(MOMENTS);
    let logs = status
        .repos
        .iter()
        .filter_map(|repo| Some((&repo.name, &repo.progress.running.as_ref()?.log)));
    let logs: Value = logs
        .map(|(name, log)| (name.clone(), tail(log, CARD_LOG_BYTES)))
        .collect();
    Ok(
        json!({ "status": status, "timeline": timeline, "logs": logs, "home": home::user().to_string_lossy() }),
    )
}

fn tasks(repo: &str, language: Language) -> Result<Value> {
    let run = RepoRun::open(repo)?.run;
    let state = run.state()?;
    let report = run.report_on(&state, language);
    let mut tasks: Vec<_> = state.tasks().zip(&report.tasks).collect();
    tasks.sort_by_key(|(task, _)| (task.spec.phase, task.spec.rank));
    let rows = tasks.into_iter().map(|(task, entry)| {
        let (spec, standing) = (&task.spec, entry.status);
        json!({ "id": spec.id, "title": spec.title, "role": spec.role, "phase": spec.phase / ledger::STEPS, "standing": standing })
    });
    Ok(rows.collect())
}

fn task(repo: &str, id: &str, language: Language) -> Result<Value> {
    let run = RepoRun::open(repo)?.run;
    let state = run.state()?;
    let report = run.report_on(&state, language);
    let task = state.task(id)?;
    let Some(entry) = report.tasks.iter().find(|entry| entry.id == id) else {
        return Ok(Value::Null);
    };
    let standing = entry.status;
    let mut failed = None;
    if standing == TaskStatus::Blocked
        && let Some(Failure::Check(receipt)) = task.failures.last()
    {
        failed = Some(&**receipt);
    }
    let receipt = |it: &Receipt| json!({ "receipt": it, "passed": it.passed(), "summary": it.summary(language) });
    let reason = |Remark { text, detail }: &Remark| json!({ "text": text, "detail": detail.as_ref().filter(|_| failed.is_none()) });
    Ok(json!({
        "spec": task.spec,
        "entry": entry,
        "standing": standing,
        "account": task.answer.as_ref().map(|answer| &answer.text).filter(|_| standing != TaskStatus::Blocked),
        "reasons": entry.reasons.iter().map(reason).collect::<Value>(),
        "receipts": entry.receipts.iter().chain(failed).map(receipt).collect::<Value>(),
        "log": tail(&run.log_path(id), TASK_LOG_BYTES),
    }))
}

/// Of the task's commit, or else of the attempt that was kept.
fn diff(repo: &str, id: &str) -> Result<Value> {
    let run = RepoRun::open(repo)?.run;
    let state = run.state()?;
    let task = state.task(id)?;
    let attempt = task.kept_attempt().map(|attempt| &attempt.commit);
    let Some(commit) = attempt.or(task.commit()) else {
        return Ok(json!(""));
    };
    let patch = run.git().run(&[
        "diff-tree",
        "--patch",
        "--no-commit-id",
        "--find-renames",
        commit,
    ])?;
    Ok(json!(text::clip(&patch, DIFF_CHARS)))
}

/// The last whole lines of a log.
fn tail(path: &Path, limit: u64) -> String {
    let mut bytes = Vec::new();
    let _ = File::open(path).and_then(|mut file| {
        file.seek(SeekFrom::Start(
            file.metadata()?.len().saturating_sub(2 * limit),
        ))?;
        file.read_to_end(&mut bytes)
    });
    text::last_part(&String::from_utf8_lossy(&bytes), limit as usize).to_owned()
}
