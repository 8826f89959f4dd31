//! JavaScript projects: their package manager, workspaces, scripts and install command.

use serde_json::Value;

use super::project::Subproject;
use super::words::{mentions, parts};
use crate::syntax::recipes::Runner;

#[derive(Clone, Copy, PartialEq)]
enum Manager {
    Npm,
    Pnpm,
    Yarn,
    Bun,
}

impl Manager {
    /// The one that the project declares, or else has a lockfile of.
    fn of(project: &Subproject) -> Self {
        let all = [Self::Pnpm, Self::Yarn, Self::Bun, Self::Npm];
        let by_name = all
            .iter()
            .find(|one| declared(project).starts_with(one.name()));
        let by_lockfile = all.iter().find(|one| one.has_lockfile(project));
        let otherwise = if project.has("pnpm-workspace.yaml") {
            Self::Pnpm
        } else {
            Self::Npm
        };
        *by_name.or(by_lockfile).unwrap_or(&otherwise)
    }

    fn name(self) -> &'static str {
        match self {
            Self::Npm => "npm",
            Self::Pnpm => "pnpm",
            Self::Yarn => "yarn",
            Self::Bun => "bun",
        }
    }

    fn has_lockfile(self, project: &Subproject) -> bool {
        project.has_any(match self {
            Self::Npm => "package-lock.json npm-shrinkwrap.json",
            Self::Pnpm => "pnpm-lock.yaml",
            Self::Yarn => "yarn.lock",
            Self::Bun => "bun.lock bun.lockb",
        })
    }
}

const SCRIPTS: [&str; 10] = [
    "test",
    "test:unit",
    "test:ci",
    "test:run",
    "tests",
    "check",
    "typecheck",
    "type-check",
    "lint",
    "build",
];

const DEPENDENCIES: [&str; 4] = [
    "dependencies",
    "devDependencies",
    "optionalDependencies",
    "peerDependencies",
];

fn declared(project: &Subproject) -> &str {
    project.package()["packageManager"].as_str().unwrap_or("")
}

fn is_modern_yarn(project: &Subproject) -> bool {
    project.has(".yarnrc.yml")
        || declared(project)
            .strip_prefix("yarn@")
            .is_some_and(|v| !v.starts_with("1."))
}

fn script(project: &Subproject, name: &str) -> String {
    project.scripts().lines(name).concat()
}

pub fn checks(project: &Subproject) -> Vec<String> {
    let manager = Manager::of(project);
    let program = manager.name();
    let mut commands = Vec::new();
    for name in SCRIPTS
        .into_iter()
        .filter(|name| project.scripts().has(name))
    {
        // Create React App watches unless it is told that this is CI.
        commands.push(if script(project, name).contains("react-scripts test") {
            format!("CI=true {program} run {name}")
        } else if name == "test" && manager != Manager::Bun {
            format!("{program} test")
        } else {
            format!("{program} run {name}")
        });
    }
    if !project.scripts().has("test") {
        commands.push(String::from(
            match (manager, workspaces(project).is_empty()) {
                (Manager::Bun, true) => "bun test",
                (_, true) => return commands,
                (Manager::Npm, _) => "npm test --workspaces --if-present",
                (Manager::Pnpm, _) => "pnpm -r test",
                (Manager::Yarn, _) if is_modern_yarn(project) => {
                    "yarn workspaces foreach -A run test"
                }
                (Manager::Yarn, _) => "yarn workspaces run test",
                (Manager::Bun, _) => "bun run --workspaces test",
            },
        ));
    }
    commands
}

pub fn workspaces(project: &Subproject) -> Vec<Subproject> {
    let pnpm: Value =
        serde_yaml::from_str(&project.text("pnpm-workspace.yaml")).unwrap_or_default();
    let own = &project.package()["workspaces"];
    let lists = [own, &own["packages"], &pnpm["packages"]]
        .into_iter()
        .filter_map(Value::as_array);
    let mut members = Vec::new();
    for pattern in lists.flatten().filter_map(Value::as_str) {
        let folders = match pattern.split_once('*') {
            Some((start, _)) => project.list(&[start.rsplit_once('/').unwrap_or_default().0]),
            None => vec![pattern.to_owned()],
        };
        members.extend(folders.iter().filter_map(|folder| project.enter(folder)));
    }
    members.retain(|member| member.folder != project.folder && member.has("package.json"));
    members
}

