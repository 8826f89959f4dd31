//! The shape of the helper, as `docs/architecture.md` states it.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

const LAYERS: [&str; 15] = [
    "cli",
    "page",
    "workflows",
    "host",
    "engine",
    "report",
    "drift",
    "proof",
    "workspace",
    "guard",
    "agent",
    "model",
    "plan",
    "syntax",
    "sys",
];

/// A file's code, without its comments and tests, by its module's path: `engine::landing::queue`.
fn sources() -> BTreeMap<String, String> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("helper/src");
    let comment = Regex::new(r"(?m)^\s*//.*$").unwrap();
    let tests = Regex::new(r"\n#\[cfg\(test\)\]\nmod \w+ \{").unwrap();
    let mut sources = BTreeMap::new();
    for entry in walkdir::WalkDir::new(&root).min_depth(2) {
        let path = entry.unwrap().into_path();
        let name = path
            .strip_prefix(&root)
            .unwrap()
            .to_string_lossy()
            .replace(['/', '\\'], "::");
        if let Some(module) = name
            .strip_suffix(".rs")
            .filter(|module| !module.ends_with("::tests"))
        {
            let text = fs::read_to_string(&path).unwrap().replace("r#loop", "loop");
            let code = comment.replace_all(tests.split(&text).next().unwrap(), "");
            sources.insert(
                module.trim_end_matches("::mod").to_owned(),
                code.into_owned(),
            );
        }
    }
    sources
}

/// Each path of a `use` tree, such as `a::b` and `a::c` for `a::{b, c}`.
fn flatten(tree: &str) -> Vec<String> {
    static INNERMOST: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"([\w:]*)\{([^{}]*)\}").unwrap());
    let mut tree = tree.to_owned();
    while let Some(group) = INNERMOST.captures(&tree) {
        let paths: Vec<String> = group[2]
            .split(',')
            .map(|rest| format!("{}{}", &group[1], rest.trim()))
            .collect();
        tree = tree.replacen(&group[0], &paths.join(","), 1);
    }
    tree.split(',').map(|path| path.trim().to_owned()).collect()
}

/// The modules of the helper that a module names, in a `use` or in its code.
fn imports(module: &str, sources: &BTreeMap<String, String>) -> BTreeSet<String> {
    static MENTION: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?-u:\b)use ([^;]+);|(?-u:\b)((?:crate|super)::[\w:]+)").unwrap()
    });
    let mut found = BTreeSet::new();
    for mention in MENTION.captures_iter(&sources[module]) {
        for path in flatten(mention.get(1).or(mention.get(2)).unwrap().as_str()) {
            let mut place: Vec<&str> = module.split("::").collect();
            for part in path.split("::") {
                match part {
                    "crate" => place.clear(),
                    "super" => place.truncate(place.len() - 1),
                    part if sources.contains_key(&[&place[..], &[part]].concat().join("::")) => {
                        place.push(part)
                    }
                    _ => break,
                }
            }
            found.insert(place.join("::"));
        }
    }
    found.remove(module);
    found
}

fn all_imports() -> BTreeMap<String, BTreeSet<String>> {
    let sources = sources();
    sources
        .keys()
        .map(|module| (module.clone(), imports(module, &sources)))
        .collect()
}

#[test]
fn imports_point_down_and_no_workflow_imports_another() {
    let part = |module: &str, depth: usize| module.split("::").nth(depth).map(str::to_owned);
    let layer = |module: &str| {
        LAYERS
            .iter()
            .position(|&layer| part(module, 0).unwrap() == layer)
            .expect(module)
    };
    let imports = all_imports();
    assert!(imports["engine::landing::queue"].contains("engine::branch"));
    for (module, others) in &imports {
        for other in others {
            assert!(layer(module) <= layer(other), "{module} imports {other}");
            if module.starts_with("workflows::") && other.starts_with("workflows::") {
                assert_eq!(part(module, 1), part(other, 1), "{module} imports {other}");
            }
        }
    }
}

#[test]
fn no_files_import_each_other_in_a_cycle() {
    let imports = all_imports();
    let mut cycles = Vec::new();
    for start in imports.keys() {
        // Breadth first, so that the shortest way back is the one that is reported.
        let mut paths = VecDeque::from([vec![start.as_str()]]);
        let mut seen = BTreeSet::new();
        while let Some(path) = paths.pop_front() {
            let next = &imports[path[path.len() - 1]];
            if next.contains(start) {
                cycles.push(path.join(" -> "));
                break;
            }
            for module in next.iter().filter(|&module| seen.insert(module)) {
                paths.push_back([&path[..], &[module]].concat());
            }
        }
    }
    assert!(cycles.is_empty(), "{}", cycles.join("\n"));
}

#[test]
fn only_sys_starts_processes_and_tells_systems_apart() {
    for (module, code) in sources() {
        for mark in [
            "cfg(unix)",
            "cfg(windows)",
            "std::os::",
            " Command::new(",
            ".spawn()",
        ] {
            assert!(
                module.starts_with("sys") || !code.contains(mark),
                "{module} has {mark}"
            );
        }
    }
}

#[test]
fn the_model_and_the_report_do_no_io() {
    for (module, code) in sources() {
        if module.starts_with("model") || module.starts_with("report") || module == "proof::verdict"
        {
            for mark in [
                "fs::",
                "env::",
                "file::",
                "Git",
                "process::command",
                "::now()",
            ] {
                assert!(!code.contains(mark), "{module} has {mark}");
            }
        }
    }
}

#[test]
fn no_two_types_have_one_name() {
    let definition = Regex::new(r"(?m)^(?:pub\S* )?(?:struct|enum|trait|type) (\w+)").unwrap();
    let mut homes = BTreeMap::new();
    // The Windows module defines what the Unix one does.
    for (module, code) in sources()
        .into_iter()
        .filter(|(module, _)| module != "sys::os::windows")
    {
        for found in definition.captures_iter(&code) {
            let other = homes.insert(found[1].to_owned(), module.clone());
            assert_eq!(other, None, "{module} also defines {}", &found[1]);
        }
    }
}
