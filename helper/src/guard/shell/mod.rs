//! Shell text to a tree of the commands in it.
//!
//! The guard asks what could run, never in which case, so every branch and loop is kept as a plain group.

mod word;

use std::cell::OnceCell;
use std::ops::Range;
use std::rc::Rc;

use word::Quoting;

use super::Verdict;
use crate::model::Rule;

pub use word::{Part, Word, is_name};

/// Far above real use, and far below what would overflow a thread's stack.
const MAX_NESTING: usize = 40;

pub type Script = Vec<Pipeline>;
pub type Pipeline = Vec<Command>;

pub struct Command {
    pub kind: Kind,
    pub redirects: Vec<Redirect>,
}

impl Command {
    /// `> FILE` alone, or after `:` or `true`.
    pub fn does_nothing(&self) -> bool {
        let is_no_op = |word: &Word| matches!(word.0.as_slice(), [Part::Text { text, .. }] if text == ":" || text == "true");
        matches!(&self.kind, Kind::Simple { words, .. } if words.iter().all(is_no_op))
    }
}

pub enum Kind {
    /// The words from `trusted_from` on are a trusted line, or part of one.
    Simple {
        words: Vec<Word>,
        trusted_from: Option<usize>,
    },
    Group(Script),
    Subshell(Script),
    For {
        name: String,
        words: Vec<Word>,
        body: Script,
    },
    Function {
        name: String,
        body: Rc<Command>,
    },
    /// Words that are expanded and not run, as in `[[ ]]`.
    Test(Vec<Word>),
}

pub enum Redirect {
    Read(Word),
    Write {
        target: Word,
        stdout: bool,
        appends: bool,
        trusted: bool,
    },
    /// A here-string, or a heredoc, whose text is met only after the end of its line.
    Feed(Rc<OnceCell<Word>>),
}

/// Parses `text`, marking the commands that lie wholly inside an occurrence of a `trusted` line.
pub fn parse(text: &str, trusted: &[String]) -> Verdict<Script> {
    let lines = trusted
        .iter()
        .map(|line| line.trim())
        .filter(|line| !line.is_empty());
    let trusted = lines
        .flat_map(|line| text.match_indices(line).map(|(at, _)| at..at + line.len()))
        .collect();
    Parser {
        trusted,
        ..Parser::new(text, 0)
    }
    .list(&[""])
    .map(|(script, _)| script)
}

struct Parser<'a> {
    text: &'a str,
    at: usize,
    nesting: usize,
    heredocs: Vec<Heredoc>,
    trusted: Vec<Range<usize>>,
}

struct Heredoc {
    delimiter: String,
    literal: bool,
    body: Rc<OnceCell<Word>>,
}

impl<'a> Parser<'a> {
    fn new(text: &'a str, nesting: usize) -> Self {
        Self {
            text,
            at: 0,
            nesting,
            heredocs: Vec::new(),
            trusted: Vec::new(),
        }
    }

