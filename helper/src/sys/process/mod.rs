//! The one way to run other programs. Start with [`command`] or [`shell`], then [`capture`], [`supervise`] or [`detach`].

mod ancestors;
pub mod binary;
mod output;
mod start;
mod supervise;

pub use super::os::{end_group, is_alive};
pub use ancestors::ancestors;
pub use output::{Log, Stream, Tail};
pub use start::{Standby, capture, command, detach, myself, shell, wait_until};
pub use supervise::{End, Finished, Watch, supervise};
