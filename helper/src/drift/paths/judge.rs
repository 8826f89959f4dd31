//! Whether a page is wrong to name a path that is gone.
//!
//! Throughout, `was_right` says that the page already had the reference while the path existed.

use anyhow::Result;

use super::gone::GonePath;
use crate::drift::finding::Confidence;
use crate::drift::history::Content;
use crate::drift::mentions::{Mention, MentionForm};
use crate::drift::pages::Earlier;
use crate::drift::project::SweptProject;
use crate::drift::sentence::Sentence;
use crate::drift::{phrasing, tree};
use crate::syntax::paths::{file_name, is_inside};
use crate::syntax::scan::{is_listed, starts_with_any};

/// Files that most projects have, so that a page which names one seldom means this project's.
const COMMON_FILES: &str = "package.json package-lock.json yarn.lock pnpm-lock.yaml bun.lockb bun.lock tsconfig.json \
    jsconfig.json requirements.txt setup.py setup.cfg pyproject.toml poetry.lock Pipfile tox.ini Cargo.lock Cargo.toml \
    go.mod go.sum index.js index.ts index.html __init__.py config.json config.yaml config.yml config.toml settings.json \
    CLAUDE.md AGENTS.md GEMINI.md SKILL.md docker-compose.yml Dockerfile Makefile";
/// Programs that a manual has its reader run on the project's own files.
const RUNNERS: &str = "python python3 node bash sh source cd cp docker";

