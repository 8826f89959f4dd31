//! Links to files and headings that are not there.

use anyhow::Result;

use super::headings::Losses;
use super::history::CommitIndex;
use super::mentions::{Mention, MentionForm};
use super::pages::DocPage;
use super::phrasing::{self, Sentence};
use super::role::PageRole;
use super::tree::{self, extension, join};
use super::{ReferenceKind, StaleReference, SweptProject, memory, paths};
use crate::sys::text::counted;

pub fn find(project: &SweptProject) -> Result<Vec<StaleReference>> {
    let (mut broken, mut losses) = (Vec::new(), Losses::of(project));
    for page in &project.pages {
        for link in page
            .mentions
            .iter()
            .filter(|mention| mention.form == MentionForm::Link)
        {
            broken.extend(check(project, &mut losses, page, link)?);
        }
    }
    let ignored = paths::ignored(project, broken.iter().map(|(target, _)| &**target))?;
    // An ignored file is made on each machine. One that git once held may be so now, or may have been added by force.
    let kept = broken
        .into_iter()
        .filter(|(target, finding)| !ignored.contains(target) || finding.at.is_some());
    Ok(kept
        .map(|(target, finding)| finding.shaky_if(ignored.contains(&target)))
        .collect())
}

/// A broken link's target, and the finding.
fn check<'a>(
    project: &'a SweptProject,
    losses: &mut Losses<'a>,
    page: &DocPage,
    link: &Mention,
) -> Result<Option<(String, StaleReference)>> {
    let (address, anchor) = link.text.split_once('#').unwrap_or((&link.text, ""));
    let Some(address) = local(project, address) else {
        return Ok(None);
    };
    if page.role == PageRole::Memory && memory::is_own_link(page, &address) {
        return Ok(None);
    }
    let finding = || StaleReference::new(ReferenceKind::Link, page, link.at, &link.text);
    let readings = readings(page, &address);
    let found = readings
        .iter()
        .filter(|reading| project.tree.on_disk(reading))
        .min_by_key(|found| !tree::is_prose(found));
    if found.is_none() && !page.is_about_the_work() && is_found_by_name(project, &address) {
        return Ok(None);
    }
    if let Some((was, at)) = former(project, &address, &readings, found) {
        return Ok(Some((was.clone(), project.went(finding(), was, at))));
    }
    if let Some(target) = found {
        let base = if address.starts_with('/') {
            ""
        } else {
            tree::folder(&page.path)
        };
        if join(base, &address).as_ref() == Some(target)
            && let Some(lines) = falls_short(project, target, anchor)
        {
            let evidence = format!("{target} has only {}", counted(lines, "line"));
            return Ok(Some((
                target.clone(),
                StaleReference {
                    evidence,
                    ..finding()
                },
            )));
        }
        let Some(headed) = project.page(target).filter(|_| !anchor.is_empty()) else {
            return Ok(None);
        };
        let lost = losses.when(headed, &decode(anchor))?;
        return Ok(lost.map(|at| {
            (
                target.clone(),
                project.dated(finding(), &format!("{target} lost that heading"), at),
            )
        }));
    }
    let target = readings
        .first()
        .filter(|_| must_be_a_file(project, page, link, &address));
    Ok(target.map(|target| {
        (
            target.clone(),
            StaleReference {
                evidence: format!("there is no {target}"),
                ..finding()
            },
        )
    }))
}

/// The length of a file that ends before the line of an anchor such as `L238` or `L238-L250`.
fn falls_short(project: &SweptProject, file: &str, anchor: &str) -> Option<usize> {
    let line: usize = anchor
        .strip_prefix('L')?
        .split(['-', 'C'])
        .next()?
        .parse()
        .ok()?;
    let text = project.code.text(file)?;
    Some(
        text.lines()
            .count()
            .max(text.split_terminator('\r').count()),
    )
    .filter(|&lines| lines < line)
}

/// The path that an address gives, if it is in this project. A web address of its main branch is.
fn local(project: &SweptProject, address: &str) -> Option<String> {
    let address = decode(address.split('?').next()?).replace('\\', "/");
    if let Some((_, web)) = address.split_once("://") {
        let parts: Vec<&str> = web.splitn(6, '/').collect();
        let [
            _,
            owner,
            name,
            "blob" | "tree",
            "main" | "master" | "HEAD",
            path,
        ] = parts[..]
        else {
            return None;
        };
        return project
            .is_published_as(&format!("{owner}/{name}"))
            .then(|| format!("/{path}"));
    }
    (!address.contains([':', '{', '$', '<', '*'])
        && !address.starts_with(['~', '@'])
        && !address.starts_with("//"))
    .then_some(address)
}

