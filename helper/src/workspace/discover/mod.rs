//! Finding a project's check and set-up commands. Files are read; nothing is started or written.

mod checks;
mod ci;
mod classify;
mod gates;
mod manifests;
mod node;
mod project;
mod python;
mod rating;
mod setup;
mod words;

use std::path::Path;

use project::Subproject;

pub use checks::{checks, checks_around};
pub use gates::gates;
pub use python::VENV_PROGRAMS;
pub use setup::{folders_entered, is_setup_input, setup};

const RULE_FILES: &str = "CLAUDE.md .claude/CLAUDE.md CLAUDE.local.md AGENTS.md GEMINI.md .cursorrules \
    .github/copilot-instructions.md CONTRIBUTING.md CONTRIBUTING.rst .github/CONTRIBUTING.md docs/CONTRIBUTING.md";

/// The files in which the project tells contributors how to work.
pub fn rule_files(root: &Path) -> Vec<String> {
    let project = Subproject::at(root, "");
    let named = RULE_FILES
        .split_whitespace()
        .filter(|name| project.has(name));
    [
        named.map(str::to_owned).collect(),
        project.list(&[".claude/rules", ".cursor/rules"]),
    ]
    .concat()
}
