//! Python projects: their test runner, and an environment of the worktree's own.

use serde_json::Value;

use super::project::{Subproject, within};
use super::words::parts;
use crate::syntax::paths;
use crate::syntax::scan::is_listed;
use crate::sys::text::shell_word;

/// The names of extras, dependency groups and requirements files that hold what tests need.
const FOR_TESTS: &str = "test tests testing dev develop development";

/// Tools that a check may start and that a project often leaves out of its dependencies.
const TOOLS: &str = "pytest coverage tox nox";

pub const VENV_PROGRAMS: &str = if cfg!(windows) {
    ".venv/Scripts"
} else {
    ".venv/bin"
};
const SYSTEM_PYTHON: &str = if cfg!(windows) { "python" } else { "python3" };
/// Compiling every installed module takes longer than installing it, and a check imports few of them.
const PIP_INSTALL: &str =
    "-m pip install --quiet --no-compile --disable-pip-version-check --retries 0";

pub fn is_requirements(path: &str) -> bool {
    path.ends_with(".txt")
        && path
            .rsplit('/')
            .take(2)
            .any(|name| name.contains("requirements"))
}

/// The tool whose `run` finds its environment ready, and so writes no lockfile.
pub fn runner(project: &Subproject) -> Option<&'static str> {
    manager(project).or_else(|| manager(&Subproject::at(&project.root, "")))
}

fn manager(project: &Subproject) -> Option<&'static str> {
    let poetry = project.has("poetry.lock") || project.pyproject()["tool"]["poetry"].is_object();
    if project.has("uv.lock") {
        Some("uv")
    } else {
        poetry.then_some("poetry")
    }
}

pub fn checks(project: &Subproject) -> Vec<String> {
    let mut commands = Vec::from_iter(test_command(project));
    if project.has("tox.ini") || project.pyproject()["tool"]["tox"].is_object() {
        commands.push("tox".into());
    }
    commands
}

fn test_command(project: &Subproject) -> Option<String> {
    let (python, pytest) = match runner(project) {
        Some(tool) => (format!("{tool} run python"), format!("{tool} run pytest")),
        None => ("python3".into(), "python3 -m pytest".into()),
    };
    let mut settings = requirements(project);
    settings.extend(["pyproject.toml", "setup.cfg", "setup.py", "tox.ini"].map(String::from));
    if settings
        .iter()
        .any(|name| project.text(name).contains("pytest"))
    {
        return Some(pytest);
    }
    if project.has("manage.py") {
        return Some(format!("{python} manage.py test"));
    }
    let tests = test_files(project);
    let is_unittest = |text: String| text.contains("TestCase") && !text.contains("pytest");
    if project.has("pytest.ini") || !tests.iter().map(|name| project.text(name)).all(is_unittest) {
        return Some(pytest);
    }
    let Some(first) = tests.first() else {
        return project
            .has_any("conftest.py tests/conftest.py")
            .then_some(pytest);
    };
    Some(match first.split_once('/') {
        Some((folder, _)) if !project.has(&format!("{folder}/__init__.py")) => {
            format!("{python} -m unittest discover -s {folder}")
        }
        _ => format!("{python} -m unittest"),
    })
}

fn test_files(project: &Subproject) -> Vec<String> {
    let mut files = project.list(&["", "tests", "test", "tests/unit"]);
    files.retain(|path| {
        path.ends_with("_test.py")
            || paths::file_name(path).starts_with("test") && path.ends_with(".py")
    });
    files
}

/// The requirements files for running and testing.
fn requirements(project: &Subproject) -> Vec<String> {
    let wanted =
        |part: &str| is_listed(part, FOR_TESTS) || is_listed(part, "requirements base txt");
    let mut files = project.list(&["", "requirements", "tests", "test"]);
    files.retain(|path| is_requirements(path) && parts(path).all(wanted));
    files
}

