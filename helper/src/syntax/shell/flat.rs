//! Every simple command in a script, for readers that only ask which programs it runs.

use super::command::parse;
use super::tree::{CommandKind, Part, Redirect, Script, ShellCommand, UNKNOWN, Word};

/// The words of each command, with `UNKNOWN` for variables and substitutions. The commands inside a substitution come
/// before the one that holds it. Of a script that is not all bash, the lines that are still count.
pub fn commands(text: &str) -> Vec<Vec<String>> {
    let mut list = CommandList(Vec::new());
    match parse(text, &[]) {
        Ok(script) => list.add_script(&script),
        Err(_) => {
            for script in text.lines().flat_map(|line| parse(line, &[])) {
                list.add_script(&script);
            }
        }
    }
    list.0.retain(|words| !words.is_empty());
    list.0
}

struct CommandList(Vec<Vec<String>>);

impl CommandList {
    fn add_script(&mut self, script: &Script) {
        for command in script.iter().flatten() {
            self.add(command);
        }
    }

    fn add(&mut self, command: &ShellCommand) {
        let (mut texts, words) = match &command.kind {
            CommandKind::Simple { words, .. } => (Vec::new(), words),
            CommandKind::Test(words) => (vec!["[[".to_owned()], words),
            CommandKind::Function { body, .. } => return self.add(body),
            CommandKind::Group(body)
            | CommandKind::Subshell(body)
            | CommandKind::For { body, .. } => {
                return self.add_script(body);
            }
        };
        texts.extend(words.iter().map(|word| self.text(word)));
        // A file on stdin is as good as an argument.
        for redirect in &command.redirects {
            if let Redirect::Read(file) = redirect {
                texts.push(self.text(file));
            }
        }
        self.0.push(texts);
    }

    fn text(&mut self, word: &Word) -> String {
        let mut whole = String::new();
        for part in &word.0 {
            if let Part::Output { script, .. } | Part::Pipe(script) = part {
                self.add_script(script);
            }
            whole += match part {
                Part::Text { text, .. } => text,
                _ => UNKNOWN,
            };
        }
        whole
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commands_are_found_wherever_they_stand() {
        for (script, expected) in [
            ("a 'b c' >d 2>&1 | e <f # g", "a,b c;e,f"),
            ("if a; then (b $c); fi; f() { d; }", "a;b,?;d"),
            ("[[ \"$(a)\" = b ]]", "a;[[,?,=,b"),
            ("cat <<E\na\nE\nb", "cat;b"),
            ("a\nprint('not shell')\nb", "a;b"),
        ] {
            let found: Vec<_> = commands(script)
                .iter()
                .map(|words| words.join(","))
                .collect();
            assert_eq!(found.join(";").replace(UNKNOWN, "?"), expected, "{script}");
        }
    }
}
