//! A suggested edit from the sweep's second tier. It is taken only when each quotation is in today's files.

use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::place::{FOLDER, LoopPlace};
use super::refusals;
use super::specs::SweepScope;
use super::state::{self, Section, StateFile};
use crate::drift::tree;
use crate::engine::LEAST_QUOTE_BYTES;
use crate::sys::file::{self, Text};
use crate::sys::home;
use crate::sys::text::{Language, code_span, digest, say};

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
    #[serde(skip)]
    pub language: Language,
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
        Ok(serde_json::from_str(text).map_err(refusals::unreadable_proposal)?)
    }
}

/// Writes a diff and an inbox item, and changes nothing else.
pub fn propose(place: &LoopPlace, scope: &SweepScope, proposal: &Proposal) -> Result<Proposed> {
    let (root, memory) = (&place.root, scope.memory.as_deref());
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
    ensure!(evidence.iter().any(is_other), refusals::no_evidence());
    ensure!(
        proposal.quote != proposal.replacement,
        refusals::replacement_is_the_same()
    );
    if target.text.body.matches(target.quotation()).count() > 1 {
        bail!(refusals::quotation_repeats(&target.path));
    }
    let user_decides = evidence
        .iter()
        .chain([&target])
        .any(|one| !tree::is_prose(&one.path));
    if scope.is_spec(&target.path)
        && !user_decides
        && !evidence.iter().any(|one| scope.is_spec(&one.path))
    {
        bail!(refusals::spec_wins(&target.path));
    }

    let _lock = state::lock(root)?;
    let patch = target.diff(&proposal.replacement);
    let diff = format!("{}/{}.diff", state::PROPOSALS, &digest(&patch)[..8]);
    file::write(&root.join(&diff), patch)?;
    let mut state = StateFile::read_or_start(place, &proposal.why)?;
    let language = state.language;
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
    let (cited, why) = (target.cited(), &proposal.why);
    let item = say!(
        language,
        "{ask}: {cited} ≠ {against}: {why} ({diff})",
        "{ask}：{cited} ≠ {against}：{why}（{diff}）"
    );
    state.add(Section::Inbox, &item);
    state.write()?;
    Ok(Proposed {
        diff,
        user_decides,
        item,
        language,
    })
}

fn find(root: &Path, memory: Option<&Path>, named: &Path, quote: &str) -> Result<QuotedPassage> {
    let memory = memory.and_then(|folder| dunce::canonicalize(folder).ok());
    let bases = [Path::new("."), root].into_iter().chain(memory.as_deref());
    let Some(whole) = bases
        .filter_map(|base| dunce::canonicalize(base.join(home::expand(named))).ok())
        .next()
    else {
        bail!(refusals::no_file(named));
    };
    let path = match whole.strip_prefix(root) {
        Ok(own) if !own.starts_with(FOLDER) => own.to_string_lossy().replace('\\', "/"),
        _ if memory.is_some_and(|folder| whole.starts_with(folder)) => whole.display().to_string(),
        _ => bail!(refusals::not_of_the_project(named)),
    };
    ensure!(
        quote.trim().len() >= LEAST_QUOTE_BYTES,
        refusals::quotation_too_short(quote)
    );
    let text = Text::read(&whole)?;
    let quote = quote.replace("\r\n", "\n").replace('\n', text.newline());
    let Some(start) = text.body.find(&quote) else {
        bail!(refusals::not_quoted(&path, &quote));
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
