//! The answer of `tao audit`.

use std::fmt;

use crate::model::Finding;
use crate::proof::audit::Audit;
use crate::sys::language;
use crate::sys::text::{self, sayln};

const MAX_LISTED: usize = 40;

impl fmt::Display for Audit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let language = language::of_the_command();
        let (count, file_count) = (self.findings.len(), self.files);
        let findings = text::counted(count, "finding");
        let files = text::counted(file_count, "changed file");
        sayln!(
            f,
            language,
            "{findings} in {files}",
            "审计了 {file_count} 个改动过的文件，发现 {count} 处问题"
        )?;
        for Finding {
            kind,
            path,
            line,
            text,
        } in self.findings.iter().take(MAX_LISTED)
        {
            let (path, mut what) = (text::one_line(path), kind.say(language).to_owned());
            if let Some(initial) = what.get_mut(..1) {
                initial.make_ascii_lowercase();
            }
            sayln!(
                f,
                language,
                "{path}:{line}: {what}: {text}",
                "{path}:{line}：{what}：{text}"
            )?;
        }
        if count > MAX_LISTED {
            sayln!(
                f,
                language,
                "{MAX_LISTED} of {count} shown; --json gives all",
                "只列出 {count} 处中的 {MAX_LISTED} 处，加 --json 可查看全部"
            )?;
        }
        Ok(())
    }
}
