//! What a few lines of Python, JavaScript, Ruby, Perl or PHP would do, told from the calls in them.
//!
//! Strings and comments are set apart first, so that a call which is only mentioned does not count.

use super::table::{self, Effect};
use super::{UNKNOWN, network};

/// A call that the table knows, with what it is aimed at: a path, an address, a statement or a line of shell.
pub struct Deed {
    pub effect: Effect,
    pub target: String,
}

#[derive(PartialEq)]
enum Token<'a> {
    /// With its dots, as in `os.path.join`, or `.unlink` after a bracket.
    Name(&'a str),
    Text(String),
    Mark(char),
}
use Token::{Mark, Name, Text};

/// How far a call's arguments, or the search for a variable's value, are followed.
const REACH: usize = 400;

pub fn deeds(source: &str, scratch: &str) -> Vec<Deed> {
    let tokens = tokens(source);
    let code = Code { tokens: &tokens, scratch };
    let rows = table::rows("(call)");
    let modules = ["boto3", "child_process", "mongo", "redis"];
    let context = modules.iter().filter(|module| source.contains(**module)).map(|module| format!("--{module}"));
    let context: Vec<String> = context.collect();
    let mut deeds = Vec::new();
    for (at, token) in tokens.iter().enumerate() {
        let Name(name) = token else { continue };
        let after = &tokens[at + 1..];
        let called = matches!(after.first(), Some(Mark('(') | Text(_))) || name.starts_with(char::is_uppercase);
        let defined = at > 0 && matches!(tokens[at - 1], Name("def" | "function" | "sub"));
        if defined || !called && *name != "unlink" {
            continue;
        }
        let arguments = expression(after, false);
        let mut words = vec![(*name).to_owned()];
        words.extend(arguments.iter().filter_map(|token| match token {
            Name(word) => Some(format!("{word}=")),
            Text(word) if word.len() < 8 && !word.starts_with('-') => Some(word.clone()),
            _ => None,
        }));
        words.extend(context.iter().cloned());
        let Some(effect) = table::first_effect(&rows, &words) else { continue };
        let first = expression(arguments.strip_prefix(&[Mark('(')]).unwrap_or(arguments), true);
        let target = match effect {
            Effect::Line => code.command(first, arguments),
            Effect::Send => code.address(arguments),
            Effect::Query | Effect::QueryFile => code.value(first, at, 0),
            _ if first.is_empty() || name.ends_with("_text") || name.ends_with("_bytes") => code.receiver(at),
            _ => code.value(first, at, 0),
        };
        deeds.push(Deed { effect, target });
    }
    deeds
}

/// The strings in the source, among which are the address or the file of its database.
pub fn strings(source: &str) -> Vec<String> {
    tokens(source).into_iter().filter_map(|token| if let Text(text) = token { Some(text) } else { None }).collect()
}

struct Code<'a> {
    tokens: &'a [Token<'a>],
    scratch: &'a str,
}

