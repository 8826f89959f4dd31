//! `tao audit`: the findings in all that a branch has changed.

use anyhow::{Result, bail};
use serde::Serialize;

use super::findings::findings;
use crate::model::Finding;
use crate::proof::diff::Diff;
use crate::sys::git::Git;
use crate::sys::problem::Problem;
use crate::sys::text::phrase;

#[derive(Debug, Serialize)]
pub struct Audit {
    pub findings: Vec<Finding>,
    pub files: usize,
}

impl Audit {
    /// Of what `BASE..HEAD` has changed since the two parted. Either end, when left out, is `HEAD`.
    pub fn of(git: &Git, range: &str) -> Result<Self> {
        let (base, head) = range
            .split_once("...")
            .or_else(|| range.split_once(".."))
            .unwrap_or((range, ""));
        let [base, head] = [base, head].map(|end| if end.is_empty() { "HEAD" } else { end });
        let Ok(Some(fork)) = git.ask(&["merge-base", "--end-of-options", base, head]) else {
            for end in [base, head] {
                if git.resolve(&format!("{end}^{{commit}}"))?.is_none() {
                    let message = phrase!(
                        "{end} is not a commit here",
                        "这个仓库里没有 {end} 这个提交"
                    );
                    bail!(Problem::new("no_revision", message).next("git branch --all"));
                }
            }
            bail!(Problem::new(
                "unrelated",
                phrase!(
                    "{base} and {head} share no history",
                    "{base} 和 {head} 没有共同历史"
                )
            ));
        };
        let diff = Diff::read(git, &fork, head, &[])?;
        let messages = git.run(&["log", "--format=%B", &format!("{fork}..{head}"), "--"])?;
        Ok(Self {
            findings: findings(&diff, &messages),
            files: diff.files.len(),
        })
    }
}
