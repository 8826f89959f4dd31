//! More text to follow: shells, inline code, package scripts and make targets.

use std::path::PathBuf;

use super::program::{Invocation, name_of};
use super::state::{FUEL_PER_STEP, Input, Walk};
use super::{builtins, expand};
use crate::guard::scope::{Allowed, Impact};
use crate::guard::table::{self, Effect};
use crate::guard::{code, network, packages, statements};
use crate::model::Rule;
use crate::syntax::recipes::{RecipeCall, Runner};
use crate::syntax::shell::UNKNOWN;
use crate::sys::text::shell_word;

impl Walk<'_> {
    /// `sh -c LINE ARGUMENTS…`, or a shell that takes its commands from stdin.
    pub(super) fn shell_program(
        &mut self,
        line: &[&str],
        rest: &[String],
        input: Input,
    ) -> Allowed<String> {
        self.set("0", rest.get(1).map_or(UNKNOWN, String::as_str));
        self.set_arguments(rest.get(2..).unwrap_or_default());
        match (line.first(), input) {
            (Some(line), _) => self.line(line, input),
            (None, Some(text)) if text.trim() == UNKNOWN => Err(Rule::Rephrase),
            (None, text) => self.line(text.unwrap_or_default(), None),
        }
    }

    /// A script given to an interpreter. It is read if this line wrote it, and otherwise judged by its name.
    pub(super) fn file(&mut self, words: &[String], call: &Invocation) -> Allowed<String> {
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
            None => {
                self.works_here(Impact::Unknown)?;
                self.run(words, call.input)
            }
        }
    }

    pub(super) fn code(&mut self, source: &str, interpreter: &str) -> Allowed {
        self.works_here(Impact::Unknown)?;
        self.spend(64 * source.len())?;
        for (effect, target) in code::effects(source, interpreter, &builtins::scratch_path()) {
            match effect {
                Effect::Write => self.write(&expand::at_home(&target))?,
                Effect::Remove => self.remove(&expand::at_home(&target))?,
                Effect::Send => self.send(&target)?,
                Effect::Upload if network::is_url(&target) => self.send(&target)?,
                Effect::Line => self.lenient(&target)?,
                Effect::Query if statements::changes_data(&target) => {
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
    fn lenient(&mut self, line: &str) -> Allowed {
        match self.subshell(|walk| walk.line(line, None)) {
            Err(Rule::Rephrase) if self.fuel > 0 => self.works_here(Impact::Unknown),
            followed => followed.map(drop),
        }
    }

    /// `npm run NAME` and its kin. Without such a script, `pnpm NAME` and `yarn NAME` run the program of that name.
    pub(super) fn package_script(
        &mut self,
        names: &[&str],
        rest: &[String],
        call: &Invocation,
    ) -> Allowed {
        self.works_here(Impact::Changes)?;
        // npm keeps for itself the options that stand before `--`.
        let passed = rest
            .iter()
            .skip(1)
            .skip_while(|word| call.name == "npm" && word.starts_with('-') && *word != "--");
        let passed: Vec<_> = passed
            .filter(|word| *word != "--")
            .map(|word| shell_word(word))
            .collect();
        let selector = match call.args.operand(0) {
            Some("workspace") => call.args.operand(1),
            _ => call.args.value(&["--filter", "-F", "--workspace", "-w"]),
        };
        let every = call.args.operand(0) == Some("workspaces")
            || call.args.has(&["-r", "--recursive", "--workspaces", "-ws"]);
        let folders = match self.cwd() {
            Some(cwd) if selector.is_some() || every => {
                packages::workspace_members(cwd, selector.unwrap_or_default())
            }
            cwd => cwd.map(PathBuf::from).into_iter().collect(),
        };
        for name in names {
            self.spend(FUEL_PER_STEP * 16 * folders.len())?;
            let found = folders
                .iter()
                .filter_map(|folder| packages::script(folder, name, &passed.join(" ")));
            let scripts: Vec<_> = found.collect();
            if scripts.is_empty() {
                self.note_impact(Impact::Unknown);
                self.judge_name(name, rest.get(1..).unwrap_or_default())?;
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

    /// make and just. The table has already entered the folder that `-C` names.
    pub(super) fn make(&mut self, call: &Invocation) -> Allowed {
        self.works_here(Impact::Changes)?;
        self.spend(FUEL_PER_STEP * 128)?;
        let runner = Runner::of_program(call.name).unwrap_or(Runner::Make);
        let read = |file: &str| packages::read(&self.cwd()?.join(file));
        let (recipes, names) = RecipeCall::new(runner, call.arguments).read(&read);
        for name in &names {
            if recipes.has(name) {
                self.recipe(name, &recipes.all_lines(name), call)?;
            } else {
                self.works_here(Impact::Unknown)?;
                self.judge_name(name, call.arguments)?;
            }
        }
        Ok(())
    }

    /// The name of a recipe counts only where its lines run something that the tables do not know.
    fn recipe(&mut self, name: &str, lines: &[String], call: &Invocation) -> Allowed {
        self.shell.by_project = true;
        let before = std::mem::replace(&mut self.impact, Impact::Changes);
        lines.iter().try_for_each(|line| self.lenient(line))?;
        let opaque = self.impact == Impact::Unknown;
        self.note_impact(before);
        if opaque {
            self.judge_name(name, call.arguments)
        } else {
            Ok(())
        }
    }
}
