//! The project's gates: its lint, format and type checks, which no task may turn from passing to failing.

use anyhow::Result;

use super::runner::Checker;
use crate::engine::run::Run;
use crate::model::{Event, Notice, Receipt, State};
use crate::proof::{CheckRunner, Reuse};
use crate::sys::git::Oid;
use crate::workspace::discover;

/// They are found in the user's checkout, so that no worker can take one away.
pub fn all(run: &Run) -> Vec<String> {
    if let Some(gates) = &run.settings.gates {
        return gates.clone();
    }
    let mut gates = discover::gates(&run.project.root);
    gates.retain(|gate| run.project.allows(gate));
    gates
}

/// The gates that tasks are held to.
pub fn in_force(run: &Run, state: &State) -> Vec<String> {
    let mut gates = all(run);
    gates.retain(|gate| Some(gate) != state.terms.check.as_ref() && !is_skipped(state, gate));
    gates
}

/// Runs the gates on a change, and adds their receipts to `passed`. Returns the first that the change has broken.
pub fn first_broken(
    run: &Run,
    checker: &mut Checker,
    before: &Oid,
    after: &Oid,
    passed: &mut Vec<Receipt>,
) -> Result<Option<Receipt>> {
    for gate in in_force(run, &*run.state()?) {
        if passed.iter().any(|receipt| receipt.command == gate) {
            continue;
        }
        let receipt = checker.run_steadily(&gate, after)?;
        if receipt.passed() {
            passed.push(receipt);
        } else if checker.run(&gate, before, Reuse::Allowed)?.passed() {
            return Ok(Some(receipt));
        }
    }
    Ok(None)
}

/// Tries the gates on the untouched code. Those that do not pass there are named once, and skipped from then on.
pub fn rehearse(run: &Run, checker: &mut Checker, tree: &Oid) -> Result<()> {
    let mut failed = Vec::new();
    for gate in in_force(run, &*run.state()?) {
        let receipt = checker.run_steadily(&gate, tree)?;
        if !receipt.passed() {
            failed.push(receipt);
        }
    }
    if failed.is_empty() {
        return Ok(());
    }
    run.record(Event::Noticed(Notice::GatesSkipped(failed)))
}

fn is_skipped(state: &State, gate: &str) -> bool {
    state.notices.iter().any(|notice| match notice {
        Notice::GatesSkipped(receipts) => receipts.iter().any(|receipt| receipt.command == gate),
        _ => false,
    })
}
