//! Two trees' differing files, read once for everything that judges them.

use std::collections::HashMap;
use std::ops::Range;

use anyhow::Result;

use super::reach::Reach;
use crate::syntax::paths;
use crate::syntax::shell::table::glob;
use crate::syntax::source::{Source, Syntax};
use crate::sys::git::{Git, Oid};

/// Beyond this a file is data, and is not read as source.
const MAX_SOURCE_BYTES: usize = 4 << 20;
const UNREAD: &[&str] = &[
    "png", "jpg", "jpeg", "gif", "webp", "svg", "ico", "pdf", "zip", "gz", "tar", "jar", "bin",
    "wasm", "mp3", "mp4", "woff", "woff2", "ttf", "lock", "csv", "parquet", "sqlite", "db", "map",
];
const SUBMODULE: &str = "160000";

/// A file in a tree.
#[derive(Debug, Clone)]
pub struct Entry {
    pub path: String,
    pub mode: String,
    pub blob: Oid,
}

/// A file on one side of the change.
#[derive(Debug)]
pub struct Version {
    pub entry: Entry,
    pub source: Source,
    /// A Rust file's own tests.
    pub inline_tests: Vec<Range<usize>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Product,
    /// A test, a snapshot or a fixture.
    Test,
    /// A script that runs tests or makes assertions, and that a check starts.
    Checker,
}

#[derive(Debug)]
pub struct File {
    pub old: Option<Version>,
    pub new: Option<Version>,
    pub role: Role,
}

#[derive(Debug)]
pub struct Diff {
    pub files: Vec<File>,
    pub reach: Reach,
}

/// Each differing file before and after, with renames paired.
pub fn entries(
    git: &Git,
    before: &str,
    after: &str,
) -> Result<Vec<(Option<Entry>, Option<Entry>)>> {
    let mut fields = git
        .list(&["diff-tree", "-r", "-z", "--find-renames", before, after])?
        .into_iter();
    let mut pairs = Vec::new();
    while let (Some(header), Some(path)) = (fields.next(), fields.next()) {
        let [old_mode, new_mode, old_blob, new_blob, status] =
            header[1..].split(' ').collect::<Vec<_>>()[..]
        else {
            continue;
        };
        let new_path = if status.starts_with('R') {
            fields.next().unwrap_or_default()
        } else {
            path.clone()
        };
        let entry = |path, mode: &str, blob| Entry {
            path,
            mode: mode.to_owned(),
            blob: Oid::new(blob),
        };
        let old = (status != "A").then(|| entry(path, old_mode, old_blob));
        pairs.push((
            old,
            (status != "D").then(|| entry(new_path, new_mode, new_blob)),
        ));
    }
    Ok(pairs)
}

/// Whether only documents differ.
pub fn is_only_prose(git: &Git, before: &str, after: &str) -> Result<bool> {
    let is_prose =
        |path| paths::is_document(path) && paths::extension(path) != "txt" && !paths::is_test(path);
    let pairs = entries(git, before, after)?;
    Ok(pairs
        .iter()
        .flat_map(|(old, new)| old.iter().chain(new))
        .all(|entry| is_prose(&entry.path)))
}

