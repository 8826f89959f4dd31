//! Paths in prose, code and drawings that history shows to be gone.

use std::collections::HashSet;

use anyhow::Result;

use super::doubt::Footing;
use super::history::{CommitIndex, Content};
use super::mentions::{Mention, MentionForm};
use super::pages::{DocPage, Earlier};
use super::phrasing::{self, Sentence};
use super::tree::{self, file_name, join};
use super::{ReferenceKind, StaleReference, SweptProject};
use crate::sys::process;
use crate::sys::text::is_han;

/// Files that most projects have, so that a page which names one seldom means this project's.
const EVERYONES: &str = "package.json package-lock.json yarn.lock pnpm-lock.yaml bun.lockb bun.lock tsconfig.json \
    jsconfig.json requirements.txt setup.py setup.cfg pyproject.toml poetry.lock Pipfile tox.ini Cargo.lock Cargo.toml \
    go.mod go.sum index.js index.ts index.html __init__.py config.json config.yaml config.yml config.toml settings.json \
    CLAUDE.md AGENTS.md GEMINI.md SKILL.md docker-compose.yml Dockerfile Makefile";

/// A reference that names nothing today, and what it once named.
struct Suspect<'a> {
    page: &'a DocPage,
    mention: &'a Mention,
    text: &'a str,
    was: String,
    gone: CommitIndex,
    /// It gives the whole way from the page or a folder around it, not just the last parts.
    whole: bool,
}

pub fn find(project: &SweptProject) -> Result<Vec<StaleReference>> {
    let mut suspects = Vec::new();
    for page in &project.pages {
        for mention in &page.mentions {
            suspects.extend(
                candidates(mention)
                    .into_iter()
                    .filter_map(|text| suspect(project, page, mention, text)),
            );
        }
    }
    project.history.load(
        suspects
            .iter()
            .filter_map(|suspect| project.page_before(suspect.page, suspect.gone)),
    )?;
    let ignored = ignored(project, suspects.iter().map(|suspect| &*suspect.was))?;
    let (mut findings, mut last_reported) = (Vec::new(), None);
    for suspect in suspects
        .iter()
        .filter(|suspect| !ignored.contains(&suspect.was))
    {
        if !last_reported.is_some_and(|folder| suspect.is_drawn_inside(folder))
            && suspect.is_stale(project)?
        {
            let Suspect {
                page,
                mention,
                text,
                was,
                gone,
                ..
            } = suspect;
            let finding = project.went(
                StaleReference::new(ReferenceKind::Path, page, mention.offset_of(text), text),
                was,
                *gone,
            );
            // A line that gives both places is telling of the move.
            let tells = |new: &String| {
                let end = new
                    .rmatch_indices('/')
                    .nth(1)
                    .map_or(&**new, |(at, _)| &new[at + 1..]);
                let end = if text.contains('/') {
                    end
                } else {
                    file_name(new)
                };
                !text.contains(end)
                    && end.contains(['/', '.'])
                    && page.line(mention.offset_of(text)).contains(end)
            };
            let same_name =
                |new: &String| file_name(new) == *text && mention.form != MentionForm::Shell;
            if !finding
                .moved_to
                .as_ref()
                .is_some_and(|new| tells(new) || same_name(new))
            {
                findings.push(StaleReference {
                    footing: suspect.footing(),
                    ..finding
                });
                last_reported = Some(suspect);
            }
        }
    }
    Ok(findings)
}

