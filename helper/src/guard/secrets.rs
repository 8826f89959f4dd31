//! The credentials that checks and workers are started without.

use super::table::{self, Effect};

/// Whether an environment variable lets its holder publish, deploy, or write to a forge, a cloud or a chat.
pub fn is_publishing_token(name: &str) -> bool {
    matches!(
        table::effect_of_name("(variable)", name),
        Some(Effect::Refuse(_))
    )
}
