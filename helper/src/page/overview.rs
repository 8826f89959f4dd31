//! Every run at a glance, and one run in full: where it stands, and what gets it moving again.

use std::cmp::Reverse;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use jiff::Timestamp;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::log;
use super::place::{self, RunPlace};
use super::summary::{JournalSummary, SummaryCache, TaskInHand};
use super::view::RunView;
use crate::engine::Run;
use crate::model::{Halt, Notice, Phase, Workflow};

use crate::sys::text::{Language, say, shell_word};
use crate::sys::{home, parallel, problem};
use crate::workflows::r#loop::{self, RepoState, RepoStatus};
use crate::workflows::yushio::Yushio;

const MOST_NEWS: usize = 60;
const MOST_FOUND: usize = 100;

#[derive(Serialize)]
struct RunCard {
    key: String,
    workflow: Workflow,
    repository: String,
    path: String,
    state: RepoState,
    /// Why no worker is at work.
    reason: Option<String>,
    /// Whether the page can get it going again.
    can_resume: bool,
    /// What gets it going again from a terminal, where the page cannot.
    command: Option<String>,
    /// The items of yushio's inbox.
    inbox: Vec<String>,
    running: Vec<LiveTask>,

    #[serde(serialize_with = "unshared")]
    summary: Arc<JournalSummary>,
}

fn unshared<S: Serializer>(summary: &JournalSummary, serializer: S) -> Result<S::Ok, S::Error> {
    summary.serialize(serializer)
}

#[derive(Serialize)]
struct LiveTask {
    #[serde(flatten)]
    task: TaskInHand,
    last_line: Option<String>,
}

pub fn overview(cache: &SummaryCache, language: Language) -> Value {
    // First, since it records in the journals what the user has merged by hand.
    let loop_status = r#loop::status(None, language);
    let places = RunPlace::all();
    let mut cards = parallel::map(&places, |place| RunCard::new(place, cache, language));
    // The loop's own files may be damaged, and the other runs are no worse for that.
    let the_loop = match loop_status {
        Ok(status) if status.repos.is_empty() => Value::Null,
        Ok(status) => {
            for repo in &status.repos {
                let key = place::run_key(&repo.path, Workflow::Loop.name());
                let known = cards.iter().position(|card| card.key == key);
                let index = known.unwrap_or_else(|| {
                    cards.push(RunCard::empty(key, Workflow::Loop, &repo.path));
                    cards.len() - 1
                });
                cards[index].follow_the_loop(repo);
            }
            json!({
                "is_up": status.running,
                "is_frozen": r#loop::is_frozen(),
                "spent_today_usd": status.spent_today_usd,
                "daily_budget_usd": status.daily_budget_usd,
            })
        }
        Err(error) => json!({ "error": problem::with_next_step(&error, language) }),
    };
    let mut news = Vec::new();
    for card in &cards {
        news.extend(card.summary.news.iter().map(|news| (&card.key, news)));
    }
    news.sort_by_key(|(_, news)| Reverse(news.at));
    news.truncate(MOST_NEWS);
    json!({ "runs": cards, "loop": the_loop, "news": news })
}

/// What one run's page shows besides its card.
pub fn run(run: &Run, language: Language) -> Result<Value> {
    let view = RunView::of(run, language)?;
    let mut notices = Vec::new();
    for notice in &view.report.notices {
        if !matches!(notice, Notice::NoCost) {
            let remark = notice.remark(language);
            notices.push(json!({ "text": remark.text, "detail": remark.detail }));
        }
    }
    let mut left = Vec::new();
    for (task, step) in view.report.all_left() {
        left.push(json!({ "task": task, "command": step.command, "why": step.why.say(language) }));
    }
    Ok(json!({
        "tasks": view.task_lines(),
        "notices": notices,
        "left": left,
        "stretches": view.stretches(),
        "users_branch": run.project.git().branch()?,
    }))
}

/// The tasks of any run whose ID or title has every word of `query`.
pub fn search(query: &str, cache: &SummaryCache, language: Language) -> Value {
    let query = query.to_lowercase();
    let (mut found, mut count) = (Vec::new(), 0);
    for place in RunPlace::all() {
        let Ok(summary) = cache.get(&place, language) else {
            continue;
        };
        let repository = place::folder_name(&place.project.root);
        for task in &summary.tasks {
            let text = format!("{repository} {} {}", task.id, task.title).to_lowercase();
            if query.split_whitespace().all(|word| text.contains(word)) {
                count += 1;
                if count <= MOST_FOUND {
                    found.push(json!({ "run": place.key, "task": task }));
                }
            }
        }
    }
    json!({ "found": found, "count": count })
}

