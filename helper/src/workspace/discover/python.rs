//! Python projects: their test runner, and an environment of the worktree's own.

use serde_json::Value;

use super::judge::Role;
use super::project::Project;
use super::{listed, within, words};
use crate::sys::text::shell_word;

/// The names of extras, dependency groups and requirements files that hold what tests need.
const FOR_TESTS: &str = "test tests testing dev develop development";

/// Tools that a check may start and that a project often leaves out of its dependencies.
const TOOLS: &str = "pytest coverage tox nox";

const PIP: &str = ".venv/bin/python -m pip install --quiet --disable-pip-version-check --retries 0";

pub fn is_requirements(path: &str) -> bool {
    path.ends_with(".txt")
        && path
            .rsplit('/')
            .take(2)
            .any(|name| name.contains("requirements"))
}

/// Whether `tool run` finds its environment ready, and so writes no lockfile.
pub fn is_run_by(project: &Project, tool: &str) -> bool {
    manager(project).or_else(|| manager(&Project::at(&project.root, ""))) == Some(tool)
}

fn manager(project: &Project) -> Option<&'static str> {
    let poetry = project.has("poetry.lock") || project.pyproject()["tool"]["poetry"].is_object();
    if project.has("uv.lock") {
        Some("uv")
    } else {
        poetry.then_some("poetry")
    }
}

/// What a run of tox or nox is for, by the environments that it names; `None` for documents, releases and the rest.
pub fn matrix_role(args: &[&str]) -> Option<Role> {
    let Some(at) = args
        .iter()
        .position(|arg| listed("-e -f -m -s --session", arg))
    else {
        return (!args.contains(&"--notest")).then_some(Role::Test);
    };
    match words::parts(args.get(at + 1)?).next()? {
        name if name.starts_with("py") || name.contains("test") => {
            Some(Role::Test).filter(|_| !args.contains(&"--notest"))
        }
        name => listed("lint typing types mypy flake8", name).then_some(Role::Static),
    }
}

pub fn checks(project: &Project) -> Vec<String> {
    let prefix = ["uv", "poetry"]
        .into_iter()
        .find(|tool| is_run_by(project, tool))
        .map(|tool| format!("{tool} run "))
        .unwrap_or_default();
    let python = if prefix.is_empty() {
        "python3"
    } else {
        "python"
    };
    let files = ["pyproject.toml", "setup.cfg", "setup.py", "tox.ini"]
        .map(String::from)
        .into_iter();
    let mentioned = files
        .chain(requirements(project))
        .any(|name| project.text(&name).contains("pytest"));
    let tests = test_files(project);
    let mut commands = Vec::new();
    if project.has("manage.py") && !mentioned {
        commands.push(format!("{prefix}{python} manage.py test"));
    } else if mentioned
        || project.has_any("pytest.ini conftest.py tests/conftest.py")
        || !tests.is_empty()
    {
        let plain = |name: &String| {
            project.text(name).contains("TestCase") && !project.text(name).contains("pytest")
        };
        commands.push(
            match tests
                .first()
                .filter(|_| !mentioned && !project.has("pytest.ini") && tests.iter().all(plain))
            {
                Some(first) => match first.split_once('/') {
                    Some((folder, _)) if !project.has(&format!("{folder}/__init__.py")) => {
                        format!("{prefix}{python} -m unittest discover -s {folder}")
                    }
                    _ => format!("{prefix}{python} -m unittest"),
                },
                None if prefix.is_empty() => "python3 -m pytest".into(),
                None => format!("{prefix}pytest"),
            },
        );
    }
    if project.has("tox.ini") || project.pyproject()["tool"]["tox"].is_object() {
        commands.push("tox".into());
    }
    commands
}

fn test_files(project: &Project) -> Vec<String> {
    let is_test = |path: &String| {
        let name = path.rsplit('/').next().unwrap_or(path);
        name.ends_with("_test.py") || name.starts_with("test") && name.ends_with(".py")
    };
    ["", "tests", "test", "tests/unit"]
        .iter()
        .flat_map(|folder| project.list(folder))
        .filter(is_test)
        .collect()
}

/// The requirements files for running and testing.
fn requirements(project: &Project) -> Vec<String> {
    let wanted = |part: &str| listed(FOR_TESTS, part) || listed("requirements base txt", part);
    let mut files: Vec<_> = ["", "requirements", "tests", "test"]
        .iter()
        .flat_map(|folder| project.list(folder))
        .collect();
    files.retain(|path| is_requirements(path) && words::parts(path).all(wanted));
    files
}

/// Commands to run from the root. `checks` are those found for this project, best first.
pub fn install(project: &Project, checks: &[&str]) -> Vec<String> {
    let pyproject = project.pyproject();
    let extras = for_tests(&pyproject["project"]["optional-dependencies"]);
    let groups = for_tests(&pyproject["dependency-groups"]);
    let options = |flag: &str, names: &[&str]| {
        names
            .iter()
            .map(|name| format!(" {flag} {name}"))
            .collect::<String>()
    };
    let command = match manager(project) {
        Some("uv") => {
            let all = if pyproject["tool"]["uv"]["workspace"].is_object() {
                " --all-packages"
            } else {
                ""
            };
            format!(
                "uv sync --frozen{all}{}{}",
                options("--extra", &extras),
                options("--group", &groups)
            )
        }
        None if is_run_by(project, "uv") => return Vec::new(),
        // Poetry installs into any environment that is active, which would be the user's own.
        Some(_) => format!(
            "env -u VIRTUAL_ENV -u CONDA_PREFIX POETRY_VIRTUALENVS_CREATE=true POETRY_VIRTUALENVS_IN_PROJECT=true \
             poetry install --no-interaction{}{}",
            options("--extras", &extras),
            if project.has("poetry.lock") {
                ""
            } else {
                " && rm poetry.lock"
            }
        ),
        None => return with_pip(project, checks, &extras, &groups),
    };
    vec![within(&project.folder, &command)]
}

