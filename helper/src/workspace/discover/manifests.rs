//! The checks that a project's manifests imply.

use super::project::Subproject;
use super::rating::{Fit, FoundCheck};
use super::{classify, node, python};

/// Files, and the test command that goes with any of them.
const USUAL: [(&str, &str); 5] = [
    ("deno.json", "deno test"),
    ("mix.exs", "mix test"),
    ("Package.swift", "swift test"),
    (".rspec", "bundle exec rspec"),
    ("phpunit.xml phpunit.xml.dist", "vendor/bin/phpunit"),
];

const GRADLE: &str = "build.gradle build.gradle.kts settings.gradle settings.gradle.kts";

pub fn checks(project: &Subproject) -> Vec<FoundCheck> {
    let mut commands = Vec::new();
    if project.text("Cargo.toml").contains("[workspace") {
        commands.push("cargo test --workspace".into());
    } else if project.has("Cargo.toml") {
        commands.push("cargo test".into());
    }
    if project.has("go.mod") {
        commands.extend(["go test ./...".into(), "go vet ./...".into()]);
    }
    commands.extend(python::checks(project));
    commands.extend(node::checks(project));
    for (files, command) in USUAL {
        if project.has_any(files) {
            commands.push(command.into());
        }
    }
    for (files, tool) in [("pom.xml", "mvn"), (GRADLE, "gradle")] {
        if project.has_any(files) {
            let wrapper = format!("./{tool}w");
            commands.push(format!(
                "{} test",
                if project.has(&wrapper) {
                    &wrapper
                } else {
                    tool
                }
            ));
        }
    }
    // A target that does not exist has no purpose, and so is dropped below.
    for tool in ["make", "just"] {
        commands.extend(
            ["test", "tests", "check", "lint", "build"].map(|name| format!("{tool} {name}")),
        );
    }
    commands
        .iter()
        .filter_map(|command| classify::as_check(project, command, Fit::Likely))
        .collect()
}
