//! Finding a project's checks and set-up commands.

mod checks;
mod setup;

use crate::support::{Folder, Sandbox};

fn project(files: &[(&str, &str)]) -> Folder {
    let folder = Sandbox::new().folder("my 项目");
    for (name, content) in files {
        folder.write(name, content);
    }
    folder
}

#[test]
fn rule_files_are_those_that_exist() {
    let folder = project(&[
        ("AGENTS.md", ""),
        (".github/CONTRIBUTING.md", ""),
        (".claude/rules/api.md", ""),
    ]);
    let found = tao::workspace::discover::rule_files(&folder.path);
    assert_eq!(
        found,
        [
            "AGENTS.md",
            ".github/CONTRIBUTING.md",
            ".claude/rules/api.md"
        ]
    );
}
