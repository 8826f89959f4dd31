//! The helper behind tao's skills: everything that must not depend on a model remembering or being honest.
//!
//! A module imports only from the groups below its own. `docs/architecture.md` says what each is for.
//! Only the modules that tests call directly are public, so that the compiler finds dead code in the rest.

pub mod cli;

mod page;

mod workflows;

mod host;

mod engine;

pub mod report;

mod drift;

pub mod proof;

pub mod workspace;

pub mod agent;
pub mod guard;

pub mod model;

pub mod plan;

mod syntax;

pub mod sys;
