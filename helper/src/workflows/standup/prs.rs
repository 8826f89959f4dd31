//! Open pull requests, through `gh`.

use std::cmp::Reverse;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::activity::{self, ActiveList, Window};
use super::{store, wording};
use crate::sys::git::{Git, Oid};
use crate::sys::process::{self, Watch};
use crate::sys::text::{Phrase, phrase};

const FETCH_LIMIT: Duration = Duration::from_secs(120);

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Pull {
    number: u64,
    title: String,
    head_ref_name: String,
    head_ref_oid: String,
    updated_at: Option<Timestamp>,
    author: Option<Author>,
    is_draft: bool,
    url: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Author {
    login: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PullRow {
    pub number: u64,
    pub title: String,
    pub branch: String,
    pub author: String,
    pub is_draft: bool,
    pub updated_at: Option<String>,
    pub updated_ms: i64,
    pub age: Phrase,
}

/// Those updated within `window`, newest first.
pub fn list(window: Window) -> Result<ActiveList<PullRow>> {
    let mut pulls = open()?;
    pulls.retain(|pull| window.holds(pull.updated_at));
    pulls.sort_by_key(|pull| Reverse(pull.updated_at));
    let row = |pull: Pull| PullRow {
        number: pull.number,
        title: pull.title,
        branch: pull.head_ref_name,
        author: pull.author.unwrap_or_default().login,
        is_draft: pull.is_draft,
        updated_at: pull.updated_at.map(activity::iso),
        updated_ms: activity::milliseconds(pull.updated_at),
        age: activity::age(pull.updated_at),
    };
    Ok(ActiveList(pulls.into_iter().map(row).collect()))
}

pub(super) fn open() -> Result<Vec<Pull>> {
    const FIELDS: &str = "number,title,headRefName,headRefOid,updatedAt,author,isDraft,url";
    let mut gh = process::command("gh");
    // gh stops at 30 unless told otherwise, and gives no sign that it did.
    gh.args([
        "pr", "list", "--state", "open", "--limit", "100000", "--json", FIELDS,
    ])
    .env("GH_PROMPT_DISABLED", "1");
    gh.env_remove("GH_FORCE_TTY").env_remove("CLICOLOR_FORCE");
    let Ok(output) = process::capture(&mut gh, b"") else {
        bail!(phrase!("gh is not installed", "没有安装 gh"));
    };
    if !output.status.success() {
        let complaint = String::from_utf8_lossy(&output.stderr);
        let line = complaint.trim().lines().next().unwrap_or("?");
        bail!(phrase!("gh says: {line}", "gh 报错：{line}"));
    }
    serde_json::from_slice(&output.stdout).context(phrase!(
        "gh's answer is not a list of pull requests",
        "gh 返回的不是 PR 列表"
    ))
}

/// The number in `pr-12`, `#12` or `12`.
pub(super) fn number(name: &str) -> Option<u64> {
    name.to_lowercase()
        .trim_start_matches("pr")
        .trim_start_matches(['-', '#'])
        .parse()
        .ok()
}

/// Keeps a pull request's latest commit under a ref of tao's own, fetching it if need be. No branch moves.
pub(super) fn head(git: &Git, number: u64, open: &[Pull]) -> Result<Oid> {
    let own = format!("{}/pr-{number}", store::REFS);
    let pull = open.iter().find(|pull| pull.number == number);
    if let Some(pull) = pull
        && let Some(commit) = git.resolve(&format!("{}^{{commit}}", pull.head_ref_oid))?
    {
        git.run(&["update-ref", &own, &commit])?;
        return Ok(commit);
    }
    let remote = remote(git, pull)?;
    let wanted = format!("+refs/pull/{number}/head:{own}");
    let args = [
        "fetch",
        "--quiet",
        "--no-tags",
        "--no-prune",
        "--no-write-fetch-head",
        "--refmap=",
        "--",
        &remote,
        &wanted,
    ];
    let fetched = process::supervise(
        &mut git.command(&args),
        Watch {
            total: Some(FETCH_LIMIT),
            ..Watch::default()
        },
    )?;
    match git.resolve(&own)? {
        Some(commit) if fetched.end.is_success() => Ok(commit),
        _ => bail!(wording::fetch_failed(number, &remote, &fetched.tail)),
    }
}

/// The remote that the pull request was opened on, which in a fork is not `origin`.
fn remote(git: &Git, pull: Option<&Pull>) -> Result<String> {
    let urls = git
        .ask(&["config", "--get-regexp", r"^remote\..*\.url$"])?
        .unwrap_or_default();
    let remotes = urls
        .lines()
        .filter_map(|line| line.strip_prefix("remote.")?.split_once(".url "));
    // A remote's address ends in the owner and the project, after a slash or a colon.
    let hosts_it = |url: &str| {
        let mut parts = url
            .trim_end_matches('/')
            .trim_end_matches(".git")
            .rsplit(['/', ':']);
        let (project, owner) = (parts.next().unwrap_or(""), parts.next().unwrap_or(""));
        let path = format!("/{owner}/{project}/pull/").to_lowercase();
        pull.is_some_and(|pull| pull.url.to_lowercase().contains(&path))
    };
    let best =
        remotes.min_by_key(|(name, url)| (!hosts_it(url), *name != "upstream", *name != "origin"));
    Ok(best.map_or("origin", |(name, _)| name).into())
}
