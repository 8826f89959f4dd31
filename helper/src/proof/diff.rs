//! Two trees' differing files, read once for everything that judges them.

use std::collections::HashMap;
use std::sync::LazyLock;

use anyhow::Result;
use diffy::{DiffOptions, Line};
use regex::Regex;

use super::reach::CheckReach;
use crate::model::{Finding, FindingKind};
use crate::syntax::paths;
use crate::syntax::scan::contains_any;
use crate::syntax::shell::table::glob;
use crate::syntax::source::{SourceFile, Syntax};
use crate::sys::git::{Git, TreeEntry};
use crate::sys::{parallel, text};

/// Beyond this a file is data, and is not read as source.
const MAX_SOURCE_BYTES: usize = 4 << 20;
const MAX_SHOWN_FILES: usize = 3;
const MAX_SHOWN_LINES: usize = 16;
const MAX_SHOWN_CHARS: usize = 160;

#[derive(Debug)]
pub struct Diff {
    pub files: Vec<ChangedFile>,
    pub reach: CheckReach,
}

/// It has at least one of the two versions.
#[derive(Debug)]
pub struct ChangedFile {
    pub old: Option<DiffSide>,
    pub new: Option<DiffSide>,
    pub role: FileRole,
    /// The text of its tests: all of it, or a Rust file's inline tests.
    pub old_tests: String,
    pub new_tests: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FileRole {
    Product,
    /// A test, a snapshot or a fixture.
    Test,
    /// A script that runs tests or makes assertions, and that a check starts.
    CheckScript,
}

/// A file on one side of the change.
#[derive(Debug)]
pub struct DiffSide {
    pub entry: TreeEntry,
    pub source: SourceFile,
}

impl Diff {
    /// `checks` are the commands that will judge the change, if any are known.
    pub fn read(git: &Git, before: &str, after: &str, checks: &[&str]) -> Result<Self> {
        let changes = git.changes(before, after)?;
        let pairs = Vec::from_iter(changes.into_iter().map(|change| change.entries));
        let reach = CheckReach::of(checks, &|path| text_in(git, before, path));
        let mut blobs = Vec::new();
        for TreeEntry { path, blob, .. } in pairs.iter().flatten().flatten() {
            if !paths::is_foreign(path) && !paths::is_data(path) {
                blobs.push(&**blob);
            }
        }
        let mut texts = HashMap::new();
        for (blob, bytes) in blobs.iter().zip(git.contents(&blobs)?) {
            if let Some(bytes) = bytes.filter(|bytes| bytes.len() <= MAX_SOURCE_BYTES) {
                texts.insert(*blob, encoding_rs::UTF_8.decode(&bytes).0.into_owned());
            }
        }
        let version = |entry: TreeEntry| {
            let text = texts.get(&*entry.blob).cloned().unwrap_or_default();
            DiffSide::new(entry, text)
        };
        let files = parallel::compute(&pairs, |[old, new]| {
            ChangedFile::new(old.clone().map(version), new.clone().map(version), &reach)
        });
        Ok(Self { files, reach })
    }

    pub fn changes_tests(&self) -> bool {
        self.files.iter().any(ChangedFile::changes_tests)
    }

    pub fn is_only_prose(&self) -> bool {
        let mut versions = self.files.iter().flat_map(ChangedFile::versions);
        versions.all(|it| paths::is_prose(&it.entry.path) && !paths::is_test(&it.entry.path))
    }

    /// Only prose, comments, versions, dependencies, tool settings or examples changed, which no test is expected to show.
    pub fn is_routine(&self) -> bool {
        let mut files = self.files.iter();
        // A release rebuilds its bundle, and a new dependency may be vendored.
        let changes_a_manifest = files.clone().any(|file| paths::is_manifest(file.path()));
        files
            .all(|file| file.is_routine() || (changes_a_manifest && paths::is_foreign(file.path())))
    }

    pub fn adds_tests(&self) -> bool {
        let count = |side: &DiffSide| side.source.functions.iter().filter(|it| it.is_test).count();
        let files = self.files.iter().filter(|file| file.changes_tests());
        let old: usize = files.clone().flat_map(|file| &file.old).map(count).sum();
        files.flat_map(|file| &file.new).map(count).sum::<usize>() > old
    }

