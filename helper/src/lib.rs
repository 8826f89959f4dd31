//! The helper behind tao's skills: everything that must not depend on a model remembering or being honest.
//!
//! A module imports only those listed after it. `docs/architecture.md` says what each is for.

pub mod cli;

pub mod proof;

pub mod guard;

pub mod agent;

pub mod plan;

pub mod sys;
