//! Identifiers that the code once defined and no longer has.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::Result;

use super::claim::{Claim, claim, is_compound};
use super::code::{self, Words};
use super::history::{CommitIndex, Content};
use super::mentions::{Mention, MentionForm};
use super::pages::{DocPage, Earlier};
use super::phrasing::Sentence;
use super::tree::{self, file_name};
use super::{ReferenceKind, StaleReference, SweptProject, packages};
use crate::sys::parallel;

/// How much old code is read. A history with more is read at evenly spaced commits.
const PAST_BYTES: usize = 96 << 20;

/// The last old version of a file in which a name was seen.
#[derive(Clone, Copy)]
struct Sighting<'a> {
    claim: Claim,
    at: CommitIndex,
    path: &'a str,
    version: usize,
}

pub fn find(project: &SweptProject) -> Result<Vec<StaleReference>> {
    let mut places: BTreeMap<&str, Vec<(&DocPage, &Mention)>> = BTreeMap::new();
    for page in &project.pages {
        for mention in &page.mentions {
            candidates(mention)
                .for_each(|name| places.entry(name).or_default().push((page, mention)));
        }
    }
    for name in in_todays_code(project, &Words::new(places.keys().copied())) {
        places.remove(name);
    }

    if places.is_empty() {
        return Ok(Vec::new());
    }
    let sightings = in_past_code(project, &Words::new(places.keys().copied()))?;
    let mut findings = Vec::new();
    for (name, places) in &places {
        if let Some(seen) = sightings.get(name) {
            findings.extend(judge(project, name, seen, places)?);
        }
    }
    Ok(findings)
}

/// The places that are wrong to use a name which the code had.
fn judge(
    project: &SweptProject,
    name: &str,
    seen: &Sighting,
    places: &[(&DocPage, &Mention)],
) -> Result<Vec<StaleReference>> {
    let mut findings = Vec::new();
    let names_a_file = project.tree.present_like(name).next().is_some();
    let places: Vec<_> = places
        .iter()
        .filter(|(page, mention)| may_mean(name, seen, page, mention))
        .collect();
    if places.is_empty() || (names_a_file && (seen.claim == Claim::Weak || !is_compound(name))) {
        return Ok(findings);
    }
    let Some(gone) = project
        .history
        .lost_after(seen.path, seen.version, |old| holds(old, name))?
    else {
        return Ok(findings);
    };
    let added = packages::added(project, seen.path, gone)?;
    let file_went = project.history.gone_at(seen.path) == Some(gone);
    let gave_way = file_went
        && (added
            .iter()
            .any(|package| packages::is_named_after(package, seen.path))
            || packages::was_split_off(project, seen.path));
    project.history.load(
        places
            .iter()
            .filter_map(|(page, _)| project.page_before(page, gone)),
    )?;
    let lately = project.history.is_recent(gone);
    // A name may live on unseen: put together at run time, or in a dependency that the code has stopped calling.
    let lives_on = seen.claim == Claim::Weak
        || places.iter().any(|(page, _)| {
            project.has_spread(page, name, gone) || defines_for_itself(page, name)
        })
        || names_a_file
        || (!lately && project.code.has_anywhere(name));
    // So may whatever nobody has missed in a year.
    let lives_on = lives_on || project.history.days_since(gone) > 365;
    // Less likely so: a setting that left with its whole script, and a name that went as one package came.
    let may_live_on = (file_went && name == name.to_uppercase()) || added.len() == 1;
    for (page, mention) in places {
        let earlier = project.earlier(page, mention, name, gone)?;
        let sentence = Sentence::around(page, mention, name);
        let pressing = lately || page.is_for_agents();
        let plain =
            seen.claim == Claim::Defined && mention.form == MentionForm::Span && is_compound(name);
        let meant = if earlier == Earlier::Nothing {
            pressing && plain && !sentence.suggests()
        } else {
            pressing || (!lives_on && earlier != Earlier::Reference)
        };
        // A plain word may be the language's own.
        let is_a_word = !lately
            && name.chars().all(char::is_lowercase)
            && !mention.text.contains(['(', '.', ':']);
        // Samples are full of placeholders and of other libraries' names. A README's are meant to run as they stand.
        let is_a_placeholder = !pressing
            && match mention.form {
                MentionForm::Sample => !file_name(&page.path).starts_with("README"),
                // What a program once printed.
                MentionForm::Shell => {
                    !page.is_for_developers() && !mention.text.contains(['(', '=', '$'])
                }
                _ => false,
            };
        // A field's or a key's name is common enough to have stood in the line for some other reason all along.
        let excused = sentence.excuses(if seen.claim == Claim::Weak && !lately {
            Earlier::Nothing
        } else {
            earlier
        }) || (!lately && mention.block.is_empty() && sentence.gives_an_example());
        if meant && !is_a_word && !is_a_placeholder && !excused && !is_imported(project, mention) {
            let finding = StaleReference::new(
                ReferenceKind::Identifier,
                page,
                mention.offset_of(name),
                name,
            )
            .shaky_if(
                gave_way
                    || (may_live_on && !pressing)
                    || (seen.claim == Claim::Weak && page.is_apart_from(seen.path)),
            );
            findings.push(project.dated(
                finding,
                &format!("no code has it; it left {}", seen.path),
                gone,
            ));
        }
    }
    Ok(findings)
}

