//! Headless Chromium, driven through ChromeDriver on loopback.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::thread;

use serde_json::{Value, json};

use super::http;
use crate::support::{Folder, eventually, hosts};

pub struct Browser {
    driver: Child,
    address: String,
    session: String,
}

impl Browser {
    /// `None` means that the test is skipped.
    pub fn start(folder: &Folder) -> Option<Self> {
        let (chromium, driver) = (hosts::require("chromium")?, hosts::require("chromedriver")?);
        let mut driver = folder
            .command(driver, &["--port=0"])
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(driver.stdout.take().unwrap())
            .lines()
            .map_while(Result::ok);
        let port = lines.find_map(|line| {
            Some(
                line.split_once("successfully on port ")?
                    .1
                    .trim_end_matches('.')
                    .to_owned(),
            )
        });
        thread::spawn(move || lines.count());
        let mut browser = Self {
            driver,
            address: format!("127.0.0.1:{}", port.unwrap()),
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
            let found = self
                .post(
                    "/element",
                    json!({ "using": "css selector", "value": selector }),
                )
                .ok()?;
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
        let _ = self.send("DELETE", "", "");
        let _ = self.driver.kill();
        let _ = self.driver.wait();
    }
}
