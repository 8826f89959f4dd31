//! The checks that a project's manifests imply.

use super::judge::{self, Fit};
use super::project::Project;
use super::{Candidate, node, python};

/// A file, and the commands that go with it.
const USUAL: [(&str, &[&str]); 6] = [
    ("go.mod", &["go test ./...", "go vet ./..."]),
    ("deno.json", &["deno test"]),
    ("mix.exs", &["mix test"]),
    ("Package.swift", &["swift test"]),
    (".rspec", &["bundle exec rspec"]),
    ("phpunit.xml phpunit.xml.dist", &["vendor/bin/phpunit"]),
];

pub fn candidates(project: &Project) -> Vec<Candidate> {
    let mut commands = Vec::new();
    if project.has("Cargo.toml") {
        let all = if project.text("Cargo.toml").contains("[workspace") { " --workspace" } else { "" };
        commands.push(format!("cargo test{all}"));
    }
    let (first, rest) = USUAL.split_at(1);
    let usual = |table: &[(&str, &[&str])]| -> Vec<String> {
        let present = table.iter().filter(|(files, _)| project.has_any(files));
        present.flat_map(|(_, commands)| commands.iter().map(ToString::to_string)).collect()
    };
    commands.extend(usual(first));
    commands.extend(python::checks(project));
    commands.extend(node::checks(project));
    commands.extend(usual(rest));
    let gradle = "build.gradle build.gradle.kts settings.gradle settings.gradle.kts";
    for (files, tool) in [("pom.xml", "mvn"), (gradle, "gradle")] {
        if project.has_any(files) {
            let wrapped = project.has(&format!("{tool}w"));
            commands.push(if wrapped { format!("./{tool}w test") } else { format!("{tool} test") });
        }
    }
    for (tool, recipes) in [("make", project.make()), ("just", project.just())] {
        let targets = ["test", "tests", "check", "lint", "build"].into_iter();
        commands
            .extend(targets.filter(|name| recipes.by_name.contains_key(*name)).map(|name| format!("{tool} {name}")));
    }
    commands.iter().filter_map(|command| judge::candidate(project, command, Fit::Likely)).collect()
}

/// Set-up for the tools, other than Node's and Python's, that keep dependencies inside the project.
pub fn install(project: &Project) -> Vec<String> {
    let installs = [("composer.lock", "composer install --no-interaction"), ("mix.lock", "mix deps.get")];
    installs.into_iter().filter(|(file, _)| project.has(file)).map(|(_, command)| command.into()).collect()
}
