//! Making the trees that nobody wrote: one side's code under the other side's tests.

use std::fs;

use anyhow::Result;

use super::diff::{Diff, Entry, File, Role, Version};
use crate::syntax::paths;
use crate::syntax::source::{Syntax, first_word};
use crate::sys::git::{Git, Oid};
use crate::sys::name;

enum Edit<'a> {
    Remove(&'a Entry),
    Put(&'a Entry),
    Write(&'a Entry, String),
}

/// Makes each of the two trees when it is first asked for.
pub struct Grafts<'a> {
    git: &'a Git,
    diff: &'a Diff,
    before: &'a Oid,
    after: &'a Oid,
    overlay: Option<Oid>,
    originals: Option<Oid>,
}

impl<'a> Grafts<'a> {
    pub fn new(git: &'a Git, diff: &'a Diff, before: &'a Oid, after: &'a Oid) -> Self {
        // Where only the code changed, or only the tests, the two are trees that exist already.
        let (overlay, originals) = if !diff.files.iter().any(File::changes_tests) {
            (Some(before.clone()), Some(after.clone()))
        } else if !diff.files.iter().any(File::changes_product) {
            (Some(after.clone()), Some(before.clone()))
        } else {
            (None, None)
        };
        Self {
            git,
            diff,
            before,
            after,
            overlay,
            originals,
        }
    }

    /// The old code with the new tests laid over it.
    pub fn overlay(&mut self) -> Result<Oid> {
        let tree = self.overlay.take().map_or_else(
            || new_tests_on_old_code(self.git, self.diff, self.before),
            Ok,
        )?;
        Ok(self.overlay.insert(tree).clone())
    }

    /// The new code with the tests as they were.
    pub fn originals(&mut self) -> Result<Oid> {
        let tree = self.originals.take().map_or_else(
            || old_tests_on_new_code(self.git, self.diff, self.after),
            Ok,
        )?;
        Ok(self.originals.insert(tree).clone())
    }
}

fn new_tests_on_old_code(git: &Git, diff: &Diff, before: &Oid) -> Result<Oid> {
    // A new Rust file's tests are compiled only if a chain of `mod` lines leads to it.
    let tested: Vec<&str> = (diff.files.iter())
        .filter(|file| file.old.is_none() && file.role == Role::Product && file.changes_tests())
        .flat_map(|file| file.path().trim_end_matches(".rs").split('/'))
        .collect();
    let mut edits = Vec::new();
    for file in &diff.files {
        if file.role != Role::Product {
            edits.extend(swap(&file.old, &file.new));
        } else if let Some(new) = file
            .new
            .as_ref()
            .filter(|new| new.source.syntax == Syntax::Rust)
        {
            let modules = new_modules(file, &tested);
            if file.changes_tests() || !modules.is_empty() {
                let code = file
                    .old
                    .as_ref()
                    .map(|old| old.part(false))
                    .unwrap_or_default();
                let entry = &file.old.as_ref().unwrap_or(new).entry;
                edits.push(Edit::Write(
                    entry,
                    format!("{code}\n{modules}{}", new.part(true)),
                ));
            }
        }
    }
    apply(git, before, &edits)
}

fn old_tests_on_new_code(git: &Git, diff: &Diff, after: &Oid) -> Result<Oid> {
    let mut edits = Vec::new();
    for file in diff.files.iter().filter(|file| file.changes_tests()) {
        if file.role != Role::Product {
            edits.extend(swap(&file.new, &file.old));
        } else if let Some(new) = &file.new {
            let [old_tests, _] = file.tests();
            edits.push(Edit::Write(
                &new.entry,
                format!("{}\n{old_tests}", new.part(false)),
            ));
        }
    }
    apply(git, after, &edits)
}

/// The new code with these files made unreadable in any language, so that a check which runs them must fail.
pub fn spoiled(git: &Git, files: &[&File], after: &Oid) -> Result<Oid> {
    let versions = files.iter().filter_map(|file| file.new.as_ref());
    apply(
        git,
        after,
        &versions
            .map(|new| Edit::Write(&new.entry, ")(\n".to_owned()))
            .collect::<Vec<_>>(),
    )
}

fn swap<'a>(from: &'a Option<Version>, to: &'a Option<Version>) -> impl Iterator<Item = Edit<'a>> {
    from.iter()
        .map(|from| Edit::Remove(&from.entry))
        .chain(to.iter().map(|to| Edit::Put(&to.entry)))
}

/// The `mod` lines that the file gains, for those of `wanted`.
fn new_modules(file: &File, wanted: &[&str]) -> String {
    let declared = |version: &Version| -> Vec<String> {
        let code = &version.source.code;
        let outside_tests =
            |at: &usize| !version.inline_tests.iter().any(|tests| tests.contains(at));
        let rests = version
            .source
            .words("mod")
            .filter(outside_tests)
            .map(|at| code[at + 3..].trim_start());
        rests
            .filter(|rest| rest[first_word(rest).len()..].starts_with(';'))
            .map(|rest| first_word(rest).to_owned())
            .collect()
    };
    let [old, new] =
        [&file.old, &file.new].map(|version| version.as_ref().map(declared).unwrap_or_default());
    let gained = new
        .iter()
        .filter(|name| !old.contains(name) && wanted.contains(&name.as_str()));
    gained
        .filter(|name| *name != paths::stem(file.path()))
        .map(|name| format!("pub mod {name};\n"))
        .collect()
}

fn apply(git: &Git, base: &Oid, edits: &[Edit]) -> Result<Oid> {
    let scratch = tempfile::tempdir()?;
    let mut written = String::new();
    for (index, edit) in edits.iter().enumerate() {
        if let Edit::Write(_, text) = edit {
            let path = scratch.path().join(index.to_string());
            fs::write(&path, text)?;
            written += &format!("{}\n", path.display());
        }
    }
    let hashes = match written.is_empty() {
        true => Vec::new(),
        false => git.feed(
            &["hash-object", "-w", "--no-filters", "--stdin-paths"],
            written.as_bytes(),
        )?,
    };
    let hashes = String::from_utf8_lossy(&hashes);
    let mut hashes = hashes.lines();
    let line = |edit: &Edit| match edit {
        Edit::Remove(Entry { path, blob, .. }) => format!("0 {blob}\t{path}\0"),
        Edit::Put(Entry { path, mode, blob }) => format!("{mode} {blob}\t{path}\0"),
        Edit::Write(Entry { path, mode, .. }, _) => {
            format!("{mode} {}\t{path}\0", hashes.next().unwrap_or_default())
        }
    };
    let git = git.with_index(&scratch.path().join("index"));
    git.run(&["read-tree", base])?;
    git.feed(
        &["update-index", "-z", "--index-info"],
        &name::to_bytes(&edits.iter().map(line).collect::<String>()),
    )?;
    git.run(&["write-tree"]).map(Oid::new)
}
