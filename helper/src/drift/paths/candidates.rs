//! The words of a mention that are shaped like a path.

use crate::drift::mentions::{Mention, MentionForm};
use crate::syntax::scan::{contains_any, starts_with_any};
use crate::sys::text::is_han;

const PATH_SIGNS: [char; 3] = ['/', '.', '\\'];

pub fn in_mention(mention: &Mention) -> Vec<&str> {
    let text = mention.text.trim();
    match mention.form {
        MentionForm::Link => return Vec::new(),
        MentionForm::Drawing => return vec![text],
        _ if !text.contains(PATH_SIGNS) && !text.ends_with("file") => return Vec::new(),
        form if form != MentionForm::Prose && is_import(text) => return Vec::new(),
        _ => {}
    }
    let is_span = mention.form == MentionForm::Span;
    let mut words = Vec::new();
    for word in text.split_whitespace() {
        let before_url = match word.split_once("http") {
            Some((before, _)) if word.contains("://") => before,
            _ => word,
        };
        words.extend(
            before_url.split(|c: char| !c.is_alphanumeric() && !"/\\._-~$@*{}<>+%:".contains(c)),
        );
    }
    if !is_span {
        // Chinese sets no space around a path, yet a path may be Chinese too. So each way of cutting it is tried.
        for word in words.clone().into_iter().filter(|word| !word.is_ascii()) {
            words.push(word.trim_matches(is_han));
            words.extend(
                word.split(is_han)
                    .filter(|part| !part.starts_with(['/', '.']) && !part.ends_with('/')),
            );
        }
    } else if text.contains([' ', '[', '(']) {
        // A span may be one path, such as `app/[id]/page.tsx`.
        words.push(text);
    }
    words
        .into_iter()
        .filter_map(|word| as_path(word, is_span))
        .collect()
}

/// The word without a line number or closing punctuation, if it looks like a path in the project.
fn as_path(word: &str, is_span: bool) -> Option<&str> {
    let word = word.split(':').next()?;
    // `@docs/use.md` includes a file, where `@shop/core` is a package.
    if word.starts_with('@') && !word.contains('.') && !word.ends_with('/') {
        return None;
    }
    let word = word.trim_start_matches('@').trim_end_matches(['.', '*']);
    let is_like_makefile = is_span && word.len() > 4 && word.ends_with("file");
    let is_path = (word.contains(PATH_SIGNS) || is_like_makefile)
        && !word.starts_with(['~', '$'])
        && word.contains(char::is_alphanumeric);
    is_path.then_some(word)
}

fn is_import(line: &str) -> bool {
    starts_with_any(line, &["import ", "#include", "use "])
        || contains_any(line, &["require(", "import(", " from '", " from \""])
}
