//! What gets installed: the skills and references built into this binary, as a plugin or one by one.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result};
use include_dir::{Dir, File, include_dir};
use serde_json::{Value, json};

use super::folder::{Files, VERSION};
use crate::sys::text;

static SKILLS: Dir = include_dir!("$CARGO_MANIFEST_DIR/skills");
static REFERENCES: Dir = include_dir!("$CARGO_MANIFEST_DIR/references");

const EVENTS: [&str; 8] = [
    "SessionStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PermissionRequest",
    "SubagentStop",
    "Stop",
    "StopFailure",
    "SessionEnd",
];
/// The keys of a skill's front matter that mean something to every host.
const PORTABLE_KEYS: [&str; 3] = ["name", "description", "license"];

pub fn skills() -> Vec<&'static str> {
    SKILLS
        .dirs()
        .filter_map(|skill| skill.path().to_str())
        .collect()
}

/// The binary's place in the plugin.
pub fn binary() -> String {
    format!("bin/tao{}", env::consts::EXE_SUFFIX)
}

pub fn plugin() -> Result<Files> {
    let myself = env::current_exe()
        .and_then(fs::read)
        .context("cannot read tao's own binary")?;
    let mut files = Files::from([
        (
            ".claude-plugin/plugin.json".into(),
            format!("{:#}\n", manifest()).into_bytes().into(),
        ),
        (binary().into(), myself.into()),
    ]);
    for (folder, dir) in [("skills", &SKILLS), ("references", &REFERENCES)] {
        files.extend(
            files_in(dir)
                .into_iter()
                .map(|file| (Path::new(folder).join(file.path()), file.contents().into())),
        );
    }
    Ok(files)
}

/// With `args` the host starts the binary itself, so no shell is needed and no path has to be quoted. A hook that cannot
/// start lets the tool run, which is what an ordinary chat needs from a broken tao.
fn manifest() -> Value {
    let command = format!("${{CLAUDE_PLUGIN_ROOT}}/{}", binary());
    let handlers = json!([{ "hooks": [{ "type": "command", "command": command, "args": ["hook"], "timeout": 60 }] }]);
    json!({
        "name": "tao",
        "version": VERSION,
        "description": env!("CARGO_PKG_DESCRIPTION"),
        "author": { "name": "tao" },
        "license": env!("CARGO_PKG_LICENSE"),
        "hooks": Value::from_iter(EVENTS.map(|event| (event, handlers.clone()))),
    })
}

/// One skill that stands alone, with every page that it leads to.
pub fn portable(skill: &str, binary: &Path) -> Files {
    let source = SKILLS
        .get_file(Path::new(skill).join("SKILL.md"))
        .and_then(File::contents_utf8)
        .unwrap_or_default();
    let mut files = Files::from([(
        "SKILL.md".into(),
        for_any_host(source, binary).into_bytes().into(),
    )]);
    let mut unread = vec![source];
    while let Some(page) = unread.pop() {
        for reference in files_in(&REFERENCES)
            .into_iter()
            .filter(|it| page.contains(&*it.path().to_string_lossy()))
        {
            if files
                .insert(
                    PathBuf::from("references").join(reference.path()),
                    reference.contents().into(),
                )
                .is_none()
            {
                unread.extend(reference.contents_utf8());
            }
        }
    }
    files
}

fn for_any_host(source: &str, binary: &Path) -> String {
    let (front, body) = source.split_once("\n---").unwrap_or(("", source));
    let mut keep = true;
    let front = front.lines().filter(|line| {
        if let Some((key, _)) = line.split_once(':').filter(|_| !line.starts_with(' ')) {
            keep = PORTABLE_KEYS.contains(&key);
        }
        keep
    });
    let body = body
        .replace("../../references/", "references/")
        .replace("$ARGUMENTS", "(the user's request)");
    format!(
        "{}\n---{}\n\n## On this host\n\nIf `tao` is not on PATH, it is {}. tao's hooks run only in Claude Code, so nothing \
        guards a sub-agent here: leave unattended work to tao's headless commands.\n",
        front.collect::<Vec<_>>().join("\n"),
        body.trim_end(),
        text::code_span(&binary.display().to_string()),
    )
}

/// Every file at any depth, but for the likes of `.DS_Store`.
fn files_in(dir: &'static Dir) -> Vec<&'static File<'static>> {
    let is_hidden = |file: &&File| {
        file.path()
            .file_name()
            .is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
    };
    dir.files()
        .filter(|file| !is_hidden(file))
        .chain(dir.dirs().flat_map(files_in))
        .collect()
}