    /// What the change did to the tests, as a short diff with the old tests first.
    pub fn test_changes(&self) -> String {
        let mut files = Vec::from_iter(self.files.iter().filter(|file| file.changes_tests()));
        files.sort_by_key(|file| !file.changes_old_tests());
        let mut shown = String::new();
        for file in files.into_iter().take(MAX_SHOWN_FILES) {
            shown += &format!("{}\n", file.path());
            for line in changed_lines(&file.old_tests, &file.new_tests)
                .into_iter()
                .take(MAX_SHOWN_LINES)
            {
                shown += &format!("{}\n", text::clip(&line, MAX_SHOWN_CHARS));
            }
        }
        shown
    }
}

impl ChangedFile {
    pub fn new(old: Option<DiffSide>, new: Option<DiffSide>, reach: &CheckReach) -> Self {
        let first = old.as_ref().or(new.as_ref());
        let role = first.map_or(FileRole::Product, |first| first.role(reach));
        let [old_tests, new_tests] = [&old, &new].map(|version| match version {
            None => String::new(),
            Some(version) if role == FileRole::Product => version.source.only_inline_tests(),
            Some(version) => version.source.text.clone(),
        });
        Self {
            old,
            new,
            role,
            old_tests,
            new_tests,
        }
    }

    pub fn versions(&self) -> impl Iterator<Item = &DiffSide> {
        self.old.iter().chain(&self.new)
    }

    /// The old version, or the new one of a file that was added.
    pub fn first(&self) -> &DiffSide {
        self.versions()
            .next()
            .expect("a changed file has a version")
    }

    pub fn path(&self) -> &str {
        &self.new.as_ref().unwrap_or(self.first()).entry.path
    }

    pub fn old_text(&self) -> &str {
        self.old.as_ref().map_or("", |old| &old.source.text)
    }

    pub fn changes_tests(&self) -> bool {
        self.role != FileRole::Product || self.old_tests != self.new_tests
    }

    /// Whether tests that were there before are now otherwise.
    pub fn changes_old_tests(&self) -> bool {
        match self.role {
            FileRole::Product => !self.old_tests.is_empty() && self.changes_tests(),
            _ => self.old.is_some(),
        }
    }

    /// Whether any line of its tests is gone or different, and not only joined by new ones.
    pub fn loses_test_lines(&self) -> bool {
        !lines_not_in(&self.old_tests, &self.new_tests).is_empty()
    }

    pub fn changes_product(&self) -> bool {
        if self.role != FileRole::Product {
            return false;
        }
        let [old, new] =
            [&self.old, &self.new].map(|it| it.as_ref().map(DiffSide::product).unwrap_or_default());
        !self.changes_tests() || old.split_whitespace().ne(new.split_whitespace())
    }

    pub fn changes_logic(&self) -> bool {
        self.changes_product() && !self.is_routine()
    }

    fn is_routine(&self) -> bool {
        let path = self.path();
        let is_hidden = path.split('/').any(|name| name.starts_with('.'));
        let is_tool_setting = is_hidden && !self.first().source.syntax.is_code();
        let is_aside = paths::is_beside_the_product(path);
        if self.role == FileRole::Product
            && (paths::is_prose(path) || paths::is_manifest(path) || is_tool_setting || is_aside)
        {
            return true;
        }
        let (Some(old), Some(new)) = (&self.old, &self.new) else {
            return false;
        };
        // The same text on both sides means that it moved, changed its mode, or was not read.
        if old.source.text == new.source.text || old.entry.path != path {
            return false;
        }
        let (old, new) = (old.source.logic(), new.source.logic());
        old.len() == new.len()
            && old
                .iter()
                .zip(&new)
                .all(|(old, new)| old == new || bumps_a_version(old, new))
    }
}

impl DiffSide {
    pub fn new(entry: TreeEntry, text: String) -> Self {
        let source = SourceFile::new(&entry.path, text);
        Self { entry, source }
    }

    pub fn product(&self) -> String {
        self.source.without_inline_tests()
    }

    /// A finding on the line that holds a byte.
    pub fn finding(&self, kind: FindingKind, at: usize) -> Finding {
        let line = self.source.text[self.source.line_at(at)].trim();
        Finding {
            kind,
            path: self.entry.path.clone(),
            line: self.source.line_number(at),
            text: text::one_line(&text::clip(line, MAX_SHOWN_CHARS)),
        }
    }

