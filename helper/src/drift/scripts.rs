//! Package scripts, make targets and just recipes that a page tells people to run, and that do not exist.

use anyhow::Result;

use super::finding::{ReferenceKind, StaleReference};
use super::mentions::{Mention, MentionForm};
use super::pages::{DocPage, Earlier};
use super::project::SweptProject;
use super::sentence::Sentence;
use super::tree::{self, Tree, extension, file_name, join};

/// What the package managers do by themselves.
const BUILT_IN: &str = "install add remove update upgrade publish link pack audit init create version x exec dlx deploy setup";

/// A build writes a Makefile from these.
const MAKEFILE_SOURCES: [&str; 6] = [
    "Makefile.am",
    "Makefile.in",
    "Makefile.PL",
    "configure",
    "configure.ac",
    "CMakeLists.txt",
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Runner {
    Package,
    Make,
    Just,
}

impl Runner {
    fn of(path: &str) -> Option<Self> {
        match file_name(path) {
            "package.json" => Some(Self::Package),
            "Makefile" | "makefile" | "GNUmakefile" => Some(Self::Make),
            "justfile" | "Justfile" | ".justfile" => Some(Self::Just),
            _ => None,
        }
    }

    fn including(path: &str) -> Option<Self> {
        let for_make =
            matches!(extension(path), "mk" | "make") || file_name(path).starts_with("Makefile.");
        for_make
            .then_some(Self::Make)
            .or((extension(path) == "just").then_some(Self::Just))
    }

    fn names(self, manifest: &str) -> Vec<String> {
        if self == Self::Package {
            let manifest: serde_json::Value = serde_json::from_str(manifest).unwrap_or_default();
            return manifest["scripts"]
                .as_object()
                .into_iter()
                .flat_map(|scripts| scripts.keys().cloned())
                .collect();
        }
        let rules = manifest
            .lines()
            .filter(|line| !line.starts_with(['\t', '#', '.']))
            .filter_map(|line| line.split_once(':'));
        let heads = rules
            .filter(|(head, rest)| !rest.starts_with('=') || head.starts_with("alias "))
            .map(|(head, _)| head);
        heads
            .flat_map(str::split_whitespace)
            .map(|name| name.trim_start_matches('@').to_owned())
            .collect()
    }
}

/// One command that runs a script.
struct Call<'a> {
    runner: Runner,
    name: &'a str,
    /// From the program's name to the script's.
    text: &'a str,
    /// It can only mean a script: `yarn lint` may also mean a program, and "make sure" nothing at all.
    certain: bool,
    /// An option sends it to another folder.
    elsewhere: bool,
}

/// A file that defines scripts, or one that such a file includes.
struct Manifest<'a> {
    path: &'a str,
    runner: Runner,
    text: String,
    names: Vec<String>,
}

impl Manifest<'_> {
    fn has(&self, name: &str) -> bool {
        self.names.iter().any(|own| own == name)
    }

    /// Whether a pattern, a variable or a file from elsewhere could supply a target.
    fn may_have(&self, target: &str, tree: &Tree) -> bool {
        let fits = |rule: &String| match rule.split_once('%') {
            Some((start, end)) => target.starts_with(start) && target.ends_with(end),
            None => rule
                .split_once('$')
                .is_some_and(|(start, _)| target.starts_with(start)),
        };
        let unseen = |line: &str| {
            let (verb, file) = line
                .trim_start_matches('-')
                .split_once(' ')
                .unwrap_or_default();
            ["include", "import", "mod"].contains(&verb)
                && !file.contains(".env")
                && tree.present_like(file_name(file)).next().is_none()
        };
        self.runner != Runner::Package
            && (self.names.iter().any(fits) || self.text.lines().any(unseen))
    }
}

pub fn find(project: &SweptProject) -> Result<Vec<StaleReference>> {
    let manifest = |path| {
        let (runner, text) = (
            Runner::of(path).or_else(|| Runner::including(path))?,
            project.code.text(path)?,
        );
        Some(Manifest {
            path,
            runner,
            names: runner.names(&text),
            text,
        })
    };
    let manifests: Vec<Manifest> = project
        .tree
        .files
        .iter()
        .filter_map(|path| manifest(path))
        .collect();
    let mut findings = Vec::new();
    for page in &project.pages {
        for mention in page.mentions.iter().filter(|mention| {
            matches!(
                mention.form,
                MentionForm::Span | MentionForm::Shell | MentionForm::Prose
            )
        }) {
            for call in calls(mention) {
                let manifests: Vec<&Manifest> = manifests
                    .iter()
                    .filter(|manifest| manifest.runner == call.runner)
                    .collect();
                findings.extend(check(project, &manifests, page, mention, &call)?);
            }
        }
    }
    Ok(findings)
}

