//! Getting work home: onto the user's branch, all at once or not at all, or onto a new branch for a pull request.

mod check;
mod choice;
mod pull_request;
mod request;
mod result;
mod steps;
mod wording;

pub use request::ApplyRequest;
pub use steps::{apply, resolve};
