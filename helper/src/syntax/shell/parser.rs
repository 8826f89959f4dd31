//! The parser's place in the text, and its smallest steps. The grammar is in `command` and `word`.

use std::cell::OnceCell;
use std::ops::Range;
use std::rc::Rc;

use super::tree::Word;

/// Far above real use, and far below what would overflow a thread's stack.
const MAX_NESTING: usize = 40;

const WORD_ENDS: [char; 11] = [' ', '\t', '\r', '\n', ';', '&', '|', '<', '>', '(', ')'];

/// The text is not bash, or it nests too deep.
pub struct SyntaxError;

pub type Parsed<T = ()> = Result<T, SyntaxError>;

#[derive(Default)]
pub struct Parser<'a> {
    pub text: &'a str,
    pub at: usize,
    pub nesting: usize,
    /// Those whose text begins after the end of this line.
    pub heredocs: Vec<Heredoc>,
    /// Where the trusted lines occur.
    pub trusted: Vec<Range<usize>>,
}

pub struct Heredoc {
    pub delimiter: String,
    pub literal: bool,
    pub body: Rc<OnceCell<Word>>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Quoting {
    Bare,
    Double,
    Braces,
    Heredoc,
}

impl<'a> Parser<'a> {
    /// A parser for the inside of backticks or a heredoc.
    pub fn inner<'b>(&self, text: &'b str) -> Parser<'b> {
        Parser {
            text,
            nesting: self.nesting,
            ..Parser::default()
        }
    }

    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.nesting == MAX_NESTING {
            return Err(SyntaxError);
        }
        self.nesting += 1;
        let parsed = parse(self);
        self.nesting -= 1;
        parsed
    }

    pub fn at_word_end(&self) -> bool {
        self.rest().is_empty() || self.rest().starts_with(WORD_ENDS)
    }

    pub fn skip_blanks(&mut self) {
        while self.eat_any(&[" ", "\t", "\r", "\\\n"]).is_some() {}
        if self.rest().starts_with('#') {
            self.take_until(|c| c == '\n');
        }
    }

    pub fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    /// The text up to the next blank or operator.
    pub fn token(&self) -> &'a str {
        self.rest().split(WORD_ENDS).next().unwrap_or_default()
    }

    pub fn keyword(&mut self, word: &str) -> bool {
        let found = self.rest().starts_with(word) && self.token() == word;
        if found {
            self.at += word.len();
            self.skip_blanks();
        }
        found
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.rest().starts_with(text);
        if found {
            self.at += text.len();
        }
        found
    }

    pub fn next_char(&mut self) -> Parsed<char> {
        let next = self.rest().chars().next().ok_or(SyntaxError)?;
        self.at += next.len_utf8();
        Ok(next)
    }

    /// Passes over the first of these that comes next.
    pub fn eat_any(&mut self, texts: &[&'static str]) -> Option<&'static str> {
        texts.iter().copied().find(|text| self.eat(text))
    }

    /// Passes over the text up to `end`, or else all of it.
    pub fn take_until(&mut self, end: impl Fn(char) -> bool) -> &'a str {
        let taken = self.rest().split(end).next().unwrap_or_default();
        self.at += taken.len();
        taken
    }
}
