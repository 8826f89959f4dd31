//! The binary, driven as a user would drive it, on real temporary git repositories.

mod support;

mod agent;
mod architecture;
mod binary;
mod discover;
mod guard;
mod r#loop;
mod night;
mod plan;
mod proof;
mod setup;
mod standup;
mod todo;
mod upgrade;
mod usage;
mod yushio;
