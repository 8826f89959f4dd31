//! The one engine: journal, schedule, worktrees, landing and the headless driver.
