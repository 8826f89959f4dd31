//! Source text, with code told from comments and strings.

mod lexer;
mod outline;

use std::ops::Range;

pub use outline::Function;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    Rust,
    Python,
    /// TypeScript too.
    JavaScript,
    Go,
    Java,
    Shell,
    /// The other languages with `//` comments.
    LikeC,
    /// The other languages with `#` comments.
    LikeRuby,
    Document,
    Other,
}

impl Syntax {
    pub fn of(path: &str, text: &str) -> Self {
        let interpreter = text
            .lines()
            .next()
            .filter(|line| line.starts_with("#!"))
            .unwrap_or_default();
        match path.rsplit_once('.').map_or("", |(_, extension)| extension) {
            "rs" => Self::Rust,
            "py" => Self::Python,
            "js" | "jsx" | "mjs" | "cjs" | "ts" | "tsx" | "mts" | "cts" | "vue" | "svelte" => {
                Self::JavaScript
            }
            "go" => Self::Go,
            "java" => Self::Java,
            "sh" | "bash" | "zsh" | "bats" => Self::Shell,
            "c" | "h" | "cc" | "cpp" | "hpp" | "cs" | "kt" | "swift" | "scala" | "dart" | "php" => {
                Self::LikeC
            }
            "rb" | "pl" | "ex" | "exs" => Self::LikeRuby,
            "md" | "mdx" | "markdown" | "rst" | "adoc" | "txt" => Self::Document,
            _ if interpreter.contains("python") => Self::Python,
            _ if interpreter.contains("node") => Self::JavaScript,
            _ if interpreter.contains("sh") => Self::Shell,
            _ => Self::Other,
        }
    }

    pub fn is_code(self) -> bool {
        !matches!(self, Self::Document | Self::Other)
    }
}

/// A file in three views, which share their byte offsets.
#[derive(Debug)]
pub struct Source {
    pub syntax: Syntax,
    pub text: String,
    /// With comments blanked, in lower case.
    pub bare: String,
    /// With comments and the insides of strings blanked.
    pub code: String,
    pub comments: Vec<Range<usize>>,
}

impl Source {
    pub fn new(path: &str, text: String) -> Self {
        let syntax = Syntax::of(path, &text);
        let (comments, strings) = lexer::scan(syntax, &text);
        let mut bare = blanked(&text, &comments);
        let code = blanked(&bare, &strings);
        bare.make_ascii_lowercase();
        Self {
            syntax,
            text,
            bare,
            code,
            comments,
        }
    }

    /// The line around a byte, without its newline.
    pub fn line_at(&self, at: usize) -> Range<usize> {
        let bytes = self.text.as_bytes();
        let start = memchr::memrchr(b'\n', &bytes[..at]).map_or(0, |newline| newline + 1);
        start..memchr::memchr(b'\n', &bytes[at..]).map_or(bytes.len(), |newline| at + newline)
    }

    pub fn line_number(&self, at: usize) -> usize {
        memchr::memchr_iter(b'\n', &self.text.as_bytes()[..at]).count() + 1
    }

    pub fn indent_at(&self, at: usize) -> usize {
        indent(&self.text[self.line_at(at)])
    }

    /// Just past the bracket that closes the one at `open`.
    pub fn close_of(&self, open: usize) -> usize {
        let mut depth = 0;
        let closes = self.code.as_bytes()[open..].iter().position(|byte| {
            match byte {
                b'(' | b'[' | b'{' => depth += 1,
                b')' | b']' | b'}' => depth -= 1,
                _ => {}
            }
            depth <= 0
        });
        closes.map_or(self.code.len(), |length| open + length + 1)
    }

    /// Where `word` stands in code as a whole word.
    pub fn words<'a>(&'a self, word: &'a str) -> impl Iterator<Item = usize> + 'a {
        let bytes = self.code.as_bytes();
        memchr::memmem::find_iter(bytes, word).filter(move |&at| {
            !bytes[..at].last().is_some_and(is_word_byte)
                && !bytes.get(at + word.len()).is_some_and(is_word_byte)
        })
    }
}

pub fn is_word_byte(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || *byte == b'_' || !byte.is_ascii()
}

/// The identifier that a text starts with.
pub fn first_word(text: &str) -> &str {
    &text[..text.bytes().take_while(is_word_byte).count()]
}

pub fn indent(line: &str) -> usize {
    line.len() - line.trim_ascii_start().len()
}

fn blanked(text: &str, ranges: &[Range<usize>]) -> String {
    let mut bytes = text.as_bytes().to_vec();
    for range in ranges {
        bytes[range.clone()]
            .iter_mut()
            .for_each(|byte| *byte = if *byte == b'\n' { b'\n' } else { b' ' });
    }
    String::from_utf8(bytes).expect("the ranges start and end at ASCII delimiters")
}
