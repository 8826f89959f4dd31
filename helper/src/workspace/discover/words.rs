//! Lists of words, and the words in a name.

/// Whether `word` is in a list that is written as one string.
pub fn listed(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|entry| entry == word)
}

/// The words of a name such as `test:unit` or `run_tests.sh`.
pub fn parts(name: &str) -> impl Iterator<Item = &str> {
    name.split(|c: char| !c.is_alphanumeric())
        .filter(|part| !part.is_empty())
}

/// Whether one of a name's words is in the list.
pub fn mentions(name: &str, list: &str) -> bool {
    parts(name).any(|part| listed(list, part))
}
