//! Rating a command by what it runs, through package scripts, make targets, just recipes and shell scripts.
//!
//! What is known of each program is in `programs.txt`.

use serde::Deserialize;

use super::project::Subproject;
use super::rating::{Fit, FoundCheck, Purpose, Rating, TEST_NAMES, fit_of_name};
use super::words::{mentions, parts};
use super::{node, python};
use crate::syntax::paths;
use crate::syntax::recipes::{RecipeCall, Runner};
use crate::syntax::scan::is_listed;
use crate::syntax::shell::table::{self, Picked};
use crate::syntax::shell::{self, UNKNOWN};

const PROGRAMS: &str = include_str!("programs.txt");

/// Commands looked at for one check. This also ends scripts that call each other.
const MAX_COMMANDS: usize = 300;

/// What a row says to do, where it gives neither a fit nor a purpose.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum ProgramStep {
    /// Nothing, and the rows for any program do not count either.
    Ignore,
    /// Nothing.
    Other,
    /// It starts a command, somewhere after the verb picked.
    Launch,
    /// It starts the command after `-m`.
    Module,
    /// What was picked is a line of shell.
    Line,
    /// What was picked are lines of shell, or scripts in the form `npm:NAME`.
    Lines,
    /// What was picked is a script's file.
    File,
    /// What was picked is a package script, or else a dependency's program.
    Script,
    /// What was picked are package scripts, or patterns for them.
    Scripts,
    /// What was picked are scripts of each package in the workspace.
    Members,
    /// It is make or just.
    Recipes,
}

/// `command` as a check in `project`, unless it is none or must never be proposed.
pub fn as_check(project: &Subproject, command: &str, at_best: Fit) -> Option<FoundCheck> {
    let mut classifier = Classifier {
        budget: MAX_COMMANDS,
        in_ci: false,
    };
    let rating = classifier.text(project, command);
    let fit = rating.fit.max(rating.scope).max(at_best);
    if fit == Fit::Never {
        return None;
    }
    Some(FoundCheck {
        command: command.into(),
        folder: project.folder.clone(),
        purpose: rating.purpose?,
        fit,
    })
}

struct Classifier {
    budget: usize,
    /// Whether the command sets `CI`, which stops some runners from watching.
    in_ci: bool,
}

impl Classifier {
    fn text(&mut self, start: &Subproject, text: &str) -> Rating {
        let (mut rating, mut moved) = (Rating::default(), None);
        for words in shell::commands(text) {
            let project = moved.as_ref().unwrap_or(start);
            match &words[..] {
                [cd, folder] if cd == "cd" => moved = project.enter(folder),
                _ => rating.add(self.command(project, &words)),
            }
        }
        rating
    }

    fn command(&mut self, project: &Subproject, words: &[String]) -> Rating {
        let mut rating = Rating::default();
        let ([path, arguments @ ..], 1..) = (words, self.budget) else {
            return rating;
        };
        self.budget -= 1;
        if let Some((name, value)) = path.split_once('=') {
            let was_in_ci = self.in_ci;
            self.in_ci |= name == "CI";
            rating = self.command(project, arguments);
            self.in_ci = was_in_ci;
            if value == "overwrite"
                || mentions(name, "UPDATE BLESS") && !is_listed(value, "no 0 false")
            {
                rating.limit(Fit::Never);
            }
            return rating;
        }

        let program = program_of(path);
        let rows = table::rows(PROGRAMS, program);
        let respelled: Vec<_> = arguments.iter().map(|word| respell(word)).collect();
        let mut args = table::sort(&rows, &respelled);
        args.options.retain(|option| {
            respelled
                .iter()
                .any(|word| word.split('=').next() == Some(&option.name))
        });
        for operand in &mut args.operands {
            operand.may_be_value = false;
        }
        let in_ci = self.in_ci;
        let classes = |class: &str, text: &str| match class {
            "<bare>" => path == program,
            "<ci>" => in_ci,
            "<special>" => fit_of_name(text) == Fit::Special,
            // A package manager that set-up does not prepare.
            _ if Runner::of_program(program).is_some() => node::prefers_another(project, program),
            _ => python::runner(project) != Some(program),
        };
        let mut is_known = false;
        for row in rows {
            let Some(picked) = row.fit(&args, &classes) else {
                continue;
            };
            if let Some(fit) = row.effect() {
                rating.limit(fit);
                continue;
            }
            match row.effect() {
                Some(ProgramStep::Ignore) => return rating,
                Some(step) => rating.add(self.step(project, step, program, arguments, &picked)),
                None => rating.purpose = row.effect(),
            }
            if row.effect() == Some(Purpose::Test) && picks_one_suite(arguments) {
                rating.scope = Fit::OneSuite;
            }
            is_known = true;
            break;
        }
        if !is_known && path.contains('/') {
            rating.add(self.file(project, path));
        }
        for row in table::rows(PROGRAMS, "(any)") {
            if row.fit(&args, &classes).is_some() {
                rating.limit(row.effect().unwrap_or_default());
            }
        }
        rating
    }