/// The pieces of a mention that are shaped like a path.
fn candidates(mention: &Mention) -> Vec<&str> {
    let text = mention.text.trim();
    match mention.form {
        MentionForm::Link => return Vec::new(),
        MentionForm::Drawing => return vec![text],
        _ if !text.contains(['/', '.', '\\']) && !text.ends_with("file") => return Vec::new(),
        MentionForm::Span | MentionForm::Shell | MentionForm::Sample if is_import(text) => {
            return Vec::new();
        }
        _ => {}
    }
    let apart = |c: char| !c.is_alphanumeric() && !"/\\._-~$@*{}<>+%:".contains(c);
    let local = text.split_whitespace().map(|word| {
        word.split("http")
            .next()
            .filter(|_| word.contains("://"))
            .unwrap_or(word)
    });
    let mut words: Vec<&str> = local.flat_map(|word| word.split(apart)).collect();
    // Chinese sets no space around a path, yet a path may be Chinese too.
    for word in words
        .clone()
        .into_iter()
        .filter(|word| !word.is_ascii() && mention.form != MentionForm::Span)
    {
        words.push(word.trim_matches(is_han));
        words.extend(
            word.split(is_han)
                .filter(|part| !part.starts_with(['/', '.']) && !part.ends_with('/')),
        );
    }
    if mention.form == MentionForm::Span && text.contains([' ', '[', '(']) {
        words.push(text);
    }
    let words = words.into_iter().filter_map(|word| word.split(':').next());
    // `@docs/use.md` takes a file in, where `@shop/core` is a package.
    let words =
        words.filter(|word| !word.starts_with('@') || word.contains('.') || word.ends_with('/'));
    let words = words.map(|word| word.trim_start_matches('@').trim_end_matches(['.', '*']));
    let shaped = |word: &&str| {
        word.contains(['/', '.', '\\'])
            || (mention.form == MentionForm::Span && word.len() > 4 && word.ends_with("file"))
    };
    words
        .filter(shaped)
        .filter(|word| !word.starts_with(['~', '$']) && word.contains(char::is_alphanumeric))
        .collect()
}

fn is_import(line: &str) -> bool {
    ["import ", "#include", "use "]
        .iter()
        .any(|start| line.starts_with(start))
        || ["require(", "import(", " from '", " from \""]
            .iter()
            .any(|part| line.contains(part))
}

fn suspect<'a>(
    project: &SweptProject,
    page: &'a DocPage,
    mention: &'a Mention,
    text: &'a str,
) -> Option<Suspect<'a>> {
    let tree = &project.tree;
    let slashed = text.replace('\\', "/");
    let path = slashed
        .strip_prefix(&*tree.root.to_string_lossy())
        .unwrap_or(&slashed);
    let tail = path
        .trim_start_matches("../")
        .trim_start_matches("./")
        .trim_matches('/');
    tree.gone_like(file_name(tail)).next()?;
    // A drawing's top entry is often the project's own name.
    let is_known = |top: &str| {
        let former = tree
            .gone_like(top)
            .filter(|_| !project.is_published_as(top));
        tree.present_like(top)
            .chain(former)
            .any(|found| !tree::is_sample(found))
    };
    let below_top = tail
        .split_once('/')
        .filter(|(top, _)| mention.form == MentionForm::Drawing && !is_known(top));
    let spellings = [path].into_iter().chain(below_top.map(|(_, rest)| rest));
    let readings: Vec<String> = spellings
        .flat_map(|path| page.bases().filter_map(move |base| join(base, path)))
        .collect();
    if readings.iter().any(|reading| tree.on_disk(reading)) {
        return None;
    }
    let whole = readings.into_iter().find(|reading| tree.had(reading));
    let is_beside = |was: &str| {
        (tree::is_source(was) || page.is_for_developers())
            && tree::folder(was) == tree::folder(&page.path)
    };
    // The last parts of a path that is there will do, unless they were once the whole way to another.
    let led_there = |was: &String| match mention.form {
        MentionForm::Drawing => false,
        MentionForm::Shell => true,
        _ => {
            path.trim_end_matches('/').contains('/')
                || (is_beside(was)
                    && project
                        .history
                        .gone_at(was)
                        .is_some_and(|at| project.history.is_recent(at)))
        }
    };
    if tree.present_like(tail).next().is_some() && !whole.as_ref().is_some_and(led_there) {
        return None;
    }
    let gone_at = |path: &str| project.history.gone_at(path);
    let by_tail = || {
        tree.gone_like(tail)
            .filter(|_| !path.starts_with('/'))
            .max_by_key(|gone| gone_at(gone))
    };
    // A bare name held for as long as the file did, wherever it had moved to.
    let outlived = |was: &str| {
        by_tail().is_some_and(|last| !tree::is_sample(last) && gone_at(last) > gone_at(was))
    };
    let whole = whole.filter(|was| path.contains('/') || !outlived(was));

    let was = whole.clone().or_else(|| by_tail().map(str::to_owned))?;
    let gone = gone_at(&was)?;
    let text = if mention.form == MentionForm::Drawing {
        drawn_name(page, mention)
    } else {
        text
    };
    Some(Suspect {
        page,
        mention,
        text,
        was,
        gone,
        whole: whole.is_some(),
    })
}

