//! Whether an address is on this machine.

use std::net::IpAddr;

/// Whether a URL, `host:port`, `user@host` or `:port` points at this machine.
pub fn is_local(address: &str) -> bool {
    let rest = match address.split_once("://") {
        Some((scheme, rest)) if !scheme.contains(['/', '?']) => rest,
        _ => address,
    };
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

pub fn is_url(text: &str) -> bool {
    text.starts_with("http://") || text.starts_with("https://")
}