    fn role(&self, reach: &CheckReach) -> FileRole {
        let path = &self.entry.path;
        let is_named_as_check = paths::is_named_as_check(paths::stem(path));
        // Such as `run-tests.sh`, but not `test_parser.sh`.
        let only_runs_checks = self.source.syntax == Syntax::Shell
            && !path.ends_with(".bats")
            && paths::stem(path)
                .split(['_', '-'])
                .all(|word| matches!(word, "run" | "all") || paths::is_named_as_check(word));
        if only_runs_checks && (paths::is_test(path) || is_named_as_check) {
            FileRole::CheckScript
        } else if paths::is_test(path) {
            FileRole::Test
        } else if (is_named_as_check && reach.starts(path))
            || (reach.is_decided_by(path) && gives_verdict(&self.source))
        {
            FileRole::CheckScript
        } else {
            FileRole::Product
        }
    }
}

/// The lines differ only in the digits of what is plainly a version.
fn bumps_a_version(old: &str, new: &str) -> bool {
    static VERSION: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?i)((?:version|release|rev)[\w"' ]*[:=][ "'v]*)\d+(?:\.\d+)+[\w.+-]*|([v@])\d+\.\d+\.\d+"#).unwrap()
    });
    VERSION.replace_all(old, "$1$2") == VERSION.replace_all(new, "$1$2")
}

/// The text of a file in a tree. A pattern, as in `include mk/*.mk`, gives that of every file that fits.
fn text_in(git: &Git, tree: &str, path: &str) -> Option<String> {
    let mut paths = vec![path.to_owned()];
    if path.contains('*') {
        paths = git
            .list(&["ls-tree", "-r", "-z", "--name-only", tree])
            .ok()?;
        paths.retain(|file| glob(path, file));
    }
    let names: Vec<_> = paths.iter().map(|path| format!("{tree}:{path}")).collect();
    let texts: Option<Vec<_>> = git.contents(&names).ok()?.into_iter().collect();
    Some(String::from_utf8_lossy(&texts?.join(&b'\n')).into_owned())
}

/// Whether a script is there for its exit code: it compares things, or does nothing else at all.
fn gives_verdict(script: &SourceFile) -> bool {
    const SIGNS: &[&str] = &[
        "assert", "grep -q", "diff ", "cmp ", " test", "pytest", "unittest", "expected", "exit 1",
        "exit(1",
    ];
    let mut only_exits = true;
    for line in script.uncommented.lines().map(str::trim) {
        let is_shell_test =
            script.syntax == Syntax::Shell && (line.starts_with("[ ") || line.starts_with("test "));
        if is_shell_test || contains_any(line, SIGNS) {
            return true;
        }
        only_exits &= matches!(line, "" | "true" | ":" | "pass") || line.starts_with("exit");
    }
    only_exits
}

/// A diff with a line of context, in which indentation does not count. The parts that only add come last.
fn changed_lines(old: &str, new: &str) -> Vec<String> {
    let [old, new] =
        [old, new].map(|text| String::from_iter(text.lines().flat_map(|line| [line.trim(), "\n"])));
    let patch = DiffOptions::new()
        .set_context_len(1)
        .create_patch(&old, &new);
    let mut hunks = patch.hunks().to_vec();
    hunks.sort_by_key(|hunk| {
        !hunk
            .lines()
            .iter()
            .any(|line| matches!(line, Line::Delete(_)))
    });
    let mut lines = Vec::new();
    for line in hunks.iter().flat_map(|hunk| hunk.lines()) {
        let (sign, text) = match line {
            Line::Context(text) => (' ', text),
            Line::Delete(text) => ('-', text),
            Line::Insert(text) => ('+', text),
        };
        lines.push(format!("{sign} {}", text.trim_end()));
    }
    lines
}

/// The lines of `text` that `other` lacks. Order and indentation do not count.
pub fn lines_not_in<'a>(text: &'a str, other: &str) -> Vec<&'a str> {
    let mut copies: HashMap<&str, usize> = HashMap::new();
    for line in other.lines() {
        *copies.entry(line.trim()).or_default() += 1;
    }
    let mut lacking = Vec::new();
    for line in text.lines().map(str::trim) {
        match copies.get_mut(line) {
            Some(left) if *left > 0 => *left -= 1,
            _ if line.is_empty() => {}
            _ => lacking.push(line),
        }
    }
    lacking
}