impl RunCard {
    fn empty(key: String, workflow: Workflow, root: &Path) -> Self {
        let path = match root.strip_prefix(home::user()) {
            Ok(rest) => Path::new("~").join(rest),
            Err(_) => root.to_owned(),
        };
        Self {
            key,
            workflow,
            repository: place::folder_name(root),
            path: path.display().to_string(),
            state: RepoState::Done,
            reason: None,
            can_resume: false,
            command: None,
            inbox: Vec::new(),
            running: Vec::new(),
            summary: Arc::default(),
        }
    }

    /// A run that cannot be read gets a card that says why.
    fn new(place: &RunPlace, cache: &SummaryCache, language: Language) -> Self {
        let mut card = Self::empty(place.key.clone(), place.workflow, &place.project.root);
        if let Err(error) = card.fill(place, cache, language) {
            card.state = RepoState::Trouble;
            card.reason = Some(problem::with_next_step(&error, language));
        }
        card
    }

    fn fill(&mut self, place: &RunPlace, cache: &SummaryCache, language: Language) -> Result<()> {
        self.summary = cache.get(place, language)?;
        (self.state, self.reason) = standing(&self.summary, place, language);
        if self.state == RepoState::Working {
            for task in &self.summary.in_hand {
                self.running.push(LiveTask {
                    last_line: log::last_line(&task.log),
                    task: task.clone(),
                });
            }
        }
        let root = &place.project.root;
        let is_stopped = matches!(self.state, RepoState::Trouble | RepoState::Paused);
        match place.workflow {
            Workflow::Night => self.can_resume = is_stopped,
            // It would take up the whole list, which is more than this page shows.
            Workflow::Todo if is_stopped => {
                let root = root.to_string_lossy();
                self.command = Some(format!("cd {} && tao todo run", shell_word(&root)));
            }
            Workflow::Yushio => {
                let (items, stop) = Yushio::of(place.open()?)?.inbox(language)?;
                self.inbox = items;
                if stop.is_some() && self.state != RepoState::Working {
                    (self.state, self.reason) = (RepoState::Trouble, stop);
                } else if self.state == RepoState::Done && !self.inbox.is_empty() {
                    self.state = RepoState::NeedsYou;
                }
            }
            Workflow::Todo | Workflow::Loop => {}
        }
        Ok(())
    }

    /// The loop knows what a journal does not: pauses, turns, the day's budget and plans that cannot be read.
    fn follow_the_loop(&mut self, repo: &RepoStatus) {
        self.repository = repo.name.clone();
        (self.state, self.reason) = (repo.state, repo.waiting.clone());
        self.can_resume = matches!(repo.state, RepoState::Trouble | RepoState::Paused);
    }
}

/// Where a run stands by its journal, and why.
fn standing(
    summary: &JournalSummary,
    place: &RunPlace,
    language: Language,
) -> (RepoState, Option<String>) {
    if summary.is_driven {
        return match summary.wait.filter(|wait| wait.until > Timestamp::now()) {
            Some(wait) => (RepoState::Waiting, Some(wait.say(language))),
            None => (RepoState::Working, None),
        };
    }
    if !summary.has_work {
        let is_decided = summary.decisions.is_empty();
        let state = if is_decided {
            RepoState::Done
        } else {
            RepoState::NeedsYou
        };
        return (state, None);
    }
    if place.workflow == Workflow::Yushio {
        let reason = say!(language, "The next round takes it up.", "下一轮会接着做。");
        return (RepoState::Waiting, Some(reason));
    }
    let reason = match &summary.phase {
        Some(Phase::Halted(halt)) => halt.say(language),
        Some(Phase::Open) => say!(language, "It was interrupted.", "运行被中断了。"),
        _ => say!(
            language,
            "Tasks are queued, and nothing is working on them.",
            "有任务在排队，但还没有开始执行。"
        ),
    };
    // The user knows of a stop that they asked for, and has moved on from a night that a later one follows.
    let is_news = summary.phase != Some(Phase::Halted(Halt::Stopped)) && place.is_latest;
    let state = if is_news {
        RepoState::Trouble
    } else {
        RepoState::Paused
    };
    (state, Some(reason))
}
