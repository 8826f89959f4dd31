//! JavaScript projects: their package manager, workspaces, scripts and install command.

use serde_json::Value;

use super::project::Project;
use super::{listed, words};

#[derive(Clone, Copy, PartialEq)]
enum Manager {
    Npm,
    Pnpm,
    Yarn,
    Bun,
}

/// Each manager's name and lockfiles.
const MANAGERS: [(Manager, &str, &str); 4] = [
    (Manager::Pnpm, "pnpm", "pnpm-lock.yaml"),
    (Manager::Yarn, "yarn", "yarn.lock"),
    (Manager::Bun, "bun", "bun.lock bun.lockb"),
    (Manager::Npm, "npm", "package-lock.json npm-shrinkwrap.json"),
];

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

fn declared(project: &Project) -> &str {
    project.package()["packageManager"].as_str().unwrap_or("")
}

fn manager(project: &Project) -> (Manager, &'static str, &'static str) {
    let by_name = MANAGERS
        .iter()
        .find(|(_, name, _)| declared(project).starts_with(name));
    let by_lock = || MANAGERS.iter().find(|(_, _, locks)| project.has_any(locks));
    *by_name.or_else(by_lock).unwrap_or(
        &MANAGERS[if project.has("pnpm-workspace.yaml") {
            0
        } else {
            3
        }],
    )
}

fn is_modern_yarn(project: &Project) -> bool {
    project.has(".yarnrc.yml")
        || declared(project)
            .strip_prefix("yarn@")
            .is_some_and(|v| !v.starts_with("1."))
}

pub fn checks(project: &Project) -> Vec<String> {
    let (manager, name, _) = manager(project);
    let scripts = &project.package()["scripts"];
    let run = |script: &str| match script {
        // Create React App watches unless it is told that this is CI.
        _ if scripts[script]
            .as_str()
            .is_some_and(|body| body.contains("react-scripts test")) =>
        {
            format!("CI=true {name} run {script}")
        }
        "test" if manager != Manager::Bun => format!("{name} test"),
        _ => format!("{name} run {script}"),
    };
    let mut commands: Vec<_> = SCRIPTS
        .into_iter()
        .filter(|script| scripts[script].is_string())
        .map(run)
        .collect();
    if !scripts["test"].is_string() && !workspaces(project).is_empty() {
        commands.push(String::from(match manager {
            Manager::Npm => "npm test --workspaces --if-present",
            Manager::Pnpm => "pnpm -r test",
            Manager::Yarn if is_modern_yarn(project) => "yarn workspaces foreach -A run test",
            Manager::Yarn => "yarn workspaces run test",
            Manager::Bun => "bun run --workspaces test",
        }));
    } else if !scripts["test"].is_string() && manager == Manager::Bun {
        commands.push("bun test".into());
    }
    commands
}

pub fn workspaces(project: &Project) -> Vec<Project> {
    let pnpm: Value =
        serde_yaml::from_str(&project.text("pnpm-workspace.yaml")).unwrap_or_default();
    let own = &project.package()["workspaces"];
    let lists = [own, &own["packages"], &pnpm["packages"]]
        .into_iter()
        .filter_map(Value::as_array);
    let folders = lists
        .flatten()
        .filter_map(Value::as_str)
        .flat_map(|pattern| match pattern.split_once('*') {
            Some((parent, _)) => {
                project.list(parent.rsplit_once('/').map_or("", |(parent, _)| parent))
            }
            None => vec![pattern.to_owned()],
        });
    let members = folders.filter_map(|folder| project.enter(&folder));
    members
        .filter(|member| member.folder != project.folder && member.has("package.json"))
        .collect()
}

pub fn is_script(command: &str) -> bool {
    MANAGERS
        .iter()
        .any(|(_, name, _)| command.split(' ').next() == Some(name))
}

/// Whether the project has settled on another package manager, which set-up will use.
pub fn prefers_another(project: &Project, name: &str) -> bool {
    let (_, own, locks) = manager(project);
    own != name && name != "npm" && project.has_any(locks)
}

/// Whether the tests load built files, their own or a sibling package's, and `command` does not build them.
pub fn needs_a_build(project: &Project, command: &str) -> bool {
    let script = |name: &str| project.package()["scripts"][name].as_str().unwrap_or("");
    let name = command
        .split(' ')
        .skip(1)
        .find(|word| *word != "run")
        .unwrap_or("");
    let builds =
        |name| words::parts(script(name)).any(|part| listed("build tsc compile turbo nx", part));
    if [&format!("pre{name}"), name, "prepare", "postinstall"]
        .into_iter()
        .any(builds)
    {
        return false;
    }
    let members = workspaces(project);
    let tests = ["test", "tests", "test/unit"]
        .iter()
        .flat_map(|folder| project.list(folder))
        .take(40);
    let tests: String = tests.map(|file| project.text(&file)).collect();
    let ignored = project.text(".gitignore");
    let mut outputs = ["dist", "lib", "build"].into_iter();
    outputs.any(|output| {
        let is_imported_as_built = |member: &Project| {
            let entry = format!(
                "{}{}",
                member.package()["main"],
                member.package()["exports"]
            );
            let name = member.package()["name"].as_str().unwrap_or("");
            let uses = |other: &Project| {
                DEPENDENCIES
                    .iter()
                    .any(|key| other.package()[key].get(name).is_some())
            };
            entry.contains(&format!("{output}/"))
                && !entry.contains("src/")
                && members.iter().any(uses)
        };
        ignored.lines().any(|line| words::parts(line).eq([output]))
            && (script(name).contains(&format!("{output}/"))
                || tests.contains(&format!("../{output}"))
                || members.iter().any(is_imported_as_built))
    })
}

/// An install that leaves lockfiles as they are, or absent.
pub fn install(project: &Project) -> Option<String> {
    let wants = |key: &&str| {
        project.package()[key]
            .as_object()
            .is_some_and(|names| !names.is_empty())
    };
    let needed = DEPENDENCIES.iter().any(wants);
    let top = Project::at(&project.root, "");
    let is_member = workspaces(&top)
        .iter()
        .any(|member| member.folder == project.folder);
    if is_member || !needed && workspaces(project).is_empty() {
        return None;
    }
    let (manager, _, locks) = manager(project);
    Some(String::from(match (manager, project.has_any(locks)) {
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
    }))
}
