//! From a link's address to the files that it may mean.

use percent_encoding::percent_decode_str;

use super::pages::DocPage;
use super::project::SweptProject;
use super::tree::{self, extension};
use crate::syntax::paths::{file_name, join};
use crate::syntax::scan::starts_with_any;

/// The path that an address gives, if it is in this project. A web address of its main branch is.
pub fn local_path(project: &SweptProject, address: &str) -> Option<String> {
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
    // Another scheme or host, a template, or a path that some tool expands.
    if address.contains([':', '{', '$', '<', '*']) || starts_with_any(&address, &["~", "@", "//"]) {
        return None;
    }
    Some(address)
}

/// Undoes percent-encoding.
pub fn decode(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

/// The files that an address may mean, the likeliest first. A site drops extensions and has a root of its own.
pub fn targets(page: &DocPage, address: &str) -> Vec<String> {
    if address.is_empty() {
        return vec![page.path.clone()];
    }
    let stem = address.trim_end_matches(".html").trim_end_matches('/');
    let has_extension = !extension(address).is_empty();
    let mut spellings = vec![address.to_owned()];
    if !has_extension || !tree::is_prose(address) {
        // From `form.zh-CN.md`, the address `field` leads to `field.zh-CN.md`.
        if let Some((_, ending)) = file_name(&page.path).split_once('.') {
            spellings.push(format!("{stem}.{ending}"));
        }
        for ending in [".md", ".mdx", ".rst", "/index.md", "/README.md"] {
            spellings.push(format!("{stem}{ending}"));
        }
    }
    // A site that serves `a/b.md` as `a/b/` counts `..` from there.
    if !has_extension && !matches!(tree::stem(&page.path), "README" | "index") {
        for spelling in spellings.clone() {
            spellings.extend(spelling.strip_prefix("../").map(str::to_owned));
        }
    }
    if let Some(folder) = address.strip_suffix("index.md") {
        spellings.push(format!("{folder}README.md"));
    }
    if address.starts_with('/') {
        spellings.extend([format!("public{address}"), format!("static{address}")]);
    }
    let mut targets = Vec::new();
    for base in page.bases() {
        targets.extend(spellings.iter().filter_map(|spelling| join(base, spelling)));
    }
    targets
}
