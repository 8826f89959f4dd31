//! Looking a word up in one of the lists of `words`.

use std::cmp::Reverse;
use std::sync::OnceLock;

/// Words and their meanings. Each entry lists lower-case words between bars; matching ignores ASCII case.
pub struct Lexicon<T: 'static> {
    entries: &'static [(T, &'static str)],
    /// The words by [`bucket_of`], longest first. Built on first use.
    buckets: OnceLock<Vec<Vec<(&'static str, T)>>>,
}

/// Words that all mean the same.
pub type WordList = Lexicon<()>;

impl<T: Copy> Lexicon<T> {
    pub const fn new(entries: &'static [(T, &'static str)]) -> Self {
        Self {
            entries,
            buckets: OnceLock::new(),
        }
    }

    /// The meaning of the longest word that `text` starts with, and what follows that word.
    pub fn leading<'a>(&self, text: &'a str) -> Option<(T, &'a str)> {
        let buckets = self.buckets.get_or_init(|| self.fill_buckets());
        for &(word, meaning) in &buckets[bucket_of(text)] {
            if let Some((start, rest)) = text.split_at_checked(word.len())
                && start.eq_ignore_ascii_case(word)
                && !continues_word(word, rest)
            {
                return Some((meaning, rest));
            }
        }
        None
    }

    fn fill_buckets(&self) -> Vec<Vec<(&'static str, T)>> {
        let mut buckets = vec![Vec::new(); 256];
        for &(meaning, words) in self.entries {
            for word in words.split('|') {
                buckets[bucket_of(word)].push((word, meaning));
            }
        }
        for bucket in &mut buckets {
            bucket.sort_unstable_by_key(|(word, _)| Reverse(word.len()));
        }
        buckets
    }

    /// Whether `text` starts with one of the words.
    pub fn starts(&self, text: &str) -> bool {
        self.leading(text).is_some()
    }

    /// What follows the leading word.
    pub fn after<'a>(&self, text: &'a str) -> Option<&'a str> {
        Some(self.leading(text)?.1)
    }

    /// The meaning of `text`, if it is one of the words and no more.
    pub fn whole(&self, text: &str) -> Option<T> {
        let (meaning, rest) = self.leading(text)?;
        rest.is_empty().then_some(meaning)
    }

    pub fn has(&self, text: &str) -> bool {
        self.whole(text).is_some()
    }

    /// Whether one of the words is anywhere in `text`.
    pub fn within(&self, text: &str) -> bool {
        text.char_indices().any(|(at, c)| {
            let is_mid_word =
                c.is_ascii() && text[..at].ends_with(|c: char| c.is_ascii_alphanumeric());
            !is_mid_word && self.starts(&text[at..])
        })
    }
}

/// An English word must end where it ends in the list. Chinese has no spaces to go by.
fn continues_word(word: &str, rest: &str) -> bool {
    word.ends_with(|c: char| c.is_ascii_alphabetic())
        && rest.starts_with(|c: char| c.is_ascii_alphanumeric())
}

/// A hash of the first character.
fn bucket_of(text: &str) -> usize {
    text.chars()
        .next()
        .map_or(0, |c| c.to_ascii_lowercase() as usize % 256)
}
