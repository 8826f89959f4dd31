//! The dashboard, as a browser and as a stranger meet it.

use serde_json::json;

use super::browser::Browser;
use super::{Fleet, PLAN, http, plan};
use crate::support::eventually;

#[test]
fn a_request_needs_the_key_the_host_and_the_origin() {
    let fleet = Fleet::new();
    fleet.repo("app", &plan(&["A1"]));
    let up = fleet.up(&[]);
    let (address, key) = up["dashboard_url"]
        .as_str()
        .unwrap()
        .trim_start_matches("http://")
        .split_once('/')
        .unwrap();
    let (host, origin) = (
        format!("Host: {address}"),
        format!("Origin: http://{address}"),
    );
    let (page, api, pause) = (
        format!("GET /{key}"),
        format!("POST /api{key}"),
        r#"{"call":"pause","paused":true}"#,
    );
    let refused: [(&str, &[&str]); 8] = [
        ("GET /", &[&host]),
        ("GET /?key=", &[&host]),
        (&page[..page.len() - 1], &[&host]),
        ("POST /api", &[&host, &origin]),
        (&page, &["Host: elsewhere.example"]),
        (
            &page,
            &[&host.replace("127.0.0.1", "127.0.0.1.elsewhere.example")],
        ),
        (&api, &[&host, "Origin: http://elsewhere.example"]),
        (&api, &[&host, "Origin: null"]),
    ];
    for (request, headers) in refused {
        assert_eq!(
            http(address, request, headers, pause).0,
            403,
            "{request} {headers:?}"
        );
    }
    fleet.wait_for("app", "done");
    assert_eq!(http(address, &page, &[&host], "").0, 200);
    assert_eq!(http(address, &api, &[&host, &origin], "nonsense").0, 400);
    assert_eq!(http(address, &api, &[&host, &origin], pause).0, 200);
    assert_eq!(fleet.card("app")["state"], "paused");
}

#[test]
fn the_page_updates_answers_and_removes_and_keeps_text_as_text() {
    const TITLE: &str = "<script>window.ran = 1</script><img src=x onerror=window.ran=1>";
    let fleet = Fleet::new();
    let Some(browser) = Browser::start(&fleet) else {
        return;
    };
    fleet.repo("app", &plan(&["A1"]).replace("Make A1", TITLE));
    let failing = fleet.repo("failing", &plan(&["B1"]));
    fleet.write("hold-app", "");
    fleet.write("fail-failing", "");
    let url = fleet.up(&[])["dashboard_url"].as_str().unwrap().to_owned();

    browser.open(url.split('?').next().unwrap());
    browser.wait_for("body", "Open the address that `tao loop status` prints.");
    browser.open(&url);
    browser.wait_for(".now", TITLE);
    browser.wait_for(".tail", "begun <b>A1</b>");

    // What is being typed outlasts an update.
    browser.type_in(".decision input", "Make the file");
    fleet.remove("hold-app");
    browser.wait_for("h1", "1 of 2 tasks done");
    fleet.remove("fail-failing");
    browser.click(".decision .redo");
    browser.wait_for("h1", "2 of 2 tasks done");
    assert!(
        fleet
            .read("brief-failing-B1")
            .contains("The user has decided: Make the file")
    );

    browser.wait_for("[aria-label=failing] .badge", "Done");
    browser.click("[aria-label=app] .tasks");
    browser.click("#sheet .row");
    browser.wait_for("#sheet h3", TITLE);
    browser.wait_for("#sheet .receipt", "test -f made-A1");
    browser.wait_for("#sheet .added", "+begun <b>A1</b>");
    assert_eq!(
        browser.evaluate("[window.ran, document.querySelectorAll('script, img, .tail b').length]"),
        json!([null, 1])
    );
    browser.click("#sheet .close");

    browser.click("[aria-label=app] .pause");
    fleet.wait_for("app", "paused");
    browser.click("[aria-label=failing] .bin");
    browser.wait_for("#question", "Remove failing from the loop?");
    assert!(failing.has(".git/tao/runs/loop"));
    browser.click("#question .danger");
    eventually("its card goes", || {
        browser.text(".card h3") == "app" && !failing.has(".git/tao/runs/loop")
    });
    assert!(failing.has(PLAN));

    browser.click(".language");
    browser.wait_for(".moment", "已验证");
    fleet.ok(&["down"]);
    browser.wait_for(".pulse", "已断开");
}
