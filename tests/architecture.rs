//! The shape of the helper, as `docs/architecture.md` states it.

use std::fs;
use std::path::Path;

const LAYERS: [&[&str]; 13] = [
    &["cli"],
    &["workflows"],
    &["host"],
    &["engine"],
    &["report"],
    &["drift"],
    &["proof"],
    &["workspace"],
    &["guard", "agent"],
    &["model"],
    &["plan"],
    &["syntax"],
    &["sys"],
];

/// Each source file outside its own tests: its module's layer, its module, its path and its code.
fn sources() -> Vec<(usize, &'static str, String, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("helper/src");
    let mut sources = Vec::new();
    for (layer, module) in LAYERS
        .iter()
        .enumerate()
        .flat_map(|(layer, modules)| modules.iter().map(move |module| (layer, *module)))
    {
        let files = walkdir::WalkDir::new(root.join(module))
            .into_iter()
            .map(|entry| entry.unwrap().into_path());
        for path in files.filter(|path| path.extension().is_some_and(|end| end == "rs")) {
            let code = fs::read_to_string(&path)
                .unwrap()
                .split("\n#[cfg(test)]")
                .next()
                .unwrap()
                .to_owned();
            sources.push((layer, module, path.display().to_string(), code));
        }
    }
    sources
}

#[test]
fn imports_point_down() {
    for (layer, module, path, code) in sources() {
        for other in LAYERS[..=layer]
            .concat()
            .into_iter()
            .filter(|&other| other != module)
        {
            assert!(
                !code.contains(&format!("crate::{other}")),
                "{path} imports {other}"
            );
        }
    }
}

#[test]
fn only_sys_starts_processes_and_tells_systems_apart() {
    for (_, _, path, code) in sources()
        .into_iter()
        .filter(|(_, module, ..)| *module != "sys")
    {
        for mark in [
            "cfg(unix)",
            "cfg(windows)",
            "std::os::",
            " Command::new(",
            ".spawn()",
        ] {
            assert!(!code.contains(mark), "{path} has {mark}");
        }
    }
}
