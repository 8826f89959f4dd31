//! The helper behind tao's skills: everything that must not depend on a model remembering or being honest.
//!
//! A module imports only from the groups below its own. `docs/architecture.md` says what each is for.

pub mod cli;

pub mod fleet;
pub mod night;
pub mod standup;
pub mod todo;
pub mod yushio;

pub mod host;

pub mod run;

pub mod report;

pub mod proof;

pub mod guard;

pub mod agent;

pub mod plan;

pub mod sys;
