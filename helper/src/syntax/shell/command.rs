//! The grammar of lists, compound commands and redirections.

use std::ops::Range;
use std::rc::Rc;

use super::parser::{Heredoc, Parsed, Parser, Quoting, SyntaxError};
use super::tree::{CommandKind, Redirect, Script, ShellCommand, Word};

/// Parses `text`, marking the commands that lie wholly inside an occurrence of a `trusted` line.
pub fn parse(text: &str, trusted: &[String]) -> Parsed<Script> {
    let mut parser = Parser {
        text,
        ..Parser::default()
    };
    for line in trusted.iter().filter(|line| !line.trim().is_empty()) {
        for (at, line) in text.match_indices(line.trim()) {
            parser.trusted.push(at..at + line.len());
        }
    }
    parser.until("")
}

impl<'a> Parser<'a> {
    /// Commands up to one of `closers`, which is consumed and returned. The empty one is the end of the text.
    fn list(&mut self, closers: &[&'static str]) -> Parsed<(Script, &'static str)> {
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
            let may_join = !script.is_empty() && !self.rest().starts_with("&>");
            if may_join && self.eat_any(&["&&", "||", ";", "&"]).is_some() {
                continue;
            }
            if closers != [""] && matches!(self.token(), "then" | "elif" | "else" | "do") {
                self.keyword(self.token());
                continue;
            }
            let mut pipeline = vec![self.command()?];
            while !self.rest().starts_with("||") && self.eat_any(&["|&", "|"]).is_some() {
                self.skip_lines()?;
                pipeline.push(self.command()?);
            }
            script.push(pipeline);
        }
    }

    pub(super) fn until(&mut self, closer: &'static str) -> Parsed<Script> {
        Ok(self.list(&[closer])?.0)
    }

    fn command(&mut self) -> Parsed<ShellCommand> {
        self.nested(|parser| {
            while parser.keyword("!")
                || !parser.rest().starts_with("time -") && parser.keyword("time")
            {}
            let Some(kind) = parser.compound()? else {
                return parser.simple();
            };
            let mut redirects = Vec::new();
            while parser.redirect(&mut redirects)? {}
            Ok(ShellCommand { kind, redirects })
        })
    }

    fn compound(&mut self) -> Parsed<Option<CommandKind>> {
        if let Some(sum) = self.arithmetic()? {
            return Ok(Some(CommandKind::Test(vec![sum])));
        }
        if self.eat("(") {
            return Ok(Some(CommandKind::Subshell(self.until(")")?)));
        }
        let first = self.token();
        let after = self.rest()[first.len()..].trim_start_matches(' ');
        if !first.contains(['=', '$']) && !first.is_empty() && after.starts_with("()") {
            return self.function().map(Some);
        }
        let before = self.at;
        self.keyword(first);
        Ok(Some(match first {
            "{" => CommandKind::Group(self.until("}")?),
            "if" => CommandKind::Group(self.until("fi")?),
            "while" | "until" => CommandKind::Group(self.until("done")?),
            "for" | "select" => self.for_loop()?,
            "case" => self.case()?,
            "function" => self.function()?,
            "[[" => CommandKind::Test(self.words_until(|parser| parser.keyword("]]"))?),
            "then" | "elif" | "else" | "fi" | "do" | "done" | "esac" | "}" => {
                return Err(SyntaxError);
            }
            _ => {
                self.at = before;
                return Ok(None);
            }
        }))
    }

    fn function(&mut self) -> Parsed<CommandKind> {
        let name = self.token();
        self.keyword(name);
        self.eat("()");
        self.skip_lines()?;
        Ok(CommandKind::Function {
            name: name.to_owned(),
            body: self.command()?.into(),
        })
    }

    fn for_loop(&mut self) -> Parsed<CommandKind> {
        if self.arithmetic()?.is_some() {
            self.skip_blanks();
            self.eat(";");
            return Ok(CommandKind::Group(self.until("done")?));
        }
        let name = self.token();
        self.keyword(name);
        let mut words = Vec::new();
        if self.keyword("in") {
            while let Some(word) = self.next_word()? {
                words.push(word);
            }
        } else {
            words.push(self.inner("$@").word(Quoting::Bare)?);
        }
        self.eat(";");
        Ok(CommandKind::For {
            name: name.to_owned(),
            words,
            body: self.until("done")?,
        })
    }

