//! The checks that a project's manifests imply.

use super::judge::{self, Fit};
use super::project::Project;
use super::{Candidate, node, python};

/// Files, and the test command that goes with any of them.
const USUAL: [(&str, &str); 5] = [
    ("deno.json", "deno test"),
    ("mix.exs", "mix test"),
    ("Package.swift", "swift test"),
    (".rspec", "bundle exec rspec"),
    ("phpunit.xml phpunit.xml.dist", "vendor/bin/phpunit"),
];

pub fn candidates(project: &Project) -> Vec<Candidate> {
    let mut commands = Vec::new();
    if project.has("Cargo.toml") {
        let all = if project.text("Cargo.toml").contains("[workspace") {
            " --workspace"
        } else {
            ""
        };
        commands.push(format!("cargo test{all}"));
    }
    if project.has("go.mod") {
        commands.extend(["go test ./...".into(), "go vet ./...".into()]);
    }
    commands.extend(python::checks(project));
    commands.extend(node::checks(project));
    commands.extend(
        USUAL
            .into_iter()
            .filter(|(files, _)| project.has_any(files))
            .map(|(_, command)| command.into()),
    );
    let gradle = "build.gradle build.gradle.kts settings.gradle settings.gradle.kts";
    for (files, tool) in [("pom.xml", "mvn"), (gradle, "gradle")] {
        if project.has_any(files) {
            let wrapped = project.has(&format!("{tool}w"));
            commands.push(if wrapped {
                format!("./{tool}w test")
            } else {
                format!("{tool} test")
            });
        }
    }
    for (tool, recipes) in [("make", project.make()), ("just", project.just())] {
        let targets = ["test", "tests", "check", "lint", "build"].into_iter();
        commands.extend(
            targets
                .filter(|name| recipes.by_name.contains_key(*name))
                .map(|name| format!("{tool} {name}")),
        );
    }
    commands
        .iter()
        .filter_map(|command| judge::candidate(project, command, Fit::Likely))
        .collect()
}

/// Set-up for the tools, other than Node's and Python's, that keep dependencies inside the project.
pub fn install(project: &Project) -> Vec<String> {
    let installs = [
        ("composer.lock", "composer install --no-interaction"),
        ("mix.lock", "mix deps.get"),
    ];
    installs
        .into_iter()
        .filter(|(file, _)| project.has(file))
        .map(|(_, command)| command.into())
        .collect()
}
