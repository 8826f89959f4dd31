//! A suggested edit from the sweep's second tier. It is taken only when each quotation is in today's files.

use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use serde::Deserialize;
use serde_json::json;

use super::lines::Section;
use super::place::{FOLDER, LoopPlace};
use super::specs::{SweepScope, find_file, from_root};
use super::state::{self, StateFile};
use super::views::YushioReply;
use crate::drift::tree;
use crate::engine::LEAST_QUOTE_BYTES;
use crate::sys::file::{self, Text};
use crate::sys::problem::Problem;
use crate::sys::text::{Phrase, code_span, digest, phrase, say};

pub const PROPOSAL_EXAMPLE: &str = r#"{"file": "CLAUDE.md", "quote": "Retry 3 times", "replacement": "Retry 5 times", "why": "the spec raised the limit",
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

/// A quotation where it stands.
struct QuotedPassage {
    /// From the project's root; absolute for memory.
    path: String,
    text: Text,
    place: Range<usize>,
}

impl Proposal {
    pub fn parse(text: &str) -> Result<Self, Problem> {
        serde_json::from_str(text).map_err(|error| {
            bad_proposal(phrase!(
                "the proposal cannot be read: {error}",
                "无法解析这条建议：{error}"
            ))
            .next(phrase!(
                "send {PROPOSAL_EXAMPLE}",
                "按这个格式提交：{PROPOSAL_EXAMPLE}"
            ))
        })
    }
}

/// Writes a diff and an inbox item, and changes nothing else.
pub fn propose(place: &LoopPlace, scope: &SweepScope, proposal: &Proposal) -> Result<YushioReply> {
    let (root, memory) = (&place.root, scope.memory.as_deref());
    let target = QuotedPassage::find(root, memory, &proposal.file, &proposal.quote)?;
    let mut evidence = Vec::new();
    for Quotation { file, quote } in &proposal.evidence {
        evidence.push(QuotedPassage::find(root, memory, file, quote)?);
    }
    target.require_editable(proposal, &evidence)?;
    // When the code is one of the sides, no rule says which is right.
    let user_decides = evidence
        .iter()
        .chain([&target])
        .any(|one| !tree::is_prose(&one.path));
    let path = &target.path;
    if scope.is_spec(path) && !user_decides && !evidence.iter().any(|one| scope.is_spec(&one.path))
    {
        let message = phrase!(
            "{path} is a spec, and wins over memory and derived pages",
            "{path} 是规格文档，记忆和派生文档要以它为准"
        );
        let next = phrase!(
            "propose the edit to the other file",
            "改为建议修改另一个文件"
        );
        bail!(Problem::new("spec_wins", message).next(next));
    }

    let _lock = state::lock(root)?;
    let patch = target.diff(&proposal.replacement);
    let diff = format!("{}/{}.diff", state::PROPOSALS, &digest(&patch)[..8]);
    file::write(&root.join(&diff), patch)?;
    let mut state = StateFile::read_or_start(place, &proposal.why)?;
    let language = state.language;
    let mut ask = language.pick("Proposed", "建议修改");
    let mut text = say!(
        language,
        "In the inbox, with {diff}. Nothing was edited.",
        "已放入收件箱，补丁在 {diff}。没有改动任何文件。"
    );
    if user_decides {
        ask = language.pick("You decide", "请你裁定");
        text += language.pick(
            " It disagrees with the code, so the user decides which is right.",
            "它与代码不一致，以哪边为准由用户决定。",
        );
    }
    let against: Vec<String> = evidence.iter().map(QuotedPassage::cited).collect();
    let (cited, against, why) = (target.cited(), against.join(", "), &proposal.why);
    let item = say!(
        language,
        "{ask}: {cited} ≠ {against}: {why} ({diff})",
        "{ask}：{cited} ≠ {against}：{why}（{diff}）"
    );
    state.add(Section::Inbox, &item);
    state.write()?;
    let json = json!({ "diff": diff, "user_decides": user_decides, "item": item });
    Ok(YushioReply { json, text })
}

