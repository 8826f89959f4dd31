//! A suggested edit from the sweep's second tier. It is taken only when each quotation is in today's files.

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::compare;
use super::state::{self, Section, StateFile};
use crate::drift::tree;
use crate::engine::LEAST_QUOTE_BYTES;
use crate::sys::file::{self, Text};
use crate::sys::home;
use crate::sys::problem::Problem;
use crate::sys::text::{Language, code_span, digest};

pub const EXAMPLE: &str = r#"{"file": "CLAUDE.md", "quote": "Retry 3 times", "replacement": "Retry 5 times", "why": "the spec raised the limit",
 "evidence": [{"file": "docs/spec.md", "quote": "retried up to 5 times"}]}"#;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Proposal {
    pub file: PathBuf,
    pub quote: String,
    pub replacement: String,
    pub why: String,
    pub evidence: Vec<Quotation>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Quotation {
    pub file: PathBuf,
    pub quote: String,
}

#[derive(Debug, Serialize)]
pub struct Proposed {
    pub diff: String,
    /// The code is one of the sides, so no rule says which is right.
    pub user_decides: bool,
    pub item: String,
}

/// A quotation where it stands.
struct QuotedPassage {
    /// From the project's root; absolute for memory.
    path: String,
    text: Text,
    place: Range<usize>,
}

impl Proposal {
    pub fn parse(text: &str) -> Result<Self> {
        let unreadable = |error| {
            Problem::new(
                "bad_proposal",
                format!("the proposal cannot be read: {error}"),
            )
            .next(format!("send {EXAMPLE}"))
        };
        Ok(serde_json::from_str(text).map_err(unreadable)?)
    }
}

/// Writes a diff and an inbox item, and changes nothing else.
pub fn propose(root: &Path, memory: Option<&Path>, proposal: &Proposal) -> Result<Proposed> {
    let refusal = |message: &str| Problem::new("bad_proposal", message);
    let target = find(root, memory, &proposal.file, &proposal.quote)?;
    let evidence: Vec<QuotedPassage> = proposal
        .evidence
        .iter()
        .map(|one| find(root, memory, &one.file, &one.quote))
        .collect::<Result<_>>()?;
    let is_other = |one: &QuotedPassage| {
        one.path != target.path
            || one.place.end <= target.place.start
            || target.place.end <= one.place.start
    };
    ensure!(
        evidence.iter().any(is_other),
        refusal("a proposal needs a quotation of what the passage disagrees with")
    );
    ensure!(
        proposal.quote != proposal.replacement,
        refusal("the replacement is the same as the quotation")
    );
    if target.text.body.matches(target.quotation()).count() > 1 {
        bail!(
            refusal(&format!(
                "the quotation stands more than once in {}",
                target.path
            ))
            .next("quote more of the passage")
        );
    }
    let user_decides = evidence
        .iter()
        .chain([&target])
        .any(|one| !tree::is_prose(&one.path));
    if compare::decides(&target.path)
        && !user_decides
        && !evidence.iter().any(|one| compare::decides(&one.path))
    {
        let message = format!(
            "{} is a spec, and wins over memory and derived pages",
            target.path
        );
        bail!(Problem::new("spec_wins", message).next("propose the edit to the other file"));
    }

    let _lock = state::lock(root)?;
    let patch = target.diff(&proposal.replacement);
    let diff = format!("{}/{}.diff", state::PROPOSALS, &digest(&patch)[..8]);
    file::write(&root.join(&diff), patch)?;
    let mut state = StateFile::read_or_start(root, Language::of(&proposal.why))?;
    let language = state.language();
    let ask = if user_decides {
        language.pick("You decide", "请你裁定")
    } else {
        language.pick("Proposed", "建议修改")
    };
    let against = evidence
        .iter()
        .map(QuotedPassage::cited)
        .collect::<Vec<_>>()
        .join(", ");
    let item = format!(
        "{ask}: {} ≠ {against}: {} ({diff})",
        target.cited(),
        proposal.why
    );
    state.add(Section::Inbox, &item);
    state.write()?;
    Ok(Proposed {
        diff,
        user_decides,
        item,
    })
}

