//! One shell word: its quotes, variables and substitutions.

use super::{Parser, Script};
use crate::guard::Verdict;
use crate::model::Rule;

#[derive(Default)]
pub struct Word(pub Vec<Part>);

pub enum Part {
    Text {
        text: String,
        quoted: bool,
    },
    /// `$name`, or `${name…}` with an operator such as `:-` and the word after it.
    Variable {
        name: String,
        operator: String,
        operand: Word,
        quoted: bool,
    },
    /// `$(…)` or backticks.
    Output {
        script: Script,
        quoted: bool,
    },
    /// `<(…)` or `>(…)`.
    Pipe(Script),
    /// `$((…))`.
    Sum(Word),
    /// The `(…)` of an array.
    List(Vec<Word>),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Quoting {
    Bare,
    Double,
    Braces,
    Heredoc,
}

impl Word {
    pub(super) fn quoted(text: &str) -> Self {
        Self(vec![Part::Text {
            text: text.to_owned(),
            quoted: true,
        }])
    }

    /// Whether it has the form `NAME=…`, `NAME+=…` or `NAME[…]=…`.
    pub fn assigns(&self) -> bool {
        let Some(Part::Text {
            text,
            quoted: false,
        }) = self.0.first()
        else {
            return false;
        };
        text.split_once('=')
            .is_some_and(|(name, _)| name.split(['+', '[']).next().is_some_and(is_name))
    }

    fn push(&mut self, more: &str, quoted: bool) {
        match self.0.last_mut() {
            Some(Part::Text { text, quoted: was }) if *was == quoted => text.push_str(more),
            _ => self.0.push(Part::Text {
                text: more.to_owned(),
                quoted,
            }),
        }
    }
}

pub fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_ascii_digit()) && text.chars().all(in_name)
}

fn in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

pub(super) fn ends_word(c: char) -> bool {
    matches!(
        c,
        ' ' | '\t' | '\r' | '\n' | ';' | '&' | '|' | '<' | '>' | '(' | ')'
    )
}

impl<'a> Parser<'a> {
    pub(super) fn next_word(&mut self) -> Verdict<Option<Word>> {
        self.skip_blanks();
        let start = self.at;
        let word = self.word(Quoting::Bare)?;
        Ok((self.at > start).then_some(word))
    }

    pub(super) fn word(&mut self, quoting: Quoting) -> Verdict<Word> {
        let mut word = Word::default();
        self.extend(&mut word, quoting).map(|()| word)
    }

    fn extend(&mut self, word: &mut Word, quoting: Quoting) -> Verdict {
        let (bare, quoted) = (
            quoting == Quoting::Bare,
            matches!(quoting, Quoting::Double | Quoting::Heredoc),
        );
        loop {
            let (before, rest) = (&self.text[..self.at], self.rest());
            if bare && (self.eat("<(") || self.eat(">(")) {
                word.0.push(Part::Pipe(self.until(")")?));
                continue;
            }
            // An array, or a pattern such as `!(a|b)`.
            if bare
                && !word.0.is_empty()
                && before.ends_with(['=', '!', '@', '*', '+', '?'])
                && self.eat("(")
            {
                word.0.push(Part::List(
                    self.nested(|parser| parser.words_until(|parser| parser.eat(")")))?,
                ));
                continue;
            }
            if bare && rest.starts_with(ends_word)
                || rest.is_empty() && (bare || quoting == Quoting::Heredoc)
            {
                return Ok(());
            }
            match self.next_char()? {
                '"' if quoting == Quoting::Double => return Ok(()),
                '}' if quoting == Quoting::Braces => return Ok(()),
                '"' if !quoted => {
                    word.push("", true);
                    self.extend(word, Quoting::Double)?;
                }
                '\'' if !quoted => {
                    let (text, _) = self.rest().split_once('\'').ok_or(Rule::Rephrase)?;
                    self.at += text.len() + 1;
                    word.push(text, true);
                }
                '\\' if self.eat("\n") => {}
                '\\' if !self.rest().is_empty()
                    && (!quoted || self.rest().starts_with(['$', '`', '"', '\\'])) =>
                {
                    word.push(self.next_char()?.encode_utf8(&mut [0; 4]), true);
                }
                '`' => {
                    let text = self.escaped('`', |c| "`$\\".contains(c).then_some(c))?;
                    word.0.push(Part::Output {
                        script: self.inner(&text).until("")?,
                        quoted,
                    });
                }
                '$' => self.nested(|parser| parser.dollar(word, quoted))?,
                c => word.push(c.encode_utf8(&mut [0; 4]), quoted),
            }
        }
    }

