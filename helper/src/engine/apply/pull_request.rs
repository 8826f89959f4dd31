//! Making a branch that is ready for a pull request. Pushing it and opening the request are the user's.

use std::collections::HashSet;

use anyhow::{Result, bail};

use super::result::PullRequest;
use super::wording;
use crate::engine::replay::Replay;
use crate::engine::run::{Run, slug};
use crate::model::{Event, Notice, Receipt};
use crate::report::{self, Entry};
use crate::sys::file;
use crate::sys::git::Git;
use crate::sys::text::{one_line, shell_word};
use crate::workspace::Project;

/// Asked before the checks, which may take long.
pub fn require_free_name(project: &Project, name: &str) -> Result<()> {
    if !project.has_git() {
        bail!(wording::no_repository());
    }
    let git = project.git();
    let checked = git.run(&["check-ref-format", "--branch", name]);
    // git would take a name such as `@{-1}` for another branch's.
    if !checked.is_ok_and(|meant| meant == name) || name.starts_with('+') {
        bail!(wording::bad_branch_name(name));
    }
    // Nor can it have both a branch `fix` and a branch `fix/…`.
    let is_inside =
        |path: &str, folder: &str| format!("{path}/").starts_with(&format!("{folder}/"));
    let branches = git.run(&["for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads"])?;
    for other in branches.lines() {
        if is_inside(name, other) || is_inside(other, name) {
            bail!(wording::branch_exists(other));
        }
    }
    Ok(())
}

pub fn prepare(
    run: &Run,
    project: &Project,
    name: &str,
    replayed: &Replay,
    checks: &[Receipt],
) -> Result<PullRequest> {
    let (state, git) = (run.state()?, project.git());
    let ids: HashSet<&String> = replayed.steps.iter().map(|step| &step.id).collect();
    let commits = git.commits(replayed.steps.iter().map(|step| &step.replayed))?;
    let mut entries = Vec::new();
    for task in replayed.tasks(&state) {
        // A task that was sent back has several commits, and its last worker described only the last.
        let own = replayed
            .steps
            .iter()
            .zip(&commits)
            .filter(|(step, _)| step.id == task.id());
        let accounts: Vec<&str> = own
            .filter_map(|(_, commit)| account_in(&commit.message))
            .collect();
        entries.push(Entry {
            summary: Some(one_line(&accounts.join(" "))),
            ..Entry::new(&state, task)
        });
    }
    let language = state.terms.language;
    let title = report::pull_request_title(commits[0].subject(), ids.len() - 1, language);
    let body_file = run.project.root.join(report::pages_dir(&run.name));
    let body_file = body_file.join(format!("pull-request-{}.md", slug(name)));
    file::write(
        &body_file,
        report::pull_request_body(&entries, checks, language),
    )?;
    // The empty last argument makes git refuse a branch that exists.
    let reference = format!("refs/heads/{name}");
    git.run(&[
        "update-ref",
        "-m",
        "tao apply",
        &reference,
        &replayed.top,
        "",
    ])?;

    let (remote, base) = destination(&git)?;
    let (branch, body) = (shell_word(name), body_file.to_string_lossy());
    let mut create = format!(
        "gh pr create --head {branch} --title {} --body-file {}",
        shell_word(&title),
        shell_word(&body)
    );
    if let Some(base) = base {
        create += &format!(" --base {}", shell_word(&base));
    }
    // With `push.followTags` set, the user's tags would go too.
    let mut push = format!("git push -u {} {branch}", shell_word(&remote));
    if git
        .configured(&["--type=bool", "push.followTags"])?
        .as_deref()
        == Some("true")
    {
        push += " --no-follow-tags";
    }
    let commands = vec![push, create];
    run.record(Event::Noticed(Notice::BranchMade {
        branch: name.to_owned(),
        tasks: entries.into_iter().map(|entry| entry.id).collect(),
        commands: commands.clone(),
    }))?;
    Ok(PullRequest {
        branch: name.to_owned(),
        unpushed: unpushed(&git)?,
        commands,
        title,
        body_file,
    })
}

/// The paragraph of a commit's message between its subject and its trailers.
fn account_in(message: &str) -> Option<&str> {
    message
        .split("\n\n")
        .nth(1)
        .filter(|paragraph| !paragraph.starts_with("Tao-Task:"))
}

/// The remote that the user's branch is pushed to, and the branch that it follows there.
fn destination(git: &Git) -> Result<(String, Option<String>)> {
    let current = git.branch()?.unwrap_or_default();
    let remotes = git.run(&["remote"])?;
    let mut wanted = Vec::new();
    for key in [
        format!("branch.{current}.pushRemote"),
        "remote.pushDefault".to_owned(),
        format!("branch.{current}.remote"),
    ] {
        wanted.extend(git.configured(&[&key])?);
    }
    wanted.push("origin".to_owned());
    let known = wanted
        .iter()
        .find_map(|name| remotes.lines().find(|it| it == name));
    let remote = known.or(remotes.lines().next()).unwrap_or("origin");
    let followed = git.configured(&[&format!("branch.{current}.merge")])?;
    let base = followed.map(|it| it.trim_start_matches("refs/heads/").to_owned());
    Ok((remote.to_owned(), base))
}

fn unpushed(git: &Git) -> Result<usize> {
    if git
        .run(&["for-each-ref", "--count=1", "refs/remotes"])?
        .is_empty()
    {
        return Ok(0);
    }
    let count = git.run(&["rev-list", "--count", "HEAD", "--not", "--remotes"])?;
    Ok(count.parse()?)
}
