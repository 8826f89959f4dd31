//! The server's process: starting it, finding it and ending it. A machine has one.

use std::time::Duration;
use std::{fmt, fs};

use anyhow::{Result, bail};
use serde::Serialize;

use super::server::{self, LAST_USE, TICKET};
use crate::engine::{self, BackgroundJob, Chat};
use crate::sys::address::{ALIVE, PageAddress, RECORD, page_file};
use crate::sys::file::{self, Lock};
use crate::sys::problem::Problem;
use crate::sys::stamp::Stamp;
use crate::sys::text::{self, phrase};
use crate::sys::{self, language, private, process};
use crate::workspace::Project;

const DEFAULT_PORT: u16 = 7420;
const VERSION: &str = env!("CARGO_PKG_VERSION");
/// Held by whoever is starting or ending the server.
const SWITCH: &str = "switch.lock";
const LOG: &str = "server.log";
const START_PATIENCE: Duration = Duration::from_secs(60);
const STOP_PATIENCE: Duration = Duration::from_secs(5);
/// A browser lets a tab in the background ask only once a minute.
const IN_USE_FOR: Duration = Duration::from_mins(3);

#[derive(Serialize)]
pub struct OpenedPage {
    pub url: String,
}

#[derive(Serialize)]
pub struct StoppedPage {
    pub was_running: bool,
}

pub fn open(port: Option<u16>, in_browser: bool) -> Result<OpenedPage> {
    // Whoever has the address can decide and apply.
    Chat::require_the_user(phrase!("opening the page", "打开页面"))?;
    if let Ok(project) = Project::current()
        && project.runs_dir().exists()
    {
        engine::register(&project);
    }
    let address = ensure_served(port)?;
    file::write_derived(&page_file(LAST_USE), "")?;
    if in_browser {
        // Other users can read a browser's command line, so it gets a ticket that works once, and not the key.
        let ticket = private::secret()?;
        file::write_derived(&page_file(TICKET), &ticket)?;
        let url = format!("http://127.0.0.1:{}/?ticket={ticket}", address.port);
        // A machine may have no browser, and the address is printed either way.
        let _ = process::detach(&mut sys::browser(&url), &page_file(LOG));
    }
    Ok(OpenedPage { url: address.url() })
}

/// The server that is up, if it answers and is on any `port` that was asked for, or else a new one.
pub fn ensure_served(port: Option<u16>) -> Result<PageAddress> {
    let _one_at_a_time = Lock::wait(&page_file(SWITCH))?;
    if let Some(address) = PageAddress::current()
        && address.version == VERSION
        && port.is_none_or(|port| [0, address.port, address.wanted_port].contains(&port))
        && server::answers(&address)
    {
        return Ok(address);
    }
    end();
    let log = page_file(LOG);
    let _ = fs::remove_file(&log);
    let port = port.unwrap_or(DEFAULT_PORT).to_string();
    let job = BackgroundJob::start_for_the_user(&["serve-page", &port], &page_file(""), &log)?;
    job.wait_until(START_PATIENCE, || page_file(RECORD).exists());
    if let Some(address) = PageAddress::current()
        && server::answers(&address)
    {
        return Ok(address);
    }
    process::end_group(job.process);
    let output = job.output();
    let why = text::last_part(output.trim(), 1000);
    let message = phrase!(
        "the page's server did not start: {why}",
        "页面服务没能启动：{why}"
    );
    bail!(Problem::new("not_started", message))
}

/// The background process itself. It ends after `idle` with no request, unless the loop is up.
pub fn serve(wanted_port: u16, idle: Duration) -> Result<()> {
    Chat::require_the_user(phrase!("opening the page", "打开页面"))?;
    let Some(_alive) = Lock::try_take(&page_file(ALIVE))? else {
        bail!(Problem::new("busy", "the page is being served already").next("tao open"));
    };
    let listener = server::listen(wanted_port)?;
    let address = PageAddress {
        port: listener.local_addr()?.port(),
        key: private::secret()?,
        pid: std::process::id(),
        wanted_port,
        version: VERSION.to_owned(),
    };
    file::write_derived(&page_file(RECORD), serde_json::to_vec(&address)?)?;
    server::run(listener, &address, idle)
}

pub fn stop() -> Result<StoppedPage> {
    let _one_at_a_time = Lock::wait(&page_file(SWITCH))?;
    Ok(StoppedPage { was_running: end() })
}

/// For when the loop has gone down. A page that somebody has open stays, and tells them so.
pub fn stop_unless_in_use() -> Result<()> {
    let unused_for = Stamp::of(&page_file(LAST_USE)).age();
    if unused_for.is_none_or(|time| time > IN_USE_FOR) {
        stop()?;
    }
    Ok(())
}

/// Returns whether there was a server to end.
fn end() -> bool {
    let address = PageAddress::current();
    let _ = fs::remove_file(page_file(RECORD));
    let _ = fs::remove_file(page_file(LAST_USE));
    let has_ended = || !Lock::is_held(&page_file(ALIVE));
    if !process::wait_until(STOP_PATIENCE, has_ended)
        && let Some(address) = &address
    {
        process::end_group(address.pid);
        process::wait_until(STOP_PATIENCE, has_ended);
    }
    address.is_some()
}

impl fmt::Display for OpenedPage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.url)
    }
}

impl fmt::Display for StoppedPage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let language = language::of_the_command();
        f.write_str(if self.was_running {
            language.pick(
                "the page is stopped; runs go on",
                "页面已关闭，各项运行不受影响",
            )
        } else {
            language.pick("the page was not being served", "页面本来就没有开启")
        })
    }
}