pub fn is_script(command: &str) -> bool {
    command.split(' ').next().and_then(Runner::of_program) == Some(Runner::Package)
}

/// Whether the project has settled on another package manager, which set-up will use.
pub fn prefers_another(project: &Subproject, name: &str) -> bool {
    let own = Manager::of(project);
    own.name() != name && name != "npm" && own.has_lockfile(project)
}

/// Whether the tests load built files, their own or a sibling package's, and `command` does not build them.
pub fn needs_a_build(project: &Subproject, command: &str) -> bool {
    let name = command
        .split(' ')
        .skip(1)
        .find(|word| *word != "run")
        .unwrap_or("");
    let builds = |name| mentions(&script(project, name), "build tsc compile turbo nx");
    if [&format!("pre{name}"), name, "prepare", "postinstall"]
        .into_iter()
        .any(builds)
    {
        return false;
    }
    let members = workspaces(project);
    let tests = project.list(&["test", "tests", "test/unit"]);
    let tests: String = tests
        .iter()
        .take(40)
        .map(|file| project.text(file))
        .collect();
    let ignored = project.text(".gitignore");
    ["dist", "lib", "build"].into_iter().any(|output| {
        ignored.lines().any(|line| parts(line).eq([output]))
            && (script(project, name).contains(&format!("{output}/"))
                || tests.contains(&format!("../{output}"))
                || members
                    .iter()
                    .any(|member| is_imported_from(output, member, &members)))
    })
}

/// Whether another of the workspace's members depends on this one, whose entry point lies in that folder.
fn is_imported_from(folder: &str, member: &Subproject, members: &[Subproject]) -> bool {
    let package = member.package();
    let entry = format!("{}{}", package["main"], package["exports"]);
    let name = package["name"].as_str().unwrap_or("");
    let uses = |other: &Subproject| {
        DEPENDENCIES
            .iter()
            .any(|key| other.package()[key].get(name).is_some())
    };
    entry.contains(&format!("{folder}/")) && !entry.contains("src/") && members.iter().any(uses)
}

/// An install that leaves lockfiles as they are, or absent.
pub fn install(project: &Subproject) -> Option<&'static str> {
    let needed = DEPENDENCIES
        .iter()
        .filter_map(|key| project.package()[key].as_object())
        .any(|names| !names.is_empty());
    let top = Subproject::at(&project.root, "");
    let is_member = workspaces(&top)
        .iter()
        .any(|member| member.folder == project.folder);
    if is_member || !needed && workspaces(project).is_empty() {
        return None;
    }
    let manager = Manager::of(project);
    Some(match (manager, manager.has_lockfile(project)) {
        // `npm ci` refuses a lockfile that has fallen behind package.json.
        (Manager::Npm, true) => {
            "npm ci --prefer-offline --no-audit --no-fund || npm install --no-save --no-audit --no-fund"
        }
        (Manager::Npm, false) => {
            "npm install --no-package-lock --prefer-offline --no-audit --no-fund"
        }
        (Manager::Pnpm, true) => {
            "pnpm install --frozen-lockfile --prefer-offline || pnpm install --no-lockfile"
        }
        (Manager::Pnpm, false) => "pnpm install --no-lockfile --prefer-offline",
        (Manager::Yarn, true) if is_modern_yarn(project) => "yarn install --immutable",
        (Manager::Yarn, false) if is_modern_yarn(project) => "yarn install --no-immutable",
        (Manager::Yarn, _) => "yarn install --pure-lockfile --prefer-offline --non-interactive",
        (Manager::Bun, _) => "bun install --no-save",
    })
}
