//! The answer of `tao audit`.

use std::fmt;

use crate::model::Finding;
use crate::proof::audit::Audit;
use crate::sys::text::{self, Language};

const MAX_LISTED: usize = 40;

impl fmt::Display for Audit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let count = self.findings.len();
        writeln!(
            f,
            "{} in {}",
            text::counted(count, "finding"),
            text::counted(self.files, "changed file")
        )?;
        for Finding {
            kind,
            path,
            line,
            text,
        } in self.findings.iter().take(MAX_LISTED)
        {
            let what = kind.say(Language::En);
            writeln!(
                f,
                "{}:{line}: {}{}: {text}",
                text::one_line(path),
                what[..1].to_lowercase(),
                &what[1..]
            )?;
        }
        if count > MAX_LISTED {
            writeln!(f, "{MAX_LISTED} of {count} shown; --json gives all")?;
        }
        Ok(())
    }
}
