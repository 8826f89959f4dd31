//! The project's files as they are today, and the arithmetic of paths among them.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::syntax::paths::{self, file_name};
use crate::syntax::scan::{contains_any, is_listed};

/// Folders that the sweep leaves alone, besides vendored ones.
const FOREIGN: &str = "external dist .git .venv .yushio";
const TEST_WORDS: &str = "test tests testdata fixture fixtures e2e snapshots mocks stubs";
const SAMPLE_WORDS: &str =
    "example examples sample samples demo demos playground template templates starter starters";
const SOURCE_EXTENSIONS: &str = "rs go py pyi js jsx mjs cjs ts tsx mts cts vue svelte astro rb php java kt kts scala swift m mm \
    c h cc cpp cxx hpp cs fs dart ex exs erl hs ml lua zig nim jl r pl sh bash zsh fish ps1 sql proto tf clj el vim sol";

pub struct Tree {
    pub root: PathBuf,
    /// Tracked, or untracked and not ignored.
    pub files: BTreeSet<String>,
    /// Files and folders, by their last part.
    present: HashMap<String, Vec<String>>,
    gone: HashMap<String, Vec<String>>,
}

impl Tree {
    /// The files in a folder that git does not list, from `root`.
    pub fn walk(root: &Path, folder: &str) -> Vec<String> {
        let entries = WalkDir::new(root.join(folder))
            .follow_links(true)
            .sort_by_file_name()
            .into_iter()
            .filter_entry(|entry| !is_listed(&entry.file_name().to_string_lossy(), FOREIGN));
        let mut files = Vec::new();
        for entry in entries.flatten() {
            if entry.file_type().is_file()
                && let Ok(path) = entry.path().strip_prefix(root)
                && let Some(path) = path.to_str()
            {
                files.push(path.replace('\\', "/"));
            }
        }
        files
    }

    /// `past` is every file that history knows.
    pub fn new<'a>(
        root: &Path,
        files: Vec<String>,
        past: impl Iterator<Item = &'a String>,
    ) -> Self {
        let present: HashSet<&str> = files.iter().flat_map(|path| with_folders(path)).collect();
        let past = past.flat_map(|path| with_folders(path));
        let gone: BTreeSet<&str> = past.filter(|path| !present.contains(path)).collect();
        Self {
            root: root.to_owned(),
            present: by_name(present),
            gone: by_name(gone),
            files: BTreeSet::from_iter(files),
        }
    }

    pub fn has(&self, path: &str) -> bool {
        path.is_empty() || self.present_like(path).any(|present| present == path)
    }

    /// Also true of ignored files, and of those behind a link or in a submodule. A submodule that is not checked out may hold anything.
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
            || self.links_on_the_way(path).any(is_empty)
    }

    /// The symbolic links and submodules that a path leads through. git lists those as files.
    pub fn links_on_the_way<'a>(&self, path: &'a str) -> impl Iterator<Item = &'a str> {
        folders(path).filter(|folder| self.files.contains(*folder))
    }

    pub fn had(&self, path: &str) -> bool {
        self.gone_like(path).any(|gone| gone == path)
    }

    pub fn files_starting_with(&self, start: &str) -> impl Iterator<Item = &String> {
        self.files
            .range(start.to_owned()..)
            .take_while(move |file| file.starts_with(start))
    }

    /// Whether a path ends with these parts.
    pub fn has_like(&self, tail: &str) -> bool {
        self.present_like(tail).next().is_some()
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
    let same_name = named
        .get(file_name(tail))
        .into_iter()
        .flatten()
        .map(String::as_str);
    same_name.filter(move |path| path.strip_suffix(tail).is_some_and(whole_parts))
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

/// The file's name up to its first dot.
pub fn stem(path: &str) -> &str {
    file_name(path).split('.').next().unwrap_or_default()
}

/// The `3` of `v1.3` is none.
pub fn extension(path: &str) -> &str {
    let ending = paths::extension(path);
    if ending.starts_with(|c: char| c.is_ascii_alphabetic()) {
        ending
    } else {
        ""
    }
}

pub fn is_foreign(path: &str) -> bool {
    path.strip_prefix("deps/")
        .is_some_and(|below| below.contains('/'))
        || paths::is_vendored(&format!("{path}/"))
        || path.split('/').any(|part| is_listed(part, FOREIGN))
}

/// Tests and the sample projects that they work on. Wider than `paths::is_test`, since here a mistake only hides a finding.
pub fn is_test(path: &str) -> bool {
    path.split(['/', '_', '.', '-'])
        .any(|word| is_listed_in_any_case(word, TEST_WORDS) || word.ends_with("Tests"))
        || contains_any(file_name(path), &[".spec.", "_spec.rb"])
}

/// Tests, and projects within the project that show what a user's might look like.
pub fn is_sample(path: &str) -> bool {
    is_test(path)
        || folder(path)
            .split(['/', '_', '-'])
            .any(|word| is_listed_in_any_case(word, SAMPLE_WORDS))
}

/// Swift and .NET projects give their folders capitals.
fn is_listed_in_any_case(word: &str, list: &str) -> bool {
    is_listed(&word.to_ascii_lowercase(), list)
}

/// A page that the sweep reads. Narrower than `paths::is_prose`: a licence or a notice is a file, and no page.
pub fn is_prose(path: &str) -> bool {
    let is_markup = paths::is_document(path) && !extension(path).eq_ignore_ascii_case("txt");
    is_markup || is_listed(file_name(path), "README README.txt .cursorrules")
}

pub fn is_source(path: &str) -> bool {
    is_listed(extension(path), SOURCE_EXTENSIONS)
}
