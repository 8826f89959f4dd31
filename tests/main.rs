//! The binary, driven as a user would drive it, on real temporary git repositories.

mod support;

mod architecture;
mod binary;
mod guard;
mod plan;
mod usage;

// These stand shell scripts in for other programs, which Windows cannot start.
#[cfg(unix)]
mod agent;
#[cfg(unix)]
mod discover;
#[cfg(unix)]
mod home;
#[cfg(unix)]
mod r#loop;
#[cfg(unix)]
mod night;
#[cfg(unix)]
mod page;
#[cfg(unix)]
mod proof;
#[cfg(unix)]
mod setup;
#[cfg(unix)]
mod standup;
#[cfg(unix)]
mod todo;
#[cfg(unix)]
mod upgrade;
#[cfg(unix)]
mod yushio;
