//! `tao install` and `tao uninstall`.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use serde_json::json;

use super::manual::{links, pages_under};
use crate::support::hosts::{self, Say};
use crate::support::{Folder, Ran, Sandbox, TAO};

const PLUGIN: &str = ".claude/skills/tao";

fn files(folder: &Path) -> BTreeMap<PathBuf, u64> {
    let entries = walkdir::WalkDir::new(folder)
        .into_iter()
        .flatten()
        .filter(|entry| entry.file_type().is_file());
    entries
        .map(|entry| (entry.path().to_owned(), entry.metadata().unwrap().len()))
        .collect()
}

fn lived_in_home() -> Folder {
    let home = Sandbox::new().folder("home");
    home.write(".claude/settings.json", r#"{"model": "mine"}"#);
    home.write(".claude/skills/mine/SKILL.md", "mine");
    home.write(".agents/skills/mine/SKILL.md", "mine");
    home
}

#[test]
fn installing_twice_is_harmless_and_uninstalling_undoes_it() {
    let home = lived_in_home();
    let before = files(&home.path);
    home.tao(&["install", "--agents"]).ok();
    let installed = files(&home.path);
    home.write(&format!("{PLUGIN}/references/retired.md"), "stale");
    home.write(
        ".agents/skills/retired/.tao-install.json",
        include_str!("marker-1.json"),
    );
    home.write(".claude/skills/.tao-stage/new/half-written", "");

    // From the installed binary, which replaces itself.
    let installed_tao = home.path.join(PLUGIN).join("bin/tao");
    Ran::of(&mut home.command(&installed_tao, &["install"]), "").ok();
    assert_eq!(files(&home.path), installed);

    home.tao(&["uninstall", "--dry-run"]).ok();
    assert_eq!(files(&home.path), installed);
    Ran::of(&mut home.command(&installed_tao, &["uninstall"]), "").ok();
    assert_eq!(files(&home.path), before);
    assert_eq!(home.json(&["uninstall"])["removed"], json!([]));
}

#[test]
fn uninstalling_leaves_the_users_runs() {
    let home = lived_in_home();
    home.tao(&["install"]).ok();
    home.write(".tao/loop.yaml", "verify_mode: strict");
    assert_eq!(
        home.json(&["uninstall"])["kept"],
        json!(home.path.join(".tao"))
    );
    assert!(home.has(".tao/loop.yaml") && !home.has(PLUGIN));
}

#[test]
fn a_folder_that_is_not_taos_is_never_touched() {
    let home = lived_in_home();
    home.write(
        &format!("{PLUGIN}/SKILL.md"),
        "my notes on the Tao Te Ching",
    );
    assert_eq!(home.tao(&["install", "--json"]).json()["code"], "not_ours");
    home.tao(&["uninstall"]).ok();
    assert_eq!(files(&home.path.join(PLUGIN)).len(), 1);

    fs::remove_dir_all(home.path.join(PLUGIN)).unwrap();
    home.write(".agents/skills/standup/SKILL.md", "mine");
    let ran = home.tao(&["install", "--agents", "--json"]);
    assert_eq!(
        (ran.code, &ran.json()["left_alone"]),
        (1, &json!([home.path.join(".agents/skills/standup")]))
    );
    home.tao(&["install"]).ok();
    home.tao(&["uninstall"]).ok();
    assert_eq!(home.read(".agents/skills/standup/SKILL.md"), "mine");
}

#[test]
fn installs_at_the_same_time_all_succeed() {
    let home = lived_in_home();
    std::thread::scope(|scope| {
        (0..3).for_each(|_| _ = scope.spawn(|| home.tao(&["install"]).ok()))
    });
    assert!(fs::read(home.path.join(PLUGIN).join("bin/tao")).unwrap() == fs::read(TAO).unwrap());
}

#[test]
fn skills_for_other_hosts_stand_alone() {
    let home = lived_in_home();
    let installed = home.json(&["install", "--agents"]);
    assert_eq!(
        installed["agents"].as_array().unwrap().len(),
        installed["skills"].as_array().unwrap().len()
    );
    for skill in installed["agents"]
        .as_array()
        .unwrap()
        .iter()
        .map(|path| Path::new(path.as_str().unwrap()))
    {
        let text = fs::read_to_string(skill.join("SKILL.md")).unwrap();
        assert!(
            text.starts_with("---\nname: ") && !text.contains("CLAUDE_") && !text.contains("$ARG"),
            "{text}"
        );
        for page in pages_under(skill) {
            for (_, target) in links(&page) {
                assert!(
                    dunce::canonicalize(&target).is_ok_and(|it| it.starts_with(skill)),
                    "{page:?} leads to {target:?}"
                );
            }
        }
    }
}

#[test]
fn codex_finds_the_skills() {
    let mut sandbox = Sandbox::new();
    let Some(api) = hosts::codex(&mut sandbox, |_| Say::text("Hello")) else {
        return;
    };
    let repo = sandbox.repo("project", &[]);
    let skills = repo.json(&["install", "--agents"])["skills"].take();
    repo.sh("codex exec hello").ok();
    for skill in skills.as_array().unwrap() {
        assert!(
            api.turns()[0].mentions(&format!("{}/SKILL.md", skill.as_str().unwrap())),
            "{skill}"
        );
    }
}

/// A chat whose model asks for tao's version, with the plugin under a path that has spaces.
fn ordinary_chat() -> Option<(Folder, hosts::Api, Folder)> {
    let mut sandbox = Sandbox::new();
    let api = hosts::claude(&mut sandbox, |turn| {
        turn.play(&[Say::shell("tao --version"), Say::text("Hello")])
    })?;
    let config = sandbox.folder("my 配置 folder");
    let repo = sandbox
        .set("CLAUDE_CONFIG_DIR", &config.path)
        .repo("project", &[]);
    repo.tao(&["install"]).ok();
    Some((repo, api, config))
}

#[test]
fn claude_code_accepts_the_plugin_and_runs_its_hooks_from_any_path() {
    let Some((repo, api, _)) = ordinary_chat() else {
        return;
    };
    assert!(!repo.sandbox.home.join(".claude").exists());
    repo.sh(r#"claude plugin validate --strict "$CLAUDE_CONFIG_DIR/skills/tao""#)
        .ok();

    let ran =
        repo.sh("claude -p hello --allowedTools Bash --output-format stream-json --verbose --include-hook-events");
    let events: Vec<serde_json::Value> = ran
        .ok()
        .stdout
        .lines()
        .map(|line| line.parse().unwrap())
        .collect();
    let hooks = events
        .iter()
        .filter(|event| event["subtype"] == "hook_response");
    let hooks: Vec<_> = hooks
        .map(|hook| json!([hook["hook_event"], hook["exit_code"], hook["output"]]))
        .collect();
    assert_eq!(
        hooks,
        ["SessionStart", "UserPromptSubmit", "PreToolUse", "Stop"]
            .map(|event| json!([event, 0, ""]))
    );
    assert_eq!(
        api.turns()[1].last_result().trim(),
        repo.tao(&["--version"]).stdout.trim()
    );
}

#[test]
fn every_skill_loads_by_its_bare_name() {
    let Some((repo, api, config)) = ordinary_chat() else {
        return;
    };
    for skill in fs::read_dir(config.path.join("skills/tao/skills"))
        .unwrap()
        .flatten()
    {
        let text = fs::read_to_string(skill.path().join("SKILL.md")).unwrap();
        let (title, asked) = (
            text.lines().find(|line| line.starts_with("# ")).unwrap(),
            api.turns().len(),
        );
        repo.sh(&format!(
            "claude -p \"/{} it's a \\$1 \\`request\\`\"",
            skill.file_name().display()
        ))
        .ok();
        let turn = &api.turns()[asked];
        assert!(
            turn.mentions(title) && turn.mentions("it's a $1 `request`"),
            "{skill:?}"
        );
    }
}

#[test]
fn a_broken_or_missing_tao_never_locks_an_ordinary_chat() {
    let Some((repo, api, config)) = ordinary_chat() else {
        return;
    };
    let damages = [
        "chmod -x tao",
        "chmod +x tao; head -c 3000 tao > t; cat t > tao",
        "echo '(' > tao",
        "rm tao",
    ];
    for (round, damage) in damages.iter().enumerate() {
        config.sh(&format!("cd skills/tao/bin; {damage}")).ok();
        assert_eq!(
            repo.sh("claude -p hello --allowedTools Bash").ok().stdout,
            "Hello\n",
            "{damage}"
        );
        assert_eq!(api.turns().len(), 2 * (round + 1), "{damage}");
        assert!(
            !api.turns().last().unwrap().last_result().contains("hook"),
            "{damage}"
        );
    }
}

#[test]
fn a_night_goes_on_when_an_update_replaces_its_binary() {
    let mut sandbox = Sandbox::new();
    let Some(_api) = hosts::claude(&mut sandbox, |turn| {
        let write = Say::shell("echo work > \"$TAO_TASK_ID.txt\"");
        turn.play(&[write, Say::text("STATUS: DONE")])
    }) else {
        return;
    };
    let repo = sandbox.repo("project", &[]);
    repo.tao(&["install"]).ok();
    // tao reads its plan only once the update is over, so every worker's guard starts after it.
    let plan = "| ID | Task | Check |\n|---|---|---|\n| 1 | Write 1.txt | `test -f 1.txt` |\n";
    let tao = sandbox.home.join(PLUGIN).join("bin/tao");
    let mut night = repo.command(tao, &["night", "run", "-", "--no-review"]);
    let mut night = night
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    repo.tao(&["install"]).ok();
    night
        .stdin
        .take()
        .unwrap()
        .write_all(plan.as_bytes())
        .unwrap();
    night.wait().unwrap();
    let report = repo.json(&["night", "report"]);
    assert_eq!(report["tasks"][0]["outcome"], "verified", "{report:#}");
}