pub fn decode(text: &str) -> String {
    let mut pieces = text.split('%');
    let mut bytes = pieces.next().unwrap_or_default().as_bytes().to_vec();
    for piece in pieces {
        match piece
            .get(..2)
            .and_then(|hex| u8::from_str_radix(hex, 16).ok())
        {
            Some(byte) => bytes.extend([byte].iter().chain(&piece.as_bytes()[2..])),
            None => bytes.extend(b"%".iter().chain(piece.as_bytes())),
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

/// The files that an address may mean, the likeliest first. A site drops endings and has a root of its own.
fn readings(page: &DocPage, address: &str) -> Vec<String> {
    if address.is_empty() {
        return vec![page.path.clone()];
    }
    let stem = address.trim_end_matches(".html").trim_end_matches('/');
    let mut spellings = vec![address.to_owned()];
    if !tree::is_prose(address) || extension(address).is_empty() {
        // From `form.zh-CN.md`, the address `field` leads to `field.zh-CN.md`.
        let own = tree::file_name(&page.path)
            .split_once('.')
            .map(|(_, ending)| format!("{stem}.{ending}"));
        spellings.extend(own);
        spellings.extend(
            [".md", ".mdx", ".rst", "/index.md", "/README.md"]
                .map(|ending| format!("{stem}{ending}")),
        );
    }
    // A site that serves `a/b.md` as `a/b/` counts `..` from there.
    if extension(address).is_empty() && !["README", "index"].contains(&tree::stem(&page.path)) {
        spellings.extend(
            spellings
                .clone()
                .iter()
                .filter_map(|spelling| spelling.strip_prefix("../"))
                .map(str::to_owned),
        );
    }
    spellings.extend(
        address
            .strip_suffix("index.md")
            .map(|folder| format!("{folder}README.md")),
    );
    if address.starts_with('/') {
        spellings.extend(["public", "static"].map(|folder| format!("{folder}{address}")));
    }
    page.bases()
        .flat_map(|base| {
            spellings
                .iter()
                .filter_map(move |spelling| join(base, spelling))
        })
        .collect()
}

/// Elixir's ExDoc finds a page by its name alone.
fn is_found_by_name(project: &SweptProject, address: &str) -> bool {
    let name = tree::file_name(address);
    project.tree.has("mix.exs")
        && extension(name) == "md"
        && name != "README.md"
        && project.tree.present_like(name).count() == 1
}

/// What an address once led to, and when that went.
fn former<'a>(
    project: &SweptProject,
    address: &str,
    readings: &'a [String],
    found: Option<&String>,
) -> Option<(&'a String, CommitIndex)> {
    let is_file = |path: &String| project.history.was_a_file(path);
    // A site may serve a page from any folder, and drops the number that orders it.
    let name = tree::file_name(address.trim_end_matches('/'));
    let is_served = |page: &DocPage| {
        let stem = tree::stem(&page.path);
        stem.trim_start_matches(|c: char| c.is_ascii_digit() || c == '-') == name && stem != name
    };
    let is_asset = || {
        address.strip_prefix('/').is_some_and(|tail| {
            project
                .tree
                .present_like(tail)
                .any(|path| path.contains("public/") || path.contains("static/"))
        })
    };
    let literal = readings.first().filter(|first| {
        project.tree.had(first) && !project.tree.on_disk(first) && !address.starts_with('/')
    });
    let gained_an_ending =
        |file: &str| extension(file).is_empty() && found.is_some_and(|page| tree::is_prose(page));
    let was = match literal {
        // A file beside the page is not replaced by its namesake further out.
        Some(file) if is_file(file) && extension(file) != "html" && !gained_an_ending(file) => file,
        _ if found.is_some() || is_asset() || project.pages.iter().any(is_served) => return None,
        _ => literal.or_else(|| {
            readings
                .iter()
                .find(|was| project.tree.had(was) && (is_file(was) || address.contains('/')))
        })?,
    };
    // A site may have redirected the address since, or build the page from something else.
    let is_direct = (literal.is_some() || tree::is_prose(address) || tree::is_source(address))
        && extension(was) != "html";
    project
        .history
        .gone_at(was)
        .filter(|&at| is_direct || project.history.is_recent(at))
        .map(|at| (was, at))
}

/// With no history to go by, only a plain relative link to a page or a source file is surely broken.
fn must_be_a_file(project: &SweptProject, page: &DocPage, link: &Mention, address: &str) -> bool {
    let shallow = page.bases().count() <= 2;
    let plain = tree::is_prose(address)
        || tree::is_source(address)
        || (page.is_for_developers()
            && shallow
            && !matches!(extension(address), "" | "html" | "com" | "org" | "io"));
    // A site may fill the gaps of one translation from another, or copy a page in as it builds.
    let has_namesake = project
        .tree
        .present_like(address.trim_start_matches(['.', '/']))
        .next()
        .is_some();
    let elsewhere =
        || has_namesake && (!shallow || project.pages.iter().any(|other| takes_in(other, page)));
    // Code that names the address builds the file, or redirects from it.
    let bare = address
        .trim_start_matches(['.', '/'])
        .trim_end_matches(".md");
    let provided =
        || !page.is_about_the_work() && bare.contains('/') && project.code.has_anywhere(bare);
    let is_a_fixture = tree::is_test(tree::folder(&page.path)) && !page.is_for_developers();
    let example =
        address.contains("path/to") || Sentence::around(page, link, &link.text).gives_an_example();
    // A whole folder that never was is one that a build makes.
    let target = page.bases().next().and_then(|base| join(base, address));
    let within = target.is_some_and(|target| {
        page.bases().count() == 1 || page.is_for_agents() || project.tree.has(tree::folder(&target))
    });
    let promised = phrasing::says(page.line(link.at), phrasing::UNWRITTEN)
        && !phrasing::says(address, phrasing::UNWRITTEN);
    plain
        && within
        && !address.starts_with('/')
        && !is_a_fixture
        && !example
        && !promised
        && !elsewhere()
        && !provided()
}

fn takes_in(host: &DocPage, guest: &DocPage) -> bool {
    host.path != guest.path
        && host
            .inclusions()
            .any(|line| line.contains(tree::file_name(&guest.path)))
}
