//! Which files the sweep reads, and what each of them says.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::history::FileHistory;
use super::mentions::{self, Mention};
use super::phrasing::says;
use super::role::{INSTRUCTIONS, PageRole};
use super::tree::{self, Tree};
use super::{cues, wording};
use crate::syntax::paths::{file_name, is_inside, join};
use crate::syntax::scan::{is_listed, starts_with_any};
use crate::sys::file::Text;
use crate::sys::repo::Repo;
use crate::sys::text::Phrase;
use crate::sys::{home, parallel};

pub struct DocPage {
    /// From the project's root; absolute for memory.
    pub path: String,
    pub role: PageRole,
    pub body: String,
    /// Those that speak of today.
    pub mentions: Vec<Mention>,
    line_starts: Vec<usize>,
}

impl DocPage {
    fn new(path: String, role: PageRole, body: String) -> Self {
        let line_starts = [0]
            .into_iter()
            .chain(memchr::memchr_iter(b'\n', body.as_bytes()).map(|end| end + 1))
            .collect();
        let mentions = match role {
            PageRole::Record => Vec::new(),
            // There a row of tildes underlines a heading, where in Markdown it opens a block.
            _ if path.ends_with(".rst") => {
                mentions::read(&body.replace("~~", "--").replace("-~", "--"), false)
            }
            _ => mentions::read(
                &body,
                role == PageRole::Instructions || says(&path, cues::FOR_CONTRIBUTORS),
            ),
        };
        Self {
            path,
            role,
            body,
            mentions,
            line_starts,
        }
    }

    /// The folders that a relative path may start from, nearest first.
    pub fn bases(&self) -> impl Iterator<Item = &str> {
        tree::folders(if self.role == PageRole::Memory {
            ""
        } else {
            &self.path
        })
    }

    /// What a relative path may mean, nearest first.
    pub fn resolve(&self, path: &str) -> impl Iterator<Item = String> {
        self.bases().filter_map(move |base| join(base, path))
    }

    pub fn is_for_agents(&self) -> bool {
        matches!(self.role, PageRole::Memory | PageRole::Instructions)
    }

    /// Its readers work in this project, where those of a library's manual work in their own.
    pub fn is_for_developers(&self) -> bool {
        self.is_for_agents() || !self.path.contains('/') || says(&self.path, cues::FOR_DEVELOPERS)
    }

    pub fn is_for_contributors(&self) -> bool {
        says(file_name(&self.path), cues::FOR_CONTRIBUTORS)
    }

    /// It is where people and agents look first for how to work here.
    pub fn is_about_the_work(&self) -> bool {
        self.is_for_agents()
            || !self.path.contains('/')
            || starts_with_any(
                &self.path,
                &[".claude/", ".cursor/", ".github/", ".agents/"],
            )
            || says(file_name(&self.path), "readme")
            || self.is_for_contributors()
    }

    /// Whether a file is outside the part of the project that this README or these instructions are for.
    pub fn is_apart_from(&self, file: &str) -> bool {
        let folder = tree::folder(&self.path);
        let heads_a_part = file_name(&self.path).starts_with("README")
            || INSTRUCTIONS.contains(&file_name(&self.path));
        heads_a_part
            && !folder.starts_with('.')
            && !says(folder, "docs|doc")
            && !is_inside(file, folder)
    }

    /// The lines by which it has its site fill in text from another file, or from the code.
    pub fn inclusions(&self) -> impl Iterator<Item = &str> {
        self.body.lines().filter(|line| is_inclusion(line))
    }

    pub fn includes(&self, other: &Self) -> bool {
        self.path != other.path
            && self
                .inclusions()
                .any(|line| line.contains(file_name(&other.path)))
    }

    /// From 1.
    pub fn line_number(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset)
    }

    pub fn line(&self, offset: usize) -> &str {
        self.body[self.line_starts[self.line_number(offset) - 1]..]
            .lines()
            .next()
            .unwrap_or_default()
            .trim()
    }
}

