//! Links to files and headings that are not there.

use anyhow::Result;

use super::finding::{ReferenceKind, StaleReference};
use super::headings::LostHeadings;
use super::history::CommitIndex;
use super::mentions::{Mention, MentionForm};
use super::pages::DocPage;
use super::phrasing::says;
use super::project::SweptProject;
use super::role::PageRole;
use super::sentence::Sentence;
use super::tree::{self, extension};
use super::{address, cues, memory, wording};
use crate::syntax::paths::{file_name, join};
use crate::syntax::scan::{contains_any, is_digit};

/// A link into the project.
struct LocalLink<'a> {
    project: &'a SweptProject,
    page: &'a DocPage,
    mention: &'a Mention,
    /// Decoded, and without the anchor.
    address: String,
    anchor: &'a str,
}

pub fn find(project: &SweptProject) -> Result<Vec<StaleReference>> {
    let mut lost_headings = LostHeadings::default();
    let mut broken = Vec::new();
    for (page, mention) in project.mentions() {
        if let Some(link) = LocalLink::new(project, page, mention) {
            broken.extend(link.check(&mut lost_headings)?);
        }
    }
    let ignored = project.ignored(broken.iter().map(|(target, _)| target))?;
    let mut findings = Vec::new();
    for (target, finding) in broken {
        // An ignored file is made on each machine. One that git once held may be so now, or may have been added by force.
        let is_ignored = ignored.contains(&target);
        if !is_ignored || finding.stale_since.is_some() {
            findings.push(finding.doubtful_if(is_ignored));
        }
    }
    Ok(findings)
}

impl<'a> LocalLink<'a> {
    fn new(project: &'a SweptProject, page: &'a DocPage, mention: &'a Mention) -> Option<Self> {
        if mention.form != MentionForm::Link {
            return None;
        }
        let (address, anchor) = mention.text.split_once('#').unwrap_or((&mention.text, ""));
        let address = address::local_path(project, address)?;
        if page.role == PageRole::Memory && memory::is_own_link(page, &address) {
            return None;
        }
        Some(Self {
            project,
            page,
            mention,
            address,
            anchor,
        })
    }

    /// If the link is broken: its target, and the finding.
    fn check(
        &self,
        lost_headings: &mut LostHeadings<'a>,
    ) -> Result<Option<(String, StaleReference)>> {
        let project = self.project;
        let targets = address::targets(self.page, &self.address);
        let existing = targets.iter().filter(|target| project.tree.on_disk(target));
        let found = existing.min_by_key(|target| !tree::is_prose(target));
        if found.is_none() && self.is_found_by_name() {
            return Ok(None);
        }
        let (target, finding) = if let Some((target, gone)) = self.removed_target(&targets, found) {
            (target, project.with_removal(self.finding(), target, gone))
        } else if let Some(target) = found
            && let Some(finding) = self.check_anchor(target, lost_headings)?
        {
            (target, finding)
        } else if let (None, Some(target)) = (found, targets.first())
            && self.must_be_a_file()
        {
            (
                target,
                self.finding().because(wording::never_existed(target)),
            )
        } else {
            return Ok(None);
        };
        Ok(Some((target.clone(), finding)))
    }

    fn finding(&self) -> StaleReference {
        StaleReference::new(
            ReferenceKind::Link,
            self.page,
            self.mention.at,
            &self.mention.text,
        )
    }

    fn check_anchor(
        &self,
        target: &str,
        lost_headings: &mut LostHeadings<'a>,
    ) -> Result<Option<StaleReference>> {
        if let Some(lines) = self.length_if_too_short(target) {
            return Ok(Some(
                self.finding().because(wording::too_short(target, lines)),
            ));
        }
        if !self.anchor.is_empty()
            && let Some(page) = self.project.page(target)
            && let Some(lost) =
                lost_headings.when(&self.project.history, page, &address::decode(self.anchor))?
        {
            return Ok(Some(self.project.dated(
                self.finding(),
                &wording::heading_lost(target),
                lost,
            )));
        }
        Ok(None)
    }

    /// The length of a file that ends before the line of an anchor such as `L238` or `L238-L250`.
    fn length_if_too_short(&self, file: &str) -> Option<usize> {
        let line: usize = self
            .anchor
            .strip_prefix('L')?
            .split(['-', 'C'])
            .next()?
            .parse()
            .ok()?;
        let base = if self.address.starts_with('/') {
            ""
        } else {
            tree::folder(&self.page.path)
        };
        // A file that was only guessed at may not be the one whose lines are meant.
        if join(base, &self.address)? != file {
            return None;
        }
        let text = self.project.code.text(file)?;
        let length = text
            .lines()
            .count()
            .max(text.split_terminator('\r').count());
        (length < line).then_some(length)
    }