fn find(root: &Path, memory: Option<&Path>, named: &Path, quote: &str) -> Result<QuotedPassage> {
    let memory = memory.and_then(|folder| fs::canonicalize(folder).ok());
    let bases = [Path::new("."), root].into_iter().chain(memory.as_deref());
    let Some(whole) = bases
        .filter_map(|base| fs::canonicalize(base.join(home::expand(named))).ok())
        .next()
    else {
        bail!(Problem::new(
            "no_file",
            format!("{} does not exist", named.display())
        ));
    };
    let path = match whole.strip_prefix(root) {
        Ok(own) if !own.starts_with(state::FOLDER) => own.to_string_lossy().replace('\\', "/"),
        _ if memory.is_some_and(|folder| whole.starts_with(folder)) => whole.display().to_string(),
        _ => bail!(Problem::new(
            "bad_proposal",
            format!(
                "{} is not a file of the project or of its memory",
                named.display()
            )
        )),
    };
    ensure!(
        quote.trim().len() >= LEAST_QUOTE_BYTES,
        Problem::new(
            "bad_proposal",
            format!("\"{quote}\" is too short to be evidence")
        )
    );
    let text = Text::read(&whole)?;
    let quote = quote.replace("\r\n", "\n").replace('\n', text.newline());
    let Some(start) = text.body.find(&quote) else {
        let message = format!("{path} does not say \"{quote}\"");
        bail!(
            Problem::new("not_quoted", message)
                .next("read the file again and quote it exactly, or drop the proposal")
        );
    };
    Ok(QuotedPassage {
        path,
        place: start..start + quote.len(),
        text,
    })
}

impl QuotedPassage {
    fn quotation(&self) -> &str {
        &self.text.body[self.place.clone()]
    }

    fn cited(&self) -> String {
        let line = self.text.body[..self.place.start].matches('\n').count() + 1;
        format!("{}:{line} {}", self.path, code_span(self.quotation()))
    }

    /// A unified diff of one hunk, which `git apply` takes.
    fn diff(&self, replacement: &str) -> String {
        let mut edited = self.text.clone();
        let replacement = replacement
            .replace("\r\n", "\n")
            .replace('\n', self.text.newline());
        edited.body.replace_range(self.place.clone(), &replacement);
        // git compares bytes, a byte-order mark included. It cannot patch UTF-16, so that diff is only for reading.
        let [old, new] = [&self.text, &edited].map(|text| {
            String::from_utf8(text.bytes().into()).unwrap_or_else(|_| text.body.clone())
        });
        let (old, new): (Vec<&str>, Vec<&str>) = (
            old.split_inclusive('\n').collect(),
            new.split_inclusive('\n').collect(),
        );
        let head = old
            .iter()
            .zip(&new)
            .take_while(|(old, new)| old == new)
            .count();
        let tail = old[head..]
            .iter()
            .rev()
            .zip(new[head..].iter().rev())
            .take_while(|(old, new)| old == new)
            .count();
        let (before, after) = (
            &old[head.saturating_sub(3)..head],
            &old[old.len() - tail..][..tail.min(3)],
        );
        let (removed, added) = (&old[head..old.len() - tail], &new[head..new.len() - tail]);
        let (first, context) = (head - before.len() + 1, before.len() + after.len());
        let path = self.path.trim_start_matches('/');
        let mut diff = format!(
            "--- a/{path}\n+++ b/{path}\n@@ -{first},{} +{first},{} @@\n",
            context + removed.len(),
            context + added.len()
        );
        for (sign, lines) in [(' ', before), ('-', removed), ('+', added), (' ', after)] {
            for line in lines {
                diff += &format!(
                    "{sign}{line}{}",
                    if line.ends_with('\n') {
                        ""
                    } else {
                        "\n\\ No newline at end of file\n"
                    }
                );
            }
        }
        diff
    }
}
