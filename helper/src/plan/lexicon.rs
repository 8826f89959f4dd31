//! Looking a word up in one of the lists of `words`.

use std::cmp::Reverse;
use std::sync::OnceLock;

/// Longest first.
type Bucket<T> = Vec<(&'static str, T)>;

/// Words and their meanings. Each entry lists lower-case words between bars; matching ignores ASCII case.
pub struct Lexicon<T: 'static> {
    entries: &'static [(T, &'static str)],
    buckets: OnceLock<Vec<Bucket<T>>>,
}

impl<T: Copy> Lexicon<T> {
    pub const fn new(entries: &'static [(T, &'static str)]) -> Self {
        Self {
            entries,
            buckets: OnceLock::new(),
        }
    }

    /// The meaning and length of the longest word that `text` starts with. An English word must end there.
    pub fn leading(&self, text: &str) -> Option<(T, usize)> {
        let text = text.as_bytes();
        let fits = |word: &[u8]| {
            text.get(..word.len())
                .is_some_and(|start| start.eq_ignore_ascii_case(word))
                && !(word[word.len() - 1].is_ascii_alphabetic()
                    && text.get(word.len()).is_some_and(u8::is_ascii_alphanumeric))
        };
        let words = &self.buckets.get_or_init(|| self.fill_buckets())[bucket(text)?];
        words
            .iter()
            .find(|(word, _)| fits(word.as_bytes()))
            .map(|&(word, meaning)| (meaning, word.len()))
    }

    fn fill_buckets(&self) -> Vec<Bucket<T>> {
        let mut buckets = vec![Bucket::new(); 256];
        for &(meaning, words) in self.entries {
            for word in words.split('|') {
                buckets[bucket(word.as_bytes()).unwrap_or(0)].push((word, meaning));
            }
        }
        buckets
            .iter_mut()
            .for_each(|words| words.sort_unstable_by_key(|(word, _)| Reverse(word.len())));
        buckets
    }

    /// What follows the leading word.
    pub fn after<'a>(&self, text: &'a str) -> Option<&'a str> {
        self.leading(text).map(|(_, length)| &text[length..])
    }

    pub fn whole(&self, text: &str) -> Option<T> {
        self.leading(text)
            .filter(|&(_, length)| length == text.len())
            .map(|(meaning, _)| meaning)
    }

    pub fn has(&self, text: &str) -> bool {
        self.whole(text).is_some()
    }

    /// Whether a word stands anywhere in `text`.
    pub fn within(&self, text: &str) -> bool {
        let starts_word = |at: usize| {
            at == 0
                || !text.as_bytes()[at].is_ascii()
                || !text.as_bytes()[at - 1].is_ascii_alphanumeric()
        };
        text.char_indices()
            .any(|(at, _)| starts_word(at) && self.leading(&text[at..]).is_some())
    }
}

/// A hash of the first character.
fn bucket(text: &[u8]) -> Option<usize> {
    Some(usize::from(match text {
        [0xe0..=0xff, _, third, ..] => *third,
        _ => text.first()?.to_ascii_lowercase(),
    }))
}
