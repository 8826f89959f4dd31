//! Finding the calls of tao in a line of shell, or in a sub-agent's prompt.

/// One call of tao, without its options: `night`, `land`, `3`.
pub struct TaoCall<'a> {
    operands: Vec<&'a str>,
}

impl<'a> TaoCall<'a> {
    /// The first two operands, such as `night` and `land`. A missing one is empty.
    pub fn subcommand(&self) -> [&'a str; 2] {
        [0, 1].map(|position| self.operands.get(position).copied().unwrap_or_default())
    }

    pub fn task_id(&self) -> Option<&'a str> {
        self.operands.get(2).copied()
    }
}

pub fn tao_calls(text: &str) -> impl Iterator<Item = TaoCall<'_>> {
    text.split([';', '&', '|', '\n', '(', ')', '`'])
        .filter_map(parse_call)
}

fn parse_call(command: &str) -> Option<TaoCall<'_>> {
    let mut words = command
        .split_whitespace()
        .map(|word| word.trim_matches(['"', '\'']));
    words.find(|word| word.rsplit('/').next() == Some("tao"))?;
    let mut operands = Vec::new();
    while let Some(word) = words.next() {
        if word == "--night" || word == "--loop" {
            words.next();
        } else if !word.starts_with('-') && !word.contains('>') {
            operands.push(word);
        }
    }
    Some(TaoCall { operands })
}

/// Whether a line is one call of tao with plain words, at most cut short by `head` or `tail`. It can run nothing else.
pub fn is_lone_tao_call(line: &str) -> bool {
    let is_plain = |word: &str| {
        word == "2>&1"
            || word
                .chars()
                .all(|c| c.is_alphanumeric() || "-_./=".contains(c))
    };
    let (call, filter) = line.trim().split_once('|').unwrap_or((line.trim(), "head"));
    let filter = filter.trim_end_matches(|c: char| c.is_ascii_digit() || " -n".contains(c));
    call.starts_with("tao ")
        && call.split(' ').all(is_plain)
        && matches!(filter.trim(), "head" | "tail")
}
