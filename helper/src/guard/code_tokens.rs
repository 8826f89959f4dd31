//! The names, strings and marks in a few lines of any scripting language, without its comments.

#[derive(PartialEq)]
pub enum CodeToken<'a> {
    /// With its dots, as in `os.path.join`, or `.unlink` after a bracket.
    Name(&'a str),
    Text(String),
    Mark(char),
}
use CodeToken::{Mark, Name, Text};

impl CodeToken<'_> {
    pub fn text(&self) -> Option<&str> {
        if let Text(text) = self {
            Some(text)
        } else {
            None
        }
    }
}

pub fn tokens(source: &str, backticks_run: bool) -> Vec<CodeToken<'_>> {
    let in_name = |c: char| c.is_alphanumeric() || "_.$!".contains(c);
    let (mut tokens, mut rest) = (Vec::new(), source);
    while let Some(first) = rest.chars().next() {
        let mut length = first.len_utf8();
        if first == '#' || rest.starts_with("// ") {
            length = rest.find('\n').unwrap_or(rest.len());
        } else if let Some(quote) = ["\"\"\"", "'''", "\"", "'", "`"]
            .into_iter()
            .find(|quote| rest.starts_with(quote))
        {
            let inside = &rest[quote.len()..];
            let mut escaped = false;
            let end = inside.char_indices().find(|&(at, c)| {
                let closes = !escaped && inside[at..].starts_with(quote);
                escaped = c == '\\' && !escaped;
                closes
            });
            let end = end.map_or(inside.len(), |(at, _)| at);
            length = rest.len().min(end + 2 * quote.len());
            // The `f` of a Python f-string is no variable.
            tokens.pop_if(|token| matches!(token, Name("f" | "r")));
            let tagged = matches!(tokens.last(), Some(Name("$" | "Bun.$")));
            if (backticks_run || tagged) && quote == "`" {
                tokens.push(Name("system"));
            }
            tokens.push(Text(inside[..end].to_owned()));
        } else if let Some(words) = word_list(rest) {
            length = rest.len().min("qw()".len() + words.len());
            if backticks_run && rest[1..].starts_with('x') {
                tokens.push(Name("system"));
            }
            tokens.push(Text(words.to_owned()));
        } else if in_name(first) && first != '!' {
            length = rest.find(|c| !in_name(c)).unwrap_or(rest.len());
            tokens.push(Name(&rest[..length]));
        } else if first == '\n' || !first.is_whitespace() {
            tokens.push(Mark(first));
        }
        rest = &rest[length..];
    }
    tokens
}

/// Perl's and Ruby's `qw(a b)` and `%x(a b)`.
fn word_list(source: &str) -> Option<&str> {
    let after = ["qw", "qx", "%w", "%x"]
        .iter()
        .find_map(|mark| source.strip_prefix(mark))?;
    after
        .strip_prefix(['(', '[', '{'])?
        .split([')', ']', '}'])
        .next()
}
