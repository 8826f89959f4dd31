//! Requests, databases, containers and other machines.

use std::path::PathBuf;

use super::processes::OWN_PREFIX;
use super::program::Invocation;
use super::state::{Input, Walk};
use crate::guard::places::{self, Zone};
use crate::guard::scope::{Allowed, Impact};
use crate::guard::{network, statements};
use crate::model::Rule;
use crate::syntax::scan::contains_any;
use crate::syntax::shell::UNKNOWN;

impl Walk<'_> {
    pub(super) fn send(&mut self, address: &str) -> Allowed {
        self.note_impact(Impact::Changes);
        // A number is the value of an option that the table does not list.
        if network::is_local(address) || address.parse::<f32>().is_ok() {
            return Ok(());
        }
        Err(Rule::Outbound)
    }

    /// A command for another machine, where only reading is allowed.
    pub(super) fn remote(&mut self, command: &[String], call: &Invocation) -> Allowed {
        self.shell.elsewhere = Some(Vec::new());
        let before = std::mem::replace(&mut self.impact, Impact::Reads);
        let followed = match command {
            [] => self.line(call.input.unwrap_or(UNKNOWN), None),
            command if call.name.ends_with("ssh") || command.len() == 1 => {
                self.line(&command.join(" "), call.input)
            }
            command => self.run(command, call.input),
        };
        let impact = std::mem::replace(&mut self.impact, before.max(Impact::Changes));
        if followed.is_ok() && impact == Impact::Reads {
            Ok(())
        } else {
            Err(Rule::RemoteServer)
        }
    }

    /// A command in a local container, which reaches this machine's files only through its mounts.
    pub(super) fn contained(&mut self, command: &[String], call: &Invocation) -> Allowed<String> {
        self.works_here(Impact::Unknown)?;
        let mut mounts = Vec::new();
        for volume in call.args.values(&["-v", "--volume"]) {
            if let [host, inside, ..] = volume.split(':').collect::<Vec<_>>()[..]
                && host.starts_with(['/', '.'])
                && let Some(host) = places::absolute(self.cwd(), host)
            {
                mounts.push((inside.into(), host));
            }
        }
        self.shell.elsewhere = Some(mounts);
        self.shell.cwd = call.args.value(&["-w", "--workdir"]).map(PathBuf::from);
        let printed = self.run(command, call.input)?;
        if call.args.has(&["-d", "--detach"]) {
            // What is printed is the new container's id, by which the line may go on to remove it.
            return Ok(format!("{OWN_PREFIX}{UNKNOWN}"));
        }
        Ok(printed)
    }

    /// Any database may be read, and one on this machine written; only a test's may be emptied or migrated.
    pub(super) fn query(
        &mut self,
        statements: &str,
        arguments: &[String],
        input: Input,
    ) -> Allowed {
        self.note_impact(Impact::Changes);
        let statements = if statements.is_empty() {
            input.unwrap_or_default()
        } else {
            statements
        };
        if statements::only_queries(statements) {
            return Ok(());
        }
        let hosts = ["PGHOST", "MYSQL_HOST"]
            .into_iter()
            .filter_map(|name| self.variable(name));
        let words: Vec<String> = arguments.iter().cloned().chain(hosts).collect();
        let mut addresses = words
            .iter()
            .filter(|word| !statements.contains(*word))
            .flat_map(|word| word.trim_start_matches("-h").split(['=', ' ']));
        let names_host = words
            .iter()
            .any(|word| word.contains("://") || word == "-h" || word.starts_with("--host"));
        let local =
            addresses.any(network::is_local) || self.shell.elsewhere.is_some() && !names_host;
        let mentions = |marks: &[&str]| words.iter().any(|word| contains_any(word, marks));
        let risky = statements::destroys_data(statements) || mentions(&["migrat"]);
        if local && (!risky || mentions(&["test", "tmp", "scratch"])) {
            return Ok(());
        }
        self.refuse(Rule::Database, arguments)
    }

    /// `sqlite3 FILE STATEMENTS…`: a file that may be removed may also be changed.
    pub(super) fn query_file(&mut self, operands: &[&str], input: Input) -> Allowed {
        self.note_impact(Impact::Changes);
        let Some((file, statements)) = operands.split_first() else {
            return Ok(());
        };
        let statements = if statements.is_empty() {
            input.unwrap_or_default()
        } else {
            &statements.join(";")
        };
        if *file == ":memory:" || statements::only_queries(statements) {
            return Ok(());
        }
        self.remove(file).or(Err(Rule::Database))
    }

    /// Whether the line points its program at a database file in a temp folder, as `DATABASE_URL=sqlite:///tmp/a.db`.
    pub(super) fn has_scratch_database(&self, arguments: &[String]) -> bool {
        let variables = self.shell.variables.values().map(|value| &**value);
        arguments
            .iter()
            .map(String::as_str)
            .chain(variables)
            .any(|value| {
                let is_file =
                    value.contains("sqlite") || value.contains("file:") || value.ends_with(".db");
                let path = value.rsplit([':', '=']).next().unwrap_or_default();
                is_file
                    && (value.contains(":memory:")
                        || path.starts_with('/') && self.zone(path) == Some(Zone::Scratch))
            })
    }
}