impl Diff {
    /// `checks` are the commands that will judge the change, if any are known.
    pub fn read(git: &Git, before: &str, after: &str, checks: &[&str]) -> Result<Self> {
        let pairs = entries(git, before, after)?;
        let is_read = |entry: &Entry| {
            entry.mode != SUBMODULE
                && !paths::is_foreign(&entry.path)
                && !UNREAD.contains(&paths::extension(&entry.path))
        };
        let sides = pairs.iter().flat_map(|(old, new)| old.iter().chain(new));
        let names: Vec<_> = sides
            .filter(|entry| is_read(entry))
            .map(|entry| entry.blob.to_string())
            .collect();
        let mut texts = git.contents(&names)?.into_iter().map(|bytes| {
            let bytes = bytes
                .filter(|bytes| bytes.len() <= MAX_SOURCE_BYTES)
                .unwrap_or_default();
            encoding_rs::UTF_8.decode(&bytes).0.into_owned()
        });
        let mut next_text = || texts.next().unwrap_or_default();
        let reach = Reach::of(checks, &|path| text_in(git, before, path));
        let mut version = |entry: Entry| {
            let source = Source::new(
                &entry.path,
                if is_read(&entry) {
                    next_text()
                } else {
                    String::new()
                },
            );
            Version {
                inline_tests: source.inline_tests(),
                entry,
                source,
            }
        };
        let files = pairs.into_iter().map(|(old, new)| {
            let mut file = File {
                old: old.map(&mut version),
                new: new.map(&mut version),
                role: Role::Product,
            };
            file.role = role(&file, &reach);
            file
        });
        Ok(Self {
            files: files.collect(),
            reach,
        })
    }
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

fn role(file: &File, reach: &Reach) -> Role {
    let Some(Version {
        entry: Entry { path, .. },
        source,
        ..
    }) = file.versions().next()
    else {
        return Role::Product;
    };
    let (is_test, is_named) = (
        paths::is_test(path),
        paths::is_named_as_check(paths::stem(path)),
    );
    let only_names_checks = paths::stem(path)
        .split(['_', '-'])
        .all(|word| matches!(word, "run" | "all") || paths::is_named_as_check(word));
    if source.syntax == Syntax::Shell
        && !path.ends_with(".bats")
        && only_names_checks
        && (is_test || is_named)
    {
        Role::Checker
    } else if is_test {
        Role::Test
    } else if (is_named && reach.starts(path))
        || (reach.is_decided_by(path) && gives_verdict(source))
    {
        Role::Checker
    } else {
        Role::Product
    }
}

/// Whether a script is there for its exit code: it compares things, or does nothing else at all.
fn gives_verdict(script: &Source) -> bool {
    const SIGNS: &[&str] = &[
        "assert", "grep -q", "diff ", "cmp ", " test", "pytest", "unittest", "expected", "exit 1",
        "exit(1",
    ];
    let mut lines = script
        .bare
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty());
    let is_shell_test = |line: &str| {
        script.syntax == Syntax::Shell && (line.starts_with("[ ") || line.starts_with("test "))
    };
    lines
        .clone()
        .all(|line| matches!(line, "true" | ":" | "pass") || line.starts_with("exit"))
        || lines.any(|line| is_shell_test(line) || SIGNS.iter().any(|sign| line.contains(sign)))
}

impl Version {
    /// Its inline tests, or else the rest of it.
    pub fn part(&self, tests: bool) -> String {
        let (text, mut part, mut at) = (&self.source.text, String::new(), 0);
        for range in &self.inline_tests {
            part.extend([
                if tests {
                    &text[range.clone()]
                } else {
                    &text[at..range.start]
                },
                "\n",
            ]);
            at = range.end;
        }
        part + if tests { "" } else { &text[at..] }
    }
}

impl File {
    pub fn versions(&self) -> impl Iterator<Item = &Version> {
        self.old.iter().chain(&self.new)
    }

    pub fn path(&self) -> &str {
        self.versions()
            .last()
            .map_or("", |version| &version.entry.path)
    }

    /// The text of its tests, before and after.
    pub fn tests(&self) -> [String; 2] {
        [&self.old, &self.new].map(|version| match (version, self.role) {
            (None, _) => String::new(),
            (Some(version), Role::Product) => version.part(true),
            (Some(version), _) => version.source.text.clone(),
        })
    }

    pub fn changes_tests(&self) -> bool {
        self.role != Role::Product || matches!(self.tests(), [old, new] if old != new)
    }

    /// Whether tests that were there before are now otherwise.
    pub fn changes_old_tests(&self) -> bool {
        let had_tests = |old: &Version| self.role != Role::Product || !old.inline_tests.is_empty();
        self.old.as_ref().is_some_and(had_tests) && self.changes_tests()
    }

    pub fn changes_product(&self) -> bool {
        let code = |version: &Option<Version>| version.as_ref().map(|version| version.part(false));
        let same_but_for_tests = || {
            let [old, new] = [code(&self.old), code(&self.new)].map(Option::unwrap_or_default);
            self.changes_tests() && old.split_whitespace().eq(new.split_whitespace())
        };
        self.role == Role::Product && !same_but_for_tests()
    }
}

/// The lines of `text` that `other` lacks. Order and indentation do not count.
pub fn lines_not_in<'a>(text: &'a str, other: &str) -> Vec<&'a str> {
    let mut stock: HashMap<&str, usize> = HashMap::new();
    for line in other.lines() {
        *stock.entry(line.trim()).or_default() += 1;
    }
    let mut take = |line: &str| {
        stock
            .get_mut(line)
            .filter(|left| **left > 0)
            .map(|left| *left -= 1)
            .is_some()
    };
    text.lines()
        .map(str::trim)
        .filter(|line| !line.is_empty() && !take(line))
        .collect()
}
