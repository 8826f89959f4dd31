//! A change that is proved, and waits for the user because it deletes a file or changes CI.

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use super::evidence::Evidence;
use crate::syntax::paths;

/// A part of a change that lands only on the user's word.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Withheld {
    /// The file was deleted, or emptied, which loses as much.
    Deletion(String),
    Ci(String),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Held {
    pub because: Vec<Withheld>,
    /// Of the whole change, with those parts in it.
    pub evidence: Evidence,
}

/// Whether a task's words suggest that it will be held. Only its diff can tell; this is for a word at bedtime.
pub fn is_likely_held(title: &str, files: &[String]) -> bool {
    static ASKS_FOR_IT: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"(?x)
              (?i: \b (delete|remove|drop) \b .* (\b (files?|folders?|director(y|ies)|scripts?|modules?) \b | \w [./] [a-z]) )
            | (删|移除) .* (文件|目录|脚本|模块| [[:alnum:]] [./] [a-z])
            | (^|[^[:alpha:]]) CI ([^[:alpha:]]|$) | (?i: github \s actions )";
        Regex::new(pattern).expect("the pattern is a constant")
    });
    ASKS_FOR_IT.is_match(title) || files.iter().any(|file| paths::is_ci(file))
}
