//! Telling whether a command spoke Chinese throughout.

use super::Ran;

/// Words that English sentences are full of, and that commands and paths lack.
const ENGLISH: &str =
    r"(?i)(^|\s)(the|is|are|no|not|in|of|to|with|as|has|was|ago|next|error|note)\b[ :\n]";

/// Asserts that the command said something in Chinese, and nothing in English.
#[track_caller]
pub fn assert_chinese(ran: &Ran) {
    // A sub-agent's prompt is not for people.
    let said = format!("{}{}", ran.stdout, ran.stderr).replace("and follow it.", "");
    let has_chinese = said.chars().any(|c| ('一'..='龥').contains(&c));
    let english = regex::Regex::new(ENGLISH).unwrap().find(&said);
    assert!(has_chinese && english.is_none(), "{english:?} in:\n{said}");
}
