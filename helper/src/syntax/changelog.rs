//! Changelogs. Every change adds its entry at the same place, so git finds a conflict where there is none.

use super::paths;
use crate::sys::git::MergeSides;

const NAMES: [&str; 9] = [
    "changelog",
    "changes",
    "history",
    "news",
    "releases",
    "releasenotes",
    "更新日志",
    "更新记录",
    "变更记录",
];

/// `CHANGELOG.md`, `Changes`, `release-notes.rst` or `CHANGELOG.zh-CN.md`, but not `history.py`.
pub fn is_changelog(path: &str) -> bool {
    let name = paths::file_name(path).to_lowercase();
    let first_part = name.split('.').next().unwrap_or_default();
    let is_text = paths::is_document(path) || !name.contains('.');
    is_text && !paths::is_fixture(path) && NAMES.contains(&&*first_part.replace(['-', '_'], ""))
}

/// Our lines of a conflict, with the lines that they added and without those that they removed.
/// `None` when the two sides really disagree.
pub fn merge_entries(conflict: &MergeSides<Vec<&str>>) -> Option<String> {
    let MergeSides { base, ours, theirs } = conflict;
    let we_lack = |line: &&str| !is_blank(line) && !ours.contains(line);
    let both_changed_a_line = base.iter().any(|it| we_lack(it) && !theirs.contains(it));
    // As when a release has renamed "Unreleased". Where the entry now belongs takes judgement.
    let we_replaced_a_heading = base.iter().any(|it| we_lack(it) && level(it).is_some())
        && ours.iter().any(|it| !is_blank(it) && !base.contains(it));
    if both_changed_a_line || we_replaced_a_heading {
        return None;
    }

    let (mut kept, mut brought) = (ours.clone(), theirs.clone());
    kept.retain(|it| is_blank(it) || theirs.contains(it) || !base.contains(it));
    // An old entry that we lack is another change's, and does not come along.
    brought.retain(|it| !is_entry(it) || ours.contains(it) || !base.contains(it));
    let brought = without_empty_sections(&brought, ours);
    if brought.iter().all(|it| is_blank(it) || kept.contains(it)) {
        return Some(kept.concat());
    }
    Some(interleave(&kept, &brought, base))
}

/// Drops each heading that has no entry left under it, unless `ours` has it too.
fn without_empty_sections<'a>(lines: &[&'a str], ours: &[&str]) -> Vec<&'a str> {
    let mut remaining = Vec::new();
    let mut is_dropping = false;
    for (place, line) in lines.iter().enumerate() {
        if let Some(own) = level(line) {
            let mut section = lines[place + 1..]
                .iter()
                .take_while(|it| level(it).is_none_or(|other| other > own));
            is_dropping = !ours.contains(line) && !section.any(|it| is_entry(it));
        }
        if !is_dropping {
            remaining.push(*line);
        }
    }
    remaining
}

/// Both sides in their own order, with what they share only once. In each list, our entries come first.
fn interleave<'a>(mut ours: &[&'a str], theirs: &[&'a str], base: &[&str]) -> String {
    let mut merged = String::new();
    for (place, line) in theirs.iter().enumerate() {
        let find = |line: &&str| {
            let is_landmark = level(line).is_some() || (is_entry(line) && base.contains(line));
            ours.iter().position(|it| is_landmark && it == line)
        };
        let ours_first = if ours.first() == Some(line) {
            0
        } else if level(line).is_some() || find(line).is_some() {
            theirs[place..].iter().find_map(find).unwrap_or(ours.len())
        } else {
            let is_new_entry = |it: &&&str| is_entry(it) && !base.contains(it);
            ours.iter().take_while(is_new_entry).count()
        };
        merged += &ours[..ours_first].concat();
        merged += line;
        ours = &ours[ours_first..];
        ours = ours.strip_prefix(&[*line]).unwrap_or(ours);
    }
    merged + &ours.concat()
}

fn is_blank(line: &str) -> bool {
    line.trim().is_empty()
}

fn is_entry(line: &str) -> bool {
    !is_blank(line) && level(line).is_none()
}

/// How deep a Markdown heading is; `None` for any other line.
fn level(line: &str) -> Option<usize> {
    let title = line.trim_start_matches('#');
    (line.starts_with('#') && title.starts_with(' ')).then(|| line.len() - title.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[rustfmt::skip]
    fn each_side_keeps_its_own_entries() {
        // Base, ours, theirs and the result, with `/` for a line's end.
        for (base, ours, theirs, expected) in [
            ("", "- a/", "- b/", Some("- a/- b/")),
            ("", "- a/- b/", "- b/", Some("- a/- b/")),
            ("", "- a/  Thanks/", "- b/  Thanks/", Some("- a/  Thanks/- b/  Thanks/")),
            ("- a/", "", "- a/- b/", Some("- b/")),
            ("- a/", "- a/- b/", "", Some("- b/")),
            ("- a/", "- A/", "- a/- b/", Some("- A/- b/")),
            ("", "## Next//- a//", "## Next//- b//", Some("## Next//- a/- b//")),
            ("", "### New//- a//", "### Fixed//- b//", Some("### New//- a//### Fixed//- b//")),
            ("## Next//- a//", "", "## Next//- a/- b//", Some("## Next//- b//")),
            ("## Next//### New/- a//", "", "## Next//### New/- a//### Fixed/- b//", Some("## Next//### Fixed/- b//")),
            ("- a/", "- A/", "- aa/", None),
            ("## Next/", "## 1.1/", "## Next/- b/", None),
        ] {
            let texts = [base, ours, theirs].map(|text| text.replace('/', "\n"));
            let [base, ours, theirs] = texts.each_ref().map(|text| text.split_inclusive('\n').collect());
            let merged = merge_entries(&MergeSides { base, ours, theirs }).map(|text| text.replace('\n', "/"));
            assert_eq!(merged.as_deref(), expected, "{texts:?}");
        }
    }
}
