//! The words in a name.

use crate::syntax::scan::is_listed;

/// The words of a name such as `test:unit` or `run_tests.sh`.
pub fn parts(name: &str) -> impl Iterator<Item = &str> {
    name.split(|c: char| !c.is_alphanumeric())
        .filter(|part| !part.is_empty())
}

/// Whether one of a name's words is in the list.
pub fn mentions(name: &str, list: &str) -> bool {
    parts(name).any(|part| is_listed(part, list))
}
