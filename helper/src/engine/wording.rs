//! How the engine's answers read as text.

use std::fmt;

use super::brief::Brief;
use super::owner::Answered;
use super::recheck::Recheck;
use crate::sys::text::{Language, say};

impl fmt::Display for Recheck {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verdict = match (self.holds, self.flaky) {
            (true, _) => "holds",
            (_, true) => "flaky",
            _ => "fails",
        };
        let results = self
            .receipts
            .iter()
            .map(|receipt| format!("`{}` {}", receipt.command, receipt.summary(Language::En)));
        write!(
            f,
            "{} {verdict}: {}",
            self.id,
            results.collect::<Vec<_>>().join("; ")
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
