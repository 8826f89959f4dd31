//! The grammar of one word: its quotes, variables and substitutions.

use super::parser::{Parsed, Parser, Quoting, SyntaxError};
use super::tree::{Part, Word, in_name};

impl<'a> Parser<'a> {
    pub(super) fn next_word(&mut self) -> Parsed<Option<Word>> {
        self.skip_blanks();
        let start = self.at;
        let word = self.word(Quoting::Bare)?;
        Ok((self.at > start).then_some(word))
    }

    pub(super) fn word(&mut self, quoting: Quoting) -> Parsed<Word> {
        let mut word = Word::default();
        self.extend(&mut word, quoting)?;
        Ok(word)
    }

    fn extend(&mut self, word: &mut Word, quoting: Quoting) -> Parsed {
        let bare = quoting == Quoting::Bare;
        let quoted = matches!(quoting, Quoting::Double | Quoting::Heredoc);
        loop {
            if bare && (self.eat("<(") || self.eat(">(")) {
                word.0.push(Part::Pipe(self.until(")")?));
                continue;
            }
            // An array, or a pattern such as `!(a|b)`.
            if bare
                && !word.0.is_empty()
                && self.text[..self.at].ends_with(['=', '!', '@', '*', '+', '?'])
                && self.eat("(")
            {
                word.0.push(Part::List(
                    self.nested(|parser| parser.words_until(|parser| parser.eat(")")))?,
                ));
                continue;
            }
            if bare && self.at_word_end() || quoting == Quoting::Heredoc && self.rest().is_empty() {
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
                    word.push(self.take_until(|c| c == '\''), true);
                    self.next_char()?;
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

    fn dollar(&mut self, word: &mut Word, quoted: bool) -> Parsed {
        if let Some(sum) = self.arithmetic()? {
            word.0.push(Part::Sum(sum));
        } else if self.eat("(") {
            word.0.push(Part::Output {
                script: self.until(")")?,
                quoted,
            });
        } else if !quoted && self.eat("'") {
            let decode = |c| match c {
                'n' => Some('\n'),
                't' => Some('\t'),
                '\'' | '"' | '\\' => Some(c),
                _ => None,
            };
            word.push(&self.escaped('\'', decode)?, true);
        } else if self.eat("{") {
            let name = self.name().to_owned();
            // The items of an array stay apart even in quotes.
            let quoted = self.eat_any(&["[@]", "[*]"]).is_none() && name != "@" && quoted;
            let operators = [":-", ":=", ":?", "-", "=", "?", "%%", "%", "##", "#"];
            let operator = self.eat_any(&operators).unwrap_or_default();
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
        if rest.starts_with(|c: char| c.is_ascii_digit() || "@*#?$!-".contains(c)) {
            self.at += 1;
            return &rest[..1];
        }
        self.take_until(|c| !in_name(c))
    }

    /// The text up to `closer`, with the escapes that `decode` knows replaced.
    fn escaped(&mut self, closer: char, decode: impl Fn(char) -> Option<char>) -> Parsed<String> {
        let mut text = String::new();
        loop {
            match self.next_char()? {
                '\\' => {
                    let c = self.next_char()?;
                    match decode(c) {
                        Some(decoded) => text.push(decoded),
                        None => text.extend(['\\', c]),
                    }
                }
                c if c == closer => return Ok(text),
                c => text.push(c),
            }
        }
    }

    /// `((…))`, unless it turns out to be one subshell inside another.
    pub(super) fn arithmetic(&mut self) -> Parsed<Option<Word>> {
        let Some(inside) = self.rest().strip_prefix("((") else {
            return Ok(None);
        };
        let mut open = 1;
        let end = inside.find(|c| {
            open += i32::from(c == '(') - i32::from(c == ')');
            open == 0
        });
        let end = end.ok_or(SyntaxError)?;
        if !inside[end..].starts_with("))") {
            return Ok(None);
        }
        self.at += end + 4;
        self.inner(&inside[..end]).word(Quoting::Heredoc).map(Some)
    }
}
