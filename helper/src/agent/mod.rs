//! Headless agent CLIs behind one small interface.

mod interface;

pub use interface::{Agent, Ending, GUARD_IS_LIVE, Options, Payer, Reply, Request};
