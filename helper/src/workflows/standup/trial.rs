//! Trying a merge plan in a scratch worktree, with the project's check after each merge.

use std::path::{Path, PathBuf};
use std::{fmt, fs};

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};

use super::facts::some_of;
use super::work::{Finder, MIDWAY, Work};
use crate::model::Receipt;
use crate::sys::file::{self, Lock};
use crate::sys::git::Oid;
use crate::sys::name;
use crate::sys::problem::Problem;
use crate::sys::repo::WORKTREES;
use crate::sys::text::{Language, last_part, one_line};
use crate::workspace::{Project, RunSettings, Worktree};

const FORMAT: u32 = 1;
const OWNER: &str = "standup";
const SHOWN_OUTPUT_BYTES: usize = 1200;

pub enum TrialRequest {
    Start {
        target: Option<String>,
        order: Vec<String>,
        check: Option<String>,
    },
    Continue,
}

/// A trial under way. It is stored after each step, so that it can be continued.
#[derive(Serialize, Deserialize)]
struct Trial {
    format: u32,
    /// The checkout under which the scratch worktree lies.
    root: PathBuf,
    target: Work,
    order: Vec<Work>,
    check: Option<String>,
    /// The merges so far. A merge that conflicts is not yet part of it.
    tip: Oid,
    /// One for each of `order` that has been tried. Only the last can be a stop.
    steps: Vec<Step>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Step {
    branch: String,
    result: Outcome,
    /// The files that conflict, or did until they were resolved.
    paths: Vec<String>,
    /// Those of them that have no markers, and that nobody has rewritten.
    #[serde(default)]
    held: Vec<Held>,
    receipt: Option<Receipt>,
    /// It broke the check, and a fix was written.
    #[serde(default)]
    fixed: bool,
}

/// How a file that conflicted stands in the scratch worktree.
#[derive(Clone, Serialize, Deserialize)]
struct Held {
    path: String,
    /// The side that it is the same as, if either.
    side: Option<String>,
    deleted: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Outcome {
    Passed,
    /// Merged, in a project that has no check.
    Unchecked,
    Conflict,
    Broken,
    /// The check fails, but it fails on the target alone too.
    TargetBroken,
}

#[derive(Serialize)]
pub struct Report {
    pub ok: bool,
    target: String,
    check: Option<String>,
    steps: Vec<Step>,
    /// The step at which it stopped.
    failed: Option<Step>,
    /// Those whose uncommitted files are part of the merges.
    uncommitted: Vec<String>,
    midway: Vec<String>,
    worktree: Option<PathBuf>,
    #[serde(rename = "ref")]
    kept: Option<String>,
    next: String,
}

/// Merges and checks until the plan is through or a step stops it. A new trial replaces one that had stopped.
pub fn run(project: &Project, request: TrialRequest) -> Result<Report> {
    let _lock = lock(project)?;
    let mut trial = match request {
        TrialRequest::Start {
            target,
            order,
            check,
        } => {
            let trial = Trial::new(project, target, &order, check)?;
            discard(project)?;
            trial
        }
        TrialRequest::Continue => stored(project)?.ok_or_else(no_trial)?,
    };
    let (project, git) = (Project::find(&trial.root), project.git());
    let settings = RunSettings::load(&project.root)?;
    let scratch = Worktree::new(&project, &settings, OWNER, 1);
    trial.store(&project)?;
    match trial.steps.pop_if(|step| step.is_a_stop()) {
        Some(stop) if scratch.exists() => trial.take_the_mend(stop, &scratch)?,
        Some(_) => bail!(no_trial()),
        None => scratch.start_at(&trial.tip)?,
    }
    trial.store(&project)?;
    while trial.stop().is_none() && trial.steps.len() < trial.order.len() {
        trial.merge_next(&scratch)?;
        trial.store(&project)?;
    }
    if trial.stop().is_some() {
        return Ok(trial.report(Some(scratch.path), None));
    }
    let kept = format!("refs/tao/{OWNER}/trial-{}", trial.tip.short());
    git.run(&["update-ref", &kept, &trial.tip])?;
    discard(&project)?;
    Ok(trial.report(None, Some(kept)))
}

/// Removes a stopped trial. Edits in its worktree are saved under a ref first.
pub fn abort(project: &Project) -> Result<String> {
    let _lock = lock(project)?;
    Ok(if discard(project)? {
        "the trial and its worktree are gone"
    } else {
        "there is no trial under way"
    }
    .into())
}

impl Step {
    fn is_a_stop(&self) -> bool {
        !matches!(self.result, Outcome::Passed | Outcome::Unchecked)
    }
}

impl Trial {
    fn new(
        project: &Project,
        target: Option<String>,
        order: &[String],
        check: Option<String>,
    ) -> Result<Self> {
        let finder = Finder::new(project.git())?;
        let mut names = vec![target.map_or_else(|| finder.default_target(), Ok)?];
        // A name's own comma comes as `\,`, and no name holds a NUL.
        let order = order.join(",").replace(r"\,", "\0");
        names.extend(
            order
                .split(',')
                .filter(|name| !name.trim().is_empty())
                .map(|name| name.replace('\0', ",")),
        );
        let mut order = finder.find_all(&names)?;
        let target = order.remove(0);
        order.retain(|work| work.name != target.name);
        if order.is_empty() {
            bail!(
                Problem::new(Problem::USAGE, "--order names nothing to merge")
                    .next("tao standup facts")
            );
        }
        let found = || {
            let mut places = target
                .path
                .iter()
                .chain([&project.root])
                .chain(order.iter().flat_map(|work| &work.path));
            places.find_map(|place| Project::find(place).checks().into_iter().next())
        };
        let check = check
            .filter(|check| !check.trim().is_empty())
            .or_else(found);
        let (root, tip) = (project.root.clone(), target.commit.clone());
        Ok(Self {
            format: FORMAT,
            root,
            target,
            order,
            check,
            tip,
            steps: Vec::new(),
        })
    }

