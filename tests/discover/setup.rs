//! Making a fresh worktree ready, with no network.

use tao::workspace::discover::{is_setup_input, setup};

use super::project;
use crate::support::Folder;
use crate::support::hosts::require;

fn set_up(folder: &Folder) {
    for command in setup(&folder.path, &[]) {
        folder
            .sh(&format!(
                "export PIP_NO_INDEX=1 npm_config_offline=true\n{command}"
            ))
            .ok();
    }
}

#[test]
fn each_manager_installs_without_writing_a_lockfile() {
    let needs = ("package.json", r#"{"devDependencies":{"jest":"1"}}"#);
    let cases: &[(&[(&str, &str)], &str)] = &[
        (&[needs], "npm install --no-package-lock"),
        (&[needs, ("package-lock.json", "")], "npm ci"),
        (
            &[needs, ("pnpm-lock.yaml", "")],
            "pnpm install --frozen-lockfile",
        ),
        (&[needs, ("yarn.lock", "")], "yarn install --pure-lockfile"),
        (
            &[needs, ("yarn.lock", ""), (".yarnrc.yml", "")],
            "yarn install --immutable",
        ),
        (&[needs, ("bun.lock", "")], "bun install --no-save"),
        (
            &[
                ("uv.lock", ""),
                ("pyproject.toml", "[dependency-groups]\ntest = []"),
            ],
            "uv sync --frozen --group test",
        ),
        (&[("poetry.lock", "")], "poetry install"),
        (&[("web/package.json", needs.1)], "cd web && npm install"),
    ];
    for (files, expected) in cases {
        let commands = setup(&project(files).path, &[]);
        assert!(
            commands.len() == 1 && commands[0].contains(expected),
            "{files:?}: {commands:?}"
        );
    }
}

#[test]
fn nothing_is_installed_where_nothing_is_needed() {
    for file in [
        ("Cargo.toml", ""),
        ("go.mod", ""),
        ("package.json", r#"{"scripts":{"test":"node --test"}}"#),
    ] {
        assert!(setup(&project(&[file]).path, &[]).is_empty(), "{file:?}");
    }
}

#[test]
fn an_npm_workspace_finds_its_own_packages() {
    if require("npm").is_none() {
        return;
    }
    let folder = project(&[
        ("package.json", r#"{"workspaces":["packages/*"]}"#),
        (
            "packages/a/package.json",
            r#"{"name":"a","version":"1.0.0"}"#,
        ),
        ("packages/a/index.js", "console.log('here')"),
    ]);
    set_up(&folder);
    assert_eq!(folder.sh("node -e 'require(\"a\")'").ok().stdout, "here\n");
    assert!(!folder.has("package-lock.json"));
}

#[test]
fn python_imports_the_worktree_though_the_users_checkout_is_installed() {
    if require("python3").is_none() {
        return;
    }
    let mut folder = project(&[
        (
            "pyproject.toml",
            "[project]\nname = 'calc'\nversion = '1'\n",
        ),
        ("src/calc/__init__.py", "WHERE = 'worktree'"),
    ]);
    // The user's active environment holds a test runner, and their own checkout in editable mode.
    let user = folder.sandbox.folder("user");
    user.sh("python3 -m venv --without-pip --system-site-packages env")
        .ok();
    let site = user
        .sh("echo env/lib/*/site-packages")
        .stdout
        .trim()
        .to_owned();
    user.write("checkout/calc/__init__.py", "WHERE = 'checkout'");
    user.write(
        &format!("{site}/__editable__.calc.pth"),
        format!("{}/checkout\n", user.path.display()),
    );
    user.write(
        &format!("{site}/runner.py"),
        "import calc\ndef main(): print(calc.WHERE)",
    );
    user.write(
        &format!("{site}/runner-1.dist-info/METADATA"),
        "Name: runner\nVersion: 1\n",
    );
    user.write(
        &format!("{site}/runner-1.dist-info/entry_points.txt"),
        "[console_scripts]\nrunner = runner:main\n",
    );
    folder.sandbox.prefer(&user.path.join("env/bin"));
    let by_user = "python3 -c 'import runner; runner.main()'";
    assert_eq!(folder.sh(by_user).ok().stdout, "checkout\n");

    set_up(&folder);
    assert_eq!(folder.sh(".venv/bin/runner").ok().stdout, "worktree\n");
    assert_eq!(folder.sh(by_user).ok().stdout, "checkout\n");
}

#[test]
fn requirements_that_pin_the_project_itself_are_installed_and_do_not_hide_it() {
    if require("python3").is_none() {
        return;
    }
    let folder = project(&[
        (
            "pyproject.toml",
            "[project]\nname = 'calc'\nversion = '2'\n",
        ),
        ("src/calc.py", "WHERE = 'worktree'"),
        (
            "requirements/dev.txt",
            "--find-links wheels\ncalc==1\nextra==1\n",
        ),
    ]);
    for name in ["calc", "extra"] {
        let wheel = folder.sandbox.folder(name);
        wheel.write(&format!("{name}.py"), "WHERE = 'released'");
        for (file, text) in [
            (
                "METADATA",
                format!("Metadata-Version: 2.1\nName: {name}\nVersion: 1\n"),
            ),
            (
                "WHEEL",
                "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n".into(),
            ),
            ("RECORD", String::new()),
        ] {
            wheel.write(&format!("{name}-1.dist-info/{file}"), text);
        }
        let pack = format!(
            "mkdir -p wheels && python3 -m zipfile -c wheels/{name}-1-py3-none-any.whl ../{name}/*"
        );
        folder.sh(&pack).ok();
    }
    set_up(&folder);
    let imports = ".venv/bin/python -c 'import calc, extra; print(calc.WHERE, extra.WHERE)'";
    assert_eq!(folder.sh(imports).ok().stdout, "worktree released\n");
}

#[test]
fn manifests_and_lockfiles_are_set_up_inputs() {
    for path in [
        "package-lock.json",
        "web/package.json",
        "uv.lock",
        "requirements-dev.txt",
        "requirements/test.txt",
    ] {
        assert!(is_setup_input(path), "{path}");
    }
    for path in [
        "src/package.rs",
        "Cargo.lock",
        "docs/requirements.md",
        "notes.txt",
    ] {
        assert!(!is_setup_input(path), "{path}");
    }
}
