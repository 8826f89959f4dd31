//! What a few lines of Python, JavaScript, Ruby, Perl or PHP would do, told from the calls in them.
//!
//! Strings and comments are set apart first, so that a call which is only mentioned does not count.

use super::code_tokens::CodeToken::{self, Mark, Name, Text};
use super::code_tokens::tokens;
use super::network;
use super::table::{self, Effect};
use crate::syntax::scan::contains_any;
use crate::syntax::shell::UNKNOWN;
use crate::sys::text::shell_word;

/// How far a call's arguments, or the search for a variable's value, are followed.
const MAX_TOKENS: usize = 400;

/// Modules that change what a call means. A row asks for one as `--NAME`.
const MODULES: &str =
    "boto3|child_process|mongo|redis|git|fs-extra|objects|base_url|baseURL|from os import";

/// Parts of the names that make a temporary file or folder.
const TEMPORARY: [&str; 4] = ["tempfile", "mkdtemp", "tmpdir", "Temporary"];

/// The calls that the table knows, each with what it is aimed at: a path, an address, a statement or a line of shell.
///
/// `interpreter` tells what backticks mean, and `scratch` stands for any temporary file that the code makes.
pub fn effects(source: &str, interpreter: &str, scratch: &str) -> Vec<(Effect, String)> {
    let tokens = tokens(source, ["ruby", "perl", "php"].contains(&interpreter));
    let code = InlineCode {
        tokens: &tokens,
        scratch,
        bare_calls: ["ruby", "rails"].contains(&interpreter),
    };
    let rows = table::rows("(call)");
    let modules = MODULES.split('|').filter(|module| source.contains(module));
    let modules: Vec<_> = modules
        .map(|module| format!("--{}", module.replace(' ', "-")))
        .collect();
    let mut effects = Vec::new();
    for at in 0..tokens.len() {
        let Some(name) = code
            .called(at)
            .filter(|name| rows.iter().any(|row| row.opens_with(name)))
        else {
            continue;
        };
        let arguments = match expression(&tokens[at + 1..], false) {
            [Mark('(' | ','), arguments @ ..] | arguments => arguments,
        };
        let words = [
            vec![name.to_owned()],
            code.details(arguments, at),
            modules.clone(),
        ]
        .concat();
        let Some(effect) = table::first_effect(&rows, &words) else {
            continue;
        };
        let first = expression(arguments, true);
        let target = match effect {
            Effect::Line => code.command(arguments, at),
            Effect::Send => code.address(code.value(first, at, 0)),
            _ if first.is_empty() || name.ends_with("_text") || name.ends_with("_bytes") => {
                code.receiver(at)
            }
            _ => code.value(first, at, 0),
        };
        effects.push((effect, target));
    }
    effects
}

/// The strings in the source, among which are the address or the file of its database.
pub fn strings(source: &str) -> Vec<String> {
    tokens(source, false)
        .iter()
        .filter_map(CodeToken::text)
        .map(str::to_owned)
        .collect()
}

struct InlineCode<'a> {
    tokens: &'a [CodeToken<'a>],
    scratch: &'a str,
    /// Whether a method is called by its name alone, as in Ruby.
    bare_calls: bool,
}

impl InlineCode<'_> {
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

    /// The names (with `=`) and the short strings among a call's arguments.
    fn details(&self, arguments: &[CodeToken], at: usize) -> Vec<String> {
        // Options are often built a line earlier.
        let (options, _) = arguments
            .last()
            .and_then(|last| self.definition(last, at))
            .unwrap_or_default();
        let details = arguments
            .iter()
            .chain(options)
            .filter_map(|token| match token {
                Name(word) => Some(format!("{word}=")),
                Text(word) if word.len() < 8 && !word.starts_with('-') => Some(word.clone()),
                _ => None,
            });
        details.take(64).collect()
    }

    /// A path, an address or a statement: from the first string on, or from a variable that is set near `at`.
    fn value(&self, expression: &[CodeToken], at: usize, depth: usize) -> String {
        for (place, token) in expression.iter().enumerate().take(32) {
            let mut value = match token {
                Text(text) => text.clone(),
                Name(name) if contains_any(name, &TEMPORARY) => self.scratch.to_owned(),
                Name(name) if name.ends_with("home") || name.ends_with("homedir") => "~".to_owned(),
                Name(name) if name.contains("env") => UNKNOWN.to_owned(),
                _ => match self.definition(token, at) {
                    Some((value, at)) if depth < 4 => self.value(value, at, depth + 1),
                    _ => continue,
                },
            };
            for more in expression[place + 1..].iter().filter_map(CodeToken::text) {
                value.extend(["/", more]);
            }
            return value;
        }
        UNKNOWN.to_owned()
    }

    /// What a variable was last set to before `at`, or is set to by a comprehension just after, and where.
    fn definition(&self, variable: &CodeToken, at: usize) -> Option<(&[CodeToken<'_>], usize)> {
        let Name(name) = variable else { return None };
        let name = Name(name.split('.').next()?);
        let ahead = (at + 1..self.tokens.len())
            .take(16)
            .take_while(|&place| self.tokens[place] != Mark('\n'));
        let ahead = ahead.filter(|&place| self.tokens[place - 1] == Name("for"));
        let mut mentions = ahead
            .chain((at.saturating_sub(MAX_TOKENS)..at).rev())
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

    fn statement_before(&self, at: usize) -> &[CodeToken<'_>] {
        let before = &self.tokens[at.saturating_sub(MAX_TOKENS)..at];
        before
            .rsplit(|token| matches!(token, Mark('\n' | ';' | '=' | ':')))
            .next()
            .unwrap_or_default()
    }

    /// The lines of shell that a call runs. A variable that a loop takes through several lists makes a line of each.
    fn command(&self, arguments: &[CodeToken], at: usize) -> String {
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
    fn line(&self, listed: &[CodeToken], at: usize) -> String {
        let word = |item: &[CodeToken]| match item {
            [.., Text(word)] => Some(shell_word(word).into_owned()),
            [] | [Mark(_)] => None,
            item => Some(shell_word(&self.value(item, at, 0)).into_owned()),
        };
        match listed.iter().find_map(CodeToken::text) {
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
        let is_address = |text: &str| network::is_url(text) || network::is_local(text);
        if is_address(&first) {
            return first;
        }
        let strings = self
            .tokens
            .iter()
            .take(10 * MAX_TOKENS)
            .filter_map(CodeToken::text);
        // A path with no address anywhere is a request to a test client.
        let otherwise = if first.starts_with('/') {
            "localhost"
        } else {
            UNKNOWN
        };
        strings
            .filter(|text| is_address(text))
            .min_by_key(|address| network::is_local(address))
            .unwrap_or(otherwise)
            .to_owned()
    }
}

/// The tokens up to the end of the statement, of the bracket around it, or of a call's own brackets.
fn expression<'a>(tokens: &'a [CodeToken<'a>], to_comma: bool) -> &'a [CodeToken<'a>] {
    let tokens = &tokens[..tokens.len().min(MAX_TOKENS)];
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