fn calls(mention: &Mention) -> Vec<Call<'_>> {
    let text = mention.text.split(" #").next().unwrap_or_default();
    let in_prose = mention.form == MentionForm::Prose;
    let starts_a_command = |start: &usize| {
        let lead = text[..*start].trim_end();
        let after_setting = lead
            .rsplit(' ')
            .next()
            .is_some_and(|word| word == "sudo" || (word.contains('=') && lead.len() < *start));
        let opens =
            lead.is_empty() || lead.ends_with(['$', '>', '&', ';', '|', '(']) || after_setting;
        (opens || in_prose)
            && !lead.starts_with('#')
            && !text[..*start].ends_with(|c: char| c.is_ascii_alphanumeric())
    };
    let programs = ["npm ", "pnpm ", "yarn ", "bun ", "make ", "just "];
    let starts = programs
        .iter()
        .flat_map(|program| text.match_indices(program))
        .map(|(start, _)| start);
    let calls = starts
        .filter(starts_a_command)
        .flat_map(|start| call(&text[start..], in_prose));
    calls.filter(|call| call.certain || !in_prose).collect()
}

/// The scripts that one command runs. make takes several.
fn call(line: &str, in_prose: bool) -> Vec<Call<'_>> {
    let line = line
        .split(|c: char| "&;|)>".contains(c) || in_prose && (!c.is_ascii() || c == ','))
        .next()
        .unwrap_or_default();
    let mut words = line.split_whitespace();
    let program = words.next().unwrap_or_default();
    let runner = match program {
        "make" => Runner::Make,
        "just" => Runner::Just,
        _ => Runner::Package,
    };
    let (mut certain, mut elsewhere, mut calls) =
        (runner != Runner::Package && !in_prose, false, Vec::new());
    while let Some(word) = words.next() {
        match word {
            "-C" | "-f" | "-F" | "-w" | "--filter" | "--prefix" | "--dir" | "--cwd"
            | "--workspace" | "workspace" => {
                elsewhere = words.next().is_some();
            }
            "run" | "run-script" if runner == Runner::Package && !certain => certain = true,
            // A dash by itself leads to a description, as in the output of `make help`.
            "--" | "-" => break,
            _ if word.starts_with('-') => elsewhere |= word.contains('=') || word == "-r",
            _ if word.contains('=') || word.parse::<u32>().is_ok() => {}
            _ => {
                let name = word.trim_end_matches('.');
                let plain = name
                    .chars()
                    .all(|c| c.is_ascii_alphanumeric() || "-_:".contains(c))
                    && !name.ends_with(':');
                let shorthand = match program {
                    "npm" => name == "test" || name == "start",
                    "bun" if name == "test" || name == "build" => false,
                    _ => !BUILT_IN.split(' ').any(|own| own == name),
                };
                if !plain || name.is_empty() || !(certain || shorthand) {
                    break;
                }
                let end = name.as_ptr().addr() - line.as_ptr().addr() + name.len();
                let certain = calls.is_empty()
                    && (certain || (runner == Runner::Package && name.contains(':')));
                calls.push(Call {
                    runner,
                    name,
                    text: &line[..end],
                    certain,
                    elsewhere,
                });
                if runner != Runner::Make {
                    break;
                }
            }
        }
    }
    calls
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