    fn stop(&self) -> Option<&Step> {
        self.steps.last().filter(|step| step.is_a_stop())
    }

    fn merge_next(&mut self, scratch: &Worktree) -> Result<()> {
        let (git, work) = (scratch.project.git(), &self.order[self.steps.len()]);
        let merge = git
            .merge(&self.tip, &work.commit)
            .with_context(|| format!("cannot merge {}", work.name))?;
        if merge.conflicts.is_empty() {
            self.commit_merge(&merge.tree, scratch)?;
            return self.check(Vec::new(), Vec::new(), false, scratch);
        }
        scratch.switch_to(&self.tip)?;
        scratch.sweep()?;
        scratch.lay(&merge.tree)?;
        merge
            .conflicts
            .iter()
            .try_for_each(|path| self.name_the_sides(&scratch.file(path)))?;
        self.steps.push(Step {
            branch: work.name.clone(),
            result: Outcome::Conflict,
            held: self.held(&merge.tree, scratch)?,
            paths: merge.conflicts,
            receipt: None,
            fixed: false,
        });
        Ok(())
    }

    /// git labels a conflict's markers with what it was given to merge, which is two hashes.
    fn name_the_sides(&self, file: &Path) -> Result<()> {
        let (merged, work) = (
            &self.order[..self.steps.len()],
            &self.order[self.steps.len()],
        );
        let earlier: Vec<&str> = [&self.target]
            .into_iter()
            .chain(merged)
            .map(|work| work.name.as_str())
            .collect();
        // A file in any encoding comes through as a name does, with every byte.
        let hashed = name::from_bytes(&fs::read(file).unwrap_or_default());
        let named = hashed
            .replace(
                &format!("< {}", self.tip),
                &format!("< {}", earlier.join(" + ")),
            )
            .replace(&format!("> {}", work.commit), &format!("> {}", work.name));
        if named == hashed {
            Ok(())
        } else {
            file::write_derived(file, name::to_bytes(&named))
        }
    }

    /// The conflicts of the next merge that `tree` has without markers, as one side has them or as git left them.
    fn held(&self, tree: &Oid, scratch: &Worktree) -> Result<Vec<Held>> {
        let (git, work) = (scratch.project.git(), &self.order[self.steps.len()]);
        let merge = git.merge(&self.tip, &work.commit)?;
        let earlier = if self.steps.is_empty() {
            &self.target.name
        } else {
            "the merges before it"
        };
        let mut held = Vec::new();
        for path in merge
            .conflicts
            .into_iter()
            .filter(|path| !has_markers(scratch, path))
        {
            let version = |tree: &Oid| git.resolve(&format!("{tree}:{path}"));
            let now = version(tree)?;
            for (tree, side) in [
                (&self.tip, Some(earlier)),
                (&work.commit, Some(&work.name)),
                (&merge.tree, None),
            ] {
                if version(tree)? == now {
                    held.push(Held {
                        path: path.clone(),
                        side: side.map(str::to_owned),
                        deleted: now.is_none(),
                    });
                    break;
                }
            }
        }
        Ok(held)
    }

    fn commit_merge(&mut self, tree: &Oid, scratch: &Worktree) -> Result<()> {
        let (git, work) = (scratch.project.git(), &self.order[self.steps.len()]);
        if *tree != git.tree_of(&self.tip)? || !git.is_ancestor(&work.commit, &self.tip)? {
            self.tip = git.commit_tree(
                tree,
                &[&self.tip, &work.commit],
                &format!("Merge {}", work.name),
            )?;
        }
        Ok(())
    }

