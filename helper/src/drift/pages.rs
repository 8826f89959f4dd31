//! Which files the sweep reads, and what each of them says and once said.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::history::{CommitIndex, FileHistory};
use super::mentions::{self, Mention};
use super::role::{INSTRUCTIONS, PageRole};
use super::tree::{self, Tree, file_name};
use super::{SweptProject, phrasing};
use crate::sys::file::Text;
use crate::sys::git::Oid;
use crate::sys::home;
use crate::sys::parallel;
use crate::sys::repo::Repo;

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
                role == PageRole::Instructions || phrasing::says(&path, phrasing::FOR_CONTRIBUTORS),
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

    pub fn is_for_agents(&self) -> bool {
        matches!(self.role, PageRole::Memory | PageRole::Instructions)
    }

    /// Its readers work in this project, where those of a library's manual work in their own.
    pub fn is_for_developers(&self) -> bool {
        self.is_for_agents()
            || !self.path.contains('/')
            || phrasing::says(&self.path, phrasing::FOR_DEVELOPERS)
    }

    pub fn is_for_contributors(&self) -> bool {
        phrasing::says(file_name(&self.path), phrasing::FOR_CONTRIBUTORS)
    }

    /// It is where people and agents look first for how to work here.
    pub fn is_about_the_work(&self) -> bool {
        let for_tools = [".claude", ".cursor", ".github", ".agents"]
            .iter()
            .any(|folder| tree::inside(&self.path, folder));
        let is_a_guide =
            phrasing::says(file_name(&self.path), "readme") || self.is_for_contributors();
        self.is_for_agents() || !self.path.contains('/') || for_tools || is_a_guide
    }

    /// Whether a file is outside the part of the project that this README or these instructions are for.
    pub fn is_apart_from(&self, file: &str) -> bool {
        let folder = tree::folder(&self.path);
        let heads_a_part = file_name(&self.path).starts_with("README")
            || INSTRUCTIONS.contains(&file_name(&self.path));
        heads_a_part
            && !folder.starts_with('.')
            && !phrasing::says(folder, "docs|doc")
            && !tree::inside(file, folder)
    }

    /// The lines by which it has its site fill in text from another file, or from the code.
    pub fn inclusions(&self) -> impl Iterator<Item = &str> {
        self.body.lines().filter(|line| {
            let marks = ["<", "{%", "{{", "@", "..", "```{"];
            let directive = marks.iter().find_map(|mark| line.trim().strip_prefix(mark));
            let verb = directive.and_then(|rest| {
                rest.split(|c: char| !c.is_alphabetic())
                    .find(|word| !word.is_empty())
            });
            verb.is_some_and(|verb| ["include", "import", "embed", "snippet"].contains(&verb))
                || line.contains("--8<--")
                || (line.starts_with("import ") && line.contains(".md"))
                || line
                    .strip_prefix("::: ")
                    .is_some_and(|name| name.contains('.') && !name.trim().contains(' '))
        })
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
) -> (Vec<DocPage>, Vec<String>) {
    // People often keep their instructions out of git.
    let unlisted = [
        "CLAUDE.md",
        "CLAUDE.local.md",
        "AGENTS.md",
        ".claude/CLAUDE.md",
        ".claude/rules",
    ];
    let unlisted: Vec<String> = unlisted
        .iter()
        .flat_map(|place| Tree::walk(&tree.root, place))
        .collect();
    let paths: BTreeSet<&String> = tree
        .files
        .iter()
        .chain(&unlisted)
        .filter(|path| is_page(path))
        .collect();
    // A link to another page, as AGENTS.md often is to CLAUDE.md, would say everything twice.
    let repeats =
        |path: &str| fs::read_link(tree.root.join(path)).is_ok_and(|target| target.is_relative());
    let own = paths
        .into_iter()
        .filter(|path| !repeats(path))
        .map(|path| (path.clone(), None));
    let remembered = memory.into_iter().flat_map(|folder| {
        let names = Tree::walk(folder, "")
            .into_iter()
            .filter(|name| tree::is_prose(name));
        names.map(|name| {
            (
                folder.join(name).display().to_string(),
                Some(PageRole::Memory),
            )
        })
    });
    let (mut pages, mut notes) = (Vec::new(), Vec::new());
    let read = |(path, role): &(String, Option<PageRole>)| -> Result<Option<DocPage>> {
        let Some(Text { body, .. }) = Text::read_if_present(&tree.root.join(path))? else {
            return Ok(None);
        };
        Ok(Some(DocPage::new(
            path.clone(),
            role.unwrap_or_else(|| PageRole::of(path, &body, tree, history)),
            body,
        )))
    };
    for page in parallel::compute(&own.chain(remembered).collect::<Vec<_>>(), read) {
        match page {
            Ok(page) => pages.extend(page),
            Err(error) => notes.push(format!("not read: {error:#}")),
        }
    }
    pages.sort_by(|one, other| one.path.cmp(&other.path));
    (pages, notes)
}

