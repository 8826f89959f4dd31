//! What the sentence around a reference says of it.

use super::cues;
use super::mentions::Mention;
use super::pages::{DocPage, Earlier};
use super::phrasing::says;

/// With bars between them. Advice ends a sentence too: in "that is gone — use this", the second half is about today.
const SENTENCE_ENDS: &str =
    ". |.\n|.\r|。|；|; |\n- |\n  - |\n* |\n\n|— use |– use | - use |，改用|，请改用";

/// The words around a reference, less any code: its sentence, or for a block the one that leads in.
/// The word REFERENCE takes the place of the reference itself.
pub struct Sentence(String);

impl Sentence {
    pub fn around(page: &DocPage, mention: &Mention, reference: &str) -> Self {
        let passage = &page.body[mention.passage.clone()];
        let at = mention
            .offset_of(reference)
            .saturating_sub(mention.passage.start);
        let marked = sentence_at(passage, at)
            .replace(reference, " REFERENCE ")
            .replace('→', " arrow ");
        let mut words = Vec::new();
        for (index, part) in marked.split('`').enumerate() {
            if index % 2 == 0 {
                words.extend(part.split_whitespace());
            } else if part.contains(" REFERENCE ") {
                words.push("REFERENCE");
            }
        }
        if !mention.block.is_empty()
            && let Some((_, comment)) = page.line(mention.at).split_once('#')
        {
            words.extend(comment.split_whitespace());
        }
        words.retain(|word| !word.contains("://"));
        Self(words.join(" "))
    }

    /// Whether it makes no claim on today's project. A line from before the change cannot be describing it.
    pub fn excuses(&self, earlier: Earlier) -> bool {
        says(&self.0, cues::GONE)
            || says(&self.0, cues::READERS_OWN)
            || (earlier.is_rewritten() && says(&self.0, cues::PERHAPS_GONE))
    }

    pub fn is_about_making(&self) -> bool {
        says(&self.0, cues::MADE) && !says(&self.0, cues::MAKES_OTHERS)
    }

    pub fn gives_an_example(&self) -> bool {
        says(&self.0, cues::EXAMPLE)
    }

    /// Whether a name that proves little by itself may be one for the reader to adopt.
    pub fn suggests(&self) -> bool {
        self.gives_an_example() || says(&self.0, cues::SUGGESTION)
    }
}

/// The sentence that holds the offset, or the last one if the offset is past the passage.
fn sentence_at(passage: &str, at: usize) -> &str {
    let last = passage.trim_end().len().saturating_sub(1);
    let (mut start, mut end) = (0, passage.len());
    for (stop, _) in SENTENCE_ENDS
        .split('|')
        .flat_map(|ending| passage.match_indices(ending))
    {
        if stop >= last || passage[..stop].ends_with("e.g") {
            continue;
        }
        if stop < at {
            start = start.max(stop);
        } else {
            end = end.min(stop);
        }
    }
    &passage[start..end]
}
