//! JavaScript projects: their package manager, workspaces, scripts and install command.

use serde_json::Value;

use super::project::Project;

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

const SCRIPTS: [&str; 10] =
    ["test", "test:unit", "test:ci", "test:run", "tests", "check", "typecheck", "type-check", "lint", "build"];

fn declared(project: &Project) -> &str {
    project.package()["packageManager"].as_str().unwrap_or("")
}

fn manager(project: &Project) -> (Manager, &'static str, &'static str) {
    let by_name = MANAGERS.iter().find(|(_, name, _)| declared(project).starts_with(name));
    let by_lock = || MANAGERS.iter().find(|(_, _, locks)| project.has_any(locks));
    *by_name.or_else(by_lock).unwrap_or(&MANAGERS[if project.has("pnpm-workspace.yaml") { 0 } else { 3 }])
}

fn is_modern_yarn(project: &Project) -> bool {
    project.has(".yarnrc.yml") || declared(project).strip_prefix("yarn@").is_some_and(|v| !v.starts_with("1."))
}

pub fn checks(project: &Project) -> Vec<String> {
    let (manager, name, _) = manager(project);
    let scripts = &project.package()["scripts"];
    let run = |script: &str| match script {
        "test" if manager != Manager::Bun => format!("{name} test"),
        _ => format!("{name} run {script}"),
    };
    let mut commands: Vec<_> = SCRIPTS.into_iter().filter(|script| scripts[script].is_string()).map(run).collect();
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
    let pnpm: Value = serde_yaml::from_str(&project.text("pnpm-workspace.yaml")).unwrap_or_default();
    let own = &project.package()["workspaces"];
    let lists = [own, &own["packages"], &pnpm["packages"]].into_iter().filter_map(Value::as_array);
    let folders = lists.flatten().filter_map(Value::as_str).flat_map(|pattern| match pattern.split_once('*') {
        Some((parent, _)) => project.list(parent.rsplit_once('/').map_or("", |(parent, _)| parent)),
        None => vec![pattern.to_owned()],
    });
    let members = folders.filter_map(|folder| project.enter(&folder));
    members.filter(|member| member.folder != project.folder && member.has("package.json")).collect()
}

/// An install that leaves lockfiles as they are, or absent.
pub fn install(project: &Project) -> Option<String> {
    let wants = |key: &&str| project.package()[key].as_object().is_some_and(|names| !names.is_empty());
    let needed = ["dependencies", "devDependencies", "optionalDependencies", "peerDependencies"].iter().any(wants);
    let top = Project::at(&project.root, "");
    let is_member = workspaces(&top).iter().any(|member| member.folder == project.folder);
    if is_member || !needed && workspaces(project).is_empty() {
        return None;
    }
    let (manager, _, locks) = manager(project);
    Some(String::from(match (manager, project.has_any(locks)) {
        // `npm ci` refuses a lockfile that has fallen behind package.json.
        (Manager::Npm, true) => {
            "npm ci --prefer-offline --no-audit --no-fund || npm install --no-save --no-audit --no-fund"
        }
        (Manager::Npm, false) => "npm install --no-package-lock --prefer-offline --no-audit --no-fund",
        (Manager::Pnpm, true) => "pnpm install --frozen-lockfile --prefer-offline || pnpm install --no-lockfile",
        (Manager::Pnpm, false) => "pnpm install --no-lockfile --prefer-offline",
        (Manager::Yarn, true) if is_modern_yarn(project) => "yarn install --immutable",
        (Manager::Yarn, false) if is_modern_yarn(project) => "yarn install --no-immutable",
        (Manager::Yarn, _) => "yarn install --pure-lockfile --prefer-offline --non-interactive",
        (Manager::Bun, _) => "bun install --no-save",
    }))
}