    fn dollar(&mut self, word: &mut Word, quoted: bool) -> Verdict {
        if let Some(sum) = self.arithmetic()? {
            word.0.push(Part::Sum(sum));
        } else if self.eat("(") {
            word.0.push(Part::Output {
                script: self.until(")")?,
                quoted,
            });
        } else if !quoted && self.eat("'") {
            let decode = |c| {
                "n\nt\t''\"\"\\\\"
                    .as_bytes()
                    .chunks(2)
                    .find(|pair| char::from(pair[0]) == c)
            };
            word.push(
                &self.escaped('\'', |c| decode(c).map(|pair| pair[1].into()))?,
                true,
            );
        } else if self.eat("{") {
            let name = self.name().to_owned();
            let quoted = !(self.eat("[@]") || self.eat("[*]") || name == "@") && quoted;
            let operators = [":-", ":=", ":?", "-", "=", "?", "%%", "%", "##", "#"];
            let operator = operators
                .into_iter()
                .find(|operator| self.eat(operator))
                .unwrap_or_default()
                .to_owned();
            word.0.push(Part::Variable {
                name,
                operator,
                operand: self.word(Quoting::Braces)?,
                quoted,
            });
        } else {
            match self.name() {
                "" if !quoted && self.rest().starts_with('"') => {}
                "" => word.push("$", quoted),
                name => {
                    let (operator, operand) = Default::default();
                    word.0.push(Part::Variable {
                        name: name.to_owned(),
                        operator,
                        operand,
                        quoted: quoted && name != "@",
                    });
                }
            }
        }
        Ok(())
    }

    fn name(&mut self) -> &'a str {
        let rest = self.rest();
        let special = rest.starts_with(|c: char| c.is_ascii_digit() || "@*#?$!-".contains(c));
        let length = if special {
            1
        } else {
            rest.find(|c| !in_name(c)).unwrap_or(rest.len())
        };
        self.at += length;
        &rest[..length]
    }

    /// The text up to `closer`, with the escapes that `decode` knows replaced.
    fn escaped(&mut self, closer: char, decode: impl Fn(char) -> Option<char>) -> Verdict<String> {
        let mut text = String::new();
        loop {
            match self.next_char()? {
                '\\' => {
                    let c = self.next_char()?;
                    text.extend(
                        decode(c)
                            .map_or([Some('\\'), Some(c)], |c| [Some(c), None])
                            .into_iter()
                            .flatten(),
                    );
                }
                c if c == closer => return Ok(text),
                c => text.push(c),
            }
        }
    }

    /// `((…))`, unless it turns out to be one subshell inside another.
    pub(super) fn arithmetic(&mut self) -> Verdict<Option<Word>> {
        let Some(inside) = self.rest().strip_prefix("((") else {
            return Ok(None);
        };
        let mut open = 1;
        let end = inside.find(|c| {
            open += i32::from(c == '(') - i32::from(c == ')');
            open == 0
        });
        let end = end.ok_or(Rule::Rephrase)?;
        if !inside[end..].starts_with("))") {
            return Ok(None);
        }
        self.at += end + 4;
        self.inner(&inside[..end]).word(Quoting::Heredoc).map(Some)
    }
}
