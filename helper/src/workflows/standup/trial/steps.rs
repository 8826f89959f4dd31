//! One step of a trial: merging a branch or taking the user's fix, and checking the result.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail};

use super::memory::{self, FIX, RESOLUTION};
use super::state::{MergeOutcome, MergeStep, MergeTrial, UnmarkedConflict};
use crate::model::Receipt;
use crate::sys::git::{Git, Merge, Oid};
use crate::sys::text::{last_part, phrase, say};
use crate::sys::{file, language, name};
use crate::workflows::standup::{store, wording};
use crate::workspace::{Project, Worktree};

impl MergeTrial {
    /// Merges the next branch and checks it. A conflict is left in the scratch worktree for the user.
    pub fn merge_next(&mut self, scratch: &Worktree) -> Result<()> {
        let git = scratch.project.git();
        let (merge, remembered) = self.next_merge(&git)?;
        let mut step = MergeStep {
            branch: self.next_work().name.clone(),
            result: MergeOutcome::Conflict,
            paths: merge.conflicts.clone(),
            remembered,
            ..MergeStep::default()
        };
        if merge.conflicts.is_empty() {
            self.commit_merge(&merge.tree, scratch.project)?;
            return self.check_and_record(step, scratch);
        }
        reset(scratch, &self.tip)?;
        scratch.lay(&merge.tree)?;
        for path in &merge.conflicts {
            self.name_the_sides(&scratch.file(path))?;
        }
        step.unmarked = self.unmarked_conflicts(&merge, &merge.tree, scratch)?;
        self.steps.push(step);
        Ok(())
    }

    /// Takes what the user wrote in the scratch worktree as the resolution of the step that stopped, or as its fix.
    pub fn take_edits(&mut self, mut step: MergeStep, scratch: &Worktree) -> Result<()> {
        let git = scratch.project.git();
        if step.result == MergeOutcome::Conflict {
            let (merge, _) = self.next_merge(&git)?;
            let tree = scratch.stage_since(&merge.tree)?;
            if let Some(path) = step.paths.iter().find(|path| has_markers(scratch, path)) {
                bail!(wording::unresolved(&scratch.path.join(path)));
            }
            step.unmarked = self.unmarked_conflicts(&merge, &tree, scratch)?;
            self.commit_merge(&tree, scratch.project)?;
            git.run(&[
                "update-ref",
                &memory::reference(&step.branch, RESOLUTION),
                &self.tip,
            ])?;
        } else {
            let tree = scratch.stage()?;
            if tree != git.tree_of(&self.tip)? {
                self.commit_fix(&mut step, &tree, scratch.project)?;
                git.run(&[
                    "update-ref",
                    &memory::reference(&step.branch, FIX),
                    &self.tip,
                ])?;
            }
        }
        // The user's own edits are in this commit, and a new trial would leave nothing pointing at it.
        store::keep(&git, &format!("mended/{}", self.tip.short()), &self.tip)?;
        self.check_and_record(step, scratch)
    }

    /// The merge, and the files in it that are resolved as in an earlier trial.
    fn next_merge(&self, git: &Git) -> Result<(Merge, Vec<String>)> {
        let work = self.next_work();
        let name = &work.name;
        let mut merge = git
            .merge(&self.tip, &work.commit)
            .context(phrase!("cannot merge {name}", "无法合并 {name}"))?;
        let remembered = memory::resolve(git, &mut merge, &self.tip, work)?;
        Ok((merge, remembered))
    }

    /// A branch that the tip already holds gets no commit.
    fn commit_merge(&mut self, tree: &Oid, project: &Project) -> Result<()> {
        let (git, work) = (project.git(), self.next_work());
        if *tree != git.tree_of(&self.tip)? || !git.is_ancestor(&work.commit, &self.tip)? {
            self.tip = git.commit_tree_as(
                project.lent_identity(),
                tree,
                &[&self.tip, &work.commit],
                &format!("Merge {}", work.name),
            )?;
        }
        Ok(())
    }

    /// A step has one fix, however many tries that took.
    fn commit_fix(&mut self, step: &mut MergeStep, tree: &Oid, project: &Project) -> Result<()> {
        let parent = if step.fixed {
            format!("{}^", self.tip)
        } else {
            self.tip.to_string()
        };
        let message = if step.blames_the_target() {
            format!("Fix the check, which failed on {}", self.target.name)
        } else {
            format!("Fix what merging {} broke", step.branch)
        };
        self.tip =
            project
                .git()
                .commit_tree_as(project.lent_identity(), tree, &[&parent], &message)?;
        step.fixed = true;
        Ok(())
    }

