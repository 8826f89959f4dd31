//! The shell lines behind a package script, a make target or a just recipe.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{UNKNOWN, table};

/// What `npm run NAME` and its kin would run from `dir`, hooks included, and the folder that it runs in.
/// A name may be a pattern, as in `run-s build:*`.
pub fn package_script(dir: &Path, name: &str, arguments: &str) -> Option<(PathBuf, Vec<String>)> {
    let manifests = [
        ("package.json", "scripts"),
        ("composer.json", "scripts"),
        ("deno.json", "tasks"),
    ];
    let folder = dir
        .ancestors()
        .find(|folder| manifests.iter().any(|(file, _)| folder.join(file).exists()))?;
    manifests.iter().find_map(|(file, key)| {
        let scripts = scripts(&folder.join(file), key)?;
        let named = scripts
            .iter()
            .filter(|(script, _)| table::glob(name, script, u8::eq));
        let mut lines: Vec<_> = named
            .map(|(_, line)| format!("{line} {arguments}"))
            .collect();
        lines.first()?;
        lines.extend(
            ["pre", "post"]
                .iter()
                .filter_map(|when| scripts.get(&format!("{when}{name}")).cloned()),
        );
        Some((folder.to_owned(), lines))
    })
}

/// The folders of the workspace's packages that `--filter` or `--workspace` names, or of all of them.
pub fn workspace_members(dir: &Path, selector: Option<&str>) -> Vec<PathBuf> {
    let selector = selector.map(|selector| selector.trim_matches(['.', '/', '*']));
    let folders = walkdir::WalkDir::new(dir)
        .min_depth(1)
        .max_depth(2)
        .into_iter()
        .filter_entry(|entry| {
            let name = entry.file_name().to_string_lossy();
            entry.file_type().is_dir() && !name.starts_with('.') && name != "node_modules"
        });
    let chosen = |folder: &PathBuf| {
        let Some(manifest) = json(&folder.join("package.json")) else {
            return false;
        };
        let name = manifest["name"].as_str().unwrap_or_default();
        selector.is_none_or(|selector| folder.ends_with(selector) || name.ends_with(selector))
    };
    folders
        .flatten()
        .map(walkdir::DirEntry::into_path)
        .filter(chosen)
        .collect()
}

fn scripts(manifest: &Path, key: &str) -> Option<BTreeMap<String, String>> {
    let line = |script: &Value| match script {
        Value::Array(steps) => steps
            .iter()
            .filter_map(Value::as_str)
            .collect::<Vec<_>>()
            .join("\n"),
        script => script.as_str().unwrap_or_default().to_owned(),
    };
    Some(
        json(manifest)?[key]
            .as_object()?
            .iter()
            .map(|(name, script)| (name.clone(), line(script)))
            .collect(),
    )
}

fn json(path: &Path) -> Option<Value> {
    serde_json::from_str(&read(path)?).ok()
}

/// Only plain files: opening a pipe would hang the hook.
fn read(path: &Path) -> Option<String> {
    let text = path.is_file().then(|| fs::read(path).ok())??;
    Some(
        String::from_utf8_lossy(&text)
            .trim_start_matches('\u{feff}')
            .replace("\r\n", "\n"),
    )
}

/// A makefile or a justfile, read just well enough to follow a target.
#[derive(Default)]
pub struct Makefile {
    just: bool,
    variables: BTreeMap<String, String>,
    targets: BTreeMap<String, Target>,
    pub first: Option<String>,
}

#[derive(Default)]
struct Target {
    needs: Vec<String>,
    lines: Vec<String>,
}

impl Makefile {
    pub fn read(dir: &Path, program: &str, file: Option<&str>) -> Option<Self> {
        let just = program == "just";
        let usual = if just {
            ["justfile", "Justfile", ".justfile"]
        } else {
            ["GNUmakefile", "makefile", "Makefile"]
        };
        let text = file
            .map_or(usual.to_vec(), |file| vec![file])
            .iter()
            .find_map(|file| read(&dir.join(file)))?;
        let mut makefile = Self {
            just,
            ..Self::default()
        };
        makefile.define("MAKE=make");
        makefile.define("RM=rm -f");
        makefile.define("CC=cc");
        makefile.take_in(&text, dir, true);
        Some(makefile)
    }