    /// Commands up to one of `closers`, which is consumed and returned. The empty one is the end of the text.
    fn list(&mut self, closers: &[&'static str]) -> Verdict<(Script, &'static str)> {
        let mut script = Vec::new();
        loop {
            self.skip_lines()?;
            for &closer in closers {
                let closed = match closer {
                    "" => self.rest().is_empty(),
                    ")" | ";;&" | ";;" | ";&" => self.eat(closer),
                    _ => self.keyword(closer),
                };
                if closed {
                    return Ok((script, closer));
                }
            }
            let joins = !script.is_empty() && !self.rest().starts_with("&>");
            if joins
                && ["&&", "||", ";", "&"]
                    .iter()
                    .any(|operator| self.eat(operator))
                || closers != [""]
                    && ["then", "elif", "else", "do"]
                        .iter()
                        .any(|word| self.keyword(word))
            {
                continue;
            }
            let mut pipeline = vec![self.command()?];
            while !self.rest().starts_with("||") && (self.eat("|&") || self.eat("|")) {
                self.skip_lines()?;
                pipeline.push(self.command()?);
            }
            script.push(pipeline);
        }
    }

    fn until(&mut self, closer: &'static str) -> Verdict<Script> {
        Ok(self.list(&[closer])?.0)
    }

    fn command(&mut self) -> Verdict<Command> {
        self.nested(|parser| {
            while parser.keyword("!")
                || !parser.rest().starts_with("time -") && parser.keyword("time")
            {}
            let Some(kind) = parser.compound()? else {
                return parser.simple();
            };
            let mut redirects = Vec::new();
            while parser.redirect(&mut redirects)? {}
            Ok(Command { kind, redirects })
        })
    }

    fn compound(&mut self) -> Verdict<Option<Kind>> {
        if let Some(sum) = self.arithmetic()? {
            return Ok(Some(Kind::Test(vec![sum])));
        }
        if self.eat("(") {
            return Ok(Some(Kind::Subshell(self.until(")")?)));
        }
        let first = self.token();
        let after = self.rest()[first.len()..].trim_start_matches(' ');
        if !first.contains(['=', '$']) && !first.is_empty() && after.starts_with("()") {
            return self.function().map(Some);
        }
        let before = self.at;
        self.keyword(first);
        Ok(Some(match first {
            "{" => Kind::Group(self.until("}")?),
            "if" => Kind::Group(self.until("fi")?),
            "while" | "until" => Kind::Group(self.until("done")?),
            "for" | "select" => self.for_loop()?,
            "case" => self.case()?,
            "function" => self.function()?,
            "[[" => Kind::Test(self.words_until(|parser| parser.keyword("]]"))?),
            "then" | "elif" | "else" | "fi" | "do" | "done" | "esac" | "}" => {
                return Err(Rule::Rephrase);
            }
            _ => {
                self.at = before;
                return Ok(None);
            }
        }))
    }

    fn function(&mut self) -> Verdict<Kind> {
        let name = self.token();
        self.keyword(name);
        self.eat("()");
        self.skip_lines()?;
        Ok(Kind::Function {
            name: name.to_owned(),
            body: self.command()?.into(),
        })
    }

    fn for_loop(&mut self) -> Verdict<Kind> {
        if self.arithmetic()?.is_some() {
            self.skip_blanks();
            self.eat(";");
            return Ok(Kind::Group(self.until("done")?));
        }
        let name = self.token();
        self.keyword(name);
        let mut words = Vec::new();
        if self.keyword("in") {
            while let Some(word) = self.next_word()? {
                words.push(word);
            }
        } else {
            words.push(Parser::new("$@", 0).word(Quoting::Bare)?);
        }
        self.eat(";");
        Ok(Kind::For {
            name: name.to_owned(),
            words,
            body: self.until("done")?,
        })
    }

    fn case(&mut self) -> Verdict<Kind> {
        let subject = self.words_until(|parser| parser.keyword("in"))?;
        let mut script = vec![vec![Command {
            kind: Kind::Test(subject),
            redirects: Vec::new(),
        }]];
        loop {
            self.skip_lines()?;
            if self.keyword("esac") {
                return Ok(Kind::Group(script));
            }
            self.words_until(|parser| parser.eat(")"))?;
            let (body, closer) = self.list(&[";;&", ";;", ";&", "esac"])?;
            script.extend(body);
            if closer == "esac" {
                return Ok(Kind::Group(script));
            }
        }
    }

    /// Words, and none of the operators between them, for places where an operator runs nothing.
    fn words_until(&mut self, closes: fn(&mut Self) -> bool) -> Verdict<Vec<Word>> {
        let mut words = Vec::new();
        loop {
            self.skip_lines()?;
            if closes(self) {
                return Ok(words);
            }
            match self.next_word()? {
                Some(word) => words.push(word),
                None => drop(self.next_char()?),
            }
        }
    }

    fn simple(&mut self) -> Verdict<Command> {
        let (mut words, mut redirects, mut starts, mut end) =
            (Vec::new(), Vec::new(), Vec::new(), self.at);
        loop {
            if self.redirect(&mut redirects)? {
                continue;
            }
            let start = self.at;
            let Some(word) = self.next_word()? else { break };
            words.push(word);
            starts.push(start);
            end = self.at;
        }
        if words.is_empty() && redirects.is_empty() || self.rest().starts_with('(') {
            return Err(Rule::Rephrase);
        }
        let begins_trusted = |start: usize| {
            self.trusted
                .iter()
                .any(|line| line.start == start && end <= line.end)
        };
        let wrapped = || {
            starts
                .iter()
                .take(16)
                .position(|&start| begins_trusted(start))
        };
        let trusted_from = if starts.first().is_some_and(|&start| self.trusts(start..end)) {
            Some(0)
        } else {
            wrapped()
        };
        Ok(Command {
            kind: Kind::Simple {
                words,
                trusted_from,
            },
            redirects,
        })
    }

    /// Adds the redirection that comes next, and says whether there was one.
    fn redirect(&mut self, redirects: &mut Vec<Redirect>) -> Verdict<bool> {
        const OPERATORS: [&str; 12] = [
            "<<<", "<<-", "<<", "<&", "<>", "<", "&>>", "&>", ">>", ">&", ">|", ">",
        ];
        self.skip_blanks();
        let start = self.at;
        let rest = self.rest().trim_start_matches(|c: char| c.is_ascii_digit());
        let Some(&operator) = OPERATORS
            .iter()
            .find(|operator| rest.starts_with(**operator))
        else {
            return Ok(false);
        };
        if rest.starts_with("<(") || rest.starts_with(">(") {
            return Ok(false);
        }
        let stdout = matches!(&self.text[start..self.text.len() - rest.len()], "" | "1");
        self.at = self.text.len() - rest.len() + operator.len();
        self.skip_blanks();
        let from = self.at;
        let target = self.next_word()?.ok_or(Rule::Rephrase)?;
        let written = &self.text[from..self.at];
        redirects.push(match operator {
            "<&" | ">&"
                if written
                    .bytes()
                    .all(|byte| byte.is_ascii_digit() || byte == b'-') =>
            {
                return Ok(true);
            }
            "<" | "<&" => Redirect::Read(target),
            "<<<" => Redirect::Feed(Rc::new(target.into())),
            "<<" | "<<-" => {
                let (delimiter, body) = (written.replace(['\'', '"', '\\'], ""), Rc::default());
                self.heredocs.push(Heredoc {
                    literal: delimiter != written,
                    delimiter,
                    body: Rc::clone(&body),
                });
                Redirect::Feed(body)
            }
            _ => Redirect::Write {
                target,
                stdout,
                appends: operator.ends_with(">>"),
                trusted: self.trusts(start..self.at),
            },
        });
        Ok(true)
    }

    fn skip_lines(&mut self) -> Verdict {
        self.skip_blanks();
        while self.eat("\n") {
            for Heredoc {
                delimiter,
                literal,
                body,
            } in std::mem::take(&mut self.heredocs)
            {
                let is_end = |line: &&str| line.trim_start_matches('\t').trim_end() == delimiter;
                let mut lines = self.rest().split_inclusive('\n');
                let length: usize = lines
                    .by_ref()
                    .take_while(|line| !is_end(line))
                    .map(str::len)
                    .sum();
                let text = &self.rest()[..length];
                self.at += length;
                self.at += self
                    .rest()
                    .find('\n')
                    .map_or(self.rest().len(), |end| end + 1);
                let word = if literal {
                    Word::quoted(text)
                } else {
                    self.inner(text).word(Quoting::Heredoc)?
                };
                body.get_or_init(|| word);
            }
            self.skip_blanks();
        }
        Ok(())
    }

    fn skip_blanks(&mut self) {
        while self.eat(" ") || self.eat("\t") || self.eat("\r") || self.eat("\\\n") {}
        if self.rest().starts_with('#') {
            self.at += self.rest().find('\n').unwrap_or(self.rest().len());
        }
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Verdict<T>) -> Verdict<T> {
        self.nesting += 1;
        let parsed = if self.nesting > MAX_NESTING {
            Err(Rule::Rephrase)
        } else {
            parse(self)
        };
        self.nesting -= 1;
        parsed
    }

    fn inner<'b>(&self, text: &'b str) -> Parser<'b> {
        Parser::new(text, self.nesting)
    }

    fn trusts(&self, span: Range<usize>) -> bool {
        self.trusted
            .iter()
            .any(|line| line.start <= span.start && span.end <= line.end)
    }

    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    /// The text up to the next blank or operator.
    fn token(&self) -> &'a str {
        self.rest()
            .split(word::ends_word)
            .next()
            .unwrap_or_default()
    }

    fn keyword(&mut self, word: &str) -> bool {
        let found = self.rest().starts_with(word) && self.token() == word;
        if found {
            self.at += word.len();
            self.skip_blanks();
        }
        found
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.rest().starts_with(text);
        self.at += if found { text.len() } else { 0 };
        found
    }

    fn next_char(&mut self) -> Verdict<char> {
        let next = self.rest().chars().next().ok_or(Rule::Rephrase)?;
        self.at += next.len_utf8();
        Ok(next)
    }
}