impl QuotedPassage {
    fn find(root: &Path, memory: Option<&Path>, named: &Path, quote: &str) -> Result<Self> {
        let memory = memory.map(file::real_path);
        let whole = find_file(named, &[root, memory.as_deref().unwrap_or(root)])?;
        let path = match from_root(root, &whole) {
            Some(own) if !whole.starts_with(root.join(FOLDER)) => own,
            _ if memory.is_some_and(|folder| whole.starts_with(folder)) => {
                whole.display().to_string()
            }
            _ => {
                let named = named.display();
                bail!(bad_proposal(phrase!(
                    "{named} is not a file of the project or of its memory",
                    "{named} 既不是项目文件，也不是项目的记忆文件"
                )))
            }
        };
        ensure!(
            quote.trim().len() >= LEAST_QUOTE_BYTES,
            bad_proposal(phrase!(
                "\"{quote}\" is too short to be evidence",
                "“{quote}”太短，不能作为依据"
            ))
        );
        let text = Text::read(&whole)?;
        let quote = text.with_own_newlines(quote);
        let Some(start) = text.body.find(&quote) else {
            let message = phrase!("{path} does not say \"{quote}\"", "{path} 里没有“{quote}”");
            bail!(Problem::new("not_quoted", message).next(phrase!(
                "read the file again and quote it exactly, or drop the proposal",
                "重读文件并逐字引用，或者放弃这条建议"
            )));
        };
        let place = start..start + quote.len();
        Ok(Self { path, text, place })
    }

    /// Refuses an edit of this passage that has no grounds, changes nothing, or could mean another place.
    fn require_editable(&self, proposal: &Proposal, evidence: &[Self]) -> Result<()> {
        let Self { path, place, .. } = self;
        let is_elsewhere = |other: &Self| {
            other.path != *path || other.place.end <= place.start || place.end <= other.place.start
        };
        let fault = if !evidence.iter().any(is_elsewhere) {
            phrase!(
                "a proposal needs a quotation of what the passage disagrees with",
                "建议里要引用与这段话矛盾的原文"
            )
        } else if proposal.quote == proposal.replacement {
            phrase!(
                "the replacement is the same as the quotation",
                "修改后的文字和原文一样"
            )
        } else if self.text.body.matches(self.quotation()).count() > 1 {
            phrase!(
                "the quotation stands more than once in {path}; quote more of the passage",
                "这段引文在 {path} 里不止出现一次，请多引用一些上下文"
            )
        } else {
            return Ok(());
        };
        bail!(bad_proposal(fault))
    }

    fn quotation(&self) -> &str {
        &self.text.body[self.place.clone()]
    }

    fn cited(&self) -> String {
        let line = self.text.body[..self.place.start].matches('\n').count() + 1;
        format!("{}:{line} {}", self.path, code_span(self.quotation()))
    }

    /// A unified diff, which `git apply` takes.
    fn diff(&self, replacement: &str) -> String {
        let mut edited = self.text.clone();
        let replacement = self.text.with_own_newlines(replacement);
        edited.body.replace_range(self.place.clone(), &replacement);
        // git compares bytes, a byte-order mark included. It cannot patch UTF-16, so that diff is only for reading.
        let [old, new] = [&self.text, &edited].map(|text| {
            String::from_utf8(text.bytes().into()).unwrap_or_else(|_| text.body.clone())
        });
        let path = self.path.trim_start_matches('/');
        diffy::DiffOptions::new()
            .set_original_filename(format!("a/{path}"))
            .set_modified_filename(format!("b/{path}"))
            .create_patch(&old, &new)
            .to_string()
    }
}

fn bad_proposal(message: Phrase) -> Problem {
    Problem::new("bad_proposal", message)
}
