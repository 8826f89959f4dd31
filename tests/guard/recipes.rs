//! Package scripts and make targets are judged by what they run.

use serde_json::json;
use tao::model::Rule;

use super::{expect, project};
use crate::support::Sandbox;

#[test]
fn package_scripts_are_followed() {
    let scripts = json!({ "scripts": {
        "build": "rimraf dist && tsc",
        "tidy": "rm -rf src",
        "sync": "npm run build && git push",
        "all": "run-s build sync",
        "every": "npm-run-all -p 'step:*'",
        "step:two": "git push",
        "bump": "echo bumped",
        "postbump": "git push --tags",
        "vcs": "git",
        "release": "vite build --mode release",
        "deploy": "node tools/go.js",
        "again": "npm run again",
    }});
    let member = json!({ "name": "@app/web", "scripts": { "build": "git push" } }).to_string();
    let manifest = format!("\u{feff}{scripts:#}").replace('\n', "\r\n");
    let repo = Sandbox::new().repo(
        "app",
        &[
            ("package.json", &manifest),
            ("apps/web/package.json", &member),
            ("src/a", ""),
        ],
    );
    let scope = &project(&repo.path);
    expect(
        scope,
        None,
        &[
            "npm run build",
            "yarn build",
            "npm run release",
            "npm run vcs status",
            "npm run again",
        ],
    );
    expect(
        scope,
        Some(Rule::Push),
        &[
            "npm run sync",
            "pnpm all",
            "bun run bump",
            "cd src && yarn sync",
            "yarn every",
        ],
    );
    expect(
        scope,
        Some(Rule::Push),
        &[
            "npm run vcs -- push",
            "pnpm --filter web build",
            "npm --prefix apps/web run build",
        ],
    );
    expect(
        scope,
        Some(Rule::Push),
        &[
            "pnpm -r build",
            "yarn workspace @app/web build",
            "npm run sync --dry-run",
        ],
    );
    expect(
        scope,
        Some(Rule::DeleteFiles),
        &["npm run tidy", "npm run build && rm -rf dist"],
    );
    expect(scope, Some(Rule::Deploy), &["npm run deploy"]);
}

#[test]
fn make_targets_and_just_recipes_are_followed() {
    let makefile = "\
GIT ?= git
OUT := build
.PHONY: all sync
all: test
include more.mk
test: ## git push comes later
\t@echo 'then: git push'
\tfor f in $(wildcard *.c); do $(CC) -c $$f; done
clean:
\t$(RM) -r $(OUT) *.o $(EXTRA)
release:
\tcargo build --release
sync: test
\t-@cd src && \\
\t  $(GIT) push
nightly: test sync
nested: ; $(MAKE) sync
";
    let justfile = "vcs := 'git'\ntest:\n    cargo test\nsync remote='origin': test\n    {{ vcs }} push {{remote}}\n";
    let files = [
        ("Makefile", makefile),
        ("more.mk", "extra:\n\tgit push\n"),
        ("justfile", justfile),
        ("src/a.c", ""),
    ];
    let repo = Sandbox::new().repo("app", &files);
    let scope = &project(&repo.path);
    expect(
        scope,
        None,
        &[
            "make",
            "make -j 4 clean test",
            "make release",
            "make -n sync",
            "make sync GIT=echo",
            "just",
        ],
    );
    expect(
        scope,
        Some(Rule::Push),
        &[
            "make sync",
            "make nightly",
            "make nested",
            "make extra",
            "just sync upstream",
        ],
    );
    expect(
        scope,
        Some(Rule::Push),
        &["cd src && make -C .. sync", "make -f more.mk"],
    );
    expect(scope, Some(Rule::DeleteFiles), &["make clean OUT=src"]);
}
