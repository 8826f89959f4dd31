//! Ending processes, containers and sessions. An agent may end only those that it started.

use super::state::Walk;
use crate::guard::scope::{Allowed, Impact};
use crate::model::Rule;
use crate::syntax::shell::{Args, UNKNOWN};

/// The guard remembers nothing between calls, so an agent marks a container or a session as its own by this name.
pub(super) const OWN_PREFIX: &str = "tao-";

impl Walk<'_> {
    /// `kill`. An id is taken to be the agent's own, unless it stands for every process or comes from a search by name.
    pub(super) fn signal(&mut self, arguments: &[String]) -> Allowed {
        let ids = match arguments {
            [option, ..] if option == "-0" || option == "-l" => return Ok(()),
            [option, _signal, ids @ ..] if option == "-s" || option == "-n" => ids,
            [signal, ids @ ..] if signal.starts_with('-') => ids,
            ids => ids,
        };
        for id in ids {
            if id == "-1" || id == "1" || self.found_processes && id.contains(UNKNOWN) {
                self.refuse(Rule::Kill, &[])?;
            }
        }
        self.works_here(Impact::Changes)
    }

    /// Stops or removes things by name: those after the verb in `command`, or else those that an option gave.
    pub(super) fn stop(&mut self, from_options: &[&str], command: &[String]) -> Allowed {
        let mut names = from_options.to_vec();
        if let [_verb, arguments @ ..] = command {
            let args = Args::new(arguments, &["-t|--time|--timeout|-s|--signal"]);
            names = args.operands.iter().map(|operand| operand.text).collect();
        }
        // With no name, it is `--all` or the user's default one.
        if names.is_empty() || !names.iter().all(|name| self.owns(name)) {
            self.refuse(Rule::Kill, &[])?;
        }
        self.works_here(Impact::Changes)
    }

    /// A project's script may also clear away what it names outright, such as the database of its last test run.
    fn owns(&self, name: &str) -> bool {
        let is_created = self.created.iter().any(|created| created == name);
        name.starts_with(OWN_PREFIX)
            || (is_created || self.shell.by_project) && name != UNKNOWN && name != "all"
    }
}
