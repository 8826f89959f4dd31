//! Cutting a script into commands and words, well enough to tell what it is for.

/// One simple command.
pub struct Simple<'a> {
    pub text: &'a str,
    pub words: Vec<String>,
    /// Whether a pipe, `||` or `&` follows, each of which hides this command's failure.
    pub masked: bool,
}

pub fn commands(script: &str) -> Vec<Simple<'_>> {
    let (mut commands, mut words, mut word) = (Vec::new(), Vec::new(), String::new());
    let (mut start, mut quote, mut previous) = (0, None, '\n');
    let mut characters = script
        .char_indices()
        .chain([(script.len(), '\n')])
        .peekable();
    while let Some((at, c)) = characters.next() {
        match (quote, c) {
            (Some(open), _) if c == open => quote = None,
            (None | Some('"'), '\\') => word.extend(
                characters
                    .next_if(|&(at, _)| at < script.len())
                    .map(|(_, c)| c),
            ),
            (Some(_), _) if at < script.len() => word.push(c),
            (None, '"' | '\'') => quote = Some(c),
            (None, '&') if previous == '>' => word.push(c),
            (None, '#') if previous.is_whitespace() => {
                end(&script[start..at], &mut words, false, &mut commands);
                while characters.next_if(|&(_, c)| c != '\n').is_some() {}
            }
            (_, ' ' | '\t' | '\n' | ';' | '&' | '|') => {
                words
                    .extend(Some(std::mem::take(&mut word)).filter(|word| !word.trim().is_empty()));
                if c != ' ' && c != '\t' {
                    let doubled =
                        "&|".contains(c) && characters.next_if(|&(_, next)| next == c).is_some();
                    end(
                        &script[start..at],
                        &mut words,
                        c == '|' || (c == '&' && !doubled),
                        &mut commands,
                    );
                    start = at + 1 + usize::from(doubled);
                }
            }
            _ => word.push(c),
        }
        previous = c;
    }
    commands
}

fn end<'a>(text: &'a str, words: &mut Vec<String>, masked: bool, commands: &mut Vec<Simple<'a>>) {
    if !words.is_empty() {
        commands.push(Simple {
            text: text.trim(),
            words: std::mem::take(words),
            masked,
        });
    }
}

/// The words of a name such as `test:unit` or `run_tests.sh`.
pub fn parts(name: &str) -> impl Iterator<Item = &str> {
    name.split(|c: char| !c.is_alphanumeric())
        .filter(|part| !part.is_empty())
}
