//! The sweep on a long history, and the steps of a loop's round.

use std::fmt::Write;
use std::time::{Duration, Instant};

use crate::support::{Folder, Ran, Sandbox, TAO};
use crate::timing;

pub fn run() {
    for (files, commits) in [(150, 700), (1_500, 7_000)] {
        let repo = long_history(files, commits);
        let input = format!("{files} files, {commits} commits");
        let sweep = repo.json(&["yushio", "sweep"]);
        let found: usize = ["findings", "unsure"]
            .iter()
            .map(|list| sweep[list].as_array().unwrap().len())
            .sum();
        assert_eq!(
            found,
            files / 50 * 2,
            "each page names one deleted file and one renamed function"
        );
        let time = |args: &[&str], stdin| {
            timing::median(|| repo.command(TAO, &[&["yushio"], args].concat()), stdin)
        };
        timing::row("yushio sweep", &input, time(&["sweep"], ""), &[]);
        let proposal = r#"{"file": "docs/page0.md", "quote": "Page 0", "replacement": "One", "why": "a reason",
            "evidence": [{"file": "docs/page1.md", "quote": "Page 1"}]}"#;
        repo.tao_fed(&["yushio", "propose"], proposal).ok();
        timing::row("yushio propose", &input, time(&["propose"], proposal), &[]);
        timing::row("yushio compared", &input, time(&["compared"], ""), &[]);
        rounds(&repo, &input);
    }
}

/// The steps change the loop, so each is timed once a round, and the median is over the rounds.
fn rounds(repo: &Folder, input: &str) {
    let init = ["init", "--goal", "Stay green", "--check", "true"];
    let verdict = [
        "verdict",
        "pass",
        "--quote",
        "a draft",
        "--why",
        "it adds a line to the notes",
    ];
    let steps: [&[&str]; 10] = [
        &init,
        &["begin"],
        &["note", "Slow"],
        &["take", ""],
        &["brief"],
        &["review"],
        &verdict,
        &["land"],
        &["status"],
        &["end"],
    ];
    let mut times: [Vec<Duration>; 10] = Default::default();
    for round in 0..7 {
        let title = format!("Work {round}");
        for (step, times) in steps.iter().zip(&mut times) {
            let args: Vec<&str> = ["yushio"]
                .iter()
                .chain(*step)
                .map(|word| if word.is_empty() { &*title } else { word })
                .collect();
            let started = Instant::now();
            repo.tao(&args).ok();
            times.push(started.elapsed());
            if step[0] == "brief" {
                let worktree = repo.json(&["yushio", "status"])["worktree"].take();
                repo.write(
                    &format!("{}/notes.txt", worktree.as_str().unwrap()),
                    format!("a draft, {round}\n"),
                );
            }
        }
    }
    for (step, mut times) in steps.iter().zip(times) {
        times.sort();
        timing::row(
            &format!("yushio {}", step[0]),
            input,
            times[times.len() / 2],
            &[],
        );
    }
}

/// Modules of about 9 KB, of which each commit edits two, and a page for every fifty.
/// Along the way one module of each page is deleted, and a function in another is renamed.
fn long_history(files: usize, commits: usize) -> Folder {
    let path = |module: usize| format!("src/part{}/module{module}.py", module / 50);
    let source = |module: usize, edit: usize, name: &str| {
        let function = |n| {
            format!(
                "def {name}_{module}_{n}(order):\n    return order.total * {} + shipping(order, {n})\n\n",
                if n == edit % 120 { edit } else { n }
            )
        };
        (0..120).map(function).collect::<String>()
    };
    let mut stream = String::new();
    let put = |stream: &mut String, path: &str, text: &str| {
        write!(
            stream,
            "M 100644 inline {path}\ndata {}\n{text}\n",
            text.len()
        )
        .unwrap()
    };
    for commit in 0..commits {
        let seconds = 1_600_000_000 + commit * 20_000;
        write!(stream, "commit refs/heads/main\ncommitter Test <test@example.com> {seconds} +0000\ndata 4\nEdit\n")
            .unwrap();
        if commit == 0 {
            (0..files)
                .for_each(|module| put(&mut stream, &path(module), &source(module, 0, "price")));
            for page in 0..files / 50 {
                let line = |module| {
                    format!(
                        "- [Module {module}](../{0}), `{0}`, has `price_{module}_7()`.\n",
                        path(module)
                    )
                };
                let lines: String = (page * 50 + 2..page * 50 + 50).map(line).collect();
                let stale = format!(
                    "See `{}` and `price_{}_3()`.\n\n",
                    path(page * 50),
                    page * 50 + 1
                );
                put(
                    &mut stream,
                    &format!("docs/page{page}.md"),
                    &format!("# Page {page}\n\n{stale}{lines}"),
                );
            }
            continue;
        }
        for module in [commit * 7 % files, commit * commit % 97]
            .into_iter()
            .filter(|module| module % 50 > 1)
        {
            put(&mut stream, &path(module), &source(module, commit, "price"));
        }
        if let Some(page) = (0..files / 50).find(|page| commit == commits - 1 - page * 40) {
            writeln!(stream, "D {}", path(page * 50)).unwrap();
            put(
                &mut stream,
                &path(page * 50 + 1),
                &source(page * 50 + 1, 0, "cost"),
            );
        }
    }
    let repo = Sandbox::new().folder("shop");
    repo.git(&["init", "--quiet", "--initial-branch=main"]);
    Ran::of(
        &mut repo.command("git", &["fast-import", "--quiet"]),
        &stream,
    )
    .ok();
    repo.git(&["repack", "-adfq"]);
    repo.git(&["reset", "--quiet", "--hard"]);
    repo
}