    /// Makes the fix that an earlier trial needed here, and says whether there was one that fits.
    fn fix_as_before(&mut self, step: &mut MergeStep, project: &Project) -> Result<bool> {
        let git = project.git();
        let Some(tree) = memory::fixed_tree(&git, &self.tip, &step.branch)? else {
            return Ok(false);
        };
        step.remembered
            .extend(git.changed_paths(&self.tip, &tree, "ADMT")?);
        step.remembered.sort();
        step.remembered.dedup();
        self.commit_fix(step, &tree, project)?;
        Ok(true)
    }

    /// git labels a conflict's markers with what it was given to merge, which is two hashes.
    fn name_the_sides(&self, file: &Path) -> Result<()> {
        let work = self.next_work();
        let earlier: Vec<&str> = self.tried().map(|work| work.name.as_str()).collect();
        // A file in any encoding comes through as a name does, with every byte.
        let hashed = name::from_bytes(&fs::read(file).unwrap_or_default());
        let named = hashed
            .replace(
                &format!("< {}", self.tip),
                &format!("< {}", earlier.join(" + ")),
            )
            .replace(&format!("> {}", work.commit), &format!("> {}", work.name));
        if named != hashed {
            file::write_derived(file, name::to_bytes(&named))?;
        }
        Ok(())
    }

    /// The conflicts of `merge` that `tree` has without markers, as one side has them or as git left them.
    fn unmarked_conflicts(
        &self,
        merge: &Merge,
        tree: &Oid,
        scratch: &Worktree,
    ) -> Result<Vec<UnmarkedConflict>> {
        let work = self.next_work();
        let earlier = if self.steps.is_empty() {
            &self.target.name
        } else {
            wording::EARLIER_MERGES
        };
        let sides = [
            (&self.tip, Some(earlier)),
            (&work.commit, Some(&work.name)),
            (&merge.tree, None),
        ];
        let mut unmarked = Vec::new();
        for path in merge
            .conflicts
            .iter()
            .filter(|path| !has_markers(scratch, path))
        {
            let version_in = |tree: &Oid| scratch.project.git().resolve(&format!("{tree}:{path}"));
            let now = version_in(tree)?;
            for (tree, side) in sides {
                if version_in(tree)? == now {
                    unmarked.push(UnmarkedConflict {
                        path: path.clone(),
                        side: side.map(str::to_owned),
                        deleted: now.is_none(),
                    });
                    break;
                }
            }
        }
        Ok(unmarked)
    }

    /// Checks the tip, and records `step` with the result.
    fn check_and_record(&mut self, mut step: MergeStep, scratch: &Worktree) -> Result<()> {
        step.result = MergeOutcome::Unchecked;
        if let Some(check) = &self.check.clone() {
            let mut receipt = check_at(&self.tip, check, scratch)?;
            if !receipt.passed() {
                // A later merge starts from one that passed, so only the first can be the target's fault.
                let is_the_targets_fault = self.steps.is_empty()
                    && !check_at(&self.target.commit, check, scratch)?.passed();
                step.result = if is_the_targets_fault {
                    MergeOutcome::TargetBroken
                } else {
                    MergeOutcome::Broken
                };
                // Only after a failure, since the member may have mended the fault itself by now.
                if !step.fixed && self.fix_as_before(&mut step, scratch.project)? {
                    receipt = check_at(&self.tip, check, scratch)?;
                }
            }
            if receipt.passed() {
                step.result = MergeOutcome::Passed;
            }
            step.receipt = Some(receipt);
        }
        // What a check leaves behind must not be taken for a fix.
        reset(scratch, &self.tip)?;
        self.steps.push(step);
        Ok(())
    }
}

fn reset(scratch: &Worktree, commit: &Oid) -> Result<()> {
    scratch.switch_to(commit)?;
    scratch.sweep()
}

fn has_markers(scratch: &Worktree, path: &str) -> bool {
    let content = fs::read(scratch.file(path)).unwrap_or_default();
    content
        .split(|&byte| byte == b'\n')
        .any(|line| line.starts_with(b"<<<<<<<") || line.starts_with(b">>>>>>>"))
}

/// A failed set-up is no verdict of its own, but it is the likely cause of a failed check.
fn check_at(commit: &Oid, check: &str, scratch: &Worktree) -> Result<Receipt> {
    reset(scratch, commit)?;
    scratch.expect_check(check)?;
    let failed_set_up = scratch.provision(commit, None, &|| false)?;
    let tree = scratch.project.git().tree_of(commit)?;
    let mut receipt = scratch.run(check, tree, None, &|| false)?;
    if let Some(set_up) = failed_set_up
        && !receipt.passed()
    {
        let (command, output) = (&set_up.command, last_part(&set_up.output, 400));
        receipt.output += &say!(
            language::of_the_command(),
            "\nset-up had failed: {command}\n{output}",
            "\n此前准备环境时就失败了：{command}\n{output}"
        );
    }
    Ok(receipt)
}
