//! The page in a real browser: from asking for an address until what matters is drawn.

use std::time::Duration;

use serde_json::json;

use crate::support::browser::Browser;
use crate::support::{Folder, Sandbox};
use crate::timing;

const REPOSITORIES: u64 = 100;
const TASKS: usize = 100;
/// Every tenth task makes an assumption, and so waits for a decision.
const WORKER: &str = "touch made-$TAO_TASK_ID; echo STATUS: DONE; case $TAO_TASK_ID in *0) echo ASSUMPTION: it is empty;; esac";
const FILES: u64 = 500;

pub fn run() {
    many_repositories();
    large_diff();
}

fn many_repositories() {
    let sandbox = Sandbox::new();
    let home = sandbox.folder("home");
    let Some(browser) = Browser::start(&home) else {
        return;
    };
    let mut plan = "| ID | Task | Acceptance | Status |\n|---|---|---|---|\n".to_owned();
    for id in 1..=TASKS {
        plan += &format!(
            "| T{id} | Handle case {id} of the importer | `test -f made-T{id}` | pending |\n"
        );
    }
    // One repository is really worked, and the others are copies of it.
    sandbox.repo("home/projects/app1", &[("docs/loop-plan.md", &plan)]);
    home.json(&["loop", "discover", "--root", "projects"]);
    let worked = home.json(&["loop", "dispatch", "app1", "--agent-cmd", WORKER]);
    assert_eq!(worked["done"], TASKS);
    let copy =
        format!("for n in $(seq 2 {REPOSITORIES}); do cp -R projects/app1 projects/app$n; done");
    home.sh(&copy).ok();
    home.json(&["loop", "discover", "--root", "projects"]);
    // A loop that has worked them has these summaries already.
    home.json(&["loop", "status"]);

    let input = format!("{REPOSITORIES} repositories of {TASKS} landed tasks");
    let url = serve(&home);
    let time = || time_to_draw(&browser, &url, ".run", REPOSITORIES);
    timing::row("open", &format!("{input}, from a new server"), time(), &[]);
    timing::row("open", &input, median(time), &[]);
    home.json(&["open", "--stop"]);
}

fn large_diff() {
    let sandbox = Sandbox::new();
    let (project, home) = (sandbox.repo("project", &[]), sandbox.folder("home"));
    let Some(browser) = Browser::start(&home) else {
        return;
    };
    let worker = format!(
        "for n in $(seq {FILES}); do seq -f \"value_$n = compute(%g)\" 100 > part$n.py; done; echo STATUS: DONE"
    );
    let plan = "| ID | Task | Check |\n|---|---|---|\n| 1 | Write much | `true` |\n";
    project
        .tao_fed(&["night", "run", "-", "--agent-cmd", &worker], plan)
        .ok();

    browser.open(&serve(&home));
    browser.click(".run .row");
    browser.click(".tasks a.row");
    let url = browser.evaluate("location.href");
    let time = || time_to_draw(&browser, url.as_str().unwrap(), ".file-list .entry", FILES);
    let input = format!("The file list of a diff of 50,000 lines in {FILES} files");
    timing::row("open", &input, median(time), &[]);
    home.json(&["open", "--stop"]);
}

fn serve(home: &Folder) -> String {
    let opened = home.json(&["open", "--no-browser", "--port", "0"]);
    opened["url"].as_str().unwrap().to_owned()
}

/// By the browser's own clock, until the frame after the one in which `count` such elements are there.
fn time_to_draw(browser: &Browser, url: &str, selector: &str, count: u64) -> Duration {
    browser.open("about:blank");
    browser.open(url);
    let is_there = format!(
        "document.querySelectorAll({}).length === {count}",
        json!(selector)
    );
    let millis = browser.evaluate(&format!(
        "new Promise((done) => {{ const look = () => requestAnimationFrame({is_there} ? () => setTimeout(() => done(performance.now())) : look); look(); }})"
    ));
    Duration::from_secs_f64(millis.as_f64().unwrap() / 1000.0)
}

fn median(time: impl Fn() -> Duration) -> Duration {
    let mut times = [(); 5].map(|()| time());
    times.sort();
    times[2]
}