/// reStructuredText's `Name <package.module.Name>`, of a package that is not in this project.
fn is_imported(project: &SweptProject, mention: &Mention) -> bool {
    let target = mention
        .text
        .strip_suffix('>')
        .and_then(|text| text.split_once(" <")?.1.split_once('.'));
    target.is_some_and(|(package, _)| {
        !package.is_empty() && project.tree.present_like(package).next().is_none()
    })
}

/// The words of a mention that are shaped like a name in code.
fn candidates(mention: &Mention) -> impl Iterator<Item = &str> {
    let text = if matches!(mention.form, MentionForm::Link | MentionForm::Drawing) {
        ""
    } else {
        &*mention.text
    };
    let mut at = 0;
    text.as_bytes()
        .split(|&byte| !code::is_word(byte))
        .filter_map(move |word| {
            let (start, end) = (at, at + word.len());
            at = end + 1;
            let word = text.get(start..end).filter(|word| {
                word.len() > 2 && (!word.ends_with('_') || word.starts_with("__"))
            })?;
            let (before, after) = (&text[..start], &text[end..]);
            let alone = mention.form == MentionForm::Span
                && !before.contains(' ')
                && (after.is_empty()
                    || after.starts_with(['(', '.', ':', '<']) && !after.starts_with(": "));
            ((is_compound(word) || alone || after.starts_with("()"))
                && !is_in_a_path(before, after))
            .then_some(word)
        })
}

fn is_in_a_path(before: &str, after: &str) -> bool {
    let ending = after
        .split(|c: char| !c.is_ascii_alphanumeric() && c != '.')
        .next()
        .unwrap_or_default()
        .trim_end_matches('.');
    let data =
        ["json", "yaml", "yml", "toml", "txt", "html", "css"].contains(&tree::extension(ending));
    let hyphened = after.starts_with('-') && !after.starts_with("->");
    before.ends_with(['/', '-', '\\'])
        || before
            .rsplit(' ')
            .next()
            .is_some_and(|word| word.contains("://"))
        || after.starts_with(['/', '*'])
        || hyphened
        || data
        || tree::is_source(ending)
        || tree::is_prose(ending)
}

fn holds(source: &str, name: &str) -> bool {
    source
        .match_indices(name)
        .any(|(at, _)| code::is_used(source.as_bytes(), at, name.len()))
}

/// Whether this place on a page can be taken for the name that the code had.
fn may_mean(name: &str, seen: &Sighting, page: &DocPage, mention: &Mention) -> bool {
    let defined = seen.claim == Claim::Defined;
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
        Claim::Defined
    } else {
        Claim::Weak
    };
    name != name.to_uppercase()
        && page
            .body
            .match_indices(name)
            .any(|(at, _)| claim(page.body.as_bytes(), at, name) >= Some(enough))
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

