//! The project's files as they are today, and the arithmetic of paths among them.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use walkdir::WalkDir;

use super::history::{Content, FileHistory};
use crate::sys::git::Git;

/// Folders of other people's work, or of made files.
const FOREIGN: [&str; 13] = [
    "node_modules",
    "vendor",
    "_vendor",
    "vendored",
    "third_party",
    "third-party",
    "thirdparty",
    "3rdparty",
    "external",
    "dist",
    ".git",
    ".venv",
    ".yushio",
];

pub struct Tree {
    pub root: PathBuf,
    /// Tracked, or untracked and not ignored.
    pub files: BTreeSet<String>,
    /// Files and folders, by their last part.
    present: HashMap<String, Vec<String>>,
    gone: HashMap<String, Vec<String>>,
}

impl Tree {
    pub fn list(git: &Git) -> Result<Vec<String>> {
        git.list(&[
            "ls-files",
            "-z",
            "--cached",
            "--others",
            "--exclude-standard",
        ])
    }

    /// For folders that git does not list.
    pub fn walk(root: &Path, folder: &str) -> Vec<String> {
        let entries = WalkDir::new(root.join(folder))
            .follow_links(true)
            .sort_by_file_name()
            .into_iter();
        let own =
            entries.filter_entry(|entry| !FOREIGN.iter().any(|name| entry.file_name() == *name));
        let files = own.flatten().filter(|entry| entry.file_type().is_file());
        files
            .filter_map(|entry| {
                Some(
                    entry
                        .path()
                        .strip_prefix(root)
                        .ok()?
                        .to_str()?
                        .replace('\\', "/"),
                )
            })
            .collect()
    }

    pub fn new(root: &Path, listed: Vec<String>, history: &FileHistory) -> Self {
        let deleted = |path: &String| {
            history
                .versions(path)
                .last()
                .is_some_and(|last| last.content == Content::Gone)
        };
        let files: BTreeSet<String> = listed
            .into_iter()
            .filter(|path| !deleted(path) || root.join(path).exists())
            .collect();
        let present: HashSet<&str> = files.iter().flat_map(|path| with_folders(path)).collect();
        let past = history.files.keys().flat_map(|path| with_folders(path));
        let gone: BTreeSet<&str> = past.filter(|path| !present.contains(path)).collect();
        Self {
            root: root.to_owned(),
            present: by_name(present),
            gone: by_name(gone),
            files,
        }
    }

    pub fn has(&self, path: &str) -> bool {
        path.is_empty() || self.present_like(path).any(|present| present == path)
    }

    /// Also true of ignored files, and of those behind a link or in a submodule. One that is not checked out may hold anything.
    pub fn on_disk(&self, path: &str) -> bool {
        let is_empty = |folder| {
            self.root
                .join(folder)
                .read_dir()
                .is_ok_and(|mut entries| entries.next().is_none())
        };
        self.has(path)
            || self.root.join(path).is_file()
            || (!self.had(path) && self.root.join(path).exists())
            || self.gates(path).any(is_empty)
    }

    /// The symbolic links and submodules that a path leads through. git lists those as files.
    pub fn gates<'a>(&self, path: &'a str) -> impl Iterator<Item = &'a str> {
        folders(path).filter(|folder| self.files.contains(*folder))
    }

    pub fn had(&self, path: &str) -> bool {
        self.gone_like(path).any(|gone| gone == path)
    }

    /// The paths that end with these parts.
    pub fn present_like<'a>(&'a self, tail: &str) -> impl Iterator<Item = &'a str> {
        ending_with(&self.present, tail)
    }

    pub fn gone_like<'a>(&'a self, tail: &str) -> impl Iterator<Item = &'a str> {
        ending_with(&self.gone, tail)
    }
}

fn by_name<'a>(paths: impl IntoIterator<Item = &'a str>) -> HashMap<String, Vec<String>> {
    let mut named: HashMap<String, Vec<String>> = HashMap::new();
    for path in paths {
        named
            .entry(file_name(path).to_owned())
            .or_default()
            .push(path.to_owned());
    }
    named
}

