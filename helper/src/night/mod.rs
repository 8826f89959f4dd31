//! A night of tasks.