/// The pages, and a note for each that cannot be read.
pub fn read(
    tree: &Tree,
    history: &FileHistory,
    memory: Option<&Path>,
) -> (Vec<DocPage>, Vec<Phrase>) {
    let read_page = |(path, is_memory): &(String, bool)| -> Result<Option<DocPage>> {
        let Some(Text { body, .. }) = Text::read_if_present(&tree.root.join(path))? else {
            return Ok(None);
        };
        let role = if *is_memory {
            PageRole::Memory
        } else {
            PageRole::of(path, &body, tree, history)
        };
        Ok(Some(DocPage::new(path.clone(), role, body)))
    };
    let (mut pages, mut notes) = (Vec::new(), Vec::new());
    for page in parallel::compute(&list(tree, memory), read_page) {
        match page {
            Ok(page) => pages.extend(page),
            Err(error) => notes.push(wording::unreadable(&error)),
        }
    }
    pages.sort_by(|one, other| one.path.cmp(&other.path));
    (pages, notes)
}

/// The path of each page, and whether it is in memory.
fn list(tree: &Tree, memory: Option<&Path>) -> Vec<(String, bool)> {
    let mut paths: BTreeSet<String> = tree
        .files
        .iter()
        .filter(|path| tree::is_prose(path))
        .cloned()
        .collect();
    // People often keep their instructions out of git.
    for place in [
        "CLAUDE.md",
        "CLAUDE.local.md",
        "AGENTS.md",
        ".claude/CLAUDE.md",
        ".claude/rules",
    ] {
        paths.extend(Tree::walk(&tree.root, place));
    }
    // A link to another page, as AGENTS.md often is to CLAUDE.md, would say everything twice.
    paths.retain(|path| {
        is_page(path)
            && !fs::read_link(tree.root.join(path)).is_ok_and(|target| target.is_relative())
    });
    let mut pages: Vec<_> = paths.into_iter().map(|path| (path, false)).collect();
    if let Some(folder) = memory {
        for name in Tree::walk(folder, "")
            .iter()
            .filter(|name| tree::is_prose(name))
        {
            pages.push((folder.join(name).display().to_string(), true));
        }
    }
    pages
}

fn is_page(path: &str) -> bool {
    let samples =
        "fixtures __fixtures__ fixture testdata snapshots __snapshots__ templates template";
    tree::is_prose(path)
        && !tree::is_foreign(path)
        && !path.split('/').any(|part| is_listed(part, samples))
}

fn is_inclusion(line: &str) -> bool {
    // A directive such as `{% include`, `<embed` or `.. include::`.
    let is_directive = starts_with_any(line.trim(), &["<", "{%", "{{", "@", "..", "```{"]) && {
        let mut words = line.split(|c: char| !c.is_alphabetic());
        words
            .find(|word| !word.is_empty())
            .is_some_and(|verb| is_listed(verb, "include import embed snippet"))
    };
    // The others are MkDocs' snippets, MDX's imports and mkdocstrings' `::: package.module`.
    is_directive
        || line.contains("--8<--")
        || (line.starts_with("import ") && line.contains(".md"))
        || line
            .strip_prefix("::: ")
            .is_some_and(|name| name.contains('.') && !name.trim().contains(' '))
}

/// Where Claude Code keeps its memory of a project. All the worktrees of a repository share one.
pub fn memory_folder(root: &Path) -> Option<PathBuf> {
    let mut folders = Vec::new();
    for settings in [
        root.join(".claude/settings.local.json"),
        home::claude().join("settings.json"),
    ] {
        if let Ok(text) = Text::read(&settings)
            && let Ok(settings) = serde_json::from_str::<serde_json::Value>(&text.body)
        {
            folders.extend(settings["autoMemoryDirectory"].as_str().map(home::expand));
        }
    }
    if let Some(repo) = Repo::at(root) {
        folders.extend(repo.common_dir.parent().map(default_memory_folder));
    }
    folders.push(default_memory_folder(root));
    folders.into_iter().find(|folder| folder.is_dir())
}

/// Claude Code names it after the project's path, with a dash for each UTF-16 unit that is no ASCII letter or digit.
fn default_memory_folder(project: &Path) -> PathBuf {
    let letter = |unit| match u8::try_from(unit) {
        Ok(byte) if byte.is_ascii_alphanumeric() => char::from(byte),
        _ => '-',
    };
    let name: String = project
        .to_string_lossy()
        .encode_utf16()
        .map(letter)
        .collect();
    home::claude().join("projects").join(name).join("memory")
}

/// What a page said just before something went.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Earlier {
    /// The reference came afterwards, so its writer may have meant something else, or the past.
    Nothing,
    /// The page has no past in git.
    Unknown,
    /// The reference was there, in other words.
    Reference,
    SameLine,
}

impl Earlier {
    /// The reference's line was written, or changed, after the thing went.
    pub fn is_rewritten(self) -> bool {
        matches!(self, Self::Nothing | Self::Reference)
    }
}
