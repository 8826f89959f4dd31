//! The HTTP side of a scripted API: one thread and one request for each connection.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::Value;

use super::{Say, Turn};

/// Gives the turn for the script, or the answer to a request that the host makes for itself.
pub type Parse = fn(headers: &str, body: Value) -> Result<Turn, Say>;
pub type Render = fn(say: Say, tokens: u64) -> Response;

/// Each request holds the whole conversation, so a script that never ends would fill the memory.
const MOST_TURNS: usize = 400;

pub struct Api {
    pub url: String,
    turns: Arc<Mutex<Vec<Turn>>>,
}

impl Api {
    pub(super) fn serve(
        parse: Parse,
        render: Render,
        script: impl Fn(&Turn) -> Say + Send + Sync + 'static,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let api = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            turns: Arc::default(),
        };
        let turns = api.turns.clone();
        let decide = Arc::new(move |headers: &str, body| match parse(headers, body) {
            Ok(turn) => {
                let mut turns = turns.lock().unwrap();
                if turns.len() == MOST_TURNS {
                    return Say::Error(400, "the script is going round in circles");
                }
                turns.push(turn.clone());
                drop(turns);
                script(&turn)
            }
            Err(say) => say,
        });
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let decide = decide.clone();
                thread::spawn(move || answer(&stream, &*decide, render));
            }
        });
        api
    }

    /// Every request that the script has been shown.
    pub fn turns(&self) -> Vec<Turn> {
        self.turns.lock().unwrap().clone()
    }
}

fn answer(
    mut stream: &TcpStream,
    decide: &dyn Fn(&str, Value) -> Say,
    render: Render,
) -> io::Result<()> {
    let (mut reader, mut headers) = (BufReader::new(stream), String::new());
    while reader.read_line(&mut headers)? > 2 {}
    let headers = headers.to_lowercase();
    let length = headers
        .lines()
        .find_map(|line| line.strip_prefix("content-length:")?.trim().parse().ok());
    let mut body = vec![0; length.unwrap_or(0)];
    reader.read_exact(&mut body)?;
    // Anything but a model request gets a plain page, which stands for the web.
    let Response {
        status,
        headers,
        body,
    } = match serde_json::from_slice(&body).map(|body| decide(&headers, body)) {
        Err(_) => Response {
            status: 200,
            headers: String::new(),
            body: "a page".to_owned(),
        },
        Ok(Say::Silence) => return reader.read_to_end(&mut body).map(drop),
        Ok(Say::Costing(tokens, say)) => render(*say, tokens),
        Ok(say) => render(say, 100),
    };
    write!(
        stream,
        "HTTP/1.1 {status} -\r\n{headers}connection: close\r\ncontent-length: {}\r\n\r\n{body}",
        body.len()
    )
}

pub struct Response {
    status: u16,
    headers: String,
    body: String,
}

impl Response {
    pub fn events(events: &[Value]) -> Self {
        let frame = |event: &Value| {
            format!(
                "event: {}\ndata: {event}\n\n",
                event["type"].as_str().unwrap()
            )
        };
        let body = events.iter().map(frame).collect();
        Self {
            status: 200,
            headers: String::new(),
            body,
        }
        .header("content-type", "text/event-stream")
    }

    pub fn json(status: u16, body: Value) -> Self {
        Self {
            status,
            headers: String::new(),
            body: body.to_string(),
        }
        .header("content-type", "application/json")
    }

    pub fn header(self, name: &str, value: impl std::fmt::Display) -> Self {
        Self {
            headers: format!("{}{name}: {value}\r\n", self.headers),
            ..self
        }
    }
}

pub fn new_id(prefix: &str) -> String {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    format!("{prefix}_{}", NEXT.fetch_add(1, Ordering::Relaxed))
}

/// The text of content that is a string or a list of blocks.
pub fn text_of(content: &Value) -> String {
    match content {
        Value::Array(blocks) => blocks
            .iter()
            .filter_map(|block| block["text"].as_str())
            .collect::<Vec<_>>()
            .join("\n"),
        text => text.as_str().unwrap_or_default().to_owned(),
    }
}