    /// Takes what was written in the scratch worktree as the resolution of `stop`, or as its fix.
    fn take_the_mend(&mut self, stop: Step, scratch: &Worktree) -> Result<()> {
        let (git, work) = (scratch.project.git(), &self.order[self.steps.len()]);
        let tree = match stop.result {
            Outcome::Conflict => scratch.stage_since(&git.merge(&self.tip, &work.commit)?.tree)?,
            _ => scratch.stage()?,
        };
        let (mut fixed, mut held) = (stop.fixed, stop.held);
        if stop.result == Outcome::Conflict {
            if let Some(path) = stop.paths.iter().find(|path| has_markers(scratch, path)) {
                let problem = Problem::new(
                    "unresolved",
                    format!(
                        "{} still has conflict markers",
                        scratch.path.join(path).display()
                    ),
                );
                bail!(problem.next("resolve it, then run: tao standup trial --continue"));
            }
            held = self.held(&tree, scratch)?;
            self.commit_merge(&tree, scratch)?;
        } else if tree != git.tree_of(&self.tip)? {
            fixed = true;
            self.tip = git.commit_tree(
                &tree,
                &[&self.tip],
                &format!("Fix what merging {} broke", stop.branch),
            )?;
        }
        // Somebody's handwork is in this commit, and a new trial would leave nothing pointing at it.
        git.run(&[
            "update-ref",
            &format!("refs/tao/{OWNER}/mended/{}", self.tip.short()),
            &self.tip,
        ])?;
        self.check(stop.paths, held, fixed, scratch)
    }

    /// Checks the tip, and records that as the next step.
    fn check(
        &mut self,
        paths: Vec<String>,
        held: Vec<Held>,
        fixed: bool,
        scratch: &Worktree,
    ) -> Result<()> {
        let run = |commit| {
            self.check
                .as_deref()
                .map(|check| check_at(commit, check, scratch))
                .transpose()
        };
        let receipt = run(&self.tip)?;
        let result = match &receipt {
            None => Outcome::Unchecked,
            Some(receipt) if receipt.passed() => Outcome::Passed,
            // The target alone is checked only when there is something to blame on the first merge.
            Some(_)
                if self.steps.is_empty()
                    && run(&self.target.commit)?.is_some_and(|alone| !alone.passed()) =>
            {
                Outcome::TargetBroken
            }
            Some(_) => Outcome::Broken,
        };
        // What a check leaves behind must not be taken for a fix.
        scratch.switch_to(&self.tip)?;
        scratch.sweep()?;
        self.steps.push(Step {
            branch: self.order[self.steps.len()].name.clone(),
            result,
            paths,
            held,
            receipt,
            fixed,
        });
        Ok(())
    }

    fn store(&self, project: &Project) -> Result<()> {
        file::write(&state_file(project), serde_json::to_vec(self)?)
    }

