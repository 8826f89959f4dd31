//! What a few lines of Python, JavaScript, Ruby, Perl or PHP would do, told from the calls in them.
//!
//! Strings and comments are set apart first, so that a call which is only mentioned does not count.

use super::table::{self, Effect};
use super::{UNKNOWN, network};
use crate::sys::text::shell_word;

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

/// `interpreter` tells what backticks mean, and `scratch` stands for any temporary file that the code makes.
pub fn deeds(source: &str, interpreter: &str, scratch: &str) -> Vec<Deed> {
    let tokens = tokens(source, ["ruby", "perl", "php"].contains(&interpreter));
    let code = Code {
        tokens: &tokens,
        scratch,
        bare_calls: ["ruby", "rails"].contains(&interpreter),
    };
    let rows = table::rows("(call)");
    let modules = [
        "boto3",
        "child_process",
        "mongo",
        "redis",
        "git",
        "fs-extra",
        "objects",
        "base_url",
        "baseURL",
        "from os import",
    ]
    .into_iter();
    let modules: Vec<_> = modules
        .filter(|module| source.contains(module))
        .map(|module| format!("--{}", module.replace(' ', "-")))
        .collect();
    let deed = |at: usize| {
        let name = code
            .called(at)
            .filter(|name| rows.iter().any(|row| row.opens_with(name)))?;
        let arguments = expression(&tokens[at + 1..], false);
        let arguments = arguments
            .strip_prefix(&[Mark('(')])
            .or(arguments.strip_prefix(&[Mark(',')]))
            .unwrap_or(arguments);
        // Options are often built a line earlier.
        let options = arguments
            .last()
            .and_then(|last| code.definition(last, at))
            .map_or(&[][..], |(value, _)| value);
        let details = arguments
            .iter()
            .chain(options)
            .filter_map(|token| match token {
                Name(word) => Some(format!("{word}=")),
                Text(word) if word.len() < 8 && !word.starts_with('-') => Some(word.clone()),
                _ => None,
            });
        let words: Vec<_> = [name.to_owned()]
            .into_iter()
            .chain(details.take(64))
            .chain(modules.iter().cloned())
            .collect();
        let effect = table::first_effect(&rows, &words)?;
        let first = expression(arguments, true);
        let target = match effect {
            Effect::Line => code.command(arguments, at),
            Effect::Send => code.address(code.value(first, at, 0)),
            _ if first.is_empty() || name.ends_with("_text") || name.ends_with("_bytes") => {
                code.receiver(at)
            }
            _ => code.value(first, at, 0),
        };
        Some(Deed { effect, target })
    };
    (0..tokens.len()).filter_map(deed).collect()
}

/// The strings in the source, among which are the address or the file of its database.
pub fn strings(source: &str) -> Vec<String> {
    tokens(source, false)
        .iter()
        .filter_map(Token::text)
        .map(str::to_owned)
        .collect()
}

impl Token<'_> {
    fn text(&self) -> Option<&str> {
        if let Text(text) = self {
            Some(text)
        } else {
            None
        }
    }
}

struct Code<'a> {
    tokens: &'a [Token<'a>],
    scratch: &'a str,
    /// Whether a method is called by its name alone, as in Ruby.
    bare_calls: bool,
}

