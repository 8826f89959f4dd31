//! Identifiers that the code once defined and no longer has.

use std::collections::{BTreeMap, HashSet};

use anyhow::Result;

use super::code::{self, Words};
use super::definition::{Ownership, is_compound, ownership};
use super::finding::{ReferenceKind, StaleReference};
use super::mentions::{Mention, MentionForm};
use super::pages::{DocPage, Earlier};
use super::past_code::{self, Sighting};
use super::project::SweptProject;
use super::sentence::Sentence;
use super::{packages, tree, wording};
use crate::syntax::paths::file_name;
use crate::syntax::scan::{is_listed, span, split_while};
use crate::sys::parallel;

pub fn find(project: &SweptProject) -> Result<Vec<StaleReference>> {
    let mut uses: BTreeMap<&str, Vec<(&DocPage, &Mention)>> = BTreeMap::new();
    for (page, mention) in project.mentions() {
        for name in candidates(mention) {
            uses.entry(name).or_default().push((page, mention));
        }
    }
    for name in in_todays_code(project, &Words::new(uses.keys().copied())) {
        uses.remove(name);
    }
    let mut findings = Vec::new();
    if uses.is_empty() {
        return Ok(findings);
    }
    let sightings = past_code::search(project, &Words::new(uses.keys().copied()))?;
    for (name, mut uses) in uses {
        if let Some(seen) = sightings.get(name) {
            uses.retain(|(page, mention)| may_mean(name, seen, page, mention));
            findings.extend(stale_uses(project, name, seen, &uses)?);
        }
    }
    Ok(findings)
}

/// Those of `uses` that are wrong to use a name which the code had.
fn stale_uses(
    project: &SweptProject,
    name: &str,
    seen: &Sighting,
    uses: &[(&DocPage, &Mention)],
) -> Result<Vec<StaleReference>> {
    let history = &project.history;
    let mut findings = Vec::new();
    let is_minor = seen.ownership == Ownership::Weak;
    let names_a_file = project.tree.has_like(name);
    if uses.is_empty() || (names_a_file && (is_minor || !is_compound(name))) {
        return Ok(findings);
    }
    let Some(gone) = history.lost_after(seen.path, seen.version, |old| is_used_in(old, name))?
    else {
        return Ok(findings);
    };
    history.load(
        uses.iter()
            .filter_map(|(page, _)| project.page_before(page, gone)),
    )?;
    let went_recently = history.is_recent(gone);
    // A name may live on unseen: put together at run time, or in a dependency that the code has stopped calling.
    // So may whatever nobody has missed in a year.
    let may_live_on = is_minor
        || names_a_file
        || history.days_since(gone) > 365
        || uses.iter().any(|(page, _)| {
            project.is_named_more_now(page, name, gone) || defines_for_itself(page, name)
        })
        || (!went_recently && project.code.has_anywhere(name));
    let removed = RemovedName {
        name,
        is_minor,
        went_recently,
        may_live_on,
    };

    let new_packages = packages::added(project, seen.path, gone)?;
    let file_went = history.gone_at(seen.path) == Some(gone);
    let moved_to_package = file_went
        && (new_packages
            .iter()
            .any(|package| packages::is_named_after(package, seen.path))
            || packages::was_split_off(project, seen.path));
    // Weaker signs of the same: a setting that left with its whole script, and a name that went as one package came.
    let may_have_moved = (file_went && name == name.to_uppercase()) || new_packages.len() == 1;

    for (page, mention) in uses {
        let earlier = project.earlier(page, mention, name, gone)?;
        if !removed.is_stale_in(page, mention, earlier) || is_imported(project, mention) {
            continue;
        }
        let is_doubtful = moved_to_package
            || (may_have_moved && !removed.is_urgent_in(page))
            || (is_minor && page.is_apart_from(seen.path));
        let finding = StaleReference::new(
            ReferenceKind::Identifier,
            page,
            mention.offset_of(name),
            name,
        )
        .doubtful_if(is_doubtful);
        findings.push(project.dated(finding, &wording::name_removed(seen.path), gone));
    }
    Ok(findings)
}

struct RemovedName<'a> {
    name: &'a str,
    /// It was a field, a variable or a key.
    is_minor: bool,
    went_recently: bool,
    may_live_on: bool,
}

impl RemovedName<'_> {
    fn is_urgent_in(&self, page: &DocPage) -> bool {
        self.went_recently || page.is_for_agents()
    }

    fn is_stale_in(&self, page: &DocPage, mention: &Mention, mut earlier: Earlier) -> bool {
        let sentence = Sentence::around(page, mention, self.name);
        if !self.is_urgent_in(page)
            && (self.may_live_on || earlier.is_rewritten() || is_placeholder(page, mention))
        {
            return false;
        }
        // A use that was written after the name went must be unmistakable.
        let is_unmistakable =
            !self.is_minor && mention.form == MentionForm::Span && is_compound(self.name);
        if earlier == Earlier::Nothing && (!is_unmistakable || sentence.suggests()) {
            return false;
        }
        if !self.went_recently {
            // A plain word may be the language's own.
            let is_plain_word = self.name.chars().all(char::is_lowercase)
                && !mention.text.contains(['(', '.', ':']);
            if is_plain_word || (mention.block.is_empty() && sentence.gives_an_example()) {
                return false;
            }
            // A minor name is common enough to have been in the line for some other reason all along.
            if self.is_minor {
                earlier = Earlier::Nothing;
            }
        }
        !sentence.excuses(earlier)
    }
}