impl Code<'_> {
    /// The start of a path or a statement: its first string, or that of a variable set before `at`.
    fn value(&self, expression: &[Token], at: usize, depth: usize) -> String {
        let start = expression.iter().enumerate().find_map(|(place, token)| match token {
            Text(text) => Some((place, text.clone())),
            Name(name) if ["tempfile", "mkdtemp", "tmpdir", "Temporary"].iter().any(|word| name.contains(word)) => {
                Some((place, self.scratch.to_owned()))
            }
            Name(name) if name.ends_with("home") || name.ends_with("homedir") => Some((place, "~".to_owned())),
            Name(name) if name.contains("env") => Some((place, UNKNOWN.to_owned())),
            Name(name) => Some((place, self.variable(name, at, depth)?)),
            Mark(_) => None,
        });
        let Some((place, start)) = start else { return UNKNOWN.to_owned() };
        expression[place + 1..].iter().fold(start, |path, token| match token {
            Text(more) => format!("{path}/{more}"),
            _ => path,
        })
    }

    fn variable(&self, name: &str, before: usize, depth: usize) -> Option<String> {
        let name = Name(name.split('.').next()?);
        (before.saturating_sub(REACH)..before).rev().filter(|&at| depth < 4 && self.tokens[at] == name).find_map(|at| {
            match (self.tokens[..at].last(), self.tokens.get(at + 1)?) {
                (_, Mark('=') | Name("in" | "of")) => {
                    Some(self.value(expression(&self.tokens[at + 2..], true), at, depth + 1))
                }
                (Some(Name("as")), _) => Some(self.value(self.statement_before(at - 1), at, depth + 1)),
                _ => None,
            }
        })
    }

    /// What the method at `at` is called on.
    fn receiver(&self, at: usize) -> String {
        match self.tokens[at] {
            Name(name) if !name.starts_with('.') => self.variable(name, at, 0).unwrap_or_else(|| UNKNOWN.to_owned()),
            _ => self.value(self.statement_before(at), at, 0),
        }
    }

    fn statement_before(&self, at: usize) -> &[Token<'_>] {
        let before = &self.tokens[at.saturating_sub(REACH)..at];
        before.rsplit(|token| matches!(token, Mark('\n' | ';' | '=' | ':'))).next().unwrap_or_default()
    }

    /// A line of shell from a string, a list of words, or a program and its list.
    fn command(&self, first: &[Token], arguments: &[Token]) -> String {
        let listed = arguments.split(|token| matches!(token, Mark(']' | '=' | '{'))).next().unwrap_or_default();
        let words = std::iter::once(&Mark('(')).chain(listed).zip(listed).filter_map(|pair| match pair {
            (_, Text(word)) => Some(crate::sys::text::shell_word(word).into_owned()),
            (Mark(','), Name(_)) => Some(UNKNOWN.to_owned()),
            _ => None,
        });
        let words: Vec<_> = words.collect();
        match first.iter().find(|token| matches!(token, Text(_))) {
            Some(Text(line)) if !listed.contains(&Mark('[')) && (words.len() < 2 || line.contains(' ')) => {
                if line.ends_with(' ') { format!("{line}{UNKNOWN}") } else { line.clone() }
            }
            Some(_) => words.join(" "),
            None => UNKNOWN.to_owned(),
        }
    }

    /// The address in a request's arguments or, failing that, elsewhere in the code, a remote one first.
    fn address(&self, arguments: &[Token]) -> String {
        let find = |tokens: &[Token]| {
            let texts = tokens
                .iter()
                .take(REACH * 10)
                .filter_map(|token| if let Text(text) = token { Some(text) } else { None });
            let addresses =
                texts.filter(|text| text.starts_with("http") && text.contains("://") || network::is_local(text));
            addresses.min_by_key(|address| network::is_local(address)).cloned()
        };
        let on_test_client = matches!(arguments.get(1), Some(Text(path)) if path.starts_with('/'));
        let otherwise = if on_test_client { "localhost" } else { UNKNOWN };
        find(expression(&arguments[arguments.len().min(1)..], true))
            .or_else(|| find(self.tokens))
            .unwrap_or_else(|| otherwise.to_owned())
    }
}

/// The tokens up to the end of the statement, of the bracket around it, or of a call's own brackets.
fn expression<'a>(tokens: &'a [Token<'a>], to_comma: bool) -> &'a [Token<'a>] {
    let tokens = &tokens[..tokens.len().min(REACH)];
    let mut open = 0;
    let end = tokens.iter().position(|token| {
        open += i32::from(matches!(token, Mark('(' | '[' | '{'))) - i32::from(matches!(token, Mark(')' | ']' | '}')));
        let ends = if to_comma { matches!(token, Mark(',' | ':')) } else { *token == Mark(')') };
        open < 0 || open == 0 && (ends || matches!(token, Mark('\n' | ';')))
    });
    &tokens[..end.unwrap_or(tokens.len())]
}

fn tokens(source: &str) -> Vec<Token<'_>> {
    let in_name = |c: char| c.is_alphanumeric() || "_.$".contains(c);
    let (mut tokens, mut rest) = (Vec::new(), source);
    while let Some(first) = rest.chars().next() {
        let mut length = first.len_utf8();
        if first == '#' || rest.starts_with("// ") {
            length = rest.find('\n').unwrap_or(rest.len());
        } else if let Some(quote) = ["\"\"\"", "'''", "\"", "'", "`"].into_iter().find(|quote| rest.starts_with(quote))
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
            tokens.pop_if(|token| matches!(token, Name("f" | "r" | "b")));
            tokens.push(Text(inside[..end].to_owned()));
        } else if in_name(first) {
            length = rest.find(|c| !in_name(c)).unwrap_or(rest.len());
            tokens.push(Name(&rest[..length]));
        } else if first == '\n' || !first.is_whitespace() {
            tokens.push(Mark(first));
        }
        rest = &rest[length..];
    }
    tokens
}
