//! The dashboard's server: one page and one endpoint, on loopback, for whoever has the key.

mod api;

use std::io::{Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use serde_json::json;
use tiny_http::{Header, Method, Request, Response, Server};

use super::registry::describe;
use super::running::Address;
use crate::sys::private;

const REFUSAL: &str =
    "Open the address that `tao loop status` prints.\n请打开 `tao loop status` 输出的地址。\n";
const MAX_BODY_BYTES: u64 = 256 << 10;

/// Serves the dashboard from threads of its own, on `port` or else a free one, and returns once it has answered.
pub fn start(port: u16) -> Result<Address> {
    let bind = |port| TcpListener::bind((Ipv4Addr::LOCALHOST, port));
    let listener = bind(port)
        .or_else(|_| bind(0))
        .context("cannot listen on 127.0.0.1")?;
    let address = Address {
        port: listener.local_addr()?.port(),
        key: private::secret()?,
    };
    let server = Server::from_listener(listener, None).map_err(|error| anyhow!(error))?;
    let own = address.clone();
    thread::spawn(move || {
        thread::scope(|scope| {
            // A removal waits for a worker to end, and the page must go on updating meanwhile.
            for request in server.incoming_requests() {
                scope.spawn(|| own.respond(request));
            }
        })
    });
    address
        .check_reachable()
        .context("the dashboard does not answer")?;
    Ok(address)
}

impl Address {
    fn check_reachable(&self) -> Result<()> {
        let mut stream = TcpStream::connect((Ipv4Addr::LOCALHOST, self.port))?;
        stream.set_read_timeout(Some(Duration::from_secs(30)))?;
        write!(
            stream,
            "GET /?key={} HTTP/1.0\r\nHost: 127.0.0.1:{}\r\n\r\n",
            self.key, self.port
        )?;
        let mut answer = String::new();
        stream.read_to_string(&mut answer)?;
        ensure!(
            answer.split(' ').nth(1) == Some("200"),
            "it said {}",
            answer.lines().next().unwrap_or("nothing")
        );
        Ok(())
    }

    fn respond(&self, mut request: Request) -> Result<()> {
        let nonce = private::secret()?;
        let (path, query) = request.url().split_once('?').unwrap_or((request.url(), ""));
        let (code, kind, body) = match (request.method(), path) {
            _ if !self.admits(&request, query) => (403, "text/plain", REFUSAL.to_owned()),
            (Method::Get | Method::Head, "/") => (200, "text/html", page(&nonce)),
            (Method::Post, "/api") => {
                let call = serde_json::from_reader(request.as_reader().take(MAX_BODY_BYTES));
                match call.map_err(Into::into).and_then(api::answer) {
                    Ok(answer) => (200, "application/json", answer.to_string()),
                    Err(error) => (
                        400,
                        "application/json",
                        json!({ "error": describe(&error) }).to_string(),
                    ),
                }
            }
            _ => (404, "text/plain", "There is no such page.\n".to_owned()),
        };
        let policy = format!(
            "default-src 'none'; script-src 'nonce-{nonce}'; style-src 'nonce-{nonce}'; img-src data:; \
            connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
        );
        let headers = [
            ("Content-Type", format!("{kind}; charset=utf-8")),
            ("Content-Security-Policy", policy),
            ("Cache-Control", "no-store".to_owned()),
            ("Referrer-Policy", "same-origin".to_owned()),
            ("X-Content-Type-Options", "nosniff".to_owned()),
        ];
        let response = Response::from_data(body)
            .with_status_code(code)
            .with_chunked_threshold(usize::MAX);
        let headers = headers
            .into_iter()
            .filter_map(|(name, value)| Header::from_bytes(name, value).ok());
        Ok(request.respond(headers.fold(response, Response::with_header))?)
    }

    /// Host stops a foreign name that resolves to loopback, and Origin a foreign page.
    fn admits(&self, request: &Request, query: &str) -> bool {
        let header = |name| {
            request
                .headers()
                .iter()
                .find(|header| header.field.equiv(name))
                .map(|it| it.value.as_str())
        };
        let host = header("Host").unwrap_or_default();
        let key = query
            .split('&')
            .find_map(|pair| pair.strip_prefix("key="))
            .unwrap_or_default();
        // Every byte is compared, so the time taken says nothing of the key.
        let difference = key
            .bytes()
            .zip(self.key.bytes())
            .fold(0, |difference, (a, b)| difference | (a ^ b));
        ["127.0.0.1", "localhost"]
            .iter()
            .any(|name| host == format!("{name}:{}", self.port))
            && header("Origin").is_none_or(|origin| origin == format!("http://{host}"))
            && key.len() == self.key.len()
            && difference == 0
    }
}

/// Nothing of the user's is in it: the script fetches that, and sets it only as text.
fn page(nonce: &str) -> String {
    let script = [
        include_str!("words.js"),
        include_str!("dom.js"),
        include_str!("views.js"),
        include_str!("app.js"),
    ];
    format!(
        include_str!("page.html"),
        nonce = nonce,
        style = include_str!("page.css"),
        script = script.join("\n")
    )
}
