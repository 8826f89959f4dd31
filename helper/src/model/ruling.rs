//! The user's word on a task.

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

/// What the user can decide. The chat, the terminal and the page all carry one out through `RunOwner::answer`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Ruling {
    /// Queue the task and its dependants again, perhaps with words for the worker, or with another check.
    Redo {
        word: Option<String>,
        check: Option<String>,
    },
    /// Land its kept attempt as it stands, after checking it on the tip. No worker runs.
    Take {
        /// The task's own check is left out. The project's checks must still pass.
        #[serde(default)]
        without_check: bool,
    },
    /// Leave it as it is, and take it off the decision queue.
    Accept,
    /// Give it up. A commit of its is reverted.
    Drop,
    Revert,
    /// Take back an accept, a drop or a revert.
    Undo,
}

impl Ruling {
    pub const TAKE: Self = Self::Take {
        without_check: false,
    };
    pub const RETRY: Self = Self::Redo {
        word: None,
        check: None,
    };

    /// Whether `words` only name one of these choices, as "Drop it" does. No worker could act on them.
    pub fn is_named_by(words: &str) -> bool {
        static CHOICE: LazyLock<Regex> = LazyLock::new(|| {
            let pattern = r"(?xi) ^ \W* (
                (just \s)? (keep|leave|accept|take|land|merge|drop|skip|abandon|cancel|revert|discard)
                    (\s (it | this | (the|this|my) \s (current \s | partial \s | kept \s)? (work|task|attempt|changes?)))?
                    (\s as [\s-] (it \s | they \s)? (is|are|stands) | \s for \s (now|later) | \s undone)?
                | finish \s it \s by \s hand
                | (直接)? (保持|维持) (现状|原样) | 以后再说 | 手动完成
                | (直接|先)? (保留|接受|采用|放弃|跳过|取消|撤销) (这个|这次|该|此|现有的?|当前的?)? (任务|改动|工作|成果|尝试|它)?
            ) \W* $";
            Regex::new(pattern).expect("the pattern is a constant")
        });
        CHOICE.is_match(words)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_choice_is_told_from_words_for_a_worker() {
        for choice in [
            "Drop it",
            "keep the work as it is.",
            "Accept the partial work as-is",
            "Leave it for later",
            "放弃这个任务",
            "保持现状。",
        ] {
            assert!(Ruling::is_named_by(choice), "{choice}");
        }
        for words in [
            "Drop the legacy column",
            "keep it simple",
            "Keep it as it is, but rename the flag",
            "放弃 Python 2 的支持",
            "保留旧接口",
        ] {
            assert!(!Ruling::is_named_by(words), "{words}");
        }
    }
}
