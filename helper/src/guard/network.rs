//! Whether an address is on this machine, and whether a statement to a database only reads.

use std::net::IpAddr;

use super::UNKNOWN;
use super::table::{self, Effect};

/// Whether a URL, `host:port`, `user@host` or `:port` points at this machine.
pub fn is_local(address: &str) -> bool {
    let is_scheme = |scheme: &str| !scheme.contains(['/', '?']);
    let rest = address
        .split_once("://")
        .filter(|(scheme, _)| is_scheme(scheme))
        .map_or(address, |(_, rest)| rest);
    let authority = rest.split(['/', '?', '#']).next().unwrap_or_default();
    let host_and_port = authority.rsplit('@').next().unwrap_or_default();
    let host = match host_and_port.strip_prefix('[') {
        Some(bracketed) => bracketed.split(']').next(),
        None => host_and_port.split(':').next(),
    };
    let host = host.unwrap_or_default().to_ascii_lowercase();
    host.parse::<IpAddr>()
        .is_ok_and(|ip| ip.is_loopback() || ip.is_unspecified())
        || ["localhost", "host.docker.internal"].contains(&host.as_str())
        || host.ends_with(".localhost")
        || address
            .strip_prefix(':')
            .is_some_and(|port| !port.starts_with(char::is_alphabetic))
}

/// Whether a copy's destination has the form `host:path` or `scheme://…`, for another machine.
pub fn is_remote_path(path: &str) -> bool {
    let named = path
        .split_once(':')
        .is_some_and(|(host, _)| !host.contains('/'));
    let drive = path.starts_with(char::is_uppercase) && path.find(':') == Some(1);
    named && !drive && !path.starts_with("file:")
}

pub fn only_queries(statements: &str) -> bool {
    !statements.contains(UNKNOWN) && effects(statements).all(|effect| effect == Some(Effect::Read))
}

pub fn changes_data(statements: &str) -> bool {
    effects(statements).any(|effect| matches!(effect, Some(Effect::Write | Effect::Remove)))
}

pub fn destroys_data(statements: &str) -> bool {
    effects(statements).any(|effect| effect == Some(Effect::Remove))
}

fn effects(statements: &str) -> impl Iterator<Item = Option<Effect>> {
    let rows = table::rows("(statement)");
    let uncommented: Vec<_> = statements
        .lines()
        .filter(|line| !line.trim_start().starts_with("--"))
        .collect();
    let unquoted: String = uncommented.join(" ").split('\'').step_by(2).collect();
    let words = |statement: &str| -> Vec<String> {
        let words = statement.split(|c: char| !c.is_alphanumeric() && !"_\\".contains(c));
        words
            .filter(|word| !word.is_empty())
            .map(str::to_owned)
            .collect()
    };
    let statements: Vec<_> = unquoted
        .split(';')
        .map(words)
        .filter(|words| !words.is_empty())
        .collect();
    statements
        .into_iter()
        .map(move |words| table::first_effect(&rows, &words))
}
