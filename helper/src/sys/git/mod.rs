//! Running git. Answers are read from exit codes and machine formats, never from its prose.

mod command;
mod diff;
mod fast_forward;
mod index;
mod log;
mod objects;
mod staging;
mod swap;
mod text_merge;

pub use command::{Git, TAO_IDENTITY};
pub use diff::{Change, ChangeKind, ChangeSize, TreeEntry};
pub use fast_forward::{FastForward, Settled};
pub use log::{ChangedLines, Commit};
pub use objects::{Merge, Oid};
pub use text_merge::MergeSides;
