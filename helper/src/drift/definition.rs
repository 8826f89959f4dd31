//! Telling a definition from a use by one line of code. It goes by what most languages share.

use super::code;
use crate::syntax::scan::{is_listed, starts_with_any};

const DEFINERS: &str = "fn def func function fun sub class struct enum trait interface type module mod protocol record \
    object macro_rules! #define defp defmodule TABLE";
const BINDERS: &str = "const let var val static final readonly";
const STATEMENTS: &str = "if else for while match switch return await new throw yield go defer";
/// Variables of the environment that start so belong to other programs.
const OTHER_PROGRAMS: &str = "GIT GITHUB GH NODE NPM AWS GOOGLE AZURE HTTP HTTPS NO XDG LC LD SSL SSH PYTHON PIP CARGO RUST JAVA \
    DOCKER POSTGRES MYSQL CLAUDE ANTHROPIC OPENAI OTEL POETRY UV PYENV CONDA YARN PNPM BUN CUDA HF";

/// How surely a line of code makes a name the project's own.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ownership {
    /// A field, a variable, a key or a quoted name.
    Weak,
    /// A function, a type, a constant or a variable of the environment.
    Defined,
}

/// snake_case, camelCase and their like, which prose does not have.
pub fn is_compound(word: &str) -> bool {
    let humped = |pair: &[u8]| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase();
    word.trim_matches('_').contains('_') || word.as_bytes().windows(2).any(humped)
}

/// What the line around an offset makes of the name there. `None` for a mere use.
pub fn ownership(bytes: &[u8], at: usize, name: &str) -> Option<Ownership> {
    let (before, after) = code::line_around(bytes, at);
    if code::is_comment(before) {
        return None;
    }
    let before = String::from_utf8_lossy(before);
    let after = String::from_utf8_lossy(after.get(name.len()..)?);
    let (lead, rest) = (before.trim(), after.trim());
    let is_assigned =
        starts_with_any(rest, &["=", ":", "?:"]) && !starts_with_any(rest, &["==", "::"]);
    let is_imported = starts_with_any(&before, &["import", "use "])
        || rest.contains("require(")
        || (is_assigned && rest.trim_end_matches(';').ends_with(&format!(".{name}")));
    if is_imported {
        return None;
    }

    let keyword = match lead.rsplit(' ').next() {
        Some(word) if before.ends_with(' ') && !lead.ends_with("as const") => word,
        _ => "",
    };
    let is_top_level = !before.starts_with([' ', '\t']);
    if (is_listed(keyword, DEFINERS) && !rest.starts_with(','))
        || is_method(lead, rest, is_top_level)
    {
        return Some(Ownership::Defined);
    }
    let is_bound = is_listed(keyword, BINDERS);
    let is_upper_case = name == name.to_uppercase();
    let is_quoted = before.ends_with(['"', '\'']) && after.starts_with(['"', '\'']);
    let is_constant = (is_bound && (is_top_level || is_upper_case))
        || (is_assigned && (before.is_empty() || (is_upper_case && is_only_modifiers(lead))));
    let is_setting =
        is_upper_case && (is_quoted || before.ends_with("env.")) && is_own_setting(name);
    if is_constant || is_setting {
        return Some(Ownership::Defined);
    }
    // A field in Go, or a variant in Rust.
    let is_member = lead.is_empty() && !is_top_level && name.starts_with(char::is_uppercase);
    (is_bound || is_assigned || is_quoted || is_member).then_some(Ownership::Weak)
}

/// A variable of the environment that is not another program's.
fn is_own_setting(name: &str) -> bool {
    name.split_once('_')
        .is_some_and(|(owner, _)| !is_listed(owner, OTHER_PROGRAMS))
        && !name.ends_with("_API_KEY")
}

/// A function that no keyword announces, as in Java, C, a JavaScript class or a shell script.
fn is_method(lead: &str, rest: &str, is_top_level: bool) -> bool {
    let balanced = rest.matches('(').count() == rest.matches(')').count();
    let opens_body = rest.ends_with('{') && balanced && !rest.contains("=>");
    let announced = lead
        .split(' ')
        .any(|word| is_listed(word, "public private protected async"));
    let declared =
        is_only_modifiers(lead) && (opens_body || announced || (is_top_level && !lead.is_empty()));
    rest.starts_with('(') && (lead.starts_with("func (") || declared)
}

/// Holds nothing but modifiers and types.
fn is_only_modifiers(lead: &str) -> bool {
    lead.chars()
        .all(|c| c.is_alphanumeric() || " _<>[],*&:".contains(c))
        && !lead.split(' ').any(|word| is_listed(word, STATEMENTS))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(line: &str, name: &str) -> Option<Ownership> {
        ownership(line.as_bytes(), line.find(name).unwrap(), name)
    }

    #[test]
    fn definitions_are_told_from_uses() {
        let definitions = [
            "pub async fn loadAll(path: &Path) {",
            "func (s *Store) loadAll(ctx context.Context) error {",
            "export const loadAll = () => {",
            "  loadAll(path: string): Promise<void> {",
            "    public static List<Row> loadAll(",
            "static int loadAll(void)",
            "loadAll() {",
        ];
        for line in definitions {
            assert_eq!(of(line, "loadAll"), Some(Ownership::Defined), "{line}");
        }
        for line in [
            "  if (loadAll(path)) {",
            "  loadAll(() => {",
            "import { loadAll } from 'x'",
            "// fn loadAll()",
        ] {
            assert_eq!(of(line, "loadAll"), None, "{line}");
        }
        assert_eq!(
            of("getenv(\"SHOP_PORT\")", "SHOP_PORT"),
            Some(Ownership::Defined)
        );
        assert_eq!(of("getenv(\"GIT_DIR\")", "GIT_DIR"), Some(Ownership::Weak));
    }
}
