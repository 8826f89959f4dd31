//! A built release, installed as users install it, on a machine with no Rust.
//!
//! These need `target/dist`, so they are ignored unless asked for. `.ci/run release` builds it and runs them.

use std::collections::BTreeMap;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{env, fs, thread};

use serde_json::{Value, json};
use tiny_http::{Response, Server};

use super::night::Night;
use crate::support::hosts::PermissionMode;
use crate::support::{Folder, Ran, Sandbox};

const PACKAGE: &str = env!("CARGO_PKG_NAME");
const VERSION: &str = env!("CARGO_PKG_VERSION");
/// Claude Code clones no `file://` marketplace, so git is told to read this address as a local repository.
const MARKETPLACE: &str = "https://localhost/marketplace.git";

fn dist() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("target/dist")
}

/// A project on a machine that has all of this one's programs but Rust and tao.
fn night_without_rust() -> Night {
    let arrange = |sandbox: &mut Sandbox| {
        let bin = sandbox.folder("programs").path;
        for folder in env::split_paths(&env::var_os("PATH").unwrap()) {
            for program in fs::read_dir(folder).into_iter().flatten().flatten() {
                let name = program.file_name().to_string_lossy().into_owned();
                if !name.starts_with("cargo") && !name.starts_with("rust") && name != "tao" {
                    // This fails for a name that came earlier on PATH, as it should.
                    let _ = symlink(program.path(), bin.join(name));
                }
            }
        }
        let npm = sandbox.folder("npm").path;
        sandbox.set("PATH", bin).prefer(&npm.join("bin"));
        sandbox.set("npm_config_prefix", npm);
    };
    let night = Night::before_the_install(arrange, |_, _| None).expect("claude is needed");
    let found = night
        .repo
        .sh("command -v cargo; command -v rustc; command -v tao");
    assert_eq!(found.stdout, "");
    night
}

/// Serves the release's packages as npm's registry would, and returns its address.
fn registry(folder: &Folder) -> String {
    let server = Server::http("127.0.0.1:0").unwrap();
    let url = format!("http://{}", server.server_addr());
    let mut pages = BTreeMap::new();
    for tarball in fs::read_dir(dist().join("npm")).unwrap().flatten() {
        let path = tarball.path();
        let arguments = ["-xzOf", path.to_str().unwrap(), "package/package.json"];
        let mut manifest = Ran::of(&mut folder.command("tar", &arguments), "").json();
        let name = manifest["name"].as_str().unwrap().to_owned();
        manifest["dist"] = json!({ "tarball": format!("{url}/{name}.tgz") });
        let listing = json!({ "name": name, "dist-tags": { "latest": VERSION }, "versions": { VERSION: manifest } });
        pages.insert(format!("/{name}"), listing.to_string().into_bytes());
        pages.insert(format!("/{name}.tgz"), fs::read(path).unwrap());
    }
    thread::spawn(move || {
        for request in server.incoming_requests() {
            let response = match pages.get(request.url()) {
                Some(page) => Response::from_data(page.clone()),
                None => Response::from_string("{}").with_status_code(404),
            };
            let _ = request.respond(response);
        }
    });
    url
}

fn install_the_package(repo: &Folder) {
    let flags = "--ignore-scripts --no-audit --no-fund --no-update-notifier";
    let url = registry(repo);
    repo.sh(&format!(
        "npm install --global {PACKAGE} --registry {url} {flags}"
    ))
    .ok();
}

/// Returns the marketplace's repository.
fn install_from_the_marketplace(repo: &Folder) -> Folder {
    let market = repo.sandbox.folder("marketplace");
    let files = dist().join("marketplace/.");
    Ran::of(
        &mut market.command("cp", &["-R", files.to_str().unwrap(), "."]),
        "",
    )
    .ok();
    market.git(&["init", "--quiet", "--initial-branch=main"]);
    market.git(&["config", "core.compression", "0"]);
    market.commit("Release", &[]);
    let rewrite = format!("url.file://{}.insteadOf", market.path.display());
    market.git(&["config", "--global", &rewrite, MARKETPLACE]);
    market
        .sh("claude plugin validate --strict . && claude plugin validate --strict tao")
        .ok();
    repo.sh(&format!(
        "claude plugin install tao --marketplace {MARKETPLACE}"
    ))
    .ok();
    market
}

fn run_a_night(night: &Night) {
    night.chat(PermissionMode::Auto, "'/tao-go-sleep write three files'");
    night.assert_done();
}

/// Starts a chat, and counts the hooks that answer its start.
fn hooks_at_the_start_of_a_chat(repo: &Folder) -> usize {
    let ran = repo.sh("claude -p hello --output-format stream-json --verbose");
    let mut count = 0;
    for line in ran.ok().stdout.lines() {
        let event: Value = line.parse().unwrap();
        if event["subtype"] == "hook_response" && event["hook_event"] == "SessionStart" {
            assert_eq!(event["exit_code"], 0, "{event}");
            count += 1;
        }
    }
    count
}

