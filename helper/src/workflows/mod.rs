//! The five workflows. Each gives the engine its tasks and a policy, and none imports another.

pub mod r#loop;
pub mod night;
pub mod standup;
pub mod todo;
pub mod yushio;