fn with_pip(project: &Project, checks: &[&str], extras: &[&str], groups: &[&str]) -> Vec<String> {
    let pyproject = project.pyproject();
    let legacy = project.text("setup.py") + &project.text("setup.cfg");
    let is_package = project.has("setup.py")
        || pyproject["project"].is_object()
        || pyproject["build-system"].is_object();
    let files = requirements(project);
    let best: Vec<&str> = checks
        .first()
        .into_iter()
        .flat_map(|check| check.split(' '))
        .collect();
    let runs_pytest = checks.iter().any(|check| check.ends_with("-m pytest"));
    let tools = TOOLS
        .split(' ')
        .filter(|tool| best.contains(tool) || *tool == "pytest" && runs_pytest);
    let from_root = |path: &str| {
        format!("./{}/{path}", project.folder)
            .replace("//", "/")
            .trim_end_matches('/')
            .to_owned()
    };

    let mut wanted: Vec<String> = tools.map(Into::into).collect();
    wanted.extend(
        best.iter()
            .any(|word| word.split('=').next() == Some("--cov"))
            .then(|| "pytest-cov".into()),
    );
    wanted.extend(files.iter().flat_map(|file| ["-r".into(), from_root(file)]));
    wanted.extend(
        groups
            .iter()
            .flat_map(|group| group_members(&pyproject["dependency-groups"], group, 0)),
    );
    wanted.extend(tox_dependencies(project));
    if is_package {
        // pip only warns of an extra that does not exist, so a mention in setup.py is enough.
        let mentioned = FOR_TESTS
            .split(' ')
            .filter(|name| legacy.contains("extras_require") && legacy.contains(name));
        let extras = extras
            .iter()
            .copied()
            .chain(mentioned)
            .collect::<Vec<_>>()
            .join(",");
        wanted.extend([
            "-e".into(),
            from_root("")
                + &if extras.is_empty() {
                    extras
                } else {
                    format!("[{extras}]")
                },
        ]);
    }
    // Many machines have no `python` outside an environment.
    if wanted.is_empty() && best.first() != Some(&"python") {
        return Vec::new();
    }
    let setuptools = &pyproject["tool"]["setuptools"];
    let declared = setuptools["package-dir"][""]
        .as_str()
        .or(setuptools["packages"]["find"]["where"][0].as_str());
    let source = declared.unwrap_or(if project.has("src") && !project.has("src/__init__.py") {
        "src"
    } else {
        ""
    });
    let wanted = wanted
        .iter()
        .map(|word| shell_word(word))
        .collect::<Vec<_>>()
        .join(" ");
    let offline = format!(
        " || {PIP} --no-index --no-deps --no-build-isolation -e {}",
        shell_word(&from_root(""))
    );
    let mut commands = vec![
        format!(
            "python3 - {} <<'PYTHON'\n{}PYTHON",
            shell_word(&from_root(source)),
            include_str!("venv.py")
        ),
        format!(
            "{PIP} {wanted}{} || echo 'pip could not install; going on with the packages that python3 has'",
            if is_package { &offline } else { "" }
        ),
    ];
    commands.truncate(if wanted.is_empty() { 1 } else { 2 });
    commands
}

/// The plain lines of `deps` under `[testenv]`, where some projects alone say what their tests need.
fn tox_dependencies(project: &Project) -> Vec<String> {
    let text = project.text("tox.ini");
    let section = text
        .split_once("[testenv]")
        .and_then(|(_, rest)| rest.split("\n[").next())
        .unwrap_or("");
    let value = section
        .split_once("\ndeps")
        .and_then(|(_, rest)| rest.split_once('='))
        .map_or("", |(_, value)| value);
    let lines = value
        .lines()
        .take_while(|line| line.is_empty() || line.starts_with([' ', '\t']))
        .map(str::trim);
    lines
        .filter(|line| line.starts_with(char::is_alphabetic) && !line.contains([':', '{', '#']))
        .map(Into::into)
        .collect()
}

/// The keys of a table that are meant for tests: `dev` is often far larger, so it counts only where it is alone.
fn for_tests(table: &Value) -> Vec<&'static str> {
    let present = |names: &'static str| {
        names
            .split(' ')
            .filter(|name| table.get(name).is_some())
            .collect::<Vec<_>>()
    };
    Some(present("test tests testing"))
        .filter(|names| !names.is_empty())
        .unwrap_or_else(|| present(FOR_TESTS))
}

/// Older versions of pip cannot read dependency groups.
fn group_members(groups: &Value, name: &str, depth: usize) -> Vec<String> {
    let members = groups[name]
        .as_array()
        .filter(|_| depth < 4)
        .into_iter()
        .flatten();
    let expand = |member: &Value| match member["include-group"].as_str() {
        Some(inner) => group_members(groups, inner, depth + 1),
        None => member.as_str().map(Into::into).into_iter().collect(),
    };
    members.flat_map(expand).collect()
}
