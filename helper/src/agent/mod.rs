//! Headless agent CLIs behind one small interface: [`Agent::ask`](crate::model::Agent::ask) takes a [`Request`] and gives a [`Reply`].

mod caches;
mod catalog;
mod claude;
mod codex;
mod command;
mod credentials;
mod dispatch;
mod fatal;
mod health;
mod interface;
mod json;
mod launcher;
mod stream;
mod wording;

pub use claude::account::ClaudeSettings;
pub use claude::open_transcript;
pub use claude::sandbox::ChatSandbox;
pub use fatal::say_fatal;
pub use health::{Health, choose, version};
pub use interface::{Ending, GUARD_IS_LIVE, Payer, Prepare, Reply, Request};
