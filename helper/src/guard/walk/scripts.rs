//! More text to follow: shells, inline code, package scripts and make targets.

use std::path::PathBuf;

use super::program::{Call, name_of};
use super::{FUEL_PER_STEP, Input, Walk, builtins, expand};
use crate::guard::recipes::{self, Makefile};
use crate::guard::table::{self, Effect};
use crate::guard::{Reach, UNKNOWN, Verdict, code, network};
use crate::model::Rule;
use crate::sys::text::shell_word;

impl Walk<'_> {
    /// `sh -c LINE ARGUMENTS…`, or a shell that takes its commands from stdin.
    pub(super) fn shell_program(
        &mut self,
        line: &[&str],
        rest: &[String],
        input: Input,
    ) -> Verdict<String> {
        self.set("0", rest.get(1).map_or(UNKNOWN, String::as_str));
        self.set_arguments(rest.get(2..).unwrap_or_default());
        match (line.first(), input) {
            (Some(line), _) => self.line(line, input),
            (None, Some(text)) if text.trim() == UNKNOWN => Err(Rule::Rephrase),
            (None, text) => self.line(text.unwrap_or_default(), None),
        }
    }

    /// A script given to an interpreter. It is read if this line wrote it, and otherwise judged by its name.
    pub(super) fn file(&mut self, words: &[String], call: &Call) -> Verdict<String> {
        let Some((file, arguments)) = words.split_first() else {
            return Ok(String::new());
        };
        match self.recall(file) {
            Some(text) if call.name.ends_with("sh") || ["source", "."].contains(&call.name) => {
                self.set_arguments(arguments);
                self.line(&text, call.input)
            }
            Some(text) => self.code(&text, call.name).map(|()| UNKNOWN.to_owned()),
            None if table::rows(name_of(file)).is_empty() => {
                self.unknown(file, arguments, call.input)
            }
            None => self
                .works_here(Reach::Unknown)
                .and_then(|()| self.run(words, call.input)),
        }
    }

    pub(super) fn code(&mut self, source: &str, interpreter: &str) -> Verdict {
        self.works_here(Reach::Unknown)?;
        self.spend(64 * source.len())?;
        for code::Deed { effect, target } in
            code::deeds(source, interpreter, &builtins::scratch_path())
        {
            match effect {
                Effect::Write => self.write(&expand::at_home(&target))?,
                Effect::Remove => self.remove(&expand::at_home(&target))?,
                Effect::Send => self.send(&[&target])?,
                Effect::Upload if code::is_url(&target) => self.send(&[&target])?,
                Effect::Line => self.lenient(&target)?,
                Effect::Query if network::changes_data(&target) => {
                    self.spend(source.len())?;
                    let strings = code::strings(source);
                    if !strings.iter().any(|text| text == ":memory:")
                        && !source.contains("tempfile")
                    {
                        self.query(&target, &strings, None)?;
                    }
                }
                Effect::Refuse(rule)
                    if !source.contains("localhost") && !source.contains("127.0.0.1") =>
                {
                    self.refuse(rule, &[])?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Follows a line that the agent did not write as shell, and so cannot be asked to rephrase.
    fn lenient(&mut self, line: &str) -> Verdict {
        match self.subshell(|walk| walk.line(line, None)) {
            Err(Rule::Rephrase) if self.fuel > 0 => self.works_here(Reach::Unknown),
            followed => followed.map(drop),
        }
    }

    /// `npm run NAME` and its kin. Without such a script, `pnpm NAME` and `yarn NAME` run the program of that name.
    pub(super) fn package_script(
        &mut self,
        names: &[&str],
        rest: &[String],
        call: &Call,
    ) -> Verdict {
        self.works_here(Reach::Changes)?;
        // npm keeps for itself the options that stand before `--`.
        let passed = rest
            .iter()
            .skip(1)
            .skip_while(|word| call.name == "npm" && word.starts_with('-') && *word != "--");
        let passed: Vec<_> = passed
            .filter(|word| *word != "--")
            .map(|word| shell_word(word))
            .collect();
        let operand = |place: usize| call.args.operands.get(place).map(|operand| operand.text);
        let of_yarn = operand(1).filter(|_| operand(0) == Some("workspace"));
        let selector = of_yarn.or(call.args.value(&["--filter", "-F", "--workspace", "-w"]));
        let every = operand(0) == Some("workspaces")
            || call.args.has(&["-r", "--recursive", "--workspaces", "-ws"]);
        let folders = match self.cwd() {
            Some(cwd) if selector.is_some() || every => recipes::workspace_members(cwd, selector),
            cwd => cwd.map(PathBuf::from).into_iter().collect(),
        };
        for name in names {
            self.spend(FUEL_PER_STEP * 16 * folders.len())?;
            let found = folders
                .iter()
                .filter_map(|folder| recipes::package_script(folder, name, &passed.join(" ")));
            let scripts: Vec<_> = found.collect();
            if scripts.is_empty() {
                self.reaches(Reach::Unknown);
                self.named(name, rest.get(1..).unwrap_or_default())?;
                if names.len() == 1 && !table::rows(name).is_empty() {
                    self.line(&format!("{name} {}", passed.join(" ")), call.input)?;
                }
            }
            for (folder, lines) in scripts {
                self.shell.cwd = Some(folder);
                self.recipe(name, &lines, call)?;
            }
        }
        Ok(())
    }

    pub(super) fn make(&mut self, call: &Call) -> Verdict {
        self.works_here(Reach::Changes)?;
        self.spend(FUEL_PER_STEP * 128)?;
        let file = call
            .args
            .value(&["-f", "--file", "--makefile", "--justfile"]);
        let mut makefile = self
            .cwd()
            .and_then(|cwd| Makefile::read(cwd, call.name, file))
            .unwrap_or_default();
        let operands = call.args.operands.iter().map(|operand| operand.text);
        let (settings, mut targets): (Vec<_>, Vec<_>) =
            operands.partition(|word| word.contains('='));
        settings.iter().for_each(|setting| makefile.define(setting));
        targets.retain(|target| target.parse::<u32>().is_err());
        targets.truncate(if call.name == "just" { 1 } else { 64 });
        targets.extend(makefile.first.as_deref().filter(|_| targets.is_empty()));
        targets
            .into_iter()
            .try_for_each(|target| match makefile.lines(target) {
                Some(lines) => self.recipe(target, &lines, call),
                None => self
                    .works_here(Reach::Unknown)
                    .and_then(|()| self.named(target, call.arguments)),
            })
    }

    /// The name of a recipe counts only where its lines run something that the tables do not know.
    fn recipe(&mut self, name: &str, lines: &[String], call: &Call) -> Verdict {
        self.shell.by_project = true;
        let before = std::mem::replace(&mut self.reach, Reach::Changes);
        lines.iter().try_for_each(|line| self.lenient(line))?;
        let opaque = self.reach == Reach::Unknown;
        self.reaches(before);
        if opaque {
            self.named(name, call.arguments)
        } else {
            Ok(())
        }
    }
}