/// An old version of a source file, and the moments in which it stood.
struct Past<'a> {
    path: &'a str,
    version: usize,
    blob: &'a str,
    stood: std::ops::Range<CommitIndex>,
    /// A deleted file's last version, or one that went lately.
    always_read: bool,
    bytes: usize,
}

fn in_past_code<'a, 'w>(
    project: &'a SweptProject,
    words: &Words<'w>,
) -> Result<HashMap<&'w str, Sighting<'a>>> {
    let git = &project.history.git;
    let search = |batch: &&[Past<'a>]| -> Result<Vec<(&'w str, Sighting<'a>)>> {
        let mut seen = Vec::new();
        let blobs: Vec<&str> = batch.iter().map(|past| past.blob).collect();
        for (past, bytes) in batch.iter().zip(git.contents(&blobs)?) {
            let bytes = bytes.unwrap_or_default();
            // What a test, a sample, the site or an `.env` file defines is seldom what a page means.
            let is_aside = tree::is_sample(past.path)
                || !tree::is_source(past.path)
                || ["docs", "site", "sites", "website"]
                    .iter()
                    .any(|site| tree::inside(past.path, site));
            words.find(&bytes, |word, at| {
                if let Some(claim) =
                    claim(&bytes, at, word).filter(|&claim| !is_aside || claim == Claim::Defined)
                {
                    seen.push((
                        word,
                        Sighting {
                            claim: if is_aside { Claim::Weak } else { claim },
                            at: past.stood.end,
                            path: past.path,
                            version: past.version,
                        },
                    ));
                }
            });
        }
        Ok(seen)
    };
    let past = past_versions(project)?;
    let batches: Vec<&[Past]> = past.chunks(past.len().div_ceil(16).max(200)).collect();
    let mut best: HashMap<&str, Sighting> = HashMap::new();
    for batch in parallel::compute(&batches, search) {
        for (word, seen) in batch? {
            let best = best.entry(word).or_insert(seen);
            if (seen.claim, seen.at) > (best.claim, best.at) {
                *best = seen;
            }
        }
    }
    Ok(best)
}

/// The versions of source files that have been replaced, thinned to [`PAST_BYTES`].
fn past_versions(project: &SweptProject) -> Result<Vec<Past<'_>>> {
    let history = &project.history;
    let mut past = Vec::new();
    let own = |path: &str| {
        (tree::is_source(path) || file_name(path).starts_with(".env"))
            && !tree::is_foreign(path)
            && !path.contains(".min.")
    };
    for (path, versions) in history.files.iter().filter(|(path, _)| own(path)) {
        for (version, pair) in versions.windows(2).enumerate().rev() {
            let always_read = pair[1].content == Content::Gone || history.is_recent(pair[1].at);
            let stood = pair[0].at..pair[1].at;
            past.extend(pair[0].blob().map(|blob| Past {
                path,
                version,
                blob,
                stood,
                always_read,
                bytes: 0,
            }));
        }
    }
    if past.is_empty() {
        return Ok(past);
    }
    let request: String = past.iter().flat_map(|past| [past.blob, "\n"]).collect();
    let sizes = history.git.feed(
        &["cat-file", "--buffer", "--batch-check=%(objectsize)"],
        request.as_bytes(),
    )?;
    for (past, size) in past.iter_mut().zip(String::from_utf8_lossy(&sizes).lines()) {
        past.bytes = size.parse().unwrap_or(usize::MAX);
    }
    past.retain(|past| past.bytes as u64 <= code::MAX_FILE_BYTES / 4);
    let mut stride = 1;
    while stride < history.now() / 8
        && past.iter().map(|past| past.bytes).sum::<usize>() > PAST_BYTES
    {
        stride *= 2;
        past.retain(|past| {
            past.always_read || past.stood.start.next_multiple_of(stride) < past.stood.end
        });
    }
    Ok(past)
}
