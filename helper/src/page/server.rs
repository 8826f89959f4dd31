//! HTTP on loopback, for whoever has the key: the page, its files and one endpoint.

use std::io::{Cursor, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::{Context, Result, anyhow};
use include_dir::{Dir, include_dir};
use tiny_http::{Header, Method, Request, Response, Server};

use super::api;
use super::summary::SummaryCache;
use crate::sys::address::{PageAddress, RECORD, page_file};
use crate::workflows::r#loop;

/// Written whenever a browser asks for something.
pub const LAST_USE: &str = "last-use";
/// Holds a secret that can be traded for the key, once.
pub const TICKET: &str = "ticket";

static WEB: Dir = include_dir!("$CARGO_MANIFEST_DIR/helper/src/page/web");

const REFUSAL: &str = "This address has no key, or an old one. Run `tao open` for the right one.\n\
    这个地址没有密钥，或密钥已过期。请运行 `tao open` 获取正确的地址。\n";
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";
const MAX_BODY_BYTES: u64 = 256 << 10;
const TICK: Duration = Duration::from_millis(250);
const ANSWER_PATIENCE: Duration = Duration::from_secs(10);

/// On `port`, or else on a free one.
pub fn listen(port: u16) -> Result<TcpListener> {
    let bind = |port| TcpListener::bind((Ipv4Addr::LOCALHOST, port));
    bind(port)
        .or_else(|_| bind(0))
        .context("cannot listen on 127.0.0.1")
}

/// Serves until it is asked to end, or has been idle for `idle` with no loop up.
pub fn run(listener: TcpListener, address: &PageAddress, idle: Duration) -> Result<()> {
    let server = Server::from_listener(listener, None).map_err(|error| anyhow!(error))?;
    let cache = &SummaryCache::default();
    let mut last_needed = Instant::now();
    thread::scope(|scope| {
        while page_file(RECORD).exists() && last_needed.elapsed() < idle {
            if let Some(mut request) = server.recv_timeout(TICK)? {
                last_needed = Instant::now();
                // An action may run checks for minutes, and the page must go on updating meanwhile.
                scope.spawn(move || {
                    let reply = route(&mut request, address, cache);
                    request.respond(reply)
                });
            } else if r#loop::is_up() {
                last_needed = Instant::now();
            }
        }
        Ok(())
    })
}

/// A server that is frozen still holds its lock and its port.
pub fn answers(address: &PageAddress) -> bool {
    let ask = || -> Result<String> {
        let PageAddress { port, key, .. } = address;
        let mut stream = TcpStream::connect((Ipv4Addr::LOCALHOST, *port))?;
        stream.set_read_timeout(Some(ANSWER_PATIENCE))?;
        write!(
            stream,
            "GET /?key={key} HTTP/1.0\r\nHost: 127.0.0.1:{port}\r\n\r\n"
        )?;
        let mut answer = String::new();
        stream.read_to_string(&mut answer)?;
        Ok(answer)
    };
    ask().is_ok_and(|answer| answer.split(' ').nth(1) == Some("200"))
}

type HttpReply = Response<Cursor<Vec<u8>>>;

fn reply(code: u16, media_type: &str, body: &str) -> HttpReply {
    Response::from_data(body)
        .with_status_code(code)
        .with_chunked_threshold(usize::MAX)
        .with_header(header(
            "Content-Type",
            &format!("{media_type}; charset=utf-8"),
        ))
        .with_header(header("Content-Security-Policy", POLICY))
        .with_header(header("Cache-Control", "no-store"))
        .with_header(header("Referrer-Policy", "same-origin"))
        .with_header(header("X-Content-Type-Options", "nosniff"))
}

fn header(name: &str, value: &str) -> Header {
    Header::from_bytes(name, value).expect("tao's own headers are ASCII")
}

fn route(request: &mut Request, address: &PageAddress, cache: &SummaryCache) -> HttpReply {
    let refusal = reply(403, "text/plain", REFUSAL);
    if !is_from_this_page(request, address.port) {
        return refusal;
    }
    let url = request.url().to_owned();
    let (path, query) = url.split_once('?').unwrap_or((&url, ""));
    if parameter(query, "ticket").is_some_and(redeem) {
        let location = header("Location", &format!("/?key={}", address.key));
        return reply(303, "text/plain", "").with_header(location);
    }
    // A module's imports drop its query and keep its folder, so the files have the key in their path.
    let in_path = path.strip_prefix("/web/").and_then(|it| it.split_once('/'));
    let (key, file) = in_path.unzip();
    if !key
        .or(parameter(query, "key"))
        .is_some_and(|key| is_same_secret(key, &address.key))
    {
        return refusal;
    }
    match (request.method(), path, file) {
        (Method::Get | Method::Head, "/", _) => {
            let page = include_str!("web/index.html").replace("{key}", &address.key);
            reply(200, "text/html", &page)
        }
        (Method::Get | Method::Head, _, Some(name)) => web_file(name),
        (Method::Post, "/api", _) => {
            let _ = fs::write(page_file(LAST_USE), "");
            match api::answer(request.as_reader().take(MAX_BODY_BYTES), cache) {
                Ok(answer) => reply(200, "application/json", &answer),
                Err(refusal) => reply(400, "application/json", &refusal),
            }
        }
        _ => not_found(),
    }
}

/// None of them holds anything of the user's. The script fetches that, and sets it only as text.
fn web_file(name: &str) -> HttpReply {
    let Some(text) = WEB.get_file(name).and_then(|file| file.contents_utf8()) else {
        return not_found();
    };
    let media_type = match name.rsplit('.').next() {
        Some("css") => "text/css",
        Some("js") => "text/javascript",
        Some("svg") => "image/svg+xml",
        _ => "text/plain",
    };
    reply(200, media_type, text)
}

fn not_found() -> HttpReply {
    reply(
        404,
        "text/plain",
        "There is no such page.\n没有这个页面。\n",
    )
}

/// Host stops a foreign name that resolves to loopback, and Origin a foreign page.
fn is_from_this_page(request: &Request, port: u16) -> bool {
    let header = |name| {
        let mut headers = request.headers().iter();
        let found = headers.find(|header| header.field.equiv(name))?;
        Some(found.value.as_str())
    };
    let host = header("Host").unwrap_or_default();
    (host == format!("127.0.0.1:{port}") || host == format!("localhost:{port}"))
        && header("Origin").is_none_or(|origin| origin == format!("http://{host}"))
}

fn parameter<'a>(query: &'a str, name: &str) -> Option<&'a str> {
    let mut pairs = query.split('&');
    pairs.find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))
}

/// Of two requests with the right ticket, only the one that removes the file succeeds.
fn redeem(ticket: &str) -> bool {
    let path = page_file(TICKET);
    fs::read_to_string(&path).is_ok_and(|issued| is_same_secret(ticket, &issued))
        && fs::remove_file(&path).is_ok()
}

/// Every byte is compared, so the time taken says nothing of the secret.
fn is_same_secret(given: &str, secret: &str) -> bool {
    let mut difference = 0;
    for (one, other) in given.bytes().zip(secret.bytes()) {
        difference |= one ^ other;
    }
    given.len() == secret.len() && difference == 0
}
