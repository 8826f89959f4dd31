//! The helper behind tao's skills: everything that must not depend on a model remembering or being honest.
//!
//! A module imports only from the groups below its own. `docs/architecture.md` says what each is for.
//! Only the modules that tests call directly are public, so that the compiler finds dead code in the rest.

pub mod cli;

mod fleet;
mod night;
mod standup;
mod todo;
mod yushio;

mod host;

mod run;

mod report;

pub mod proof;

pub mod guard;

pub mod agent;

pub mod plan;

pub mod sys;
