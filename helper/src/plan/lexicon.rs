//! Looking a word up in one of the lists of `words`.

use std::sync::OnceLock;

/// Words and their meanings. Each entry lists lower-case words between bars; matching ignores ASCII case.
pub struct Lexicon<T: 'static> {
    entries: &'static [(T, &'static str)],
    sorted: OnceLock<Vec<(&'static str, T)>>,
}

impl<T: Copy> Lexicon<T> {
    pub const fn new(entries: &'static [(T, &'static str)]) -> Self {
        Self { entries, sorted: OnceLock::new() }
    }

    /// The meaning and length of the longest word that `text` starts with. An English word must end there.
    pub fn leading(&self, text: &str) -> Option<(T, usize)> {
        let sorted = self.sorted.get_or_init(|| {
            let each = |&(meaning, words): &(T, &'static str)| words.split('|').map(move |word| (word, meaning));
            let mut sorted: Vec<_> = self.entries.iter().flat_map(each).collect();
            sorted.sort_unstable_by_key(|(word, _)| (word.as_bytes()[0], usize::MAX - word.len()));
            sorted
        });
        let text = text.as_bytes();
        let first = text.first()?.to_ascii_lowercase();
        let fits = |word: &[u8]| {
            text.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word))
                && !(word[word.len() - 1].is_ascii_alphabetic()
                    && text.get(word.len()).is_some_and(u8::is_ascii_alphanumeric))
        };
        sorted[sorted.partition_point(|(word, _)| word.as_bytes()[0] < first)..]
            .iter()
            .take_while(|(word, _)| word.as_bytes()[0] == first)
            .find(|(word, _)| fits(word.as_bytes()))
            .map(|&(word, meaning)| (meaning, word.len()))
    }

    /// What follows the leading word.
    pub fn after<'a>(&self, text: &'a str) -> Option<&'a str> {
        self.leading(text).map(|(_, length)| &text[length..])
    }

    pub fn whole(&self, text: &str) -> Option<T> {
        self.leading(text).filter(|&(_, length)| length == text.len()).map(|(meaning, _)| meaning)
    }

    pub fn has(&self, text: &str) -> bool {
        self.whole(text).is_some()
    }

    /// Whether a word stands anywhere in `text`.
    pub fn within(&self, text: &str) -> bool {
        let starts_word =
            |at: usize| at == 0 || !text.as_bytes()[at].is_ascii() || !text.as_bytes()[at - 1].is_ascii_alphanumeric();
        text.char_indices().any(|(at, _)| starts_word(at) && self.leading(&text[at..]).is_some())
    }
}