    /// Elixir's ExDoc finds a page by its name alone.
    fn is_found_by_name(&self) -> bool {
        let name = file_name(&self.address);
        !self.page.is_about_the_work()
            && self.project.tree.has("mix.exs")
            && extension(name) == "md"
            && name != "README.md"
            && self.project.tree.present_like(name).count() == 1
    }

    /// The one of `targets` that the link once led to, and when that went. `found` is one that exists today.
    fn removed_target<'t>(
        &self,
        targets: &'t [String],
        found: Option<&String>,
    ) -> Option<(&'t String, CommitIndex)> {
        let SweptProject { tree, history, .. } = self.project;
        let address = &self.address;
        let literal = targets
            .first()
            .filter(|first| tree.had(first) && !tree.on_disk(first) && !address.starts_with('/'));
        let gained_an_extension =
            |file| extension(file).is_empty() && found.is_some_and(|page| tree::is_prose(page));
        let target = match literal {
            // A file beside the page is not replaced by one of the same name further out.
            Some(file)
                if history.was_a_file(file)
                    && extension(file) != "html"
                    && !gained_an_extension(file) =>
            {
                file
            }
            _ if found.is_some() || self.is_served_by_site() => return None,
            Some(folder) => folder,
            None => targets.iter().find(|target| {
                tree.had(target) && (history.was_a_file(target) || address.contains('/'))
            })?,
        };
        let gone = history.gone_at(target)?;
        // A site may have redirected the address since, or build the page from something else.
        let is_direct =
            (literal.is_some() || self.names_page_or_source()) && extension(target) != "html";
        (is_direct || history.is_recent(gone)).then_some((target, gone))
    }

    fn names_page_or_source(&self) -> bool {
        tree::is_prose(&self.address) || tree::is_source(&self.address)
    }

    /// A site serves its assets from the root. It may serve a page from any folder, without the number that orders it.
    fn is_served_by_site(&self) -> bool {
        if let Some(tail) = self.address.strip_prefix('/')
            && self
                .project
                .tree
                .present_like(tail)
                .any(|path| contains_any(path, &["public/", "static/"]))
        {
            return true;
        }
        let name = file_name(self.address.trim_end_matches('/'));
        self.project.pages.iter().any(|page| {
            let stem = tree::stem(&page.path);
            stem != name && stem.trim_start_matches(|c| is_digit(c) || c == '-') == name
        })
    }

    /// With no history to go by, only a plain relative link to a page or a source file is surely broken.
    fn must_be_a_file(&self) -> bool {
        let Self { page, address, .. } = self;
        let is_other_file = page.is_for_developers()
            && self.is_near_the_root()
            && !matches!(extension(address), "" | "html" | "com" | "org" | "io");
        (self.names_page_or_source() || is_other_file)
            && !address.starts_with('/')
            && !self.is_placeholder()
            && !self.may_be_built()
    }

    fn is_near_the_root(&self) -> bool {
        self.page.bases().count() <= 2
    }

    /// A link in a test's fixture, in an example, or to a page that is yet to be written.
    fn is_placeholder(&self) -> bool {
        let Self {
            page,
            mention,
            address,
            ..
        } = self;
        (tree::is_test(tree::folder(&page.path)) && !page.is_for_developers())
            || address.contains("path/to")
            || Sentence::around(page, mention, &mention.text).gives_an_example()
            || (says(page.line(mention.at), cues::UNWRITTEN) && !says(address, cues::UNWRITTEN))
    }

    /// Whether building the project's site may supply the target.
    fn may_be_built(&self) -> bool {
        let Self {
            project,
            page,
            address,
            ..
        } = self;
        let Some(target) = page.bases().next().and_then(|base| join(base, address)) else {
            return true;
        };
        // A whole folder that never existed is one that a build makes.
        if page.bases().count() > 1
            && !page.is_for_agents()
            && !project.tree.has(tree::folder(&target))
        {
            return true;
        }
        // A site may fill the gaps of one translation from another, or copy this page to where the link works.
        let tail = address.trim_start_matches(['.', '/']);
        if project.tree.has_like(tail)
            && (!self.is_near_the_root() || project.pages.iter().any(|other| other.includes(page)))
        {
            return true;
        }
        // Code that names the address builds the file, or redirects from it.
        let route = tail.trim_end_matches(".md");
        !page.is_about_the_work() && route.contains('/') && project.code.has_anywhere(route)
    }
}
