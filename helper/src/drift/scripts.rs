//! Package scripts, make targets and just recipes that a page tells people to run, and that do not exist.

use anyhow::Result;

use super::finding::{ReferenceKind, StaleReference};
use super::history::CommitIndex;
use super::mentions::{Mention, MentionForm};
use super::pages::{DocPage, Earlier};
use super::project::SweptProject;
use super::script_calls::{ScriptCall, calls};
use super::sentence::Sentence;
use super::tree::{self, Tree, extension};
use super::wording;
use crate::syntax::paths::{file_name, join};
use crate::syntax::recipes::{Recipes, Runner};
use crate::syntax::shell::UNKNOWN;
use crate::syntax::shell::table::glob;

/// These start a new project, with scripts of its own.
const SCAFFOLDS: [&str; 5] = [
    "npm init",
    "npm create",
    "npx create-",
    "yarn create",
    "bun create",
];

/// A build writes a Makefile from these.
const MAKEFILE_SOURCES: [&str; 6] = [
    "Makefile.am",
    "Makefile.in",
    "Makefile.PL",
    "configure",
    "configure.ac",
    "CMakeLists.txt",
];

/// A file that defines scripts, or one that such a file includes.
struct ScriptFile<'a> {
    path: &'a str,
    runner: Runner,
    is_included: bool,
    text: String,
    recipes: Recipes,
}

impl<'a> ScriptFile<'a> {
    fn read(project: &SweptProject, path: &'a str) -> Option<Self> {
        let usual = Runner::of_file(file_name(path));
        let runner = match extension(path) {
            "mk" | "make" => Runner::Make,
            "just" => Runner::Just,
            _ if file_name(path).starts_with("Makefile.") => Runner::Make,
            _ => usual?,
        };
        let text = project.code.text(path)?;
        Some(Self {
            path,
            runner,
            is_included: usual.is_none(),
            recipes: Recipes::parse(runner, &text),
            text,
        })
    }

    /// Whether a pattern, a variable or a file from elsewhere could supply a target.
    fn may_have(&self, target: &str, tree: &Tree) -> bool {
        let fits = |name: &String| glob(&name.replace(UNKNOWN, "*").replace('%', "*"), target);
        let is_unseen = |file: &String| !file.contains(".env") && !tree.has_like(file_name(file));
        self.recipes.names().any(fits) || self.recipes.files.keys().any(is_unseen)
    }
}

pub fn find(project: &SweptProject) -> Result<Vec<StaleReference>> {
    let files: Vec<_> = project
        .tree
        .files
        .iter()
        .filter_map(|path| ScriptFile::read(project, path))
        .collect();
    let mut findings = Vec::new();
    for (page, mention) in project.mentions() {
        if matches!(
            mention.form,
            MentionForm::Span | MentionForm::Shell | MentionForm::Prose
        ) {
            for call in calls(mention) {
                findings.extend(check(project, &files, page, mention, &call)?);
            }
        }
    }
    Ok(findings)
}

