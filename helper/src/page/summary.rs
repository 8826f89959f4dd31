//! What a run's journal says, in brief. It is kept until the journal or the user's branch moves or the driver dies, so that
//! showing a hundred runs every second opens no journal and starts no git.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;
use jiff::Timestamp;
use serde::Serialize;

use super::place::RunPlace;
use super::timeline::{self, News};
use super::view::{LifeSign, RunView, TaskLine};
use crate::engine::{Run, WorkBranch};
use crate::model::{Phase, TaskStatus, Wait, Workflow};
use crate::report::Decision;
use crate::sys::stamp::Stamp;
use crate::sys::text::Language;

#[derive(Default, Serialize)]
pub struct JournalSummary {
    pub branch: Option<String>,
    pub last_event_at: Option<Timestamp>,
    /// How many tasks stand where. A status that no task has is left out.
    pub totals: BTreeMap<TaskStatus, usize>,
    /// The plan's own, but for the cancelled.
    pub task_count: usize,
    pub done: usize,
    pub decisions: Vec<Decision>,
    /// Tasks with commits that are not on the user's branch yet.
    pub unapplied: usize,
    pub cost_usd: Option<f64>,
    #[serde(skip)]
    pub tasks: Vec<TaskLine>,
    #[serde(skip)]
    pub news: Vec<News>,
    #[serde(skip)]
    pub in_hand: Vec<TaskInHand>,
    #[serde(skip)]
    pub has_work: bool,
    #[serde(skip)]
    pub phase: Option<Phase>,
    #[serde(skip)]
    pub wait: Option<Wait>,
    #[serde(skip)]
    pub is_driven: bool,
}

#[derive(Clone, Serialize)]
pub struct TaskInHand {
    pub id: String,
    pub title: String,
    pub since: Option<Timestamp>,
    #[serde(skip)]
    pub log: PathBuf,
}

impl JournalSummary {
    fn new(run: &Run, view: &RunView) -> Self {
        let RunView { state, report, .. } = view;
        let tasks = view.task_lines();
        let progress = report.progress();
        let mut summary = Self {
            totals: progress.totals,
            task_count: progress.tasks,
            done: progress.done,
            unapplied: tasks.iter().filter(|task| task.is_unapplied).count(),
            branch: Some(report.branch.clone()),
            last_event_at: state.timeline.last().map(|moment| moment.at),
            decisions: report.decisions.clone(),
            cost_usd: report.cost_usd,
            news: timeline::news(state, report.language),
            has_work: state.has_work(),
            phase: Some(report.phase.clone()),
            wait: report.wait,
            is_driven: state.is_open() && state.driver.is_some() && !view.is_interrupted,
            ..Self::default()
        };
        for task in state.in_hand() {
            summary.in_hand.push(TaskInHand {
                id: task.id().to_owned(),
                title: task.spec.title.clone(),
                since: timeline::last_start(state, task.id()),
                log: run.log_path(task.id()),
            });
        }
        summary.tasks = tasks;
        summary
    }
}

struct KeptSummary {
    journal: Stamp,
    head: [Stamp; 3],
    life_sign: LifeSign,
    is_interrupted: bool,
    summary: Arc<JournalSummary>,
}

/// By run and language.
#[derive(Default)]
pub struct SummaryCache(Mutex<HashMap<(String, Language), KeptSummary>>);

impl SummaryCache {
    pub fn get(&self, place: &RunPlace, language: Language) -> Result<Arc<JournalSummary>> {
        let all = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let key = (place.key.clone(), language);
        // Taken before reading, so that a change in between is read next time.
        let (journal, head) = (Stamp::of(&place.journal()), place.project.head_stamps());
        let has_head_moved = match all().get(&key) {
            Some(kept)
                if (kept.journal, kept.head) == (journal, head)
                    && kept.life_sign.has_ended() == kept.is_interrupted =>
            {
                return Ok(Arc::clone(&kept.summary));
            }
            kept => kept.is_none_or(|kept| kept.head != head),
        };
        let run = place.open()?;
        // The loop's status has noticed those of its own runs, and remembers that from one server to the next.
        let may_have_merges = has_head_moved && place.workflow != Workflow::Loop;
        if may_have_merges && run.state()?.unapplied().next().is_some() {
            WorkBranch::of(&run).notice_merges()?;
        }
        let view = RunView::of(&run, language)?;
        let summary = Arc::new(JournalSummary::new(&run, &view));
        let kept = KeptSummary {
            journal,
            head,
            life_sign: view.life_sign,
            is_interrupted: view.is_interrupted,
            summary: Arc::clone(&summary),
        };
        all().insert(key, kept);
        Ok(summary)
    }
}
