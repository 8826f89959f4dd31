//! The five workflows. Each gives the engine its tasks and a policy, and none imports another.

pub mod r#loop;
pub mod night;
pub mod standup;
pub mod todo;
pub mod yushio;

use crate::engine;
use crate::workspace::Project;

/// Every project on this machine that may have a run, each once.
pub fn known_projects() -> Vec<Project> {
    // A run that has not been driven since tao began to list projects is still found through the loop, or from its folder.
    let mut projects = r#loop::projects();
    projects.extend(engine::known_projects());
    projects.extend(Project::current());
    // A repository's worktrees share its runs.
    projects.sort_by(|one, other| one.common_dir().cmp(other.common_dir()));
    projects.dedup_by(|one, other| one.common_dir() == other.common_dir());
    projects
}
