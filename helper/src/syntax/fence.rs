//! Telling a page's words from its fenced blocks, a line at a time.

use super::scan::{ends_with_any, split_while};

/// A line that starts with three or more backticks or tildes.
pub struct Fence<'a> {
    pub marks: &'a str,
    /// What follows the marks, such as a language.
    pub info: &'a str,
}

impl<'a> Fence<'a> {
    pub fn on(line: &'a str) -> Option<Self> {
        let mark = line.chars().next().filter(|&c| c == '`' || c == '~')?;
        let (marks, info) = split_while(line, |c| c == mark);
        (marks.len() >= 3).then_some(Self {
            marks,
            info: info.trim(),
        })
    }
}

/// As in CommonMark, a block ends at a bare fence of its own kind that is no shorter than the one that opened it.
pub struct Fences<'a> {
    allows_tildes: bool,
    open: Option<&'a str>,
}

impl<'a> Fences<'a> {
    pub const MARKDOWN: Self = Self {
        allows_tildes: true,
        open: None,
    };
    /// For other text, where a row of tildes underlines a heading or a line of a log.
    pub const BACKTICKS: Self = Self {
        allows_tildes: false,
        open: None,
    };

    pub fn in_file(path: &str) -> Self {
        Self {
            allows_tildes: ends_with_any(path, &[".md", ".mdx", ".mdc", ".markdown"]),
            open: None,
        }
    }

    /// Whether the next line is a fence, or lies between two.
    pub fn hold(&mut self, line: &'a str) -> bool {
        let fence = Fence::on(line.trim())
            .filter(|fence| self.allows_tildes || fence.marks.starts_with('`'));
        match (self.open, fence) {
            (Some(opening), Some(Fence { marks, info: "" })) if marks.starts_with(opening) => {
                self.open = None
            }
            // A backtick makes it a code span, and `~~~^^` points at an error in a traceback.
            (None, Some(Fence { marks, info })) if !info.contains(['`', '^']) => {
                self.open = Some(marks)
            }
            _ => return self.open.is_some(),
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words<'a>(mut fences: Fences<'a>, page: &'a str) -> String {
        page.lines().filter(|line| !fences.hold(line)).collect()
    }

    #[test]
    fn only_a_matching_fence_ends_a_block() {
        let page = "a\n````md\n```sh\nx\n```\nx\n````\nb\n~~~\n```\n~~~~\nc\n```d```\n```\n```sh\n  ```\ne";
        assert_eq!(words(Fences::MARKDOWN, page), "abc```d```e");
        assert_eq!(words(Fences::in_file("use.md"), "~~~^^\na"), "~~~^^a");
        assert_eq!(words(Fences::in_file("use.rst"), "Tax\n~~~\na"), "Tax~~~a");
    }
}