    fn take_in(&mut self, text: &str, dir: &Path, follow_includes: bool) {
        let mut current: Vec<String> = Vec::new();
        for line in text.replace("\\\n", " ").lines() {
            let mut step = line
                .starts_with('\t')
                .then_some(line)
                .or(line.strip_prefix(' ').filter(|_| self.just));
            let line = line.split('#').next().unwrap_or_default();
            let is_variable = line
                .split_once('=')
                .is_some_and(|(name, _)| !name.trim_end_matches(':').contains(':'));
            if step.is_some() {
            } else if is_variable && (!self.just || line.contains(":=")) {
                self.define(line.trim_start_matches("export "));
            } else if let Some(files) = line
                .trim_start_matches('-')
                .strip_prefix("include ")
                .filter(|_| follow_includes)
            {
                for text in files
                    .split_whitespace()
                    .filter_map(|file| read(&dir.join(file)))
                {
                    self.take_in(&text, dir, false);
                }
            } else if let Some((names, needs)) = line.split_once(':') {
                let (needs, inline) = needs
                    .split_once(';')
                    .map_or((needs, None), |(needs, step)| (needs, Some(step)));
                let names = self.expand(names.trim_start_matches('@'), 0);
                current = names
                    .split_whitespace()
                    .take(if self.just { 1 } else { 64 })
                    .map(str::to_owned)
                    .collect();
                self.first = self.first.take().or(current
                    .first()
                    .filter(|name| !name.starts_with('.'))
                    .cloned());
                for name in &current {
                    self.targets
                        .entry(name.clone())
                        .or_default()
                        .needs
                        .push(needs.to_owned());
                }
                step = inline;
            }
            for (name, step) in current.iter().filter_map(|name| Some((name, step?))) {
                let step = step
                    .trim_start_matches([' ', '\t', '@', '-', '+'])
                    .to_owned();
                self.targets
                    .entry(name.clone())
                    .or_default()
                    .lines
                    .push(step);
            }
        }
    }

    /// Takes in `NAME=value`, or one of its other spellings.
    pub fn define(&mut self, line: &str) {
        let Some((name, value)) = line.split_once('=') else {
            return;
        };
        let value = if self.just {
            value.trim().trim_matches(['"', '\''])
        } else {
            value.trim()
        };
        let variable = self
            .variables
            .entry(name.trim_end_matches([':', '?', '+']).trim().to_owned())
            .or_default();
        *variable = if name.ends_with('+') {
            format!("{variable} {value}")
        } else {
            value.to_owned()
        };
    }

    /// The lines of a target and of all that it needs; `None` when there is no such target.
    pub fn lines(&self, target: &str) -> Option<Vec<String>> {
        self.targets.get(target)?;
        let (mut lines, mut seen, mut waiting) =
            (Vec::new(), BTreeSet::new(), vec![target.to_owned()]);
        while let Some(name) = waiting.pop() {
            let Some(target) = self
                .targets
                .get(&name)
                .filter(|_| seen.insert(name.clone()))
            else {
                continue;
            };
            waiting.extend(
                self.expand(&target.needs.join(" "), 0)
                    .split_whitespace()
                    .map(str::to_owned),
            );
            lines.extend(
                target
                    .lines
                    .iter()
                    .map(|line| self.expand(&line.replace("$@", &name), 0)),
            );
        }
        Some(lines)
    }

    fn expand(&self, text: &str, depth: usize) -> String {
        let (mut expanded, mut rest) = (String::new(), text);
        let opener = if self.just { "{{" } else { "$" };
        while let Some((before, after)) = rest.split_once(opener) {
            expanded.push_str(before);
            let mut open = i32::from(self.just) * 2;
            let end = after.find(|c| {
                open += i32::from(c == '(' || c == '{') - i32::from(c == ')' || c == '}');
                open <= 0
            });
            let (reference, later) =
                after.split_at(after.ceil_char_boundary(end.map_or(after.len(), |end| end + 1)));
            rest = later;
            match self
                .variables
                .get(reference.trim_matches(['(', ')', '{', '}', ' ']))
            {
                _ if reference == "$" => expanded.push('$'),
                Some(value)
                    if depth < 4 && expanded.len() < 4096 && value.matches(opener).count() < 16 =>
                {
                    expanded.push_str(&self.expand(value, depth + 1))
                }
                _ => expanded.push_str(UNKNOWN),
            }
        }
        expanded + rest
    }
}
