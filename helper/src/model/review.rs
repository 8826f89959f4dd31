//! What the second agent makes of an attempt, and the lines in which it says so.

use serde::{Deserialize, Serialize};

use super::answer;
use super::finding::Finding;
use crate::sys::git::Oid;
use crate::sys::text;

const MOST_OBJECTIONS: usize = 5;
const MAX_SENTENCE_CHARS: usize = 600;

#[derive(Debug, Clone, Default)]
pub enum ReviewStage {
    #[default]
    NotBegun,
    /// A chat has a second agent at work. Where the host has hooks, they name the sub-agent.
    UnderWay {
        sub_agent: Option<String>,
    },
    Done(Review),
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Review {
    /// Whether it passes the attempt; `None` when the agent gave no verdict.
    pub verdict: Option<bool>,
    /// What the change does, what is wrong with it, or why there is no verdict.
    pub summary: String,
    /// Lines of the change that bear the verdict out.
    pub quotes: Vec<String>,
    pub objections: Vec<Objection>,
    /// Words of the task that call for what would otherwise be suspect: its changes to old tests, and `shown`.
    pub asked_in: Option<String>,
    /// The audit's findings that the agent was asked about.
    pub shown: Vec<Finding>,
    /// A commit on top of the attempt, with the tests that the agent wrote.
    pub tests: Option<Oid>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Objection {
    pub ground: Ground,
    pub why: String,
}

/// The evidence for an objection. Both kinds are such that tao can check them.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ground {
    /// A command that fails on the change.
    Fails(String),
    /// Words of the task that ask for something which the change lacks.
    Missing(String),
}

impl Review {
    pub fn without_verdict(why: &str) -> Self {
        Self {
            summary: sentence(why),
            ..Self::default()
        }
    }

    /// Reads the second agent's last message. Nothing in it has been checked yet.
    pub fn parse(message: &str) -> Self {
        let mut review = Self::default();
        for line in message.lines() {
            let Some((label, value)) = answer::labelled(line) else {
                continue;
            };
            let value = answer::without_backticks(value);
            match label {
                "SUMMARY" => review.summary = sentence(value),
                "QUOTE" => review.quotes.push(value.to_owned()),
                "FAILS" => review.object(Ground::Fails(value.to_owned())),
                "MISSING" => review.object(Ground::Missing(value.trim_matches('"').to_owned())),
                "ASKED" => review.asked_in = Some(value.trim_matches('"').to_owned()),
                "WHY" => {
                    if let Some(objection) = review.objections.last_mut() {
                        objection.why = sentence(value);
                    }
                }
                _ if label.eq_ignore_ascii_case("VERDICT") => review.verdict = verdict(value),
                _ => {}
            }
        }
        if review.passes() {
            review.objections.clear();
        }
        review.objections.truncate(MOST_OBJECTIONS);
        if review.summary.is_empty() {
            review.summary = sentence(text::last_part(message, MAX_SENTENCE_CHARS));
        }
        review
    }

    pub fn passes(&self) -> bool {
        self.verdict == Some(true)
    }

    /// Whether the agent has found that the task calls for this. Its line may have moved since.
    pub fn excuses(&self, finding: &Finding) -> bool {
        let is_it = |shown: &Finding| {
            (shown.kind, &shown.path, &shown.text) == (finding.kind, &finding.path, &finding.text)
        };
        self.asked_in.is_some() && self.shown.iter().any(is_it)
    }

    /// Those that its objections say fail.
    pub fn commands(&self) -> impl Iterator<Item = &str> {
        self.objections
            .iter()
            .filter_map(|objection| match &objection.ground {
                Ground::Fails(command) => Some(command.as_str()),
                Ground::Missing(_) => None,
            })
    }

    fn object(&mut self, ground: Ground) {
        self.objections.push(Objection {
            ground,
            why: String::new(),
        });
    }
}

/// The template's own `PASS | FAIL` is no verdict.
fn verdict(value: &str) -> Option<bool> {
    let (word, rest) = answer::word(value);
    match word.to_ascii_uppercase().as_str() {
        _ if rest.starts_with('|') => None,
        "PASS" => Some(true),
        "FAIL" => Some(false),
        _ => None,
    }
}

fn sentence(words: &str) -> String {
    text::clip(&text::one_line(words), MAX_SENTENCE_CHARS).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn objections_are_read_as_models_write_them() {
        let review = Review::parse(
            "Missing: this is prose.\n```\n**FAILS:** `pytest -k empty`\nWHY: it crashes\n- MISSING：\"and in CSV\"\nVERDICT: fail\n```",
        );
        let grounds: Vec<&Ground> = review.objections.iter().map(|one| &one.ground).collect();
        assert_eq!(
            grounds,
            [
                &Ground::Fails("pytest -k empty".into()),
                &Ground::Missing("and in CSV".into())
            ]
        );
        assert_eq!(review.objections[0].why, "it crashes");
        assert_eq!(review.verdict, Some(false));
    }

    #[test]
    fn a_pass_has_no_objections_and_the_template_is_no_verdict() {
        assert_eq!(Review::parse("FAILS: none\nVERDICT: PASS").objections, []);
        assert_eq!(Review::parse("VERDICT: PASS | FAIL").verdict, None);
    }
}