/// As much of an entry's path as stands on its own line.
fn drawn_name<'a>(page: &DocPage, mention: &'a Mention) -> &'a str {
    let mut tails = [0]
        .into_iter()
        .chain(mention.text.match_indices('/').map(|(at, _)| at + 1))
        .map(|at| &mention.text[at..]);
    tails
        .find(|tail| page.line(mention.at).contains(tail))
        .unwrap_or(&mention.text)
}

impl Suspect<'_> {
    /// The path as it is written, or as a drawing builds it up.
    fn written(&self) -> &str {
        let written = if self.mention.form == MentionForm::Drawing {
            &self.mention.text
        } else {
            self.text
        };
        written.trim_start_matches("./").trim_matches('/')
    }

    fn parts(&self) -> usize {
        self.written().split(['/', '\\']).count()
    }

    /// It could hardly be anything but this project's path.
    fn is_specific(&self) -> bool {
        self.whole && self.parts() > 1
    }

    fn footing(&self) -> Footing {
        match () {
            () if self.mention.is_printed
                || self
                    .page
                    .mentions
                    .iter()
                    .any(|other| self.is_made_by(other)) =>
            {
                Footing::Shaky
            }
            () if self.is_specific() => Footing::Firm,
            () if !self.whole && self.page.is_apart_from(&self.was) => Footing::Shaky,
            () => Footing::Usual,
        }
    }

    /// The command that names it writes it, or runs a package's script of that name.
    fn is_no_input(&self) -> bool {
        let words: Vec<&str> = self.mention.command().split([' ', '=']).collect();
        let writes = |pair: &[&str]| {
            ["-o", "--output", ">"].contains(&pair[0]) && file_name(pair[1]) == file_name(self.text)
        };
        self.mention.form == MentionForm::Shell
            && (words.windows(2).any(writes)
                || self
                    .mention
                    .text
                    .contains(&format!("npm run {}", self.text)))
    }

    /// Whether a command has the reader make this very path.
    fn is_made_by(&self, line: &Mention) -> bool {
        let words = || {
            line.command()
                .split_whitespace()
                .filter(|word| !word.starts_with('-'))
        };
        let makes = |(verb, path): (&str, &str)| {
            ["mkdir", "tee", ">"].contains(&verb)
                && path.trim_start_matches("./").trim_matches('/') == self.written()
        };
        line.form == MentionForm::Shell && words().zip(words().skip(1)).any(makes)
    }

    /// What a drawing shows in a folder that has gone is no further fault.
    fn is_drawn_inside(&self, folder: &Self) -> bool {
        let same_drawing =
            self.page.path == folder.page.path && self.mention.block == folder.mention.block;
        self.mention.form == MentionForm::Drawing
            && same_drawing
            && tree::inside(&self.was, &folder.was)
    }

    fn is_stale(&self, project: &SweptProject) -> Result<bool> {
        let &Self {
            page,
            mention,
            text,
            ..
        } = self;
        let earlier = project.earlier(page, mention, text, self.gone)?;
        let was_true = earlier >= Earlier::Reference;
        let sentence = Sentence::around(page, mention, text);
        let own_source =
            (self.whole || page.is_for_agents()) && was_true && tree::is_source(&self.was);
        // Instructions that spoke of generating while git held the file were not telling of one made at run time.
        let was_kept = page.is_for_agents() && self.is_specific() && earlier == Earlier::SameLine;
        let made = || {
            (!was_kept && sentence.is_about_making())
                || project
                    .code
                    .makes(self.written(), self.gone, &project.history)
        };
        let was_there = self.whole
            && was_true
            && page.is_about_the_work()
            && project.history.is_recent(self.gone);
        let real =
            own_source || was_there || (self.is_specific() && (was_true || page.is_for_agents()));
        // Long after the change, a line that has been rewritten may mean what it says. And a path that is the end of one
        // still there may be shortened, or a convention that each of the users' projects follows.
        let untouched = matches!(earlier, Earlier::SameLine | Earlier::Unknown);
        let namesakes = project.tree.present_like(self.written()).count();
        let has_namesake = namesakes > 0;
        let for_users = !page.is_for_developers() && project.history.days_since(self.gone) > 365;
        let is_its_own = self.whole
            && page.path.contains('/')
            && tree::inside(&self.was, tree::folder(&page.path));
        let stands = match page.is_for_agents() {
            _ if project.history.is_recent(self.gone) => {
                namesakes < 2 || page.is_for_developers() || is_its_own
            }
            true => untouched || !has_namesake,
            false => untouched && !has_namesake && !for_users,
        };
        Ok(stands
            && self.reads_as_a_path(project, was_true)
            && self.is_ours(project, was_true)
            && !sentence.excuses(earlier)
            && (real || !sentence.suggests())
            && (own_source || !made())
            && !self.is_no_input()
            && !self.was_built(project)
            && !self.comes_and_goes(project)
            && !self.came_first(project)?)
    }

    /// A note for the next changelog or its like, which each change adds and each release takes away.
    fn comes_and_goes(&self, project: &SweptProject) -> bool {
        let deletions = project
            .history
            .versions(&self.was)
            .iter()
            .filter(|version| version.content == Content::Gone);
        phrasing::is_a_fragment(&self.was) || deletions.count() > 3
    }

    /// A short name that the page had before the project had any such file is not that file's.
    fn came_first(&self, project: &SweptProject) -> Result<bool> {
        let history = &project.history;
        let namesakes = project.tree.gone_like(file_name(&self.was));
        let born = namesakes.filter_map(|path| history.born_at(path)).min();
        let before = born
            .filter(|_| !self.whole && !self.page.is_for_agents() && history.was_a_file(&self.was))
            .and_then(|born| project.page_before(self.page, born));
        before.map_or(Ok(false), |blob| {
            history.with_text(blob, |old| {
                old.contains(self.page.line(self.mention.offset_of(self.text)))
            })
        })
    }

    /// A program that was once committed by mistake, and that each reader builds.
    fn was_built(&self, project: &SweptProject) -> bool {
        let history = &project.history;
        let program =
            ["", "exe"].contains(&tree::extension(&self.was)) && !history.is_recent(self.gone);
        let last = history
            .blob_at(&self.was, self.gone.saturating_sub(1))
            .filter(|_| program);
        last.is_some_and(|blob| {
            history
                .with_text(blob, |text| text.contains('\0'))
                .unwrap_or(false)
        })
    }

    /// Not `before/after`, a route or a value in a sample.
    fn reads_as_a_path(&self, project: &SweptProject, was_true: bool) -> bool {
        let is_file = project.history.was_a_file(&self.was);
        let marked = is_file || self.text.ends_with('/');
        match self.mention.form {
            form if self.text.starts_with('/') && !is_file => {
                self.is_specific() && form == MentionForm::Span && was_true
            }
            // An import path holds when a folder becomes one file.
            _ if !marked
                && project
                    .tree
                    .files
                    .range(format!("{}.", self.was)..format!("{}/", self.was))
                    .next()
                    .is_some() =>
            {
                false
            }
            MentionForm::Prose if !marked => {
                self.is_specific()
                    && (self.parts() > 2 || was_true && project.tree.has(tree::folder(&self.was)))
            }
            MentionForm::Sample => self.is_specific() && was_true && self.page.is_for_developers(),
            // A user's manual shows what programs print, with whatever files were at hand.
            MentionForm::Shell
                if !self.page.is_for_developers() && !project.history.is_recent(self.gone) =>
            {
                let program = self
                    .mention
                    .text
                    .split_whitespace()
                    .find(|word| *word != "$")
                    .unwrap_or_default();
                let runs = [
                    "python", "python3", "node", "bash", "sh", "source", "cd", "cp", "docker",
                ];
                (runs.contains(&program) || program.starts_with("./"))
                    && (marked || self.parts() > 1)
            }
            MentionForm::Drawing => draws_this_project(project, self.page, self.mention),
            _ => marked || self.parts() > 1,
        }
    }

    /// A framework lays itself out as its users do. Its sample projects show which folders those are.
    fn is_a_convention(&self, project: &SweptProject) -> bool {
        let is_shared = |path: &str| {
            project
                .tree
                .present_like(path)
                .filter(|found| tree::is_sample(found))
                .count()
                > 2
        };
        let folder = tree::folder(&self.was);
        // Every project has a `src`, so a top folder counts only once this one has given it up.
        let tells = folder.contains('/') || !project.tree.has(folder);
        is_shared(&self.was) || (tells && is_shared(folder))
    }

    /// Not a namesake in the reader's own project, or in another.
    fn is_ours(&self, project: &SweptProject, was_true: bool) -> bool {
        let (name, written) = (file_name(&self.was), self.written());
        let (for_developers, lately) = (
            self.page.is_for_developers(),
            project.history.is_recent(self.gone),
        );
        let usual = EVERYONES.split(' ').any(|usual| usual == name)
            || name.contains(".config.")
            || name.ends_with(".d.ts");
        // Tools keep their settings under a dot, in each project that uses them.
        let setting = written.starts_with('.')
            && ![".github/", "..", ".env."]
                .iter()
                .any(|start| written.starts_with(start));
        let sample = tree::is_sample(&self.was) && !tree::is_sample(&self.page.path);
        let is_file = project.history.was_a_file(&self.was);
        let pressing = lately || self.page.is_for_agents();

        match () {
            () if setting => {
                self.whole && was_true && for_developers && (pressing || self.parts() > 1)
            }
            () if usual && self.parts() == 1 => {
                self.whole && was_true && (lately || self.page.is_for_agents())
            }
            () if !for_developers && self.is_a_convention(project) => false,
            () if self.is_specific() => true,
            () if !self.whole && (sample || tree::is_foreign(&self.was)) => {
                was_true && tree::is_test(self.text)
            }
            () if !self.whole && !is_file && self.parts() == 1 => {
                was_true && for_developers && pressing
            }
            () if pressing => was_true || for_developers,
            // A short name that has outlived its file for long is most often right for some other reason.
            () => {
                let own_source =
                    is_file && tree::is_source(&self.was) && (for_developers || self.parts() > 1);
                own_source
                    && project.tree.gone_like(written).count() == 1
                    && !project.has_spread(self.page, self.text, self.gone)
            }
        }
    }
}