    fn step(
        &mut self,
        project: &Subproject,
        step: ProgramStep,
        program: &str,
        arguments: &[String],
        picked: &Picked,
    ) -> Rating {
        match step {
            ProgramStep::Launch => {
                return self.launched(
                    project,
                    &arguments[picked.from.map_or(0, |verb| verb + 1)..],
                );
            }
            ProgramStep::Module => return self.command(project, after(arguments, "-m")),
            ProgramStep::Script => {
                return self.package_manager(
                    project,
                    program,
                    &arguments[picked.from.unwrap_or(0)..],
                );
            }
            ProgramStep::Recipes => return self.recipes(project, program, arguments),
            _ => {}
        }
        let mut rating = Rating::default();
        for &value in &picked.values {
            match (step, value.split_once(':')) {
                (ProgramStep::Lines, Some(("npm" | "pnpm" | "yarn", pattern))) => {
                    rating.add(self.package_scripts(project, pattern, &[]))
                }
                (ProgramStep::Scripts, _) => rating.add(self.package_scripts(project, value, &[])),
                (ProgramStep::Members, _) => rating.add(self.members(project, value)),
                (ProgramStep::File, _) => rating.add(self.file(project, value)),
                _ => rating.add(self.text(project, value)),
            }
        }
        rating
    }

    /// The command that a launcher starts. Which of its own options take a value is unknown, so each word is tried.
    fn launched(&mut self, project: &Subproject, words: &[String]) -> Rating {
        for (at, word) in words
            .iter()
            .enumerate()
            .filter(|(_, word)| !word.starts_with('-'))
        {
            let rating = self.command(project, &words[at..]);
            if rating.purpose.is_some()
                || rating.fit == Fit::Never
                || at == 0 && !word.contains('=')
            {
                return rating;
            }
        }
        Rating::default()
    }

    /// A script of the project's own. One in shell is read; its other branches may hold anything, so only a name makes it a check.
    fn file(&mut self, project: &Subproject, path: &str) -> Rating {
        if !project.path(path).is_file() || path.starts_with('/') {
            return Rating::default();
        }
        let text = project.text(path);
        let is_shell =
            path.ends_with(".sh") || text.lines().next().is_some_and(|line| line.ends_with("sh"));
        self.text(project, if is_shell { &text } else { "" })
            .named(paths::stem(path))
    }

    /// `words` begin with the name of a script. All but npm fall back on a dependency's program.
    fn package_manager(&mut self, project: &Subproject, manager: &str, words: &[String]) -> Rating {
        let name = if words[0] == "t" { "test" } else { &words[0] };
        if project.scripts().has(name) {
            let passed = if manager == "npm" {
                after(words, "--")
            } else {
                &words[1..]
            };
            self.package_scripts(project, name, passed)
        } else if manager == "npm" || name == "test" {
            Rating {
                fit: Fit::Never,
                ..Rating::default()
            }
        } else {
            self.command(project, words)
        }
    }