/// The command of the cron job that prints the day's todos.
fn schedule_a_reminder(list: &Folder, tao: &str) -> String {
    list.sh(&format!("{tao} todo add 'Water the plants'")).ok();
    let schedule = list.sh(&format!("{tao} todo schedule cron --json")).ok();
    schedule.json()["entries"][2]["text"].as_str().unwrap()["0 9 * * * ".len()..].to_owned()
}

#[test]
#[ignore = "needs .ci/release"]
fn its_linux_binaries_are_position_independent() {
    const SHARED_OBJECT: u16 = 3;
    for binary in fs::read_dir(dist().join("bin")).unwrap().flatten() {
        if binary.file_name().to_string_lossy().contains("linux") {
            let elf = fs::read(binary.path()).unwrap();
            let kind = u16::from_le_bytes([elf[16], elf[17]]);
            assert_eq!(kind, SHARED_OBJECT, "{binary:?}");
        }
    }
}

#[test]
#[ignore = "needs .ci/release"]
fn the_package_runs_a_night() {
    let night = night_without_rust();
    let (repo, home) = (&night.repo, night.repo.sandbox.folder("home"));
    install_the_package(repo);
    repo.sh("tao install && tao doctor").ok();
    assert_eq!(repo.sh("tao no-such-command").code, 2);
    let hook = fs::read(home.path.join(".claude/skills/tao/bin/tao")).unwrap();
    assert!(!hook.starts_with(b"#!"), "each hook would start Node.js");
    run_a_night(&night);

    let advice = repo.sh("tao uninstall --dry-run --json").ok().json();
    let remove_the_command = format!("npm uninstall --global {PACKAGE}");
    assert_eq!(advice["next"], remove_the_command);

    // A new version of Node.js may come without the old one's packages.
    let job = schedule_a_reminder(&repo.sandbox.folder("list"), "tao");
    repo.sh(&remove_the_command).ok();
    assert!(home.sh(&job).ok().stdout.contains("Water the plants"));

    home.sh("~/.tao/bin/tao uninstall").ok();
    assert!(!home.has(".claude/skills/tao") && !home.has(".tao/bin"));
}

#[test]
#[ignore = "needs .ci/release"]
fn the_marketplace_plugin_runs_a_night() {
    let night = night_without_rust();
    let (repo, home) = (&night.repo, night.repo.sandbox.folder("home"));
    let market = install_from_the_marketplace(repo);
    run_a_night(&night);
    repo.sh("~/.tao/bin/tao doctor").ok();

    // An update comes in a new folder, and Claude Code later deletes the old one.
    let job = schedule_a_reminder(&repo.sandbox.folder("list"), "~/.tao/bin/tao");
    let manifest = "tao/.claude-plugin/plugin.json";
    let newer = market.read(manifest).replace(VERSION, "99.0.0");
    market.commit("Update", &[(manifest, &newer)]);
    repo.sh("claude plugin marketplace update tao && claude plugin update tao@tao")
        .ok();
    let old = format!(".claude/plugins/cache/tao/tao/{VERSION}");
    fs::remove_dir_all(home.path.join(old)).unwrap();
    assert_eq!(hooks_at_the_start_of_a_chat(repo), 1);
    assert!(home.sh(&job).ok().stdout.contains("Water the plants"));

    repo.sh("~/.tao/bin/tao uninstall").ok();
    assert_eq!(hooks_at_the_start_of_a_chat(repo), 0);
    assert!(!home.has(".tao/bin"));
}

#[test]
#[ignore = "needs .ci/release"]
fn installed_both_ways_each_hook_runs_once() {
    let night = night_without_rust();
    let repo = &night.repo;
    install_the_package(repo);
    repo.sh("tao install").ok();
    install_from_the_marketplace(repo);
    assert_eq!(hooks_at_the_start_of_a_chat(repo), 1);
    let diagnosis = repo.sh("tao doctor").ok().stdout;
    assert!(
        diagnosis.contains("as tao@tao, which Claude Code loads in place of"),
        "{diagnosis}"
    );

    // The other copy does not step in for a plugin that is disabled.
    repo.sh("claude plugin disable tao@tao").ok();
    assert_eq!(hooks_at_the_start_of_a_chat(repo), 0);
    let diagnosis = repo.sh("tao doctor");
    assert!(
        diagnosis.code == 1 && diagnosis.stdout.contains("set \"tao@tao\" to true"),
        "{diagnosis:?}"
    );

    let removed = repo.sh("tao uninstall --json").ok().json()["removed"].take();
    assert_eq!(removed.as_array().unwrap().len(), 3, "{removed}");
    assert!(!repo.sh("claude plugin list").ok().stdout.contains("tao@"));
}
