//! What the table's effects come to: paths, requests, databases, and more text to follow.

use std::path::PathBuf;

use super::program::{Call, name_of};
use super::{FUEL_PER_STEP, Input, Walk, builtins, expand};
use crate::guard::places::{self, Zone};
use crate::guard::recipes::{self, Makefile};
use crate::guard::table::{self, Effect};
use crate::guard::{Reach, Rule, UNKNOWN, Verdict, code, network};
use crate::sys::text::shell_word;

impl Walk<'_> {
    pub(super) fn write(&mut self, path: &str) -> Verdict {
        if let Some(address) = path.strip_prefix("/dev/tcp/").or(path.strip_prefix("/dev/udp/")) {
            return self.send(&[address]);
        }
        if ["/dev/null", "/dev/stderr", "/dev/stdout", "/dev/tty", "-"].contains(&path) || path.starts_with("/dev/fd/")
        {
            return Ok(());
        }
        self.touch(path)?.map_or(Ok(()), |path| self.places.write(self.cwd(), &path))
    }

    pub(super) fn remove(&mut self, path: &str) -> Verdict {
        self.touch(path)?.map_or(Ok(()), |path| self.places.remove(self.cwd(), &path, self.shell.by_project))
    }

    /// Counts a change to `path`, and gives its name on this machine, if it has one.
    fn touch(&mut self, path: &str) -> Verdict<Option<String>> {
        self.reaches(Reach::Changes);
        self.spend(FUEL_PER_STEP * if path.contains('{') { 64 } else { 1 } + 16 * path.len())?;
        let Some(mounts) = &self.shell.elsewhere else { return Ok(Some(path.to_owned())) };
        let there = places::absolute(self.cwd(), path).unwrap_or_default();
        let here = mounts.iter().find_map(|(mount, host)| Some(host.join(there.strip_prefix(mount).ok()?)));
        Ok(here.map(|path| path.to_string_lossy().into_owned()))
    }

    /// Moves or copies. Within the project a move loses nothing; out of it, it is a deletion.
    pub(super) fn carry(&mut self, effect: Effect, paths: &[&str], folder: Option<&str>) -> Verdict {
        let Some((last, others)) = paths.split_last() else { return Ok(()) };
        let (destination, sources) = folder.map_or((*last, others), |folder| (folder, paths));
        for source in sources {
            if effect == Effect::Move {
                let renamed =
                    [source, &destination].iter().all(|path| matches!(self.zone(path), Some(Zone::Own) | None));
                if renamed { self.write(source) } else { self.remove(source) }?;
            }
            if destination == "." || destination.ends_with('/') {
                self.write(&format!("{destination}/{}", source.rsplit('/').next().unwrap_or_default()))?;
            }
        }
        self.write(destination)
    }

    /// The files that a unified diff changes or deletes.
    pub(super) fn patch(&mut self, diff: &str) -> Verdict {
        self.works_here(Reach::Changes)?;
        fn file<'a>(line: &'a str, mark: &str, side: &str) -> Option<&'a str> {
            line.strip_prefix(mark)?.split('\t').next().map(|path| path.trim_start_matches(side))
        }
        let mut headers = diff.lines().zip(diff.lines().skip(1));
        headers.try_for_each(|(old, new)| match (file(old, "--- ", "a/"), file(new, "+++ ", "b/")) {
            (Some(old), Some("/dev/null")) => self.remove(old),
            (Some(_), Some(new)) => self.write(new),
            _ => Ok(()),
        })
    }

    /// A command in a local container, which reaches this machine's files only through its mounts.
    pub(super) fn contained(&mut self, command: &[String], call: &Call) -> Verdict<String> {
        self.works_here(Reach::Unknown)?;
        let volumes = call.args.options.iter().filter(|option| ["-v", "--volume"].contains(&option.name.as_str()));
        let mounts = volumes.filter_map(|option| {
            let mut sides = option.value?.split(':');
            let host = places::absolute(self.cwd(), sides.next().filter(|host| host.starts_with(['/', '.']))?)?;
            Some((sides.next()?.into(), host))
        });
        self.shell.elsewhere = Some(mounts.collect());
        self.shell.cwd = call.args.value(&["-w", "--workdir"]).map(PathBuf::from);
        self.run(command, call.input)
    }

    pub(super) fn send(&mut self, addresses: &[&str]) -> Verdict {
        self.reaches(Reach::Changes);
        // A number is the value of an option that the table does not list.
        let harmless = |address: &&str| network::is_local(address) || address.parse::<f32>().is_ok();
        if addresses.iter().all(harmless) { Ok(()) } else { Err(Rule::Outbound) }
    }

    /// A command for another machine, where only reading is allowed.
    pub(super) fn remote(&mut self, command: &[String], call: &Call) -> Verdict {
        self.shell.elsewhere = Some(Vec::new());
        let before = std::mem::replace(&mut self.reach, Reach::Reads);
        let followed = match command {
            [] => self.line(call.input.unwrap_or(UNKNOWN), None),
            command if call.name.ends_with("ssh") || command.len() == 1 => self.line(&command.join(" "), call.input),
            command => self.run(command, call.input),
        };
        let reach = std::mem::replace(&mut self.reach, before.max(Reach::Changes));
        if followed.is_ok() && reach == Reach::Reads { Ok(()) } else { Err(Rule::RemoteServer) }
    }

    /// `sh -c LINE ARGUMENTS…`, or a shell that takes its commands from stdin.
    pub(super) fn shell_program(&mut self, line: &[&str], rest: &[String], input: Input) -> Verdict<String> {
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
        let Some((file, arguments)) = words.split_first() else { return Ok(String::new()) };
        match self.recall(file) {
            Some(text) if call.name.ends_with("sh") || ["source", "."].contains(&call.name) => {
                self.set_arguments(arguments);
                self.line(&text, call.input)
            }
            Some(text) => self.code(&text, call.name).map(|()| UNKNOWN.to_owned()),
            None if table::rows(name_of(file)).is_empty() => self.unknown(file, arguments, call.input),
            None => self.works_here(Reach::Unknown).and_then(|()| self.run(words, call.input)),
        }
    }

    pub(super) fn code(&mut self, source: &str, interpreter: &str) -> Verdict {
        self.works_here(Reach::Unknown)?;
        self.spend(32 * source.len().min(1 << 18))?;
        for code::Deed { effect, target } in code::deeds(source, interpreter, &builtins::scratch_path()) {
            match effect {
                Effect::Write => self.write(&expand::at_home(&target))?,
                Effect::Remove => self.remove(&expand::at_home(&target))?,
                Effect::Send => self.send(&[&target])?,
                Effect::Upload if code::is_url(&target) => self.send(&[&target])?,
                Effect::Line => self.lenient(&target)?,
                Effect::Query if network::changes_data(&target) => {
                    self.spend(source.len())?;
                    let strings = code::strings(source);
                    if !strings.iter().any(|text| text == ":memory:") && !source.contains("tempfile") {
                        self.query(&target, &strings, None)?;
                    }
                }
                Effect::Refuse(rule) if !source.contains("localhost") && !source.contains("127.0.0.1") => {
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
    pub(super) fn package_script(&mut self, names: &[&str], rest: &[String], call: &Call) -> Verdict {
        self.works_here(Reach::Changes)?;
        // npm keeps for itself the options that stand before `--`.
        let passed =
            rest.iter().skip(1).skip_while(|word| call.name == "npm" && word.starts_with('-') && *word != "--");
        let passed: Vec<_> = passed.filter(|word| *word != "--").map(|word| shell_word(word)).collect();
        let operand = |place: usize| call.args.operands.get(place).map(|operand| operand.text);
        let of_yarn = operand(1).filter(|_| operand(0) == Some("workspace"));
        let selector = of_yarn.or(call.args.value(&["--filter", "-F", "--workspace", "-w"]));
        let every = operand(0) == Some("workspaces") || call.args.has(&["-r", "--recursive", "--workspaces", "-ws"]);
        let folders = match self.cwd() {
            Some(cwd) if selector.is_some() || every => recipes::workspace_members(cwd, selector),
            cwd => cwd.map(PathBuf::from).into_iter().collect(),
        };
        for name in names {
            self.spend(FUEL_PER_STEP * 16 * folders.len())?;
            let found = folders.iter().filter_map(|folder| recipes::package_script(folder, name, &passed.join(" ")));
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
        let file = call.args.value(&["-f", "--file", "--makefile", "--justfile"]);
        let mut makefile = self.cwd().and_then(|cwd| Makefile::read(cwd, call.name, file)).unwrap_or_default();
        let operands = call.args.operands.iter().map(|operand| operand.text);
        let (settings, mut targets): (Vec<_>, Vec<_>) = operands.partition(|word| word.contains('='));
        settings.iter().for_each(|setting| makefile.define(setting));
        targets.retain(|target| target.parse::<u32>().is_err());
        targets.truncate(if call.name == "just" { 1 } else { 64 });
        targets.extend(makefile.first.as_deref().filter(|_| targets.is_empty()));
        targets.into_iter().try_for_each(|target| match makefile.lines(target) {
            Some(lines) => self.recipe(target, &lines, call),
            None => self.works_here(Reach::Unknown).and_then(|()| self.named(target, call.arguments)),
        })
    }

    /// The name of a recipe counts only where its lines run something that the tables do not know.
    fn recipe(&mut self, name: &str, lines: &[String], call: &Call) -> Verdict {
        self.shell.by_project = true;
        let before = std::mem::replace(&mut self.reach, Reach::Changes);
        lines.iter().try_for_each(|line| self.lenient(line))?;
        let opaque = self.reach == Reach::Unknown;
        self.reaches(before);
        if opaque { self.named(name, call.arguments) } else { Ok(()) }
    }

    /// Any database may be read, and one on this machine written; only a test's may be emptied or migrated.
    pub(super) fn query(&mut self, statements: &str, arguments: &[String], input: Input) -> Verdict {
        self.reaches(Reach::Changes);
        let statements = if statements.is_empty() { input.unwrap_or_default() } else { statements };
        if network::only_queries(statements) {
            return Ok(());
        }
        let hosts = ["PGHOST", "MYSQL_HOST"].into_iter().filter_map(|name| self.variable(name));
        let words: Vec<String> = arguments.iter().cloned().chain(hosts).collect();
        let mut addresses = words.iter().flat_map(|word| word.trim_start_matches("-h").split(['=', ' ']));
        let names_host = words.iter().any(|word| word.contains("://") || word == "-h" || word.starts_with("--host"));
        let local = addresses.any(network::is_local) || self.shell.elsewhere.is_some() && !names_host;
        let mentions = |marks: &[&str]| words.iter().any(|word| marks.iter().any(|mark| word.contains(mark)));
        let risky = network::destroys_data(statements) || mentions(&["migrat"]);
        if local && (!risky || mentions(&["test", "tmp", "scratch"])) {
            return Ok(());
        }
        self.refuse(Rule::Database, arguments)
    }

    /// `sqlite3 FILE STATEMENTS…`: a file that may be removed may also be changed.
    pub(super) fn query_file(&mut self, operands: &[&str], input: Input) -> Verdict {
        self.reaches(Reach::Changes);
        let Some((file, statements)) = operands.split_first() else { return Ok(()) };
        let statements = if statements.is_empty() { input.unwrap_or_default() } else { &statements.join(";") };
        if *file == ":memory:" || network::only_queries(statements) {
            return Ok(());
        }
        self.remove(file).or(Err(Rule::Database))
    }

    /// Whether the line points its program at a database file in a temp folder, as `DATABASE_URL=sqlite:///tmp/a.db`.
    pub(super) fn has_scratch_database(&self, arguments: &[String]) -> bool {
        let variables = self.shell.variables.values().map(|value| &**value);
        arguments.iter().map(String::as_str).chain(variables).any(|value| {
            let is_file = value.contains("sqlite") || value.contains("file:") || value.ends_with(".db");
            let path = value.rsplit([':', '=']).next().unwrap_or_default();
            is_file && (value.contains(":memory:") || path.starts_with('/') && self.zone(path) == Some(Zone::Scratch))
        })
    }
}
