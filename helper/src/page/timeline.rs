//! A run in time: its latest news, and the stretches that its tasks and waits took.

use std::collections::HashMap;

use jiff::Timestamp;
use serde::Serialize;

use crate::model::{Halt, Happening, Moment, Outcome, State};
use crate::sys::text::Language;

const MOST_NEWS: usize = 30;

/// A moment of the timeline, in words.
#[derive(Clone, Serialize)]
pub struct News {
    pub at: Timestamp,
    pub task: Option<String>,
    pub title: Option<String>,
    pub text: String,
    pub outcome: Option<Outcome>,
}

/// One attempt at a task, or with no task a wait for the API.
#[derive(Serialize)]
pub struct Stretch {
    pub task: Option<String>,
    pub start: Timestamp,
    /// `None` while it lasts.
    pub end: Option<Timestamp>,
    /// How it ended, or why it waited.
    pub text: Option<String>,
    /// `None` unless it settled the task.
    pub outcome: Option<Outcome>,
}

/// The latest moments, newest first.
pub fn news(state: &State, language: Language) -> Vec<News> {
    let is_standing = state.header.workflow.is_standing();
    let mut news = Vec::new();
    for Moment { at, task, what } in state.timeline.iter().rev() {
        let known = task.as_deref().and_then(|id| state.find(id));
        let is_news = match what {
            // A standing run begins and finishes all the time.
            Happening::Began
            | Happening::Resumed
            | Happening::Finished
            | Happening::Halted(Halt::Stopped) => !is_standing,
            Happening::Started => known
                .is_some_and(|task| task.is_in_hand() && last_start(state, task.id()) == Some(*at)),
            Happening::Settled(outcome) => *outcome != Outcome::Untouched,
            _ => true,
        };
        if is_news {
            let (text, outcome) = describe(what, language);
            news.push(News {
                at: *at,
                task: task.clone(),
                title: known.map(|task| task.spec.title.clone()),
                text,
                outcome,
            });
        }
        if news.len() == MOST_NEWS {
            break;
        }
    }
    news
}

/// In the order in which they began.
pub fn stretches(state: &State, language: Language) -> Vec<Stretch> {
    let mut stretches: Vec<Stretch> = Vec::new();
    let mut under_way = HashMap::new();
    for Moment { at, task, what } in &state.timeline {
        let begun = Stretch {
            task: task.clone(),
            start: *at,
            end: None,
            text: None,
            outcome: None,
        };
        match what {
            Happening::Waiting(wait) => stretches.push(Stretch {
                end: Some(wait.until),
                text: Some(wait.say(language)),
                ..begun
            }),
            Happening::Started => {
                under_way.insert(task, stretches.len());
                stretches.push(begun);
            }
            // Whatever happens to a task next ends its attempt.
            _ => {
                if let Some(index) = under_way.remove(task) {
                    let (stretch, (text, outcome)) =
                        (&mut stretches[index], describe(what, language));
                    (stretch.end, stretch.text, stretch.outcome) = (Some(*at), Some(text), outcome);
                }
            }
        }
    }
    stretches
}

pub fn last_start(state: &State, id: &str) -> Option<Timestamp> {
    let is_its_start = |moment: &&Moment| {
        matches!(moment.what, Happening::Started) && moment.task.as_deref() == Some(id)
    };
    Some(state.timeline.iter().rfind(is_its_start)?.at)
}

/// The page shows an outcome by colour, so its words go without the report's mark.
fn describe(what: &Happening, language: Language) -> (String, Option<Outcome>) {
    match what {
        Happening::Settled(outcome) => (outcome.name(language).to_owned(), Some(*outcome)),
        _ => (what.say(language), None),
    }
}