    fn report(self, worktree: Option<PathBuf>, kept: Option<String>) -> Report {
        let next = match &kept {
            Some(kept) => format!("git branch NAME {kept}"),
            None => "tao standup trial --continue".into(),
        };
        let merged = [&self.target]
            .into_iter()
            .chain(&self.order[..self.steps.len()]);
        let midway = merged
            .clone()
            .filter(|work| work.midway)
            .map(|work| work.name.clone())
            .collect();
        let uncommitted = merged
            .filter(|work| work.has_uncommitted())
            .map(|work| work.name.clone())
            .collect();
        let failed = self.stop().cloned();
        let Self {
            target,
            check,
            steps,
            ..
        } = self;
        Report {
            ok: failed.is_none(),
            target: target.name,
            check,
            steps,
            failed,
            uncommitted,
            midway,
            worktree,
            kept,
            next,
        }
    }
}

fn has_markers(scratch: &Worktree, path: &str) -> bool {
    let content = fs::read(scratch.file(path)).unwrap_or_default();
    content
        .split(|&byte| byte == b'\n')
        .any(|line| line.starts_with(b"<<<<<<<") || line.starts_with(b">>>>>>>"))
}

/// A failed set-up is no verdict of its own, but it is the likely cause of a failed check.
fn check_at(commit: &Oid, check: &str, scratch: &Worktree) -> Result<Receipt> {
    scratch.switch_to(commit)?;
    scratch.sweep()?;
    let set_up = scratch.provision(commit, None, &|| false)?;
    let mut receipt = scratch.run(check, scratch.project.git().tree_of(commit)?, None, &|| {
        false
    })?;
    if let Some(set_up) = set_up.filter(|_| !receipt.passed()) {
        receipt.output += &format!(
            "\nset-up had failed: {}\n{}",
            set_up.command,
            last_part(&set_up.output, 400)
        );
    }
    Ok(receipt)
}

/// Says whether there was a trial.
fn discard(project: &Project) -> Result<bool> {
    let Some(trial) = stored(project)? else {
        return Ok(false);
    };
    let owner = if trial.root.exists() {
        Project::find(&trial.root)
    } else {
        project.clone()
    };
    Worktree::new(&owner, &RunSettings::load(&owner.root)?, OWNER, 1).remove()?;
    fs::remove_file(state_file(project))?;
    // These go only if they are empty.
    let _ = owner
        .root
        .join(WORKTREES)
        .ancestors()
        .take(2)
        .try_for_each(fs::remove_dir);
    Ok(true)
}

fn stored(project: &Project) -> Result<Option<Trial>> {
    let path = state_file(project);
    let Ok(bytes) = fs::read(&path) else {
        return Ok(None);
    };
    let trial = serde_json::from_slice(&bytes)
        .ok()
        .filter(|trial: &Trial| trial.format <= FORMAT);
    let unreadable = Problem::new(
        "format",
        format!("this version of tao cannot read {}", path.display()),
    );
    Ok(Some(trial.ok_or(
        unreadable.next("update tao, or delete that file"),
    )?))
}

fn state_file(project: &Project) -> PathBuf {
    super::state_folder(project.common_dir()).join("trial.json")
}

fn lock(project: &Project) -> Result<Lock> {
    Lock::try_take(&state_file(project).with_extension("lock"))?
        .ok_or_else(|| Problem::new("busy", "another trial is running in this repository").into())
}

fn no_trial() -> Problem {
    Problem::new("no_trial", "there is no stopped trial to continue")
        .next("tao standup trial --target T --order A,B")
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let check = self
            .check
            .as_ref()
            .map(|check| format!(", checked with `{check}`"))
            .unwrap_or_default();
        writeln!(f, "trial into {}{check}", self.target)?;
        for (number, step) in (1..).zip(&self.steps) {
            let summary = step
                .receipt
                .as_ref()
                .map(|receipt| receipt.summary(Language::En))
                .unwrap_or_default();
            let merged = match (step.fixed, step.paths.is_empty()) {
                (true, _) => "merged with a fix",
                (_, true) => "merges cleanly",
                _ => "conflict resolved",
            };
            write!(f, "{number}. {}: ", step.branch)?;
            match step.result {
                Outcome::Passed => writeln!(f, "{merged}, check passes ({summary})"),
                Outcome::Unchecked => writeln!(
                    f,
                    "{merged}, NOT CHECKED: no check was found; name one with --check"
                ),
                Outcome::Conflict => {
                    writeln!(
                        f,
                        "CONFLICT in {}; between markers, its side is the lower one",
                        some_of(step.paths.iter())
                    )
                }
                Outcome::Broken => writeln!(f, "{merged}, but BREAKS the check ({summary})"),
                Outcome::TargetBroken => {
                    writeln!(
                        f,
                        "{merged}; the check FAILS ({summary}), as it does on {} alone",
                        self.target
                    )
                }
            }?;
            let how = if step.result == Outcome::Conflict {
                "has no markers, and stands"
            } else {
                "was kept"
            };
            for Held {
                path,
                side,
                deleted,
            } in &step.held
            {
                let side = side
                    .as_ref()
                    .map_or("git left it".to_owned(), |side| format!("in {side}"));
                writeln!(
                    f,
                    "   {} {how} as {side}{}",
                    one_line(path),
                    if *deleted { ": deleted" } else { "" }
                )?;
            }
        }
        if let Some(receipt) = self.failed.as_ref().and_then(|step| step.receipt.as_ref()) {
            last_part(&receipt.output, SHOWN_OUTPUT_BYTES)
                .trim()
                .lines()
                .try_for_each(|line| writeln!(f, "    {line}"))?;
        }
        if !self.uncommitted.is_empty() {
            writeln!(
                f,
                "includes the uncommitted and untracked files of {}",
                self.uncommitted.join(", ")
            )?;
        }
        self.midway
            .iter()
            .try_for_each(|name| writeln!(f, "{name} is {MIDWAY}"))?;
        if let Some(worktree) = &self.worktree {
            writeln!(
                f,
                "to mend it, edit the files in {} (no git commands needed)",
                worktree.display()
            )?;
            writeln!(
                f,
                "to give up, use --abort; a new trial also replaces this one"
            )?;
        }
        if let Some(kept) = &self.kept {
            writeln!(f, "kept as {kept}")?;
        }
        writeln!(f, "next: {}", self.next)
    }
}