/// Commands to run from the root. `checks` are those found for this project, best first.
pub fn install(project: &Subproject, checks: &[&str]) -> Vec<String> {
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
        None if runner(project) == Some("uv") => return Vec::new(),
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

/// A `.venv` that looks in the worktree first, and then whatever the checks need that is missing.
fn with_pip(
    project: &Subproject,
    checks: &[&str],
    extras: &[&str],
    groups: &[&str],
) -> Vec<String> {
    let pyproject = project.pyproject();
    let best: Vec<&str> = checks.first().unwrap_or(&"").split([' ', '=']).collect();
    let runs_pytest = checks.iter().any(|check| check.ends_with("-m pytest"));
    let tools = TOOLS
        .split(' ')
        .filter(|tool| best.contains(tool) || *tool == "pytest" && runs_pytest);
    let mut wanted: Vec<String> = tools.map(Into::into).collect();
    if best.contains(&"--cov") {
        wanted.push("pytest-cov".into());
    }
    let runners = wanted.join(" ");
    for file in requirements(project) {
        wanted.extend(["-r".into(), from_root(project, &file)]);
    }
    for group in groups {
        wanted.extend(group_members(&pyproject["dependency-groups"], group, 0));
    }
    wanted.extend(tox_dependencies(project));
    let pip = format!("{VENV_PROGRAMS}/python {PIP_INSTALL}");
    let mut installs = Vec::new();
    if !wanted.is_empty() {
        let words: Vec<_> = wanted.iter().map(|word| shell_word(word)).collect();
        let mut install = format!("{pip} {}", words.join(" "));
        // pip installs all or nothing, and the package that it cannot get is often one that no test needs.
        if !runners.is_empty() && runners != wanted.join(" ") {
            install += &format!(" || {pip} {runners}");
        }
        installs.push(install);
    }
    // Apart and last, since a requirements file may pin a released version of the project itself.
    if project.has("setup.py")
        || pyproject["project"].is_object()
        || pyproject["build-system"].is_object()
    {
        // pip only warns of an extra that does not exist, so a mention in setup.py is enough.
        let legacy = project.text("setup.py") + &project.text("setup.cfg");
        let mut extras = extras.to_vec();
        extras.extend(
            FOR_TESTS
                .split(' ')
                .filter(|name| legacy.contains("extras_require") && legacy.contains(name)),
        );
        let mut package = from_root(project, "");
        let offline = format!(
            " || {pip} --no-index --no-deps --no-build-isolation -e {}",
            shell_word(&package)
        );
        if !extras.is_empty() {
            package += &format!("[{}]", extras.join(","));
        }
        installs.push(format!("{pip} -e {}{offline}", shell_word(&package)));
    }

    let source = from_root(project, source_folder(project));
    let venv = format!(
        "{SYSTEM_PYTHON} - {} <<'PYTHON'\n{}PYTHON",
        shell_word(&source),
        include_str!("venv.py")
    );
    // Many machines have no `python` outside an environment.
    if installs.is_empty() && best[0] != "python" {
        return Vec::new();
    }
    for install in &mut installs {
        *install += " || echo 'pip could not install; going on with the packages that python3 has'";
    }
    [vec![venv], installs].concat()
}

fn from_root(project: &Subproject, path: &str) -> String {
    format!("./{}/{path}", project.folder)
        .replace("//", "/")
        .trim_end_matches('/')
        .to_owned()
}

fn source_folder(project: &Subproject) -> &str {
    let setuptools = &project.pyproject()["tool"]["setuptools"];
    let declared = setuptools["package-dir"][""]
        .as_str()
        .or(setuptools["packages"]["find"]["where"][0].as_str());
    let has_src_layout = project.has("src") && !project.has("src/__init__.py");
    declared.unwrap_or(if has_src_layout { "src" } else { "" })
}

/// The plain lines of `deps` under `[testenv]`, where some projects alone say what their tests need.
fn tox_dependencies(project: &Subproject) -> Vec<String> {
    let text = project.text("tox.ini");
    let (_, rest) = text.split_once("[testenv]").unwrap_or_default();
    let section = rest.split("\n[").next().unwrap_or_default();
    let (_, rest) = section.split_once("\ndeps").unwrap_or_default();
    let (_, value) = rest.split_once('=').unwrap_or_default();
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
    let mut names: Vec<_> = FOR_TESTS
        .split(' ')
        .filter(|name| table.get(name).is_some())
        .collect();
    if names.iter().any(|name| name.starts_with("test")) {
        names.retain(|name| name.starts_with("test"));
    }
    names
}

/// Older versions of pip cannot read dependency groups.
fn group_members(groups: &Value, name: &str, depth: usize) -> Vec<String> {
    let mut members = Vec::new();
    for member in groups[name].as_array().into_iter().flatten() {
        match member["include-group"].as_str() {
            Some(inner) if depth < 3 => members.extend(group_members(groups, inner, depth + 1)),
            _ => members.extend(member.as_str().map(str::to_owned)),
        }
    }
    members
}
