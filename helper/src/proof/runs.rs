//! What one check showed on each tree that it was run on.
//!
//! |          | old tests   | new tests   |
//! |----------|-------------|-------------|
//! | old code | `before`    | `new_tests` |
//! | new code | `old_tests` | `after`     |
//!
//! Two trees that differ only in their code, red on one and green on the other, are a proof.

use crate::model::Receipt;

/// A run is `None` where the verdict does not need it.
#[derive(Debug)]
pub struct CheckRuns {
    /// On the change itself. If it was tried twice, this is the second try.
    pub after: Receipt,
    pub failed_first_try: Option<Receipt>,
    pub before: Option<Receipt>,
    /// The new tests on the old code.
    pub new_tests: Option<Receipt>,
    /// The run that failed without the change, once more.
    pub repeated: Option<Receipt>,
    /// The old tests on the new code.
    pub old_tests: Option<Receipt>,
    /// On the change, with a syntax error in each test file that gained assertions.
    pub broken_tests: Option<Receipt>,
}

impl CheckRuns {
    pub fn new(after: Receipt) -> Self {
        Self {
            after,
            failed_first_try: None,
            before: None,
            new_tests: None,
            repeated: None,
            old_tests: None,
            broken_tests: None,
        }
    }

    pub fn command(&self) -> &str {
        &self.after.command
    }
}
