//! Worktrees talk it over and end with a tested merge plan.
