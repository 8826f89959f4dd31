//! A night's own cost: workers and checks that take no time, so that what is left is the helper's.

use std::time::{Duration, Instant};

use crate::support::{Folder, Sandbox, TAO};
use crate::timing::{figure, median, row};

const WORKER: &str = "echo $TAO_TASK_ID > out/$TAO_TASK_ID.txt; echo 'STATUS: DONE'";

pub fn run() {
    let sandbox = Sandbox::new();
    for (files, tasks) in [(2_000, 500), (20_000, 50)] {
        long_night(&project(&sandbox, files), files, tasks);
    }
    for files in [2_000, 20_000] {
        chat_steps(&project(&Sandbox::new(), files), files);
    }
    let timed = |parallel| {
        let (repo, worker) = (
            project(&Sandbox::new(), 2_000),
            format!("sleep 5; {WORKER}"),
        );
        once(|| {
            drop(
                repo.tao_fed(
                    &[
                        "night",
                        "run",
                        "-",
                        "--parallel",
                        parallel,
                        "--agent-cmd",
                        &worker,
                    ],
                    &plan(9),
                )
                .ok(),
            )
        })
    };
    row(
        "night run --parallel 3",
        "9 tasks of 5 s, 2,000 files",
        timed("3"),
        &[("one wide", timed("1"))],
    );
}

/// What 40 MB of a worker's output add to a night of one task.
pub fn flood() {
    let lines = [
        (
            "80",
            "[12:00:01] INFO compiling src/service/handler.ts with 14 imports, in 0.42 s ...",
        ),
        ("2", "y"),
    ];
    let repo = project(&Sandbox::new(), 10);
    let night = |worker: &str| {
        let arguments = ["night", "run", "-", "--agent-cmd", worker];
        median(|| repo.command(TAO, &arguments), &plan(1))
    };
    let quiet = night(WORKER);
    for (bytes, line) in lines {
        let print = format!("yes '{line}' | head -c 40000000");
        let pipe = median(
            || repo.command("sh", &["-c", &format!("{print} | cat")]),
            "",
        );
        row(
            "night run",
            &format!("the cost of 40 MB from a worker, in lines of {bytes} bytes"),
            night(&format!("{print}; {WORKER}")).saturating_sub(quiet),
            &[("a pipe into cat", pipe)],
        );
    }
}

fn project(sandbox: &Sandbox, files: usize) -> Folder {
    let name = |number| format!("src/{}/{number}.py", number % 100);
    let sources: Vec<_> = (0..files)
        .map(|number| (name(number), format!("VALUE = {number}\n").repeat(40)))
        .collect();
    let sources = sources
        .iter()
        .map(|(name, content)| (name.as_str(), content.as_str()));
    let repo = sandbox.repo(
        &format!("project-{files}"),
        &sources.chain([("out/README", "")]).collect::<Vec<_>>(),
    );
    repo.git(&["gc", "--quiet"]);
    repo
}

fn plan(tasks: usize) -> String {
    let rows: String = (1..=tasks)
        .map(|id| format!("| {id} | Write file {id} | `test -f out/{id}.txt` |\n"))
        .collect();
    format!("| ID | Task | Check |\n|-|-|-|\n{rows}")
}

/// The time from one task's start to the next one's, read from the journal, near each end of the night.
fn long_night(repo: &Folder, files: usize, tasks: usize) {
    let report = repo
        .tao_fed(
            &[
                "night",
                "run",
                "-",
                "--json",
                "--parallel",
                "1",
                "--agent-cmd",
                WORKER,
            ],
            &plan(tasks),
        )
        .ok()
        .json();
    assert_eq!(report["totals"]["verified"], tasks);
    let journal = repo.sh("cat .git/tao/runs/*/journal.jsonl").stdout;
    let lines = journal
        .lines()
        .map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap());
    let starts: Vec<jiff::Timestamp> = lines
        .filter(|line| line["event"]["assigned"].is_object())
        .map(|line| line["at"].as_str().unwrap().parse().unwrap())
        .collect();
    for range in [5..25, tasks - 20..tasks] {
        let mut gaps: Vec<Duration> = starts[range.clone()]
            .windows(2)
            .map(|pair| pair[1].duration_since(pair[0]).unsigned_abs())
            .collect();
        gaps.sort();
        row(
            "night run",
            &format!(
                "each of tasks {} to {}, {files} files",
                range.start + 1,
                range.end
            ),
            gaps[gaps.len() / 2],
            &[],
        );
    }
    let input = format!("{tasks} tasks, {files} files");
    for step in ["preflight", "status", "report"] {
        row(
            &format!("night {step}"),
            &input,
            median(|| repo.command(TAO, &["night", step]), ""),
            &[],
        );
    }
    row(
        "apply",
        &input,
        once(|| drop(repo.tao(&["apply"]).ok())),
        &[],
    );
}

fn chat_steps(repo: &Folder, files: usize) {
    let input = format!("21 tasks, {files} files");
    let start = once(|| {
        drop(
            repo.tao_fed(
                &[
                    "night",
                    "start",
                    "-",
                    "--no-review",
                    "--parallel",
                    "1",
                    "--check",
                    "true",
                ],
                &plan(21),
            )
            .ok(),
        )
    });
    row("night start", &input, start, &[]);
    row(
        "night next",
        &input,
        median(|| repo.command(TAO, &["night", "next"]), ""),
        &[],
    );
    let (mut briefs, mut lands, mut bytes) = (Vec::new(), Vec::new(), 0);
    for id in (1..=20).map(|id| id.to_string()) {
        let mut worktree = String::new();
        briefs.push(once(|| {
            worktree = repo.json(&["night", "brief", &id])["worktree"]
                .as_str()
                .unwrap()
                .to_owned()
        }));
        repo.write(&format!("{worktree}/out/{id}.txt"), &id);
        lands.push(once(|| {
            bytes = repo
                .tao_fed(&["night", "land", &id], "STATUS: DONE")
                .ok()
                .stdout
                .len()
        }));
    }
    for (step, mut times) in [("night brief", briefs), ("night land", lands)] {
        times.sort();
        row(step, &input, times[times.len() / 2], &[]);
    }
    figure(
        "night land",
        "what it prints for a task that passes",
        &format!("{bytes} bytes"),
        "",
    );
    row(
        "night recheck",
        &input,
        once(|| drop(repo.tao(&["night", "recheck"]).ok())),
        &[],
    );
    row(
        "night stop",
        &input,
        once(|| drop(repo.tao(&["night", "stop"]).ok())),
        &[],
    );
}

fn once(action: impl FnOnce()) -> Duration {
    let started = Instant::now();
    action();
    started.elapsed()
}