fn is_page(path: &str) -> bool {
    let samples = [
        "fixtures",
        "__fixtures__",
        "fixture",
        "testdata",
        "snapshots",
        "__snapshots__",
        "templates",
        "template",
    ];
    tree::is_prose(path)
        && !tree::is_foreign(path)
        && !path.split('/').any(|part| samples.contains(&part))
}

/// Where Claude Code keeps its memory of a project. All the worktrees of a repository share one.
pub fn memory_folder(root: &Path) -> Option<PathBuf> {
    let settings = [
        root.join(".claude/settings.local.json"),
        home::claude().join("settings.json"),
    ];
    let chosen = settings.iter().filter_map(|path| {
        let settings: serde_json::Value =
            serde_json::from_str(&Text::read(path).ok()?.body).ok()?;
        settings["autoMemoryDirectory"].as_str().map(home::expand)
    });
    let main = Repo::at(root).and_then(|repo| repo.common_dir.parent().map(Path::to_owned));
    let usual = main.into_iter().chain([root.to_owned()]).map(|root| {
        let unit = |unit| {
            u8::try_from(unit)
                .ok()
                .filter(u8::is_ascii_alphanumeric)
                .map_or('-', char::from)
        };
        let name: String = root.to_string_lossy().encode_utf16().map(unit).collect();
        home::claude().join("projects").join(name).join("memory")
    });
    chosen.chain(usual).find(|folder| folder.is_dir())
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

impl SweptProject {
    pub(super) fn earlier(
        &self,
        page: &DocPage,
        mention: &Mention,
        text: &str,
        gone: CommitIndex,
    ) -> Result<Earlier> {
        if self.history.versions(&page.path).is_empty() {
            return Ok(Earlier::Unknown);
        }
        let Some(blob) = self.page_before(page, gone) else {
            return Ok(Earlier::Nothing);
        };
        self.history.with_text(blob, |old| match () {
            () if old.contains(page.line(mention.offset_of(text))) => Earlier::SameLine,
            () if old.contains(text) => Earlier::Reference,
            () => Earlier::Nothing,
        })
    }

    /// Whether a page names a thing more often now than when it went. Then its writers know it to be alive.
    pub(super) fn has_spread(&self, page: &DocPage, text: &str, gone: CommitIndex) -> bool {
        let count = |body: &str| body.matches(text).count();
        let then = self
            .page_before(page, gone)
            .and_then(|blob| self.history.with_text(blob, count).ok());
        !page.is_for_agents() && then.is_some_and(|then| then < count(&page.body))
    }

    /// A page that came later may have been moved here.
    pub(super) fn page_before(&self, page: &DocPage, moment: CommitIndex) -> Option<&Oid> {
        let born = self.history.born_at(&page.path)?;
        let former = self
            .tree
            .gone_like(file_name(&page.path))
            .filter(|old| self.history.gone_at(old) == Some(born));
        [&*page.path]
            .into_iter()
            .chain(former)
            .find_map(|path| self.history.blob_at(path, moment.checked_sub(1)?))
    }
}
