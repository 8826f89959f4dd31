//! The checks that a project's manifests imply.

use regex::Regex;

use super::project::{Subproject, USUAL};
use super::rating::{Fit, FoundCheck, Purpose};
use super::{classify, node, python};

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
    if project.text("Rakefile").contains("TestTask") {
        let bundler = if project.has("Gemfile") {
            "bundle exec "
        } else {
            ""
        };
        commands.push(format!("{bundler}rake test"));
    }
    commands.extend(python::checks(project));
    commands.extend(node::checks(project));
    for &(files, command) in USUAL {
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
    let as_check = |command: &String| classify::as_check(project, command, Fit::Likely);
    let mut found: Vec<_> = commands.iter().filter_map(as_check).collect();
    // A Makefile beside CMake's files is often an older build, with fewer tests.
    found.extend(cmake_check(project));
    // A target that does not exist has no purpose, and so is no check.
    for tool in ["make", "just"] {
        for name in ["test", "tests", "check", "lint", "build"] {
            found.extend(as_check(&format!("{tool} {name}")));
        }
    }
    found
}

/// Configures, builds and tests, since ctest alone runs whatever was built last.
fn cmake_check(project: &Subproject) -> Option<FoundCheck> {
    let text = project.text("CMakeLists.txt");
    let plain = text.to_lowercase().replace(' ', "");
    let has_tests = ["enable_testing(", "include(ctest", "add_subdirectory(test"]
        .iter()
        .any(|sign| plain.contains(sign));
    if !plain.contains("project(") || !has_tests {
        return None;
    }
    let mut configure = "cmake -B build-tao".to_owned();
    // Libraries often leave their tests out unless a switch, declared or only tested, asks for them.
    let switch = Regex::new(r"(?i:option|if)\s*\(\s*((?:[A-Za-z0-9]+_)??(?:BUILD_|ENABLE_|WITH_)?(?:UNIT_?)?(?i:tests?|testing))[\s)]").ok()?;
    for found in switch.captures_iter(&text) {
        let setting = format!(" -D{}=ON", &found[1]);
        if !configure.contains(&setting) {
            configure += &setting;
        }
    }
    Some(FoundCheck {
        command: format!(
            "{configure} && cmake --build build-tao -j 4 && ctest --test-dir build-tao -C Debug --output-on-failure --no-tests=error"
        ),
        folder: project.folder.clone(),
        purpose: Purpose::Test,
        fit: Fit::Likely,
    })
}