fn is_placeholder(page: &DocPage, mention: &Mention) -> bool {
    match mention.form {
        // Samples are full of made-up names and other libraries'. A README's are meant to run as they are.
        MentionForm::Sample => !file_name(&page.path).starts_with("README"),
        // What a program once printed.
        MentionForm::Shell => !page.is_for_developers() && !mention.text.contains(['(', '=', '$']),
        _ => false,
    }
}

/// reStructuredText's `Name <package.module.Name>`, of a package that is not in this project.
fn is_imported(project: &SweptProject, mention: &Mention) -> bool {
    if let Some(text) = mention.text.strip_suffix('>')
        && let Some((_, target)) = text.split_once(" <")
        && let Some((package, _)) = target.split_once('.')
    {
        return !package.is_empty() && !project.tree.has_like(package);
    }
    false
}

/// The words of a mention that are shaped like a name in code.
fn candidates(mention: &Mention) -> Vec<&str> {
    let mut names = Vec::new();
    if matches!(mention.form, MentionForm::Link | MentionForm::Drawing) {
        return names;
    }
    let text = &mention.text;
    for word in text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_') {
        // `SHOP_` is only the start of a name.
        if word.len() <= 2 || (word.ends_with('_') && !word.starts_with("__")) {
            continue;
        }
        let at = span(text, word);
        let (before, after) = (&text[..at.start], &text[at.end..]);
        let fills_a_span = mention.form == MentionForm::Span
            && !before.contains(' ')
            && (after.is_empty()
                || (after.starts_with(['(', '.', ':', '<']) && !after.starts_with(": ")));
        if (is_compound(word) || fills_a_span || after.starts_with("()"))
            && !is_in_a_path(before, after)
        {
            names.push(word);
        }
    }
    names
}

/// Whether the word between these is part of a path, a URL or a name with hyphens.
fn is_in_a_path(before: &str, after: &str) -> bool {
    let ending = split_while(after, |c| c.is_ascii_alphanumeric() || c == '.')
        .0
        .trim_end_matches('.');
    before.ends_with(['/', '-', '\\'])
        || before
            .rsplit(' ')
            .next()
            .is_some_and(|word| word.contains("://"))
        || (after.starts_with(['/', '*', '-']) && !after.starts_with("->"))
        || is_listed(tree::extension(ending), "json yaml yml toml txt html css")
        || tree::is_source(ending)
        || tree::is_prose(ending)
}

fn is_used_in(source: &str, name: &str) -> bool {
    source
        .match_indices(name)
        .any(|(at, _)| code::is_used(source.as_bytes(), at, name.len()))
}

/// Whether this place on a page can be taken for the name that the code had.
fn may_mean(name: &str, seen: &Sighting, page: &DocPage, mention: &Mention) -> bool {
    let defined = seen.ownership == Ownership::Defined;
    let capital = name.starts_with(char::is_uppercase);
    match mention.form {
        MentionForm::Span if is_compound(name) => true,
        MentionForm::Span => {
            defined
                && (capital || mention.text.contains(['(', '.', ':']) || page.is_for_developers())
        }
        // "GitHub" is a word.
        MentionForm::Prose => {
            defined
                && (!capital
                    || name.contains('_')
                    || page.is_for_agents()
                    || seen.path.contains(name))
        }
        _ => defined && is_compound(name) && !defines_for_itself(page, name),
    }
}

/// Whether a sample on the page makes the name its own. Setting a constant or a variable of the environment does not.
fn defines_for_itself(page: &DocPage, name: &str) -> bool {
    let enough = if name.starts_with(char::is_uppercase) {
        Ownership::Defined
    } else {
        Ownership::Weak
    };
    name != name.to_uppercase()
        && page
            .body
            .match_indices(name)
            .any(|(at, _)| ownership(page.body.as_bytes(), at, name) >= Some(enough))
}

fn in_todays_code<'a>(project: &SweptProject, words: &Words<'a>) -> HashSet<&'a str> {
    let search = |(_, bytes): &(String, Vec<u8>)| {
        let mut present = HashSet::new();
        words.find(bytes, |word, at| {
            if !present.contains(word) && !code::is_comment(code::line_around(bytes, at).0) {
                present.insert(word);
            }
        });
        present
    };
    parallel::compute(&project.code.0, search)
        .into_iter()
        .flatten()
        .collect()
}
