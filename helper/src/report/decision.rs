//! The questions that wait for the user.

use serde::{Deserialize, Serialize};

use super::{Entry, Outcome};
use crate::sys::text::{self, Language};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Decision {
    pub id: String,
    pub title: String,
    pub outcome: Outcome,
    pub question: String,
    /// The recommended one first.
    pub options: Vec<String>,
    /// How many other tasks depend on this one.
    pub unblocks: usize,
}

impl Decision {
    /// `doubted` says that the evidence, and not only a choice, is in question.
    pub fn about(entry: &Entry, doubted: bool, unblocks: usize, language: Language) -> Self {
        let keep = language.pick("Keep it as it is", "保持现状");
        let redo = language.pick("Redo it with your correction", "按你的意见重做");
        let options = match entry.outcome {
            Outcome::Blocked => entry.options.iter().map(String::as_str).collect(),
            Outcome::Untouched => {
                vec![
                    language.pick("Give what it needs, and run it", "补上所需信息后执行"),
                    language.pick("Drop it", "放弃这个任务"),
                ]
            }
            _ if doubted => vec![language.pick("Read the diff first", "先看改动再定"), keep, redo],
            _ => vec![keep, redo],
        };
        let mut sentences: Vec<&str> = entry.reasons.iter().map(|reason| reason.text.as_str()).collect();
        sentences.extend(entry.cause.as_deref());
        Self {
            id: entry.id.clone(),
            title: entry.title.clone(),
            outcome: entry.outcome,
            question: text::clip(&text::one_line(&sentences.join(" ")), 400).into_owned(),
            options: options.into_iter().map(str::to_owned).collect(),
            unblocks,
        }
    }
}