fn check(
    project: &SweptProject,
    manifests: &[&Manifest],
    page: &DocPage,
    mention: &Mention,
    call: &Call,
) -> Result<Option<StaleReference>> {
    let main_in = |folder: &str| {
        manifests
            .iter()
            .find(|one| tree::folder(one.path) == folder && Runner::of(one.path).is_some())
    };
    let end = page.body[mention.at..]
        .find('\n')
        .map_or(page.body.len(), |length| mention.at + length);
    let lead_in = &page.body[mention.passage.start.min(mention.at)..end];
    let entered = lead_in.rsplit_once("cd ").map(|(_, rest)| argument(rest));
    let there =
        entered.and_then(|folder| page.bases().find_map(|base| main_in(&join(base, folder)?)));
    let around: Vec<&Manifest> = there
        .into_iter()
        .chain(page.bases().filter_map(main_in))
        .copied()
        .collect();
    let sent_away = call.elsewhere || (entered.is_some() && there.is_none());
    let holders: Vec<&Manifest> = manifests
        .iter()
        .copied()
        .filter(|one| one.has(call.name))
        .collect();
    let reached = |holder: &&Manifest| {
        let named = || lead_in.contains(file_name(tree::folder(holder.path)));
        sent_away
            || Runner::of(holder.path).is_none()
            || around.iter().any(|one| one.path == holder.path)
            || named()
    };
    // All but npm fall back on a dependency's program.
    let depends = |one: &&Manifest| {
        ['"', '/']
            .iter()
            .any(|start| one.text.contains(&format!("{start}{}\":", call.name)))
    };
    // A page that shows the script is teaching readers to add it.
    let shown = || {
        page.body.contains(&format!("\"{}\": \"", call.name))
            || page.body.contains(&format!("\n{}:", call.name))
    };
    let generates = |folder: &str| {
        let mut sources = MAKEFILE_SOURCES
            .iter()
            .filter_map(|name| join(folder, name));
        main_in(folder).is_none() && sources.any(|source| project.tree.has(&source))
    };
    let beyond_sight = match call.runner {
        Runner::Package => false,
        Runner::Make => call.elsewhere || page.bases().any(generates),
        Runner::Just => call.elsewhere,
    };
    if beyond_sight
        || holders.iter().any(reached)
        || (!call.text.starts_with("npm") && around.iter().any(depends))
        || shown()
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
    let deleted = page
        .bases()
        .flat_map(|base| ["package.json", "Makefile", "justfile"].map(|name| join(base, name)));
    let deleted = deleted
        .flatten()
        .filter(|path| Runner::of(path) == Some(call.runner) && project.tree.had(path));
    let had_it = |old: &str| {
        old.contains(call.name) && call.runner.names(old).iter().any(|name| name == call.name)
    };
    for path in around.iter().map(|one| one.path.to_owned()).chain(deleted) {
        if let Some(gone) = project.history.lost(&path, had_it)? {
            let earlier = project.earlier(page, mention, call.text, gone)?;
            let meant = if holders.is_empty() {
                page.is_for_developers() || earlier > Earlier::Nothing
            } else {
                earlier == Earlier::SameLine
            };
            let pressing = page.is_for_developers() || project.history.is_recent(gone);
            let taken_over = !project.history.is_recent(gone)
                && around
                    .iter()
                    .any(|one| one.may_have(call.name, &project.tree));
            // A page deep in one package seldom means an old script of another's. Or it has sent its reader to the new holder.
            let is_far = around.first().is_some_and(|nearest| nearest.path != path)
                && !page.is_about_the_work();
            let is_another = (is_far && !project.history.is_recent(gone))
                || holders
                    .iter()
                    .any(|holder| is_pointed_to(page, mention, tree::folder(holder.path)));
            let finding = finding.doubtful_if(!pressing || is_another);
            let stale = meant && !taken_over && !sentence.excuses(earlier);
            return Ok(stale
                .then(|| project.dated(finding, &format!("{path} lost `{}`", call.name), gone)));
        }
    }

    // It never existed, so the page must surely mean this project.
    let scaffolds = [
        "npm init",
        "npm create",
        "npx create-",
        "yarn create",
        "bun create",
    ];
    let in_a_new_project = scaffolds
        .iter()
        .any(|command| page.body[..mention.at].contains(command));
    let is_for_here = page.is_about_the_work() || page.bases().count() <= 2;
    let ours = (is_for_here || page.is_for_developers()) && !sent_away && !in_a_new_project;
    let included = manifests
        .iter()
        .filter(|one| Runner::of(one.path).is_none());
    let possible = around
        .iter()
        .chain(included)
        .any(|one| one.may_have(call.name, &project.tree));
    let missing = call.certain && holders.is_empty() && !possible;
    let stale =
        ours && missing && !sentence.excuses(Earlier::Nothing) && !sentence.gives_an_example();
    let nearest = around.first().filter(|_| stale);
    Ok(nearest.map(|manifest| StaleReference {
        evidence: format!("{} has no `{}`", manifest.path, call.name),
        ..finding.doubtful_if(!is_for_here)
    }))
}
