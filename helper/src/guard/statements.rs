//! Whether statements to a database read, change or destroy its data.

use super::table::{self, Effect};
use crate::syntax::shell::UNKNOWN;

pub fn only_queries(statements: &str) -> bool {
    !statements.contains(UNKNOWN)
        && effects(statements)
            .iter()
            .all(|&effect| effect == Some(Effect::Read))
}

pub fn changes_data(statements: &str) -> bool {
    effects(statements)
        .iter()
        .any(|effect| matches!(effect, Some(Effect::Write | Effect::Remove)))
}

pub fn destroys_data(statements: &str) -> bool {
    effects(statements).contains(&Some(Effect::Remove))
}

fn effects(statements: &str) -> Vec<Option<Effect>> {
    let rows = table::rows("(statement)");
    let uncommented: Vec<_> = statements
        .lines()
        .filter(|line| !line.trim_start().starts_with("--"))
        .collect();
    let unquoted: String = uncommented.join(" ").split('\'').step_by(2).collect();
    let mut effects = Vec::new();
    for statement in unquoted.split(';') {
        let words = statement.split(|c: char| !c.is_alphanumeric() && !"_\\".contains(c));
        let words: Vec<_> = words
            .filter(|word| !word.is_empty())
            .map(str::to_owned)
            .collect();
        if !words.is_empty() {
            effects.push(table::first_effect(&rows, &words));
        }
    }
    effects
}
