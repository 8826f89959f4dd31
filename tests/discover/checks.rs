//! Which commands are proposed as checks, and in what order.

use super::project;

const WORKFLOW: &str = ".github/workflows/ci.yml";
const NOTHING: [&str; 0] = [];

fn checks(files: &[(&str, &str)]) -> Vec<String> {
    tao::workspace::discover::checks(&project(files).path)
}

fn workflow(steps: &[&str]) -> String {
    let steps: Vec<_> = steps
        .iter()
        .map(|step| serde_json::json!({ "run": step }))
        .collect();
    format!(
        "on: push\njobs:\n  test:\n    steps: {}\n",
        serde_json::json!(steps)
    )
}

fn package(scripts: &[(&str, &str)]) -> String {
    let scripts: std::collections::BTreeMap<_, _> = scripts.iter().copied().collect();
    serde_json::json!({ "scripts": scripts }).to_string()
}

#[test]
fn each_ecosystem_has_its_test_command_first() {
    let jest = package(&[("lint", "eslint ."), ("test", "jest")]);
    let unittest = "import unittest\nclass T(unittest.TestCase): pass\n";
    let cases: &[(&[(&str, &str)], &str)] = &[
        (&[("Makefile.PL", ""), ("t/basic.t", "")], "prove -lr t"),
        (
            &[("Rakefile", "Rake::TestTask.new"), ("Gemfile", "")],
            "bundle exec rake test",
        ),
        (&[("package.json", &jest)], "npm test"),
        (
            &[("package.json", &jest), ("pnpm-lock.yaml", "")],
            "pnpm test",
        ),
        (&[("package.json", &jest), ("yarn.lock", "")], "yarn test"),
        (&[("package.json", &jest), ("bun.lock", "")], "bun run test"),
        (
            &[
                ("package.json", r#"{"workspaces":["p/*"]}"#),
                ("p/a/package.json", &jest),
            ],
            "npm test --workspaces --if-present",
        ),
        (
            &[("package.json", &package(&[("test", "react-scripts test")]))],
            "CI=true npm run test",
        ),
        (&[("Cargo.toml", "[package]")], "cargo test"),
        (&[("Cargo.toml", "[workspace]")], "cargo test --workspace"),
        (&[("go.mod", "")], "go test ./..."),
        (
            &[("uv.lock", ""), ("pyproject.toml", "[tool.pytest]")],
            "uv run pytest",
        ),
        (
            &[
                ("poetry.lock", ""),
                ("tests/test_a.py", "def test_a(): pass"),
            ],
            "poetry run pytest",
        ),
        (&[("pytest.ini", "")], "python3 -m pytest"),
        (
            &[("tests/test_a.py", unittest)],
            "python3 -m unittest discover -s tests",
        ),
        (&[("tox.ini", "[tox]")], "tox"),
        (&[("pom.xml", "")], "mvn test"),
        (
            &[("build.gradle.kts", ""), ("gradlew", "")],
            "./gradlew test",
        ),
        (
            &[("Makefile", "all:\n\tcc a.c\ntest: all\n\t./a.out\n")],
            "make test",
        ),
        (
            &[("justfile", "test *args:\n    ./run {{args}}\n")],
            "just test",
        ),
        (
            &[("server/go.mod", ""), ("examples/Cargo.toml", "")],
            "cd server && go test ./...",
        ),
    ];
    for (files, best) in cases {
        assert_eq!(
            checks(files).first().map(String::as_str),
            Some(*best),
            "{files:?}"
        );
    }
    assert_eq!(checks(&[("README.md", "")]), NOTHING);
}

#[test]
fn ci_comes_before_the_manifest_and_tests_before_the_rest() {
    let steps = [
        "cargo build",
        "cargo fmt --check",
        "cargo test -p one",
        "cargo fetch && cargo test \\\n  --all-features",
    ];
    let found = checks(&[("Cargo.toml", ""), (WORKFLOW, &workflow(&steps))]);
    let expected = [
        "cargo test --all-features",
        "cargo test",
        "cargo test -p one",
        "cargo fmt --check",
        "cargo build",
    ];
    assert_eq!(found, expected);
}

#[test]
fn the_whole_suite_comes_before_a_corner_that_ci_runs() {
    let scripts = package(&[
        ("test", "mocha test/core/*.js"),
        ("test:site", "mocha site"),
        ("test:e2e", "mocha e2e"),
    ]);
    for step in [
        "npm run test:site",
        "npm run test:e2e",
        "cd docs && pytest",
        "python -m unittest discover -s tools/bot",
        "deno test test/deno",
    ] {
        let found = checks(&[
            ("package.json", &scripts),
            ("docs/a.py", ""),
            (WORKFLOW, &workflow(&[step])),
        ]);
        assert_eq!(found[0], "npm test", "{step}");
    }
}

#[test]
fn gitlab_and_travis_are_read_as_people_save_them() {
    let gitlab = "\u{feff}.base:\r\n  before_script: [cd api]\r\nunit:\r\n  extends: .base\r\n  script:\r\n    - pytest -q\r\n";
    assert_eq!(
        checks(&[(".gitlab-ci.yml", gitlab), ("api/a.py", "")]),
        ["cd api && pytest -q"]
    );
    assert_eq!(
        checks(&[(".travis.yml", "script: go test -race ./...")]),
        ["go test -race ./..."]
    );
}

#[test]
fn a_step_that_is_not_a_check_is_never_proposed() {
    for step in [
        "cargo publish",
        "./gradlew check publish",
        "mvn verify deploy",
        "cargo fmt",
        "cargo clippy --fix",
        "golangci-lint fmt",
        "ruff check --fix .",
        "npx prettier --write .",
        "npx jest -u",
        "INSTA_UPDATE=always cargo test",
        "npx jest --watchAll",
        "npx vitest watch",
        "cargo bench",
        "go test -bench=. ./...",
        "mvn package -DskipTests",
        "./gradlew build -x test",
        "cargo test --no-run",
        "cargo test --features ${{ matrix.features }}",
        "pytest $ARGS",
        "pip install pytest",
        "echo pytest",
        "# pytest",
        "git clone https://example.com/other\ncd other\ncargo test",
        "cd .. && cargo test",
        "cat <<EOF\npytest\nEOF",
    ] {
        assert_eq!(checks(&[(WORKFLOW, &workflow(&[step]))]), NOTHING, "{step}");
    }
}

#[test]
fn steps_in_another_repository_are_left_out() {
    let steps = "jobs:\n  a:\n    steps:\n    - uses: actions/checkout@v4\n      with: {repository: other/app}\n    - run: pytest\n";
    assert_eq!(checks(&[(WORKFLOW, steps)]), NOTHING);
}

#[test]
fn scripts_and_targets_are_judged_by_what_they_run() {
    for scripts in [
        &[("test", r#"echo "Error: no test specified" && exit 1"#)][..],
        &[("test", "jest --watch")],
        &[("test", "npm run tidy && jest"), ("tidy", "eslint --fix .")],
        &[
            ("test", "run-s test:*"),
            ("test:a", "jest"),
            ("test:b", "prettier -w ."),
        ],
        &[("test", "jest"), ("posttest", "npm publish")],
    ] {
        let files = [
            ("package.json", &*package(scripts)),
            (WORKFLOW, &workflow(&["npm test"])),
        ];
        assert_eq!(checks(&files), NOTHING, "{scripts:?}");
    }
    let make = "GO ?= go\ntest: tidy\n\t$(GO) test ./...\ntidy:\n\t@$(GO) fmt ./...\ncheck:\n\t$(GO) test ./...\n";
    assert_eq!(checks(&[("Makefile", make)]), ["make check"]);
    assert_eq!(
        checks(&[("justfile", "test: ship\n  cargo test\nship:\n  git push\n")]),
        NOTHING
    );
}

#[test]
fn scripts_that_call_each_other_end() {
    let scripts = package(&[
        ("test", "npm run a && npm run a"),
        ("a", "npm test && npm test"),
    ]);
    assert_eq!(
        checks(&[
            ("package.json", &scripts),
            ("Makefile", "a: b b\nb: a a\nlint: a")
        ])
        .len(),
        2
    );
}

#[test]
fn tests_that_load_built_files_get_a_build_first() {
    let scripts = package(&[("build", "tsup"), ("test", "mocha")]);
    let files = [
        ("package.json", &*scripts),
        (".gitignore", "/dist\n"),
        ("test/a.js", "require('../dist')"),
    ];
    assert_eq!(checks(&files)[0], "npm run build && npm test");
    assert_eq!(checks(&files[..2])[0], "npm test");
}

#[test]
fn the_gates_are_the_static_checks_that_any_workflow_enforces() {
    let style = "on: pull_request
jobs:
  style:
    steps:
      - run: cargo fmt --check && cargo clippy -- -D warnings
      - run: mypy || true
      - { run: pylint src, continue-on-error: true }
      - { uses: astral-sh/ruff-action@v3, with: { args: format --check } }
      - run: prettier --write .
";
    let hooks = "repos:
  - hooks:
      - { id: ruff-check, args: [--fix, --select=E] }
      - { id: black, stages: [manual] }
      - { id: types, entry: tsc --noEmit, pass_filenames: false }
      - { id: end-of-file-fixer }
";
    let folder = project(&[
        (WORKFLOW, &workflow(&["cargo test", "cargo fmt --check"])),
        (".github/workflows/style.yml", style),
        (".pre-commit-config.yaml", hooks),
    ]);
    assert_eq!(
        tao::workspace::discover::gates(&folder.path),
        [
            "cargo fmt --check",
            "cargo clippy -- -D warnings",
            "ruff format --check",
            "ruff check --no-fix '--select=E'",
            "tsc --noEmit"
        ]
    );
    let two = project(&[("api/go.mod", ""), ("web/Cargo.toml", "")]);
    assert_eq!(
        tao::workspace::discover::gates(&two.path),
        ["cd web && cargo test"]
    );
}

#[test]
fn a_cmake_switch_for_the_tests_is_turned_on_once_whether_or_not_it_is_declared() {
    for declaration in ["", "option(ENABLE_TESTS \"Build them\" OFF)\n"] {
        let lists =
            format!("project(a)\n{declaration}if(ENABLE_TESTS)\nenable_testing()\nendif()\n");
        let found = checks(&[("CMakeLists.txt", &lists)]);
        assert!(
            found[0].starts_with("cmake -B build-tao -DENABLE_TESTS=ON && "),
            "{found:?}"
        );
    }
}
