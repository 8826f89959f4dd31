//! One program with its arguments: finding its rows in the table and acting on each that fits.

use super::{Input, Walk};
use crate::guard::args::{self, Args};
use crate::guard::places::{self, Zone};
use crate::guard::table::{self, Effect, Picked, Row};
use crate::guard::{Reach, UNKNOWN, Verdict, network};
use crate::model::Rule;
use crate::sys::repo::Repo;

pub(super) struct Call<'a> {
    pub name: &'a str,
    pub arguments: &'a [String],
    pub args: Args<'a>,
    pub input: Input<'a>,
    /// A dry run, or a request for help.
    pub rehearsal: bool,
}

impl<'a> Call<'a> {
    fn new(name: &'a str, rows: &[Row], arguments: &'a [String], input: Input<'a>) -> Self {
        Self {
            name,
            arguments,
            args: table::sort(rows, arguments),
            input,
            rehearsal: args::rehearses(arguments),
        }
    }

    /// The arguments from the first operand picked.
    fn rest(&self, picked: &Picked) -> &'a [String] {
        &self.arguments[picked.from.unwrap_or(self.arguments.len())..]
    }
}

impl Walk<'_> {
    pub(super) fn run(&mut self, words: &[String], input: Input) -> Verdict<String> {
        if !words.is_empty() && words == self.shell.trusted {
            self.shell.trusted.clear();
            return self.excusing(true, |walk| walk.run(words, input));
        }
        let assignments = words.iter().take_while(|word| self.assign(word)).count();
        let Some((program, arguments)) = words[assignments..].split_first() else {
            return Ok(String::new());
        };
        self.spend(64 * words.len())?;
        self.deeper(|walk| {
            let name = name_of(program);
            if let Some(body) = walk.shell.functions.remove(program) {
                walk.set_arguments(arguments);
                let printed = walk.command(&body, input);
                walk.shell.functions.insert(program.clone(), body);
                return printed;
            }
            let is_system = ["/bin/", "/usr/", "/opt/homebrew/"]
                .iter()
                .any(|folder| program.starts_with(folder));
            if program.contains('/') && !is_system && name != "tao" {
                walk.reaches(Reach::Changes);
            }
            if let Some(printed) = walk.builtin(name, arguments, input)? {
                return Ok(printed);
            }
            let rows = table::rows(name);
            walk.subshell(|walk| match rows.as_slice() {
                [] => walk.unknown(program, arguments, input),
                rows => walk.known(rows, &Call::new(name, rows, arguments, input)),
            })
        })
    }

    fn known(&mut self, rows: &[Row], call: &Call) -> Verdict<String> {
        let mut checked = false;
        for row in rows {
            let Some(picked) = row.fit(&call.args, &|class, text| {
                self.is_of_class(class, text, call)
            }) else {
                continue;
            };
            match row.effect() {
                Effect::Chdir => picked.values.iter().for_each(|folder| self.enter(folder)),
                Effect::Create => self
                    .created
                    .extend(picked.values.into_iter().map(str::to_owned)),
                Effect::Task => picked
                    .values
                    .iter()
                    .try_for_each(|name| self.named(name, call.arguments))?,
                effect if effect.is_a_check() => {
                    checked = true;
                    if !call.rehearsal {
                        self.check(effect, &picked.values, call)?;
                    }
                }
                effect => return self.conclude(effect, &picked.values, call.rest(&picked), call),
            }
        }
        if checked {
            self.reaches(Reach::Changes);
        } else {
            self.unlisted(call.arguments)?;
        }
        Ok(UNKNOWN.to_owned())
    }

    /// What no row covers is judged by where it runs, and by a verb such as `deploy` among its first words.
    fn unlisted(&mut self, arguments: &[String]) -> Verdict {
        self.works_here(Reach::Unknown)?;
        match table::effect_of("(unlisted)", arguments) {
            Some(Effect::Refuse(rule)) if !args::rehearses(arguments) => {
                self.refuse(rule, arguments)
            }
            _ => Ok(()),
        }
    }

    fn check(&mut self, effect: Effect, values: &[&str], call: &Call) -> Verdict {
        match (effect, values) {
            (Effect::Remove, paths) => paths.iter().try_for_each(|path| self.remove(path)),
            (Effect::Move | Effect::Copy, paths) => self.carry(
                effect,
                paths,
                call.args.value(&["-t", "--target-directory"]),
            ),
            (Effect::Patch, []) => self.patch(call.input.unwrap_or_default()),
            (Effect::Patch, files) => files
                .iter()
                .try_for_each(|file| self.patch(&self.content(file))),
            (Effect::Send, addresses) => self.send(addresses),
            (Effect::Upload, paths) if paths.iter().any(|path| network::is_remote_path(path)) => {
                Err(Rule::Outbound)
            }
            (_, paths) => paths
                .iter()
                .try_for_each(|path| self.write(path.trim_start_matches("of="))),
        }
    }

    /// The effects after which no later row counts.
    fn conclude(
        &mut self,
        effect: Effect,
        values: &[&str],
        rest: &[String],
        call: &Call,
    ) -> Verdict<String> {
        match effect {
            Effect::Filter if values.is_empty() => {
                return Ok(call.input.unwrap_or(UNKNOWN).to_owned());
            }
            Effect::Read | Effect::Filter => {}
            Effect::FindProcesses => self.found_processes = true,
            Effect::List => {
                return Ok(values
                    .iter()
                    .map(|path| format!("{}{UNKNOWN}\n", path.trim_end_matches('.')))
                    .collect());
            }
            Effect::Run => return self.run(rest, call.input),
            Effect::Line if rest.is_empty() => return self.line(&values.join("\n"), call.input),
            Effect::Line => return self.line(&rest.join(" "), call.input),
            Effect::Lines => {
                return values
                    .iter()
                    .map(|line| self.subshell(|walk| walk.line(line, None)))
                    .collect();
            }
            Effect::Contain => return self.contained(rest, call),
            Effect::Remote if rest.is_empty() && !values.is_empty() => {
                self.remote(&[values.join(" ")], call)?
            }
            Effect::Remote => self.remote(rest, call)?,
            Effect::Shell => return self.shell_program(values, rest, call.input),
            Effect::Code if values.is_empty() => {
                self.code(call.input.unwrap_or_default(), call.name)?
            }
            Effect::Code => self.code(&values.join("\n"), call.name)?,
            Effect::File => return self.file(rest, call),
            Effect::Script => self.package_script(values, rest, call)?,
            Effect::Make => self.make(call)?,
            _ if call.rehearsal => self.reaches(Reach::Changes),
            Effect::Query => self.query(
                &values.join(if rest.is_empty() { ";" } else { " " }),
                call.arguments,
                call.input,
            )?,
            Effect::Signal => self.signal(call.arguments)?,
            Effect::Stop => self.stop(values, rest)?,
            Effect::QueryFile => self.query_file(values, call.input)?,
            Effect::Restore if self.scope.worktree.is_some() => self.works_here(Reach::Changes)?,
            Effect::Restore => self.refuse(Rule::Discard, call.arguments)?,
            Effect::Refuse(rule) => self.refuse(rule, call.arguments)?,
            _ => self.works_here(Reach::Changes)?,
        }
        Ok(UNKNOWN.to_owned())
    }

    /// Refuses, unless the rule does not hold for this agent or in this place.
    pub(super) fn refuse(&mut self, rule: Rule, arguments: &[String]) -> Verdict {
        let worker = self.scope.worktree.is_some();

        let excused = match rule {
            Rule::Steer if !worker => return Ok(()),
            Rule::Commit => !worker || self.in_scratch_repository(),
            Rule::DeleteRefs | Rule::Discard | Rule::Rewrite => self.in_scratch_repository(),
            Rule::Database => self.has_scratch_database(arguments),
            Rule::Kill => self.shell.elsewhere.is_some() || self.places.is_users_line,
            Rule::Machine => self.shell.elsewhere.is_some(),
            _ => false,
        };
        self.reaches(Reach::Changes);
        if excused { Ok(()) } else { Err(rule) }
    }

    /// A worktree in a temp folder is no scratch repository, since it shares the project's branches and stash.
    fn in_scratch_repository(&self) -> bool {
        let shared = || {
            self.cwd()
                .and_then(Repo::find)
                .map(|repo| repo.common_dir.to_string_lossy().into_owned())
        };
        let is_scratch = |path: &str| self.zone(path) == Some(Zone::Scratch);
        is_scratch(".")
            && self
                .variable("GIT_DIR")
                .or_else(shared)
                .is_none_or(|git_dir| is_scratch(&git_dir))
    }

    /// A program that may write where it runs, which for a worker must not be the user's checkout.
    pub(super) fn works_here(&mut self, reach: Reach) -> Verdict {
        self.reaches(reach);
        let moved = self
            .scope
            .worktree
            .is_some_and(|worktree| self.cwd() != Some(worktree));
        if moved && self.zone(".") == Some(Zone::Checkout) {
            Err(Rule::Outside)
        } else {
            Ok(())
        }
    }

    /// A program with no rows is allowed, unless its name, its first word or a command among its arguments tells.
    pub(super) fn unknown(
        &mut self,
        program: &str,
        arguments: &[String],
        input: Input,
    ) -> Verdict<String> {
        self.works_here(Reach::Unknown)?;
        if let Some(text) = self.recall(program).filter(|_| program.contains('/')) {
            let first = text.lines().next().unwrap_or_default();
            if first.starts_with("#!") && !first.contains("sh") {
                let interpreter = first.rsplit(['/', ' ']).next().unwrap_or_default();
                return self.code(&text, interpreter).map(|()| UNKNOWN.to_owned());
            }
            self.set_arguments(arguments);
            return self.line(&text, input);
        }
        self.named(name_of(program), arguments)?;
        self.unlisted(arguments)?;
        let wrapped = (0..arguments.len().saturating_sub(1)).take(8).find(|&at| {
            let words = [arguments[at].clone(), arguments[at + 1].replace('-', "_")];
            match table::effect_of("(wrapped)", &words) {
                _ if at > 0 && arguments[at - 1] == "--" => true,
                Some(effect) => effect == Effect::Run,
                None => !table::rows(&words[0]).is_empty(),
            }
        });
        wrapped.map_or(Ok(UNKNOWN.to_owned()), |at| {
            self.run(&arguments[at..], input)
        })
    }

    /// Judges a script or a task that cannot be read by what it is called.
    pub(super) fn named(&mut self, name: &str, arguments: &[String]) -> Verdict {
        if name.contains('=') || arguments.iter().any(|word| args::is_rehearsal(word)) {
            return Ok(());
        }
        // Of a Gradle or Bazel label, only the last part says what is done.
        let name = name
            .rsplit(':')
            .next()
            .filter(|_| name.starts_with([':', '/']))
            .unwrap_or(name);
        let mut words = table::words(name);
        words.pop_if(|last| name.ends_with(&format!(".{last}")) && last.len() <= 4);
        let then = arguments.first().filter(|word| *word != name);
        words.extend(then.map(|word| format!("--then={}", word.trim_start_matches('-'))));
        match table::effect_of("(name)", &words) {
            Some(Effect::Refuse(rule)) => self.refuse(rule, arguments),
            _ => Ok(()),
        }
    }

    fn is_of_class(&self, class: &str, text: &str, call: &Call) -> bool {
        match class {
            "<local>" => network::is_local(text),
            "<remote>" => network::is_remote_path(text),
            "<scratch>" => self.zone(text.trim_start_matches("file://")) == Some(Zone::Scratch),
            "<file>" => places::absolute(self.cwd(), text).is_some_and(|path| path.exists()),
            "<commit>" => {
                text == UNKNOWN
                    || text.len() >= 7 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
            }
            "<toolchain>" => text.starts_with('+'),
            "<field>" => text.find([':', '=', '@']).is_some_and(|at| {
                text[at..].starts_with(":=")
                    || !text[at..].starts_with(':') && !text[at..].starts_with("==")
            }),
            "<fed>" => call.input.is_some(),
            variable => self
                .variable(variable.trim_matches(['<', '$', '>']))
                .is_some_and(|address| {
                    !address.starts_with("unix:") && !network::is_local(&address)
                }),
        }
    }
}

/// `/usr/bin/python3.12`, `@railway/cli@latest` and `git.exe` are `python`, `railway` and `git`.
pub(super) fn name_of(program: &str) -> &str {
    let is_generic = |part: &&str| {
        ["cli", "v2", "v3", "v4"].contains(&part.split('@').next().unwrap_or_default())
    };
    let scoped = program.starts_with('@') || program.starts_with("github.com/");
    let name = program
        .rsplit('/')
        .find(|part| !(scoped && is_generic(part)))
        .unwrap_or(program)
        .trim_start_matches('@');
    let name = name
        .rfind(['@', '='])
        .filter(|&at| at > 0)
        .map_or(name, |at| name[..at].trim_end_matches('='));
    let name = [".exe", ".cmd", ".bat"]
        .iter()
        .find_map(|suffix| name.strip_suffix(suffix))
        .unwrap_or(name);
    let plain = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    if ["python", "pip", "pypy", "php", "ruby"].contains(&plain) {
        plain
    } else {
        name
    }
}