/// Whether most of a drawing's entries are, or once were, in this project.
fn draws_this_project(project: &SweptProject, page: &DocPage, entry: &Mention) -> bool {
    let entries: Vec<&str> = page
        .mentions
        .iter()
        .filter(|other| other.block == entry.block)
        .map(|other| other.text.trim_matches('/'))
        .collect();
    let is_here = |path: &str| {
        page.bases()
            .filter_map(|base| join(base, path))
            .any(|path| project.tree.has(&path) || project.tree.had(&path))
    };
    let is_below = |path: &str| {
        project
            .tree
            .present_like(path)
            .chain(project.tree.gone_like(path))
            .any(|found| !tree::is_sample(found))
    };
    let known = entries.iter().filter(|path| {
        is_here(path)
            || is_below(path)
            || path.split_once('/').is_some_and(|(_, rest)| is_here(rest))
    });
    known.count() * 3 >= entries.len() * 2
}

/// Those of the paths that git is told to ignore: they are made on each machine.
pub fn ignored<'a>(
    project: &SweptProject,
    paths: impl Iterator<Item = &'a str>,
) -> Result<HashSet<String>> {
    let as_folder = |path: &str| {
        if project.history.was_a_file(path) {
            ""
        } else {
            "/"
        }
    };
    // git gives up at a path that leads through a symbolic link.
    let can_ask = |path: &&str| !path.contains('\0') && project.tree.gates(path).next().is_none();
    let input: String = paths
        .filter(can_ask)
        .map(|path| format!("./{path}{}\0", as_folder(path)))
        .collect();
    if input.is_empty() {
        return Ok(HashSet::new());
    }
    let mut command = project
        .history
        .git
        .command(&["check-ignore", "--no-index", "--stdin", "-z"]);
    let answer = process::capture(&mut command, input.as_bytes())?.stdout;
    Ok(String::from_utf8_lossy(&answer)
        .split_terminator('\0')
        .map(|path| path[2..].trim_end_matches('/').to_owned())
        .collect())
}