fn check(
    project: &SweptProject,
    files: &[ScriptFile],
    page: &DocPage,
    mention: &Mention,
    call: &ScriptCall,
) -> Result<Option<StaleReference>> {
    let files = || files.iter().filter(|file| file.runner == call.runner);
    let main_in =
        |folder: &str| files().find(|file| tree::folder(file.path) == folder && !file.is_included);
    let end = page.body[mention.at..]
        .find('\n')
        .map_or(page.body.len(), |length| mention.at + length);
    let lead_in = &page.body[mention.passage.start.min(mention.at)..end];
    let entered = lead_in.rsplit_once("cd ").map(|(_, rest)| argument(rest));
    let there =
        entered.and_then(|folder| page.bases().find_map(|base| main_in(&join(base, folder)?)));
    // The files that the reader's command could come to, nearest first.
    let around: Vec<_> = there
        .into_iter()
        .chain(page.bases().filter_map(main_in))
        .collect();
    let sent_away = call.elsewhere || (entered.is_some() && there.is_none());
    let holders: Vec<_> = files().filter(|file| file.recipes.has(call.name)).collect();

    let is_reached = holders.iter().any(|holder| {
        sent_away
            || holder.is_included
            || around.iter().any(|file| file.path == holder.path)
            || lead_in.contains(file_name(tree::folder(holder.path)))
    });
    // All but npm fall back on a dependency's program.
    let is_dependency = !call.text.starts_with("npm")
        && around.iter().any(|file| {
            ['"', '/']
                .iter()
                .any(|start| file.text.contains(&format!("{start}{}\":", call.name)))
        });
    let is_generated = call.runner == Runner::Make
        && page
            .bases()
            .any(|folder| main_in(folder).is_none() && has_makefile_source(&project.tree, folder));
    let is_out_of_sight = call.elsewhere && call.runner != Runner::Package;
    if is_reached
        || is_dependency
        || is_generated
        || is_out_of_sight
        || shows(page, call.name)
        || follows_another_clone(project, page, mention)
    {
        return Ok(None);
    }

    let finding = StaleReference::new(
        ReferenceKind::Script,
        page,
        mention.offset_of(call.text),
        call.text,
    );
    let sentence = Sentence::around(page, mention, call.text);
    let may_have = |file: &ScriptFile| file.may_have(call.name, &project.tree);
    if let Some((path, gone)) = loss(project, page, call, &around)? {
        let earlier = project.earlier(page, mention, call.text, gone)?;
        let meant = if holders.is_empty() {
            page.is_for_developers() || earlier > Earlier::Nothing
        } else {
            earlier == Earlier::SameLine
        };
        let is_old = !project.history.is_recent(gone);
        if !meant || is_old && around.iter().copied().any(may_have) || sentence.excuses(earlier) {
            return Ok(None);
        }
        // A page deep in one package seldom means an old script of another's. Or it has sent its reader to the new holder.
        let is_far =
            around.first().is_some_and(|nearest| nearest.path != path) && !page.is_about_the_work();
        let is_doubtful = is_old && (is_far || !page.is_for_developers())
            || holders
                .iter()
                .any(|holder| is_pointed_to(page, mention, tree::folder(holder.path)));
        return Ok(Some(project.dated(
            finding.doubtful_if(is_doubtful),
            &wording::script_lost(&path, call.name),
            gone,
        )));
    }

    // It never existed, so the page must surely mean this project.
    let in_a_new_project = SCAFFOLDS
        .iter()
        .any(|command| page.body[..mention.at].contains(command));
    let is_for_here = page.is_about_the_work() || page.bases().count() <= 2;
    let ours = (is_for_here || page.is_for_developers()) && !sent_away && !in_a_new_project;
    let included = files().filter(|file| file.is_included);
    let missing =
        call.certain && holders.is_empty() && !around.iter().copied().chain(included).any(may_have);
    if !ours || !missing || sentence.excuses(Earlier::Nothing) || sentence.gives_an_example() {
        return Ok(None);
    }
    let finding = finding.doubtful_if(!is_for_here);
    Ok(around
        .first()
        .map(|nearest| finding.because(wording::no_script(nearest.path, call.name))))
}

/// The nearest file, present or deleted, that once had the script, and when it lost it.
fn loss(
    project: &SweptProject,
    page: &DocPage,
    call: &ScriptCall,
    around: &[&ScriptFile],
) -> Result<Option<(String, CommitIndex)>> {
    let mut paths: Vec<_> = around.iter().map(|file| file.path.to_owned()).collect();
    for base in page.bases() {
        let usual = call
            .runner
            .files()
            .iter()
            .filter_map(|name| join(base, name));
        paths.extend(usual.filter(|path| project.tree.had(path)));
    }
    let had_it =
        |old: &str| old.contains(call.name) && Recipes::parse(call.runner, old).has(call.name);
    for path in paths {
        if let Some(gone) = project.history.lost(&path, had_it)? {
            return Ok(Some((path, gone)));
        }
    }
    Ok(None)
}

fn has_makefile_source(tree: &Tree, folder: &str) -> bool {
    MAKEFILE_SOURCES
        .iter()
        .filter_map(|name| join(folder, name))
        .any(|source| tree.has(&source))
}

/// A page that shows the script is teaching readers to add it.
fn shows(page: &DocPage, name: &str) -> bool {
    page.body.contains(&format!("\"{name}\": \"")) || page.body.contains(&format!("\n{name}:"))
}

/// Whether this section of the page last had its reader clone a repository with another name.
fn follows_another_clone(project: &SweptProject, page: &DocPage, mention: &Mention) -> bool {
    let Some((_, rest)) = page.body[..mention.at].rsplit_once("git clone ") else {
        return false;
    };
    let address = rest
        .lines()
        .next()
        .unwrap_or_default()
        .split_whitespace()
        .find(|word| word.contains('/'));
    let name = file_name(address.unwrap_or_default().trim_end_matches(['`', '/']))
        .trim_end_matches(".git");
    // The owner is left out, since a page may name the reader's fork.
    let is_plain = !name.is_empty()
        && name
            .chars()
            .all(|c| c.is_alphanumeric() || "-_.".contains(c));
    is_plain
        && !rest.contains("\n## ")
        && project.remotes.contains("url =")
        && !project.is_published_as(name)
        && !project.tree.root.ends_with(name)
}

/// Whether the page has told its reader to go to a folder, or to work from there.
fn is_pointed_to(page: &DocPage, mention: &Mention, folder: &str) -> bool {
    let before = &page.body[..mention.at];
    let places = ["cd ", "from `", "inside `"]
        .iter()
        .flat_map(|lead| before.split(lead).skip(1));
    !folder.is_empty()
        && places
            .filter_map(|rest| join("", argument(rest)))
            .any(|place| place == folder)
}

/// The argument that a text starts with, up to the end of its command or code span.
fn argument(text: &str) -> &str {
    text.split([' ', '\n', '\r', ';', '`'])
        .next()
        .unwrap_or_default()
}
