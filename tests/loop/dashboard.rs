//! The page, for what only the loop has.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};

use super::{Fleet, PLAN, plan};
use crate::support::browser::Browser;
use crate::support::hosts::{self, Say, Turn};
use crate::support::{Sandbox, eventually};

fn url(up: &Value) -> &str {
    up["dashboard_url"].as_str().unwrap()
}

#[test]
fn the_page_updates_answers_pauses_and_removes_and_keeps_text_as_text() {
    const TITLE: &str = "<script>window.ran = 1</script><img src=x onerror=window.ran=1>";
    let fleet = Fleet::new();
    let Some(browser) = Browser::start(&fleet) else {
        return;
    };
    fleet.repo("app", &plan(&["A1"]).replace("Make A1", TITLE));
    let failing = fleet.repo("failing", &plan(&["B1"]));
    fleet.write("hold-app", "");
    fleet.write("fail-failing", "");
    let up = fleet.up(&[]);
    assert_eq!(fleet.json(&["open", "--no-browser"])["url"], url(&up));

    browser.open(url(&up).split('?').next().unwrap());
    browser.wait_for("body", "Run `tao open`");
    browser.open(url(&up));
    browser.wait_for("a.live", TITLE);
    browser.wait_for(".tail", "begun <b>A1</b>");
    let markup = "[window.ran, document.querySelectorAll('main :is(script, img), .tail b').length]";
    assert_eq!(browser.evaluate(markup), json!([null, 0]));

    browser.click(".decision [data-kind=redo]");
    browser.type_in("textarea", "Make the file");
    fleet.remove("hold-app");
    fleet.remove("fail-failing");
    browser.click(".send");
    browser.wait_for(".headline dd", "2 / 2");
    let brief = fleet.read("brief-failing-B1");
    assert!(brief.contains("The user has decided: Make the file"));

    // What was paused by name stays so through a pause of all.
    browser.wait_for(".run .state", "Done Done");
    browser.click("[data-run=app] .row");
    browser.click(".pause");
    fleet.wait_for("app", "paused");
    browser.back();
    browser.click(".pause-all");
    browser.wait_for(".pause-all", "Resume the loop");
    browser.click(".pause-all");
    browser.wait_for("[data-run=failing] .state", "Done");
    assert_eq!(browser.text("[data-run=app] .state"), "Paused");

    browser.click("[data-run=failing] .row");
    browser.click(".remove");
    browser.wait_for("dialog", "Remove failing from the loop?");
    assert!(failing.has(".git/tao/runs/loop"));
    browser.click("dialog .danger");
    eventually("its row goes", || {
        browser.text(".run b") == "app" && !failing.has(".git/tao/runs/loop")
    });
    assert!(failing.has(PLAN));
}

#[test]
fn the_page_tells_the_truth_when_the_loop_or_its_own_server_goes_down_or_freezes() {
    let fleet = Fleet::new();
    let Some(browser) = Browser::start(&fleet) else {
        return;
    };
    fleet.repo("app", &plan(&["A1"]));
    fleet.write("hold-app", "");
    let first = fleet.up(&[]);
    browser.open(url(&first));
    browser.wait_for(".state", "Working");
    let has_no_banner = || eventually("the banner goes", || browser.count(".banner") == 0);

    fleet.ok(&["down"]);
    browser.wait_for(
        ".banner",
        "The loop is down, so its tasks wait. tao loop up",
    );
    let second = fleet.up(&[]);
    assert_eq!(url(&second), url(&first));
    has_no_banner();
    browser.wait_for(".state", "Working");

    let server: Value = serde_json::from_str(&fleet.read(".tao/page/server.json")).unwrap();
    let signal =
        |name: &str, process: &Value| fleet.sh(&format!("kill -{name} {}", process["pid"])).ok();
    signal("STOP", &second);
    signal("STOP", &server);
    browser.wait_for(".pulse", "Not answering");
    signal("CONT", &server);
    browser.wait_for(".banner", "The loop’s process is not responding");
    signal("CONT", &second);
    has_no_banner();
    assert_eq!(browser.text(".pulse"), "Live");

    fleet.json(&["open", "--stop"]);
    browser.wait_for(".banner", "server has ended");
    assert_eq!(fleet.ok(&["status"])["dashboard_url"], json!(null));
    fleet.json(&[
        "open",
        "--no-browser",
        "--port",
        &server["port"].to_string(),
    ]);
    browser.wait_for(".banner", "This address is from an earlier start");
    assert!(browser.text(".banner").contains("tao open"));
}

#[test]
fn down_ends_a_server_that_nobody_has_opened() {
    let fleet = Fleet::new();
    fleet.repo("app", &plan(&["A1"]));
    fleet.up(&[]);
    fleet.ok(&["down"]);
    assert_eq!(fleet.json(&["open", "--stop"])["was_running"], false);
}

#[test]
fn claude_codes_refused_login_live_log_and_cost_reach_the_page() {
    let (mut sandbox, is_refused) = (Sandbox::new(), Arc::new(AtomicBool::new(true)));
    let (refused, go) = (Arc::clone(&is_refused), sandbox.home.join("go"));
    let work = format!(
        "until [ -e {} ]; do sleep 0.1; done; echo made > made-A1",
        go.display()
    );
    let script = move |turn: &Turn| {
        if refused.load(Ordering::SeqCst) {
            return Say::Error(401, "invalid x-api-key");
        }
        turn.play(&[
            Say::shell(&work),
            Say::Costing(100_000, Say::text("STATUS: DONE").into()),
        ])
    };
    let Some(_api) = hosts::claude(&mut sandbox, script) else {
        return;
    };
    let fleet = Fleet::on(&sandbox);
    let Some(browser) = Browser::start(&fleet) else {
        return;
    };
    fleet.repo("app", &plan(&["A1"]));
    browser.open(url(&fleet.ok(&["up", "--port", "0", "--no-review"])));
    browser.wait_for(".needs .stop", "Claude Code's login was refused");
    assert_eq!(browser.text("h1"), "1 thing needs you");
    browser.click(".language");
    browser.wait_for(".stop", "执行者无法运行，已停止。Claude Code 的登录被拒绝");
    assert!(browser.text(".stop").contains("请运行 claude auth login"));

    is_refused.store(false, Ordering::SeqCst);
    browser.click(".resume");
    browser.click("a.live");
    browser.wait_for(".log", "echo made > made-A1");
    fleet.write("go", "");
    fleet.wait_for("app", "done");
    let cost = fleet.card("app")["cost_usd"].as_f64().unwrap();
    assert!(cost >= 0.01);
    browser.wait_for(".spent", &format!("${cost:.2}"));
}

#[test]
fn a_repository_that_cannot_be_read_says_why_in_chinese() {
    let fleet = Fleet::new();
    let Some(browser) = Browser::start(&fleet) else {
        return;
    };
    let repo = fleet.repo("app", &plan(&["A1"]));
    std::fs::remove_dir_all(repo.path.join(".git")).unwrap();
    let opened = fleet.json(&["open", "--no-browser", "--port", "0"]);
    browser.open(opened["url"].as_str().unwrap());
    browser.click(".language");
    browser.wait_for(".stop", "已经不是 git 仓库");
}