impl Code<'_> {
    /// The name at `at`, if it is being called or handed to `map`. Ruby and Perl need no brackets.
    fn called(&self, at: usize) -> Option<&str> {
        let name = match (&self.tokens[..at], &self.tokens[at]) {
            ([.., Name("array_map" | "array_walk"), Mark('(')], Text(name)) => return Some(name),
            (_, Name(name)) => *name,
            _ => return None,
        };
        match (&self.tokens[..at], self.tokens.get(at + 1)) {
            ([.., Name("def" | "function" | "sub") | Mark('@')], _)
            | (_, Some(Mark('/' | '|'))) => None,
            ([.., Name("map" | ".forEach" | "foreach"), Mark('(')], _)
            | (_, Some(Mark('(') | Text(_))) => Some(name),
            _ => (["unlink", "system"].contains(&name)
                || name.starts_with("File")
                || name.contains('.') && self.bare_calls)
                .then_some(name),
        }
    }

    /// A path, an address or a statement: from the first string on, or from a variable that is set near `at`.
    fn value(&self, expression: &[Token], at: usize, depth: usize) -> String {
        let start = expression
            .iter()
            .take(32)
            .enumerate()
            .find_map(|(place, token)| match token {
                Text(text) => Some((place, text.clone())),
                Name(name)
                    if ["tempfile", "mkdtemp", "tmpdir", "Temporary"]
                        .iter()
                        .any(|word| name.contains(word)) =>
                {
                    Some((place, self.scratch.to_owned()))
                }
                Name(name) if name.ends_with("home") || name.ends_with("homedir") => {
                    Some((place, "~".to_owned()))
                }
                Name(name) if name.contains("env") => Some((place, UNKNOWN.to_owned())),
                _ => {
                    let (value, at) = self.definition(token, at).filter(|_| depth < 4)?;
                    Some((place, self.value(value, at, depth + 1)))
                }
            });
        let Some((place, start)) = start else {
            return UNKNOWN.to_owned();
        };
        expression[place + 1..]
            .iter()
            .filter_map(Token::text)
            .fold(start, |path, more| format!("{path}/{more}"))
    }

    /// What a variable was last set to before `at`, or is set to by a comprehension just after, and where.
    fn definition(&self, variable: &Token, at: usize) -> Option<(&[Token<'_>], usize)> {
        let Name(name) = variable else { return None };
        let name = Name(name.split('.').next()?);
        let ahead = (at + 1..self.tokens.len())
            .take(16)
            .take_while(|&place| self.tokens[place] != Mark('\n'));
        let ahead = ahead.filter(|&place| self.tokens[place - 1] == Name("for"));
        let mut mentions = ahead
            .chain((at.saturating_sub(REACH)..at).rev())
            .filter(|&place| self.tokens[place] == name);
        mentions.find_map(|place| {
            match (self.tokens[..place].last(), self.tokens.get(place + 1)?) {
                (_, Mark('=') | Name("in" | "of")) => {
                    Some((expression(&self.tokens[place + 2..], true), place))
                }
                (Some(Name("as")), _) => Some((self.statement_before(place - 1), place)),
                _ => None,
            }
        })
    }

    /// What the method at `at` is called on.
    fn receiver(&self, at: usize) -> String {
        let chained = matches!(self.tokens[at], Name(name) if name.starts_with('.'));
        self.value(
            if chained {
                self.statement_before(at)
            } else {
                &self.tokens[at..=at]
            },
            at,
            0,
        )
    }

    fn statement_before(&self, at: usize) -> &[Token<'_>] {
        let before = &self.tokens[at.saturating_sub(REACH)..at];
        before
            .rsplit(|token| matches!(token, Mark('\n' | ';' | '=' | ':')))
            .next()
            .unwrap_or_default()
    }

    /// The lines of shell that a call runs. A variable that a loop takes through several lists makes a line of each.
    fn command(&self, arguments: &[Token], at: usize) -> String {
        let own = arguments
            .split(|token| matches!(token, Mark(']' | '=' | '{')))
            .next()
            .unwrap_or_default();
        let (before, variable) = match own {
            [before @ .., Mark('*'), variable] => (before, Some(variable)),
            _ => (&[][..], own.first()),
        };
        let Some((value, at)) = variable.and_then(|variable| self.definition(variable, at)) else {
            return self.line(own, at);
        };
        let lists = value.split(|token| *token == Mark(']'));
        lists
            .map(|list| format!("{} {}\n", self.line(before, at), self.line(list, at)))
            .collect()
    }

    /// One line, from a string, a list of words, or a program and its list.
    fn line(&self, listed: &[Token], at: usize) -> String {
        let word = |item: &[Token]| match item {
            [.., Text(word)] => Some(shell_word(word).into_owned()),
            [] | [Mark(_)] => None,
            item => Some(shell_word(&self.value(item, at, 0)).into_owned()),
        };
        match listed.iter().find_map(Token::text) {
            Some(line) if line.ends_with(' ') => format!("{line}{UNKNOWN}"),
            Some(line) if line.contains(' ') && !listed.contains(&Mark('[')) => line.to_owned(),
            _ => listed
                .split(|token| *token == Mark(','))
                .filter_map(word)
                .collect::<Vec<_>>()
                .join(" "),
        }
    }

    /// Where a request goes: to its first argument or, failing that, to an address elsewhere in the code.
    fn address(&self, first: String) -> String {
        let is_address = |text: &&str| is_url(text) || network::is_local(text);
        let all = self
            .tokens
            .iter()
            .take(10 * REACH)
            .filter_map(Token::text)
            .filter(is_address);
        let on_test_client = first.starts_with('/').then_some("localhost");
        let found = Some(first.as_str())
            .filter(is_address)
            .or(all.min_by_key(|address| network::is_local(address)));
        found.or(on_test_client).unwrap_or(UNKNOWN).to_owned()
    }
}

pub fn is_url(text: &str) -> bool {
    text.starts_with("http://") || text.starts_with("https://")
}

/// The tokens up to the end of the statement, of the bracket around it, or of a call's own brackets.
fn expression<'a>(tokens: &'a [Token<'a>], to_comma: bool) -> &'a [Token<'a>] {
    let tokens = &tokens[..tokens.len().min(REACH)];
    let mut open = 0;
    let end = tokens.iter().position(|token| {
        open += i32::from(matches!(token, Mark('(' | '[' | '{')))
            - i32::from(matches!(token, Mark(')' | ']' | '}')));
        let ends = if to_comma {
            matches!(token, Mark(',' | ':'))
        } else {
            *token == Mark(')')
        };
        open < 0 || open == 0 && (ends || matches!(token, Mark('\n' | ';')))
    });
    &tokens[..end.unwrap_or(tokens.len())]
}

fn tokens(source: &str, backticks_run: bool) -> Vec<Token<'_>> {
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
            tokens.extend(((backticks_run || tagged) && quote == "`").then_some(Name("system")));
            tokens.push(Text(inside[..end].to_owned()));
        } else if let Some(words) = word_list(rest) {
            length = rest.len().min("qw()".len() + words.len());
            tokens.extend((backticks_run && rest[1..].starts_with('x')).then_some(Name("system")));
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
