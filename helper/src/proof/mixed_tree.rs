//! Making the trees that nobody wrote, such as one side's code under the other side's tests.

use anyhow::Result;

use super::audit;
use super::claim::TaskClaim;
use super::diff::{ChangedFile, Diff, DiffSide, FileRole};
use crate::syntax::paths;
use crate::syntax::source::Mutation;
use crate::sys::git::{Git, Oid, TreeEntry};

#[derive(Clone, Copy)]
pub enum MixedTree<'a> {
    Change,
    /// The change, with a fault in one file.
    Mutant(&'a DiffSide, &'a Mutation),
    NewTestsOnOldCode,
    OldTestsOnNewCode,
    /// The change, with a syntax error in each test file that gained assertions. A check that runs them must fail.
    BrokenTests,
}

impl MixedTree<'_> {
    pub fn write(
        self,
        git: &Git,
        claim: &TaskClaim,
        diff: &Diff,
        left_out: &[String],
    ) -> Result<Oid> {
        let only_tests = !diff.files.iter().any(ChangedFile::changes_product);
        let mut edits = TreeEdits {
            git,
            entries: Vec::new(),
        };
        for path in left_out {
            edits.remove(claim.after, path);
        }
        let base = match self {
            Self::Change => claim.after,
            Self::Mutant(file, mutation) => {
                let mut text = file.source.text.clone();
                text.replace_range(mutation.range.clone(), &mutation.replacement);
                edits.write(&file.entry, &text)?;
                claim.after
            }
            // Where only the tests changed, these two exist already, and so do their results.
            Self::NewTestsOnOldCode if only_tests => claim.after,
            Self::OldTestsOnNewCode if only_tests => claim.before,
            Self::NewTestsOnOldCode => {
                edits.put_new_tests(diff)?;
                claim.before
            }
            Self::OldTestsOnNewCode => {
                edits.put_old_tests(diff)?;
                claim.after
            }
            Self::BrokenTests => {
                edits.break_tests(diff)?;
                claim.after
            }
        };
        edits.apply_to(base)
    }
}

struct TreeEdits<'a> {
    git: &'a Git,
    entries: Vec<String>,
}

impl TreeEdits<'_> {
    fn put_new_tests(&mut self, diff: &Diff) -> Result<()> {
        for file in &diff.files {
            if file.role != FileRole::Product {
                self.replace(&file.old, &file.new);
                continue;
            }
            let tests = modules_leading_to_tests(file, diff) + &file.new_tests;
            if file.new.is_some() && (file.changes_tests() || tests != file.new_tests) {
                let code = file.old.as_ref().map(DiffSide::product).unwrap_or_default();
                self.write(&file.first().entry, &format!("{code}\n{tests}"))?;
            }
        }
        Ok(())
    }

    fn put_old_tests(&mut self, diff: &Diff) -> Result<()> {
        for file in &diff.files {
            if file.role != FileRole::Product {
                self.replace(&file.new, &file.old);
            } else if let Some(new) = &file.new
                && file.changes_tests()
            {
                self.write(
                    &new.entry,
                    &format!("{}\n{}", new.product(), file.old_tests),
                )?;
            }
        }
        Ok(())
    }

    fn break_tests(&mut self, diff: &Diff) -> Result<()> {
        for file in &diff.files {
            if let Some(new) = &file.new
                && audit::assertions_gained(file) > 0
            {
                self.write(&new.entry, ")(\n")?;
            }
        }
        Ok(())
    }

    fn replace(&mut self, from: &Option<DiffSide>, to: &Option<DiffSide>) {
        if let Some(DiffSide { entry, .. }) = from {
            self.remove(&entry.blob, &entry.path);
        }
        if let Some(DiffSide { entry, .. }) = to {
            self.set(&entry.mode, &entry.blob, &entry.path);
        }
    }

    fn write(&mut self, entry: &TreeEntry, text: &str) -> Result<()> {
        let blob = self
            .git
            .feed(&["hash-object", "-w", "--stdin"], text.as_bytes())?;
        self.set(&entry.mode, String::from_utf8(blob)?.trim(), &entry.path);
        Ok(())
    }

    /// Mode 0 removes a path. git asks for an object's name all the same.
    fn remove(&mut self, any_object: &str, path: &str) {
        self.set("0", any_object, path);
    }

    fn set(&mut self, mode: &str, blob: &str, path: &str) {
        self.entries.push(format!("{mode} {blob}\t{path}"));
    }

    fn apply_to(self, base: &Oid) -> Result<Oid> {
        if self.entries.is_empty() {
            return Ok(base.clone());
        }
        self.git.with_entries(base, &self.entries)
    }
}

/// The `mod` lines that this file gains on the way to a new Rust file with tests, which is not compiled without them.
fn modules_leading_to_tests(file: &ChangedFile, diff: &Diff) -> String {
    let mut lines = String::new();
    for module in file.new.iter().flat_map(|new| &new.source.modules) {
        let is_old = file
            .old
            .iter()
            .any(|old| old.source.modules.contains(module));
        let leads_to_tests = diff.files.iter().any(|other| {
            let path = other.path();
            other.old.is_none()
                && other.role == FileRole::Product
                && other.changes_tests()
                && (paths::stem(path) == module || paths::is_in_folder(path, &[module]))
        });
        if !is_old && leads_to_tests && module != paths::stem(file.path()) {
            lines += &format!("pub mod {module};\n");
        }
    }
    lines
}
