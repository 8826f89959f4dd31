//! `tao standup`, beside claude-mem's `standup.mjs`: the file that `STANDUP_MJS` names, or the one in npm's global package.

use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;
use std::{env, fs};

use crate::support::{Folder, Sandbox, TAO};
use crate::timing::{median, row};

pub fn run() {
    let peer = peer();
    if peer.is_none() {
        eprintln!(
            "skipped standup.mjs: set STANDUP_MJS, or npm install --global --ignore-scripts claude-mem"
        );
    }
    let peer = peer.as_deref().and_then(|path| path.to_str());
    for turns in [50, 5_000] {
        room(peer, turns);
    }
    for (count, files) in [(20, 2_000), (200, 200), (5, 20_000)] {
        worktrees(peer, count, files);
    }
}

fn peer() -> Option<PathBuf> {
    let installed = || {
        let root = String::from_utf8(
            Command::new("npm")
                .args(["root", "--global"])
                .output()
                .ok()?
                .stdout,
        )
        .ok()?;
        Some(PathBuf::from(root.trim()).join("claude-mem/plugin/skills/standup/standup.mjs"))
    };
    let script = env::var_os("STANDUP_MJS").map(PathBuf::from);
    dunce::canonicalize(script.or_else(installed)?).ok()
}

/// Times both programs, with `prepare` before each run.
fn compare(peer: Option<&str>, folder: &Folder, args: &[&str], input: &str, prepare: impl Fn()) {
    let time = |program: &str, first: &str| {
        let command = || {
            prepare();
            folder.command(program, &[&[first], args].concat())
        };
        median(command, "")
    };
    let ours = time(TAO, "standup");
    let theirs: Vec<(&str, Duration)> = peer
        .iter()
        .map(|script| ("standup.mjs", time("node", script)))
        .collect();
    row(&format!("standup {}", args.join(" ")), input, ours, &theirs);
}

fn room(peer: Option<&str>, turns: usize) {
    let mut sandbox = Sandbox::new();
    let folder = sandbox
        .set("STANDUP_FILE", "room.md")
        .set("STANDUP_AGENT", "agent-0")
        .folder("work");
    folder
        .tao(&[
            "standup",
            "open",
            "--goal",
            "One branch",
            "--prompt",
            "Report",
        ])
        .ok();
    for agent in 1..8 {
        folder
            .tao(&["standup", "join", "--agent", &format!("agent-{agent}")])
            .ok();
    }
    let turn = |number: usize| {
        let said = "My branch reworks the session store and its tests pass. It should go in after the schema change. ";
        let vote = if number % 5 == 4 {
            "\nAGREE: schema-first\n"
        } else {
            ""
        };
        format!(
            "\n### agent-{} — 2027-01-02T03:04:05Z\n\n{}\n{vote}",
            number % 8,
            said.repeat(2)
        )
    };
    let text = folder.read("room.md") + &(8..turns).map(turn).collect::<String>();
    let reset = || {
        fs::remove_file(folder.path.join("room.md")).unwrap();
        folder.write("room.md", &text);
    };
    let commands: [&[&str]; 7] = [
        &["post", "--message", "Done"],
        &["read", "--tail", "5"],
        &["status"],
        &["join"],
        &["agree", "--deliverable", "plan"],
        &["summation", "--text", "Done"],
        &["open", "--goal", "g", "--prompt", "p", "--force"],
    ];
    for args in commands {
        compare(peer, &folder, args, &format!("{turns} turns"), reset);
    }
}

/// Each worktree has a commit of its own. Every other one has uncommitted work, and every fourth edits one shared file.
fn worktrees(peer: Option<&str>, count: usize, files: usize) {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("repo", &[]);
    for number in 0..files {
        repo.write(
            &format!("src/part{}/file{number}.rs", number % 40),
            format!("// {number}\n").repeat(20),
        );
    }
    repo.commit("Files", &[]);
    for number in 1..count {
        let (name, folder) = (format!("w{number}"), sandbox.folder(&format!("w{number}")));
        repo.git(&[
            "worktree",
            "add",
            "--quiet",
            "-b",
            &name,
            folder.path.to_str().unwrap(),
        ]);
        folder.commit("Work", &[(&format!("src/{name}.rs"), &name)]);
        if number % 2 == 0 {
            let edited = if number % 4 == 0 { 0 } else { number };
            folder.write(&format!("src/part{}/file{edited}.rs", edited % 40), &name);
        }
    }
    let input = format!("{count} worktrees of {files} files");
    // Until `git status` has refreshed a new index, git reads the files that are as young as it, and tao never writes one.
    compare(
        None,
        &repo,
        &["worktrees"],
        &format!("{input}, just made"),
        || (),
    );
    repo.sh("for worktree in ../repo ../w*; do git -C $worktree status; done")
        .ok();
    compare(peer, &repo, &["worktrees"], &input, || ());
    compare(None, &repo, &["facts"], &input, || ());
    compare(
        None,
        &repo,
        &["trial", "--order", "w1,w2,w3", "--check", "true"],
        &input,
        || (),
    );
}
