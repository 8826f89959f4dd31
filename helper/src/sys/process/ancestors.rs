//! The processes that started this one.

use crate::sys::os;

/// More than a script, its shells and their wrappers ever take.
const MOST: usize = 8;

pub struct Ancestor {
    pub id: u32,
    pub command_line: String,
}

/// The parent first. It is empty where the system does not tell.
pub fn ancestors() -> Vec<Ancestor> {
    let mut ancestors = Vec::new();
    let mut next = os::parent_and_command_line(std::process::id()).map(|(parent, _)| parent);
    // Process 1 adopts orphans, so it need not have started anything.
    while let Some(id @ 2..) = next
        && ancestors.len() < MOST
        && let Some((parent, command_line)) = os::parent_and_command_line(id)
    {
        ancestors.push(Ancestor { id, command_line });
        next = Some(parent);
    }
    ancestors
}