    fn package_scripts(
        &mut self,
        project: &Subproject,
        pattern: &str,
        passed: &[String],
    ) -> Rating {
        let scripts = project.scripts();
        let mut all = Rating::default();
        for name in scripts.names().filter(|name| table::glob(pattern, name)) {
            let body = scripts.lines(name).join("\n");
            let is_idle = shell::commands(&body)
                .iter()
                .all(|words| is_listed(&words[0], "echo exit true :"));
            let mut rating = self.text(project, &format!("{body} {}", passed.join(" ")));
            if !is_idle {
                for hook in ["pre", "post"] {
                    rating.add(
                        self.text(project, &scripts.lines(&format!("{hook}{name}")).join("\n")),
                    );
                }
                rating = rating.named(name);
            }
            all.add(rating);
        }
        all
    }

    fn members(&mut self, project: &Subproject, script: &str) -> Rating {
        let mut rating = Rating::default();
        for member in node::workspaces(project) {
            let mut classifier = Self {
                budget: self.budget / 8,
                ..*self
            };
            rating.add(classifier.package_scripts(&member, script, &[]));
        }
        rating
    }

    fn recipes(&mut self, project: &Subproject, program: &str, arguments: &[String]) -> Rating {
        let call = RecipeCall::new(
            Runner::of_program(program).unwrap_or(Runner::Make),
            arguments,
        );
        let mut all = Rating::default();
        let Some(project) = project.enter(call.folder()) else {
            all.limit(Fit::Never);
            return all;
        };
        let (recipes, names) = call.read(&|file| project.read(file));
        for name in names.iter().filter(|name| recipes.has(name)) {
            let mut rating = Rating::default();
            for needed in recipes.reached(name, |_| true) {
                // An unknown variable most often holds options, or a prefix such as `$(Q)`.
                rating.add(self.text(
                    &project,
                    &recipes.lines(&needed).join("\n").replace(UNKNOWN, ""),
                ));
            }
            all.add(rating.named(name));
        }
        all
    }
}

/// `${PREFIX}pytest`, `bin/jest.js` and `python3.12` are `pytest`, `jest` and `python`.
fn program_of(path: &str) -> &str {
    let name = paths::file_name(path)
        .trim_start_matches(UNKNOWN)
        .trim_end_matches(".js");
    if name.starts_with("python") {
        "python"
    } else {
        name
    }
}

/// An argument in the form that the table expects. `--` becomes empty, so that the options after it count too.
fn respell(word: &str) -> String {
    match word.strip_suffix("=false") {
        Some(option) if option.starts_with('-') => {
            format!("--no-{}", option.trim_start_matches('-'))
        }
        _ if word.starts_with('+') => "--toolchain".to_owned(),
        _ if word == "--" => String::new(),
        _ => word.to_owned(),
    }
}

fn after<'a>(words: &'a [String], mark: &str) -> &'a [String] {
    words
        .splitn(2, |word| word == mark)
        .nth(1)
        .unwrap_or_default()
}

/// Whether the first path among a runner's arguments is a part of the tests, other than the unit tests.
fn picks_one_suite(arguments: &[String]) -> bool {
    let mut is_value = false;
    for word in arguments {
        if !is_value && word.contains('/') && !word.starts_with('-') {
            return !parts(word)
                .all(|part| is_listed(part, TEST_NAMES) || is_listed(part, "src js ts py"));
        }
        is_value = word.starts_with('-') && !is_listed(word, "-s -q -v -x --allow-read");
    }
    false
}

#[cfg(test)]
mod tests {
    use serde::de::value::{Error, StrDeserializer};

    use super::*;

    #[test]
    fn every_row_has_a_known_effect() {
        for line in PROGRAMS.lines().filter(|line| !line.starts_with('#')) {
            let Some((effect, _)) = line.split_once(' ') else {
                continue;
            };
            let name = StrDeserializer::<Error>::new(effect);
            let is_known = Fit::deserialize(name).is_ok()
                || Purpose::deserialize(name).is_ok()
                || ProgramStep::deserialize(name).is_ok();
            assert!(is_known || effect == "values", "{line}");
        }
    }
}