impl GonePath<'_> {
    /// The steps that read old files come last, since they are the slowest.
    pub fn is_stale(&self) -> Result<bool> {
        let earlier = self
            .project
            .earlier(self.page, self.mention, self.text, self.gone)?;
        let was_right = earlier >= Earlier::Reference;
        if self.may_be_intended(earlier)
            || !self.reads_as_a_path(was_right)
            || !self.is_this_projects(was_right)
        {
            return Ok(false);
        }
        let sentence = Sentence::around(self.page, self.mention, self.text);
        if sentence.excuses(earlier) {
            return Ok(false);
        }
        let was_own_source =
            was_right && tree::is_source(&self.was) && (self.is_full || self.page.is_for_agents());
        if !was_own_source
            && (self.is_suggestion(&sentence, was_right) || self.is_generated(&sentence, earlier))
        {
            return Ok(false);
        }
        Ok(!self.is_output_of_its_command()
            && !self.was_a_binary()
            && !self.comes_and_goes()
            && !self.line_came_first()?)
    }

    pub fn confidence(&self) -> Confidence {
        if self.mention.is_printed || self.page.mentions.iter().any(|line| self.is_made_by(line)) {
            Confidence::Low
        } else if self.is_specific() {
            Confidence::High
        } else if !self.is_full && self.page.is_apart_from(&self.was) {
            Confidence::Low
        } else {
            Confidence::Normal
        }
    }

    fn parts(&self) -> usize {
        self.written.split(['/', '\\']).count()
    }

    /// It could hardly be anything but this project's path.
    fn is_specific(&self) -> bool {
        self.is_full && self.parts() > 1
    }

    /// Long after the change, a line that has been rewritten may mean what it says. And a path that is the end of one
    /// that still exists may be shortened, or a convention that each of the users' projects follows.
    fn may_be_intended(&self, earlier: Earlier) -> bool {
        let page = self.page;
        let lookalikes = self.project.tree.present_like(self.written).count();
        if self.went_recently {
            let was_under_page = self.is_full
                && page.path.contains('/')
                && is_inside(&self.was, tree::folder(&page.path));
            return lookalikes > 1 && !page.is_for_developers() && !was_under_page;
        }
        let is_rewritten = earlier.is_rewritten();
        if page.is_for_agents() {
            return is_rewritten && lookalikes > 0;
        }
        is_rewritten
            || lookalikes > 0
            || (!page.is_for_developers() && self.project.history.days_since(self.gone) > 365)
    }

    /// Not `before/after`, a route or a value in a sample.
    fn reads_as_a_path(&self, was_right: bool) -> bool {
        let tree = &self.project.tree;
        let form = self.mention.form;
        if self.text.starts_with('/') && !self.was_a_file {
            return self.is_specific() && form == MentionForm::Span && was_right;
        }
        let is_plainly_a_path = self.was_a_file || self.text.ends_with('/');
        // An import path holds when a folder becomes one file.
        if !is_plainly_a_path
            && tree
                .files_starting_with(&format!("{}.", self.was))
                .next()
                .is_some()
        {
            return false;
        }
        match form {
            MentionForm::Prose if !is_plainly_a_path => {
                self.is_specific()
                    && (self.parts() > 2 || (was_right && tree.has(tree::folder(&self.was))))
            }
            MentionForm::Sample => self.is_specific() && was_right && self.page.is_for_developers(),
            MentionForm::Drawing => self.drawing_is_of_this_project(),
            MentionForm::Shell if self.may_be_sample_output() => false,
            _ => is_plainly_a_path || self.parts() > 1,
        }
    }

    /// A user's manual shows what programs print, with whatever files were at hand.
    fn may_be_sample_output(&self) -> bool {
        let mut words = self.mention.text.split_whitespace();
        let program = words.find(|word| *word != "$").unwrap_or_default();
        let is_a_command = is_listed(program, RUNNERS) || program.starts_with("./");
        !is_a_command && !self.page.is_for_developers() && !self.went_recently
    }

    /// Whether two thirds of the drawing's entries are, or once were, in this project.
    fn drawing_is_of_this_project(&self) -> bool {
        let tree = &self.project.tree;
        let resolves = |path: &str| {
            self.page
                .resolve(path)
                .any(|path| tree.has(&path) || tree.had(&path))
        };
        let (mut entries, mut known) = (0, 0);
        for entry in self
            .page
            .mentions
            .iter()
            .filter(|entry| entry.block == self.mention.block)
        {
            let path = entry.text.trim_matches('/');
            entries += 1;
            if resolves(path)
                || !tree
                    .present_like(path)
                    .chain(tree.gone_like(path))
                    .all(tree::is_sample)
                || path
                    .split_once('/')
                    .is_some_and(|(_, below_top)| resolves(below_top))
            {
                known += 1;
            }
        }
        known * 3 >= entries * 2
    }

    /// Not a path of the same name in the reader's own project, or in another.
    fn is_this_projects(&self, was_right: bool) -> bool {
        let for_developers = self.page.is_for_developers();
        let is_urgent = self.went_recently || self.page.is_for_agents();
        let is_bare_name = self.parts() == 1;
        if is_tool_setting(self.written) {
            return self.is_full && was_right && for_developers && (is_urgent || !is_bare_name);
        }
        if is_bare_name && is_common_file(file_name(&self.was)) {
            return self.is_full && was_right && is_urgent;
        }
        if !for_developers && self.is_a_convention() {
            return false;
        }
        if self.is_specific() {
            return true;
        }
        let was_a_sample = tree::is_sample(&self.was) && !tree::is_sample(&self.page.path);
        if !self.is_full && (was_a_sample || tree::is_foreign(&self.was)) {
            return was_right && tree::is_test(self.text);
        }
        if !self.is_full && !self.was_a_file && is_bare_name {
            return was_right && for_developers && is_urgent;
        }
        if is_urgent {
            return was_right || for_developers;
        }
        // A short name that has outlived its file for long is most often right for some other reason.
        self.was_a_file
            && tree::is_source(&self.was)
            && (for_developers || !is_bare_name)
            && self.project.tree.gone_like(self.written).count() == 1
            && !self
                .project
                .is_named_more_now(self.page, self.text, self.gone)
    }

    /// A framework lays itself out as its users do. Its sample projects show which folders those are.
    fn is_a_convention(&self) -> bool {
        let tree = &self.project.tree;
        let is_in_samples = |path| {
            tree.present_like(path)
                .filter(|found| tree::is_sample(found))
                .count()
                > 2
        };
        let folder = tree::folder(&self.was);
        // Every project has a `src`, so a top folder counts only once this one has given it up.
        is_in_samples(&self.was)
            || ((folder.contains('/') || !tree.has(folder)) && is_in_samples(folder))
    }

    /// Whether the sentence offers a name for the reader to adopt, and nothing ties that name to the removed path.
    fn is_suggestion(&self, sentence: &Sentence, was_right: bool) -> bool {
        let just_broke =
            self.is_full && was_right && self.page.is_about_the_work() && self.went_recently;
        let is_tied =
            just_broke || (self.is_specific() && (was_right || self.page.is_for_agents()));
        !is_tied && sentence.suggests()
    }

    /// Whether the sentence or the code treats it as made at run time.
    fn is_generated(&self, sentence: &Sentence, earlier: Earlier) -> bool {
        // Instructions that spoke of generating it while git held the file meant one that is committed.
        let was_committed =
            self.page.is_for_agents() && self.is_specific() && earlier == Earlier::SameLine;
        (!was_committed && sentence.is_about_making())
            || self
                .project
                .code
                .makes(self.written, self.gone, &self.project.history)
    }

    /// The command that names it writes it, or runs a package's script of that name.
    fn is_output_of_its_command(&self) -> bool {
        let words: Vec<&str> = self.mention.command().split([' ', '=']).collect();
        let writes_it = |pair: &[&str]| {
            is_listed(pair[0], "-o --output >") && file_name(pair[1]) == file_name(self.text)
        };
        self.mention.form == MentionForm::Shell
            && (words.windows(2).any(writes_it)
                || self
                    .mention
                    .text
                    .contains(&format!("npm run {}", self.text)))
    }

    /// Whether a command has the reader make this very path.
    fn is_made_by(&self, line: &Mention) -> bool {
        let words = line
            .command()
            .split_whitespace()
            .filter(|word| !word.starts_with('-'));
        line.form == MentionForm::Shell
            && words.clone().zip(words.skip(1)).any(|(verb, path)| {
                is_listed(verb, "mkdir tee >")
                    && path.trim_start_matches("./").trim_matches('/') == self.written
            })
    }

    /// A program that was once committed by mistake, and that each reader builds.
    fn was_a_binary(&self) -> bool {
        let history = &self.project.history;
        if self.went_recently || !matches!(tree::extension(&self.was), "" | "exe") {
            return false;
        }
        let last = history.blob_at(&self.was, self.gone.saturating_sub(1));
        last.is_some_and(|blob| history.text(blob).is_ok_and(|text| text.contains('\0')))
    }

    /// A note for the next changelog or its like, which each change adds and each release takes away.
    fn comes_and_goes(&self) -> bool {
        let versions = self.project.history.versions(&self.was);
        let deletions = versions
            .iter()
            .filter(|version| version.content == Content::Gone);
        phrasing::is_changelog_fragment(&self.was) || deletions.count() > 3
    }

    /// A short name that the page had before the project had any such file is not that file's.
    fn line_came_first(&self) -> Result<bool> {
        let SweptProject { tree, history, .. } = self.project;
        if self.is_full || self.page.is_for_agents() || !self.was_a_file {
            return Ok(false);
        }
        let added = tree
            .gone_like(file_name(&self.was))
            .filter_map(|path| history.born_at(path))
            .min();
        match added.and_then(|added| self.project.page_before(self.page, added)) {
            Some(blob) => Ok(history.text(blob)?.contains(self.page.line(self.offset()))),
            None => Ok(false),
        }
    }
}

/// Tools keep their settings under a dot, in each project that uses them.
fn is_tool_setting(path: &str) -> bool {
    path.starts_with('.') && !starts_with_any(path, &[".github/", "..", ".env."])
}

fn is_common_file(name: &str) -> bool {
    is_listed(name, COMMON_FILES) || name.contains(".config.") || name.ends_with(".d.ts")
}
