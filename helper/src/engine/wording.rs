//! How the engine's answers read as text.

use std::fmt;

use super::brief::Brief;
use super::owner::Answered;
use super::recheck::Recheck;
use crate::sys::text::{Language, say};

impl Recheck {
    pub fn say(&self, language: Language) -> String {
        let verdict = match (self.holds, self.flaky) {
            (true, _) => language.pick("holds", "仍然通过"),
            (_, true) => language.pick("flaky", "不稳定"),
            _ => language.pick("fails", "失败"),
        };
        let results = self
            .receipts
            .iter()
            .map(|receipt| format!("`{}` {}", receipt.command, receipt.summary(language)));
        let results = results.collect::<Vec<_>>().join(language.pick("; ", "；"));
        let id = &self.id;
        say!(
            language,
            "{id} {verdict}: {results}",
            "任务 {id} {verdict}：{results}"
        )
    }
}

impl fmt::Display for Brief {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl fmt::Display for Answered {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.message)?;
        if let Some(next) = &self.next {
            let line = say!(
                self.language,
                "after the last answer: {next}",
                "全部答复完之后：{next}"
            );
            writeln!(f, "{line}")?;
        }
        Ok(())
    }
}
