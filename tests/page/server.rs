//! The server, as a stranger and as the command line meet it.

use std::net::TcpStream;

use super::serve;
use crate::support::browser::http;
use crate::support::{Sandbox, eventually};

/// The host and port, and the key.
fn parts(url: &str) -> (&str, &str) {
    url.trim_start_matches("http://")
        .split_once("/?key=")
        .unwrap()
}

#[test]
fn a_request_needs_the_key_the_host_and_the_origin() {
    let home = Sandbox::new().folder("home");
    let url = serve(&home);
    let (address, key) = parts(&url);
    let (host, origin) = (
        format!("Host: {address}"),
        format!("Origin: http://{address}"),
    );
    let (page, script) = (
        format!("GET /?key={key}"),
        format!("GET /web/{key}/main.js"),
    );
    let (api, call) = (format!("POST /api?key={key}"), r#"{"call":"overview"}"#);
    let refused: [(&str, &[&str]); 11] = [
        ("GET /", &[&host]),
        ("GET /?key=", &[&host]),
        ("GET /?ticket=", &[&host]),
        (&page[..page.len() - 1], &[&host]),
        ("GET /web/main.js", &[&host]),
        ("GET /web/wrong/main.js", &[&host]),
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
        let (code, _) = http(address, request, headers, call);
        assert_eq!(code, 403, "{request} {headers:?}");
    }
    assert_eq!(http(address, &page, &[&host], "").0, 200);
    assert_eq!(http(address, &script, &[&host], "").0, 200);
    assert_eq!(http(address, &api, &[&host, &origin], "nonsense").0, 400);
    assert_eq!(http(address, &api, &[&host, &origin], call).0, 200);
    home.json(&["open", "--stop"]);
}

#[test]
fn there_is_one_server_and_the_browser_gets_a_ticket_that_works_once() {
    let mut sandbox = Sandbox::new();
    for opener in ["xdg-open", "open"] {
        sandbox.program(
            opener,
            "#!/bin/sh\necho \"$1\" > ~/next; mv ~/next ~/opened\n",
        );
    }
    let home = sandbox.folder("home");
    let url = serve(&home);
    assert_eq!(home.tao(&["open"]).ok().stdout.trim(), url);
    eventually("the browser is started", || home.has("opened"));
    let (address, key) = parts(&url);
    let opened = home.read("opened");
    assert!(!opened.contains(key));
    let request = format!("GET {}", opened.trim().split_once(address).unwrap().1);
    let visit = || http(address, &request, &[&format!("Host: {address}")], "").0;
    assert_eq!([visit(), visit()], [303, 403]);

    assert_eq!(home.json(&["open", "--stop"])["was_running"], true);
    eventually("the port is closed", || {
        TcpStream::connect(address).is_err()
    });
    assert_eq!(home.json(&["open", "--stop"])["was_running"], false);
}

#[test]
fn a_server_that_nobody_needs_ends() {
    let home = Sandbox::new().folder("home");
    home.tao(&["serve-page", "0", "--idle", "1s"]).ok();
    assert_eq!(home.json(&["open", "--stop"])["was_running"], false);
}

#[test]
fn a_worker_is_not_given_the_address() {
    let mut sandbox = Sandbox::new();
    let home = sandbox.set("TAO_TASK_ID", "1").folder("home");
    let refused = home.tao(&["--json", "open", "--no-browser"]);
    assert_eq!(refused.json()["code"], "unattended");
}
