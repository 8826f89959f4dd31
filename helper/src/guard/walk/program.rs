//! One program with its arguments: finding its rows in the table and acting on each that fits.

use super::state::{Input, Walk};
use crate::guard::places::{self, Zone};
use crate::guard::scope::{Allowed, Impact};
use crate::guard::table::{self, Effect};
use crate::guard::{dry_run, network};
use crate::model::Rule;
use crate::syntax::scan::starts_with_any;
use crate::syntax::shell::table::{TableRow, sort};
use crate::syntax::shell::{Args, UNKNOWN};
use crate::sys::repo::Repo;

/// A program that the table has rows for, as it is called.
pub(super) struct Invocation<'a> {
    pub name: &'a str,
    pub arguments: &'a [String],
    pub args: Args<'a>,
    pub input: Input<'a>,
}

impl Walk<'_> {
    pub(super) fn run(&mut self, words: &[String], input: Input) -> Allowed<String> {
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
            let is_system = starts_with_any(program, &["/bin/", "/usr/", "/opt/homebrew/"]);
            if program.contains('/') && !is_system && name != "tao" {
                walk.note_impact(Impact::Changes);
            }
            if let Some(printed) = walk.builtin(name, arguments, input)? {
                return Ok(printed);
            }
            let rows = table::rows(name);
            walk.subshell(|walk| {
                if rows.is_empty() {
                    return walk.unknown(program, arguments, input);
                }
                let args = sort(&rows, arguments);
                walk.known(
                    &rows,
                    &Invocation {
                        name,
                        arguments,
                        args,
                        input,
                    },
                )
            })
        })
    }

    /// Acts on each row that fits, up to the first after which no other counts.
    fn known(&mut self, rows: &[TableRow], call: &Invocation) -> Allowed<String> {
        let mut checked = false;
        for row in rows {
            let Some(picked) = row.fit(&call.args, &|class, text| {
                self.is_of_class(class, text, call)
            }) else {
                continue;
            };
            let values = &picked.values[..];
            match Effect::of(row) {
                Effect::Chdir => values.iter().for_each(|folder| self.enter(folder)),
                Effect::Create => self
                    .created
                    .extend(values.iter().map(|&name| name.to_owned())),
                Effect::Task => values
                    .iter()
                    .try_for_each(|name| self.judge_name(name, call.arguments))?,
                effect @ (Effect::Write
                | Effect::Remove
                | Effect::Move
                | Effect::Copy
                | Effect::Patch
                | Effect::Send
                | Effect::Upload) => {
                    checked = true;
                    if !dry_run::is_asked_for(call.arguments) {
                        self.check(effect, values, call)?;
                    }
                }
                effect => {
                    let rest = &call.arguments[picked.from.unwrap_or(call.arguments.len())..];
                    return self.conclude(effect, values, rest, call);
                }
            }
        }
        if checked {
            self.note_impact(Impact::Changes);
        } else {
            self.unlisted(call.arguments)?;
        }
        Ok(UNKNOWN.to_owned())
    }

    /// The effects after which later rows still count.
    fn check(&mut self, effect: Effect, values: &[&str], call: &Invocation) -> Allowed {
        match effect {
            Effect::Move | Effect::Copy => {
                return self.move_or_copy(
                    effect,
                    values,
                    call.args.value(&["-t", "--target-directory"]),
                );
            }
            Effect::Patch if values.is_empty() => {
                return self.patch(call.input.unwrap_or_default());
            }
            _ => {}
        }
        for value in values {
            match effect {
                Effect::Remove => self.remove(value),
                Effect::Patch => self.patch(&self.content(value)),
                Effect::Send => self.send(value),
                Effect::Upload if network::is_remote_path(value) => Err(Rule::Outbound),
                _ => self.write(value.trim_start_matches("of=")),
            }?;
        }
        Ok(())
    }

    /// The effects after which no later row counts. `rest` is the arguments from the first operand picked.
    fn conclude(
        &mut self,
        effect: Effect,
        values: &[&str],
        rest: &[String],
        call: &Invocation,
    ) -> Allowed<String> {
        let Invocation {
            name,
            arguments,
            input,
            ..
        } = *call;
        match effect {
            Effect::Filter if values.is_empty() => return Ok(input.unwrap_or(UNKNOWN).to_owned()),
            Effect::Read | Effect::Filter => {}
            Effect::FindProcesses => self.found_processes = true,
            Effect::List => {
                return Ok(values
                    .iter()
                    .map(|path| format!("{}{UNKNOWN}\n", path.trim_end_matches('.')))
                    .collect());
            }
            Effect::Run => return self.run(rest, input),
            Effect::Line if rest.is_empty() => return self.line(&values.join("\n"), input),
            Effect::Line => return self.line(&rest.join(" "), input),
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
            Effect::Shell => return self.shell_program(values, rest, input),
            Effect::Code if values.is_empty() => self.code(input.unwrap_or_default(), name)?,
            Effect::Code => self.code(&values.join("\n"), name)?,
            Effect::File => return self.file(rest, call),
            Effect::Script => self.package_script(values, rest, call)?,
            Effect::Make => self.make(call)?,
            _ if dry_run::is_asked_for(arguments) => self.note_impact(Impact::Changes),
            Effect::Query => self.query(
                &values.join(if rest.is_empty() { ";" } else { " " }),
                arguments,
                input,
            )?,
            Effect::QueryFile => self.query_file(values, input)?,
            Effect::Signal => self.signal(arguments)?,
            Effect::Stop => self.stop(values, rest)?,
            Effect::Restore if self.scope.worktree.is_none() => {
                self.refuse(Rule::Discard, arguments)?
            }
            Effect::Refuse(rule) => self.refuse(rule, arguments)?,
            _ => self.works_here(Impact::Changes)?,
        }
        Ok(UNKNOWN.to_owned())
    }

    /// What no row covers is judged by where it runs, and by a verb such as `deploy` among its first words.
    fn unlisted(&mut self, arguments: &[String]) -> Allowed {
        self.works_here(Impact::Unknown)?;
        match table::effect_of("(unlisted)", arguments) {
            Some(Effect::Refuse(rule)) if !dry_run::is_asked_for(arguments) => {
                self.refuse(rule, arguments)
            }
            _ => Ok(()),
        }
    }

    /// Refuses, unless the rule does not hold for this agent or in this place.
    pub(super) fn refuse(&mut self, rule: Rule, arguments: &[String]) -> Allowed {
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
        self.note_impact(Impact::Changes);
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
    pub(super) fn works_here(&mut self, impact: Impact) -> Allowed {
        self.note_impact(impact);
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
    ) -> Allowed<String> {
        self.works_here(Impact::Unknown)?;
        if program.contains('/')
            && let Some(text) = self.recall(program)
        {
            let first = text.lines().next().unwrap_or_default();
            if first.starts_with("#!") && !first.contains("sh") {
                let interpreter = first.rsplit(['/', ' ']).next().unwrap_or_default();
                return self.code(&text, interpreter).map(|()| UNKNOWN.to_owned());
            }
            self.set_arguments(arguments);
            return self.line(&text, input);
        }
        self.judge_name(name_of(program), arguments)?;
        self.unlisted(arguments)?;
        for (at, pair) in arguments.windows(2).enumerate().take(8) {
            let words = [pair[0].clone(), pair[1].replace('-', "_")];
            let is_command = match table::effect_of("(wrapped)", &words) {
                Some(effect) => effect == Effect::Run,
                None => !table::rows(&pair[0]).is_empty(),
            };
            if is_command || at > 0 && arguments[at - 1] == "--" {
                return self.run(&arguments[at..], input);
            }
        }
        Ok(UNKNOWN.to_owned())
    }

    /// Judges a script or a task that cannot be read by what it is called.
    pub(super) fn judge_name(&mut self, name: &str, arguments: &[String]) -> Allowed {
        if name.contains('=') || arguments.iter().any(|word| dry_run::is_option(word)) {
            return Ok(());
        }
        // Of a Gradle or Bazel label, only the last part says what is done.
        let name = match name.rsplit_once(':') {
            Some((_, last)) if name.starts_with([':', '/']) => last,
            _ => name,
        };
        let mut words = table::words(name);
        words.pop_if(|last| name.ends_with(&format!(".{last}")) && last.len() <= 4);
        if let Some(first) = arguments.first()
            && first != name
        {
            words.push(format!("--then={}", first.trim_start_matches('-')));
        }
        match table::effect_of("(name)", &words) {
            Some(Effect::Refuse(rule)) => self.refuse(rule, arguments),
            _ => Ok(()),
        }
    }

    fn is_of_class(&self, class: &str, text: &str, call: &Invocation) -> bool {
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
