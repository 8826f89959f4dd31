//! Headless Chromium, driven through ChromeDriver on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Child, Stdio};
use std::thread;

use serde_json::{Value, json};

use super::{Folder, eventually, hosts};

/// WebDriver's names for keys.
pub const ENTER: &str = "\u{e007}";
pub const CONTROL: &str = "\u{e009}";

pub struct Browser {
    driver: Child,
    address: String,
    session: String,
}

/// ChromeDriver and its port, unless it exits without one.
fn start_driver(folder: &Folder, program: &Path) -> Option<(Child, String)> {
    let mut driver = folder
        .command(program, &["--port=0"])
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(driver.stdout.take().unwrap())
        .lines()
        .map_while(Result::ok);
    while let Some(line) = lines.next() {
        if let Some((_, port)) = line.split_once("successfully on port ") {
            thread::spawn(move || lines.count());
            return Some((driver, port.trim_end_matches('.').to_owned()));
        }
    }
    driver.wait().unwrap();
    None
}

impl Browser {
    /// `None` means that the test is skipped.
    pub fn start(folder: &Folder) -> Option<Self> {
        let (chromium, driver) = (hosts::require("chromium")?, hosts::require("chromedriver")?);
        // It exits if the port that it picks on one IP version is taken on the other, which other tests make possible.
        let (driver, port) = (0..5)
            .find_map(|_| start_driver(folder, &driver))
            .expect("ChromeDriver starts");
        let mut browser = Self {
            driver,
            address: format!("127.0.0.1:{port}"),
            session: "/session".to_owned(),
        };

        let quiet = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
            --disable-component-update --disable-sync --disable-dev-shm-usage --window-size=1280,1000";
        let mut args: Vec<&str> = quiet.split_whitespace().collect();
        args.push("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1");
        args.extend((folder.sh("id -u").stdout.trim() == "0").then_some("--no-sandbox"));
        let options = json!({ "goog:chromeOptions": { "binary": chromium, "args": args } });
        let started = browser
            .post("", json!({ "capabilities": { "alwaysMatch": options } }))
            .unwrap();
        browser.session = format!("/session/{}", started["sessionId"].as_str().unwrap());
        Some(browser)
    }

    fn send(&self, method: &str, path: &str, body: &str) -> Result<Value, String> {
        let request = format!("{method} {}{path}", self.session);
        let (code, answer) = http(
            &self.address,
            &request,
            &[&format!("Host: {}", self.address)],
            body,
        );
        if code == 200 {
            Ok(serde_json::from_str::<Value>(&answer).unwrap()["value"].take())
        } else {
            Err(answer)
        }
    }

    fn post(&self, path: &str, body: Value) -> Result<Value, String> {
        self.send("POST", path, &body.to_string())
    }

    pub fn open(&self, url: &str) {
        self.post("/url", json!({ "url": url })).unwrap();
    }

    pub fn reload(&self) {
        self.post("/refresh", json!({})).unwrap();
    }

    pub fn back(&self) {
        self.post("/back", json!({})).unwrap();
    }

    /// Presses each key in turn, wherever the focus is.
    pub fn press(&self, keys: &[&str]) {
        let strokes = keys.iter().flat_map(|key| {
            ["keyDown", "keyUp"].map(|stroke| json!({ "type": stroke, "value": key }))
        });
        let keyboard =
            json!({ "type": "key", "id": "keyboard", "actions": Value::from_iter(strokes) });
        self.post("/actions", json!({ "actions": [keyboard] }))
            .unwrap();
    }

    /// At a person's pace, so that the page has time to change under the pointer.
    pub fn double_click(&self, selector: &str) {
        let (down, up) = (
            json!({ "type": "pointerDown", "button": 0 }),
            json!({ "type": "pointerUp", "button": 0 }),
        );
        let aim = json!({ "type": "pointerMove", "origin": self.find(selector).unwrap(), "x": 0, "y": 0 });
        let steps = json!([aim, down, up, { "type": "pause", "duration": 250 }, down, up]);
        let mouse = json!({ "type": "pointer", "id": "mouse", "actions": steps });
        self.post("/actions", json!({ "actions": [mouse] }))
            .unwrap();
    }

    pub fn count(&self, selector: &str) -> u64 {
        let count = format!("document.querySelectorAll({}).length", json!(selector));
        self.evaluate(&count).as_u64().unwrap()
    }

    fn find(&self, selector: &str) -> Option<Value> {
        self.post(
            "/element",
            json!({ "using": "css selector", "value": selector }),
        )
        .ok()
    }

    pub fn evaluate(&self, expression: &str) -> Value {
        self.post(
            "/execute/sync",
            json!({ "script": format!("return {expression}"), "args": [] }),
        )
        .unwrap()
    }

    /// The text of all that a selector finds.
    pub fn text(&self, selector: &str) -> String {
        let all = format!(
            "[...document.querySelectorAll({})].map((it) => it.textContent).join(' ')",
            json!(selector)
        );
        self.evaluate(&all).as_str().unwrap().to_owned()
    }

    #[track_caller]
    pub fn wait_for(&self, selector: &str, text: &str) {
        eventually(&format!("{selector} says {text}"), || {
            self.text(selector).contains(text)
        });
    }

    #[track_caller]
    pub fn click(&self, selector: &str) {
        self.act_on(selector, "click", json!({}));
    }

    #[track_caller]
    pub fn type_in(&self, selector: &str, text: &str) {
        self.act_on(selector, "value", json!({ "text": text }));
    }

    #[track_caller]
    fn act_on(&self, selector: &str, action: &str, body: Value) {
        let attempt = || {
            let found = self.find(selector)?;
            let element = found.as_object()?.values().next()?.as_str()?;
            self.post(&format!("/element/{element}/{action}"), body.clone())
                .ok()
        };
        eventually(&format!("{selector} takes a {action}"), || {
            attempt().is_some()
        });
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        if thread::panicking() {
            let script =
                json!({ "script": "return document.body.innerText.slice(0, 3000)", "args": [] });
            eprintln!("the page said: {:?}", self.post("/execute/sync", script));
        }
        let _ = self.send("DELETE", "", "");
        let _ = self.driver.kill();
        let _ = self.driver.wait();
    }
}

/// One request to a server of the test's own on loopback. `headers` must have a Host.
pub fn http(address: &str, request: &str, headers: &[&str], body: &str) -> (u16, String) {
    let mut stream = TcpStream::connect(address).unwrap();
    let headers: String = headers
        .iter()
        .map(|header| format!("{header}\r\n"))
        .collect();
    let message = format!(
        "{request} HTTP/1.1\r\n{headers}Content-Length: {}\r\n\r\n{body}",
        body.len()
    );
    stream.write_all(message.as_bytes()).unwrap();
    let mut reader = BufReader::new(stream);
    let head: Vec<String> = reader
        .by_ref()
        .lines()
        .map(Result::unwrap)
        .take_while(|line| !line.is_empty())
        .collect();
    let length = head.iter().find_map(|line| {
        line.to_lowercase()
            .strip_prefix("content-length:")?
            .trim()
            .parse()
            .ok()
    });
    let mut answer = String::new();
    reader
        .take(length.unwrap())
        .read_to_string(&mut answer)
        .unwrap();
    (head[0].split(' ').nth(1).unwrap().parse().unwrap(), answer)
}