fn ending_with<'a>(
    named: &'a HashMap<String, Vec<String>>,
    tail: &str,
) -> impl Iterator<Item = &'a str> {
    let whole_parts = |rest: &str| rest.is_empty() || rest.ends_with('/');
    let namesakes = named
        .get(file_name(tail))
        .into_iter()
        .flatten()
        .map(String::as_str);
    namesakes.filter(move |path| path.strip_suffix(tail).is_some_and(whole_parts))
}

fn with_folders(path: &str) -> impl Iterator<Item = &str> {
    [path]
        .into_iter()
        .chain(folders(path))
        .filter(|path| !path.is_empty())
}

/// The folders around a path, from the nearest out to the root, which is "".
pub fn folders(path: &str) -> impl Iterator<Item = &str> {
    path.rmatch_indices('/')
        .map(|(end, _)| &path[..end])
        .chain([""])
}

pub fn folder(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// The file's name up to its first dot.
pub fn stem(path: &str) -> &str {
    file_name(path).split('.').next().unwrap_or_default()
}

pub fn extension(path: &str) -> &str {
    let ending = file_name(path)
        .rsplit_once('.')
        .map_or("", |(_, ending)| ending);
    if ending.starts_with(|c: char| c.is_ascii_alphabetic()) {
        ending
    } else {
        ""
    }
}

pub fn inside(path: &str, folder: &str) -> bool {
    folder.is_empty()
        || path
            .strip_prefix(folder)
            .is_some_and(|rest| rest.starts_with('/'))
}

/// `None` when it leads out of the project.
pub fn join(folder: &str, relative: &str) -> Option<String> {
    let mut parts = Vec::new();
    for part in folder.split('/').chain(relative.split('/')) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()?),
            part => parts.push(part),
        }
    }
    Some(parts.join("/"))
}

pub fn is_foreign(path: &str) -> bool {
    path.strip_prefix("deps/")
        .is_some_and(|below| below.contains('/'))
        || path.split('/').any(|part| FOREIGN.contains(&part))
}

/// Tests and the sample projects that they work on.
pub fn is_test(path: &str) -> bool {
    let words = [
        "test",
        "tests",
        "testdata",
        "fixture",
        "fixtures",
        "e2e",
        "snapshots",
        "mocks",
        "stubs",
    ];
    path.split(['/', '_', '.', '-'])
        .any(|word| is_among(word, &words) || word.ends_with("Tests"))
        || [".spec.", "_spec.rb"]
            .iter()
            .any(|mark| file_name(path).contains(mark))
}

/// Tests, and projects within the project that show what a user's might look like.
pub fn is_sample(path: &str) -> bool {
    let words = [
        "example",
        "examples",
        "sample",
        "samples",
        "demo",
        "demos",
        "playground",
        "template",
        "templates",
        "starter",
        "starters",
    ];
    is_test(path)
        || folder(path)
            .split(['/', '_', '-'])
            .any(|word| is_among(word, &words))
}

/// Swift and .NET projects give their folders capitals.
fn is_among(word: &str, words: &[&str]) -> bool {
    words.iter().any(|other| other.eq_ignore_ascii_case(word))
}

pub fn is_prose(path: &str) -> bool {
    ["md", "mdx", "markdown", "mdc", "rst", "adoc"]
        .iter()
        .any(|ending| extension(path).eq_ignore_ascii_case(ending))
        || matches!(file_name(path), "README" | "README.txt" | ".cursorrules")
}

pub fn is_source(path: &str) -> bool {
    const ENDINGS: &str = "rs go py pyi js jsx mjs cjs ts tsx mts cts vue svelte astro rb php java kt kts scala swift m mm \
        c h cc cpp cxx hpp cs fs dart ex exs erl hs ml lua zig nim jl r pl sh bash zsh fish ps1 sql proto tf clj el vim sol";
    let ending = extension(path);
    ENDINGS.split(' ').any(|known| known == ending)
}
