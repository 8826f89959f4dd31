//! Telling a definition from a use by one line of code. It goes by what most languages share.

use super::code;

const DEFINERS: &str = "fn def func function fun sub class struct enum trait interface type module mod protocol record \
    object macro_rules! #define defp defmodule TABLE";
const BINDERS: &str = "const let var val static final readonly";
const STATEMENTS: &str = "if else for while match switch return await new throw yield go defer";
/// Variables of the environment that start so belong to other programs.
const OTHERS: &str = "GIT GITHUB GH NODE NPM AWS GOOGLE AZURE HTTP HTTPS NO XDG LC LD SSL SSH PYTHON PIP CARGO RUST JAVA \
    DOCKER POSTGRES MYSQL CLAUDE ANTHROPIC OPENAI OTEL POETRY UV PYENV CONDA YARN PNPM BUN CUDA HF";

/// How surely a line of code makes a name the project's own.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Claim {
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

/// What the line around an offset makes of the name there.
pub fn claim(bytes: &[u8], at: usize, name: &str) -> Option<Claim> {
    let (before, after) = code::line_around(bytes, at);
    let imports = before.starts_with(b"import") || before.starts_with(b"use ");
    if code::is_comment(before) || imports {
        return None;
    }
    let (before, after) = (
        String::from_utf8_lossy(before),
        String::from_utf8_lossy(after.get(name.len()..)?),
    );
    let (lead, rest) = (before.trim(), after.trim());
    let follows = |words| {
        before.ends_with(' ')
            && !lead.ends_with("as const")
            && is_among(lead.rsplit(' ').next().unwrap_or_default(), words)
    };
    let outermost = !before.starts_with([' ', '\t']);
    let shouted = name == name.to_uppercase();
    let set = ["=", ":", "?:"].iter().any(|sign| rest.starts_with(sign))
        && !rest.starts_with("==")
        && !rest.starts_with("::");
    let quoted = before.ends_with(['"', '\'']) && after.starts_with(['"', '\'']);
    let of_environment = shouted
        && (quoted || before.ends_with("env."))
        && name
            .split_once('_')
            .is_some_and(|(owner, _)| !is_among(owner, OTHERS))
        && !name.ends_with("_API_KEY");
    let constant = (follows(BINDERS) && (outermost || shouted))
        || (set && (before.is_empty() || shouted && only_modifies(lead)));
    // A field in Go, or a variant in Rust.
    let member = lead.is_empty() && !outermost && name.starts_with(char::is_uppercase);
    match () {
        () if rest.contains("require(")
            || (set && rest.trim_end_matches(';').ends_with(&format!(".{name}"))) =>
        {
            None
        }
        () if (follows(DEFINERS) && !rest.starts_with(',')) || is_method(lead, rest, outermost) => {
            Some(Claim::Defined)
        }
        () if constant || of_environment => Some(Claim::Defined),
        () => (follows(BINDERS) || set || quoted || member).then_some(Claim::Weak),
    }
}

/// A function that no keyword announces, as in Java, C, a JavaScript class or a shell script.
fn is_method(lead: &str, rest: &str, outermost: bool) -> bool {
    let balanced = rest.matches('(').count() == rest.matches(')').count();
    let opens_body = rest.ends_with('{') && balanced && !rest.contains("=>");
    let announced = lead
        .split(' ')
        .any(|word| is_among(word, "public private protected async"));
    let declared =
        only_modifies(lead) && (opens_body || announced || (outermost && !lead.is_empty()));
    rest.starts_with('(') && (lead.starts_with("func (") || declared)
}

/// Holds nothing but modifiers and types.
fn only_modifies(lead: &str) -> bool {
    lead.chars()
        .all(|c| c.is_alphanumeric() || " _<>[],*&:".contains(c))
        && !lead.split(' ').any(|word| is_among(word, STATEMENTS))
}

fn is_among(word: &str, words: &str) -> bool {
    words.split(' ').any(|other| other == word)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(line: &str, name: &str) -> Option<Claim> {
        claim(line.as_bytes(), line.find(name).unwrap(), name)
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
            assert_eq!(of(line, "loadAll"), Some(Claim::Defined), "{line}");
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
            Some(Claim::Defined)
        );
        assert_eq!(of("getenv(\"GIT_DIR\")", "GIT_DIR"), Some(Claim::Weak));
    }
}
