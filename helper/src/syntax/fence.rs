//! Telling a page's words from its fenced blocks, a line at a time.

/// As in CommonMark, a block ends at a bare fence of its own kind that is no shorter than the one that opened it.
pub struct Fences<'a> {
    marks: &'static [char],
    open: Option<&'a str>,
}

impl<'a> Fences<'a> {
    pub const MARKDOWN: Self = Self {
        marks: &['`', '~'],
        open: None,
    };
    /// For other text, where a row of tildes underlines a heading or a line of a log.
    pub const BACKTICKS: Self = Self {
        marks: &['`'],
        open: None,
    };

    pub fn in_file(path: &str) -> Self {
        let is_markdown = [".md", ".mdx", ".mdc", ".markdown"]
            .iter()
            .any(|ending| path.ends_with(ending));
        if is_markdown {
            Self::MARKDOWN
        } else {
            Self::BACKTICKS
        }
    }

    /// Whether the next line is a fence, or lies between two.
    pub fn hold(&mut self, line: &'a str) -> bool {
        let line = line.trim();
        let mark = line.chars().next().filter(|mark| self.marks.contains(mark));
        let rest = mark.map_or(line, |mark| line.trim_start_matches(mark));
        let fence = &line[..line.len() - rest.len()];
        match self.open {
            Some(opening) if rest.is_empty() && fence.starts_with(opening) => self.open = None,
            None if fence.len() >= 3 && !rest.contains(['`', '^']) => self.open = Some(fence),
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