    fn case(&mut self) -> Parsed<CommandKind> {
        let subject = self.words_until(|parser| parser.keyword("in"))?;
        let mut script = vec![vec![ShellCommand {
            kind: CommandKind::Test(subject),
            redirects: Vec::new(),
        }]];
        loop {
            self.skip_lines()?;
            if self.keyword("esac") {
                return Ok(CommandKind::Group(script));
            }
            self.words_until(|parser| parser.eat(")"))?;
            let (body, closer) = self.list(&[";;&", ";;", ";&", "esac"])?;
            script.extend(body);
            if closer == "esac" {
                return Ok(CommandKind::Group(script));
            }
        }
    }

    /// Words, and none of the operators between them, for places where an operator runs nothing.
    pub(super) fn words_until(&mut self, closes: fn(&mut Self) -> bool) -> Parsed<Vec<Word>> {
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

    fn simple(&mut self) -> Parsed<ShellCommand> {
        let (mut words, mut redirects, mut starts) = (Vec::new(), Vec::new(), Vec::new());
        let (mut span, mut words_end) = (self.at..self.at, self.at);
        loop {
            if !self.redirect(&mut redirects)? {
                let start = self.at;
                let Some(word) = self.next_word()? else { break };
                words.push(word);
                starts.push(start);
                words_end = self.at;
            }
            span.end = self.at;
        }
        if words.is_empty() && redirects.is_empty() || self.rest().starts_with('(') {
            return Err(SyntaxError);
        }
        // After a wrapper such as `timeout 60`, a trusted line counts only from its own start.
        let trusted_from = starts.iter().take(16).position(|&start| {
            let may_begin =
                start == starts[0] || self.trusted.iter().any(|line| line.start == start);
            may_begin && self.trusts(start..words_end)
        });
        Ok(ShellCommand {
            kind: CommandKind::Simple {
                words,
                span,
                trusted_from,
            },
            redirects,
        })
    }

    fn trusts(&self, span: Range<usize>) -> bool {
        self.trusted
            .iter()
            .any(|line| line.start <= span.start && span.end <= line.end)
    }

    /// Adds the redirection that comes next, and says whether there was one.
    fn redirect(&mut self, redirects: &mut Vec<Redirect>) -> Parsed<bool> {
        const OPERATORS: [&str; 12] = [
            "<<<", "<<-", "<<", "<&", "<>", "<", "&>>", "&>", ">>", ">&", ">|", ">",
        ];
        self.skip_blanks();
        let start = self.at;
        let stdout = matches!(self.take_until(|c| !c.is_ascii_digit()), "" | "1");
        let is_pipe = self.rest().starts_with("<(") || self.rest().starts_with(">(");
        let Some(operator) = self.eat_any(&OPERATORS).filter(|_| !is_pipe) else {
            self.at = start;
            return Ok(false);
        };
        self.skip_blanks();
        let from = self.at;
        let target = self.next_word()?.ok_or(SyntaxError)?;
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

    /// Passes over blank lines, and over the heredocs that begin after the first.
    fn skip_lines(&mut self) -> Parsed {
        self.skip_blanks();
        while self.eat("\n") {
            for heredoc in std::mem::take(&mut self.heredocs) {
                let text = self.lines_until(&heredoc.delimiter);
                let mut word = Word::default();
                if heredoc.literal {
                    word.push(text, true);
                } else {
                    word = self.inner(text).word(Quoting::Heredoc)?;
                }
                heredoc.body.get_or_init(|| word);
            }
            self.skip_blanks();
        }
        Ok(())
    }

    fn lines_until(&mut self, delimiter: &str) -> &'a str {
        let start = self.at;
        for line in self.rest().split_inclusive('\n') {
            let before = &self.text[start..self.at];
            self.at += line.len();
            if line.trim_start_matches('\t').trim_end() == delimiter {
                return before;
            }
        }
        &self.text[start..]
    }
}
