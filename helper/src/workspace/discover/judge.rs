//! What a command is for, looking through package scripts, make targets and just recipes to what they run.

use std::cell::Cell;

use super::project::Project;
use super::recipes::Recipes;
use super::{Candidate, listed, node, python, words};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Test,
    Static,
    Build,
}

/// How well a command serves as the check on a developer's machine, best first.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    #[default]
    Whole,
    /// Probably right, but there may be a plainer way.
    Likely,
    /// Covers a part, or needs a tool that set-up does not bring.
    Partial,
    /// One suite among several.
    Corner,
    /// Needs a browser, a service, another toolchain or the like.
    Special,
    /// Publishes, rewrites files, watches, benchmarks, skips the tests or cannot run.
    Never,
}

#[derive(Clone, Copy, Default)]
struct Verdict {
    role: Option<Role>,
    fit: Fit,
    /// Worse where it picks one suite, as `test:site` does. A plainly named script around it is taken to add the others.
    scope: Fit,
}

const NEVER: Verdict = Verdict {
    role: None,
    fit: Fit::Never,
    scope: Fit::Whole,
};

/// Commands looked at for one candidate. This also ends scripts that call each other.
const BUDGET: usize = 300;

const TEST_RUNNERS: &str = "pytest py.test unittest nose2 nosetests trial jest vitest mocha _mocha ava tap tape uvu borp \
    jasmine qunit bats rspec phpunit pest ctest gotestsum ginkgo busted prove";
const LINTERS: &str = "eslint oxlint xo standard biome tslint stylelint tsc vue-tsc tsd svelte-check flake8 pylint mypy \
    pyright pyflakes pycodestyle ruff golangci-lint staticcheck shellcheck rubocop phpstan swiftlint";
const FORMATTERS: &str =
    "prettier black isort rustfmt gofmt goimports gofumpt autopep8 yapf dprint oxfmt";
const NEVER_PROGRAMS: &str = "sudo twine semantic-release release-it np goreleaser gh-pages vercel netlify wrangler \
    kubectl helm terraform scp ssh codecov coveralls nodemon watchexec entr watch ptw pytest-watch cargo-watch \
    chokidar onchange hyperfine asv pre-commit prek lint-staged";
const NEVER_FLAGS: &str = "--watch --watchAll --watch-all --looponfail --continuous --ui --fix --fix-only --write \
    --apply --in-place --bless --update --update-snapshot --update-snapshots --updateSnapshot --snapshot-update \
    --test-update-snapshots -update --bench -bench --benchmark-only --codspeed -fuzz --no-run --collect-only --co \
    --listTests --list -DskipTests -Dmaven.test.skip --skip-tests --version --help";
const NEVER_NAMES: &str = "publish deploy upload watch bench benchmark benchmarks fix bless update";
const SPECIAL_NAMES: &str = "e2e integration browser browsers playwright cypress selenium docker nightly miri fuzz wasm \
    android ios windows cross sanitizer sanitizers asan valgrind downstream ecosystem smoke acceptance perf release";
const TEST_NAMES: &str = "test tests spec specs unit unittest runtests";
const STATIC_NAMES: &str = "lint typecheck types tsc check checks verify validate vet clippy";

/// `command` as a check in `project`, unless it is none or must never be proposed.
pub fn candidate(project: &Project, command: &str, at_best: Fit) -> Option<Candidate> {
    let verdict = Judge {
        project,
        budget: &Cell::new(BUDGET),
        in_ci: false,
    }
    .script(command);
    let (role, fit) = (verdict.role?, verdict.fit.max(verdict.scope).max(at_best));
    (fit != Fit::Never).then(|| Candidate {
        command: command.into(),
        folder: project.folder.clone(),
        role,
        fit,
    })
}

/// What the name of a job or script says about where it can run.
pub fn fit_of_name(name: &str) -> Fit {
    if words::parts(name).any(|part| listed(SPECIAL_NAMES, part)) {
        Fit::Special
    } else {
        Fit::Whole
    }
}

impl Verdict {
    fn of(role: Role) -> Self {
        Self {
            role: Some(role),
            ..Self::default()
        }
    }

    fn and(self, other: Self) -> Self {
        Self {
            role: self.role.into_iter().chain(other.role).min(),
            fit: self.fit.max(other.fit),
            scope: self.scope.max(other.scope),
        }
    }

    fn at_best(self, fit: Fit, applies: bool) -> Self {
        if applies {
            Self {
                fit: self.fit.max(fit),
                ..self
            }
        } else {
            self
        }
    }

    /// Adds what a script's name tells. A name gives the role only where the content gave none.
    fn named(self, name: &str) -> Self {
        let says = |list| words::parts(name).any(|part| listed(list, part));
        let by_name = [
            (STATIC_NAMES, Role::Static),
            (TEST_NAMES, Role::Test),
            ("build", Role::Build),
        ];
        let by_name = by_name
            .into_iter()
            .find(|(list, _)| says(list))
            .map(|(_, role)| role);
        // A build may well check types on its way.
        let by_content = self.role.filter(|&role| {
            role == Role::Test || role == Role::Static && by_name != Some(Role::Build)
        });
        let role = by_content.or(by_name).or(self.role);
        let plain = |part| {
            [
                TEST_NAMES,
                STATIC_NAMES,
                "build ci all run only type format fmt",
            ]
            .iter()
            .any(|list| listed(list, part))
        };
        let scope = match self.role {
            _ if words::parts(name).all(plain) => Fit::Whole,
            Some(_) => Fit::Corner,
            None => Fit::Special,
        };
        Self {
            role,
            fit: self.fit.max(fit_of_name(name)),
            scope,
        }
        .at_best(Fit::Never, says(NEVER_NAMES))
    }
}

struct Judge<'a> {
    project: &'a Project,
    budget: &'a Cell<usize>,
    /// Whether the command sets `CI`, which stops some runners from watching.
    in_ci: bool,
}

impl Judge<'_> {
    fn script(&self, script: &str) -> Verdict {
        let (mut verdict, mut moved) = (Verdict::default(), None);
        for command in words::commands(script) {
            let words: Vec<&str> = command
                .words
                .iter()
                .map(|word| word.trim_matches(['(', ')']))
                .collect();
            match words[..] {
                ["cd", folder] => moved = moved.as_ref().unwrap_or(self.project).enter(folder),
                _ => {
                    verdict = verdict.and(
                        self.inside(moved.as_ref().unwrap_or(self.project))
                            .command(&words),
                    )
                }
            }
        }
        verdict
    }

    fn inside<'a>(&'a self, project: &'a Project) -> Judge<'a> {
        Judge { project, ..*self }
    }

    fn spend(&self) -> bool {
        self.budget.replace(self.budget.get().saturating_sub(1)) > 0
    }

    fn command(&self, words: &[&str]) -> Verdict {
        let Some((&path, args)) = words.split_first().filter(|_| self.spend()) else {
            return Verdict::default();
        };
        if let Some((name, value)) = path.split_once('=') {
            let rewrites = words::parts(name).any(|part| listed("UPDATE BLESS", part))
                && !listed("no 0 false", value);
            return Judge {
                in_ci: self.in_ci || name == "CI",
                ..*self
            }
            .command(args)
            .at_best(Fit::Never, rewrites || value == "overwrite");
        }
        let program = path
            .rsplit(['/', '}'])
            .next()
            .unwrap_or(path)
            .trim_end_matches(".js");
        let flags = || {
            args.iter()
                .filter(|arg| !arg.ends_with("=false"))
                .filter_map(|arg| arg.split('=').next())
        };
        let has = |list: &str| flags().any(|flag| listed(list, flag));
        let verb = args
            .iter()
            .find(|arg| !arg.starts_with(['-', '+']))
            .copied()
            .unwrap_or("");
        let after = |word: &str| {
            args.iter()
                .position(|arg| *arg == word)
                .map_or(&[][..], |at| &args[at + 1..])
        };
        let scope = if picks_a_corner(args) {
            Fit::Corner
        } else {
            Fit::Whole
        };
        let test = Verdict {
            scope,
            ..Verdict::of(Role::Test)
        };
        let (lint, build) = (Verdict::of(Role::Static), Verdict::of(Role::Build));
        let formatter = if has("--check --check-only -c --diff -d -l --list-different") {
            lint
        } else {
            NEVER
        };
        let verdict = match (program, verb) {
            ("echo" | "printf", _) => {
                return Verdict::default().at_best(Fit::Never, verb.contains("no test specified"));
            }
            ("test" | "[" | "command" | "which", _) if path == program => {
                return Verdict::default();
            }
            _ if listed(NEVER_PROGRAMS, program) => NEVER,
            (_, "publish" | "deploy" | "upload" | "push" | "bench" | "watch")
                if !listed("rm mkdir", program) =>
            {
                NEVER
            }
            ("git", "commit" | "tag") | ("changeset", "version") => NEVER,
            ("git", "clone") | ("docker" | "docker-compose" | "podman", _) => Verdict {
                fit: Fit::Special,
                ..NEVER
            },
            ("npm" | "pnpm" | "yarn" | "bun", _) => self
                .package_manager(program, args)
                .at_best(Fit::Partial, node::prefers_another(self.project, program)),
            ("run-s" | "run-p" | "npm-run-all" | "npm-run-all2" | "concurrently", _) => {
                self.several(program, args)
            }
            ("turbo" | "nx" | "lerna", _) => {
                args.iter().fold(Verdict::default(), |all, arg| match *arg {
                    "test" | "lint" | "typecheck" | "build" => all.and(self.in_workspaces(arg)),
                    _ => all.at_best(Fit::Never, listed(NEVER_NAMES, arg)),
                })
            }
            ("make" | "gmake", _) => self.make(args),
            ("just", _) => self.targets(self.project.just(), &[verb]),
            ("uv" | "poetry" | "pdm" | "pipenv", "run") => self
                .wrapped(after("run"))
                .at_best(Fit::Partial, !python::is_run_by(self.project, program)),
            ("coverage", "run") => self.wrapped(after("run")).at_best(Fit::Likely, true),
            ("bundle", "exec") => self.wrapped(after("exec")),
            ("xvfb-run", _) => self.wrapped(args).at_best(Fit::Special, true),
            _ if listed(
                "npx bunx uvx env cross-env time exec nyc c8 then do else",
                program,
            ) =>
            {
                self.wrapped(args)
            }
            _ if program.starts_with("python") && has("-m") => self.command(after("-m")),
            ("node" | "tsx", _) if has("--test") => test,
            ("node", _) if has("--run") => self.package_script(verb, &[]),
            ("sh" | "bash", _) if has("-c") => self.script(verb),
            (_, "manage.py" | "setup.py") if has("test") => {
                test.at_best(Fit::Partial, verb == "setup.py")
            }
            _ if listed("sh bash node tsx python python3 ruby", program) => self.file(verb),
            ("cargo", _) => match verb {
                "test" => test.at_best(Fit::Likely, has("--features -F --release --lib --tests")),
                "nextest" | "llvm-cov" | "tarpaulin" | "hack" if has("run test") => {
                    test.at_best(Fit::Partial, true)
                }
                "clippy" | "check" => lint,
                "fmt" => formatter,
                "build" => build,
                "fix" | "release" => NEVER,
                _ => Verdict::default(),
            }
            .at_best(
                Fit::Partial,
                has("-p --package --doc --test --example --examples --no-default-features"),
            )
            .at_best(Fit::Partial, has("--manifest-path --ignored"))
            .at_best(
                Fit::Special,
                has("--target") || args.iter().any(|arg| arg.starts_with("-Z")),
            )
            .at_best(
                Fit::Special,
                args.first().is_some_and(|arg| arg.starts_with('+')),
            ),
            ("go", "test") if has("-c") || args.iter().any(|arg| arg.ends_with("^$")) => NEVER,
            ("go", "test") => test.at_best(Fit::Partial, has("-run -tags") || !has("./...")),
            ("go", "vet") | ("deno", "lint" | "check") | ("dart" | "flutter", "analyze") => lint,
            ("go", "fmt" | "generate" | "fix") => NEVER,
            ("go" | "swift" | "dotnet", "build") => build,
            ("mvn" | "mvnw" | "gradle" | "gradlew", _) => jvm(program, args),
            ("tox" | "nox", _) => python::matrix_role(args)
                .map_or(NEVER, Verdict::of)
                .at_best(Fit::Partial, true),
            ("ruff" | "biome" | "golangci-lint" | "deno" | "dotnet" | "mix", "format" | "fmt") => {
                formatter
            }
            (_, "test")
                if listed(
                    "deno dotnet swift mix dart flutter composer rake zig sbt stack hatch",
                    program,
                ) =>
            {
                test
            }
            ("react-scripts", "test") => test.at_best(
                Fit::Never,
                !self.in_ci && !args.contains(&"--watchAll=false"),
            ),
            ("ng", "test") => test.at_best(
                Fit::Never,
                !args
                    .iter()
                    .any(|arg| listed("--watch=false --no-watch", arg)),
            ),
            ("playwright", "test") | ("cypress", "run") | ("karma", _) => {
                test.at_best(Fit::Special, true)
            }
            ("jest" | "vitest" | "mocha" | "ava" | "tsc", _) if verb == "dev" || has("-u") => NEVER,
            ("vitest" | "mocha" | "ava" | "tsc", _) if has("-w") => NEVER,
            ("rubocop", _) if has("-a -A --autocorrect") => NEVER,
            _ if listed(TEST_RUNNERS, program) => test
                .at_best(
                    Fit::Partial,
                    has("-k")
                        || after("-m")
                            .first()
                            .is_some_and(|marks| !marks.starts_with("not "))
                        || listed("ctest gotestsum ginkgo", program),
                )
                .at_best(
                    Fit::Special,
                    has("--browser --integration --e2e") || fit_of_name(verb) == Fit::Special,
                ),
            _ if listed(LINTERS, program) => lint,
            _ if listed(FORMATTERS, program) => formatter.at_best(Fit::Never, has("-w")),
            _ if path.contains('/') => self.file(path),
            _ => Verdict::default(),
        };
        verdict
            .at_best(Fit::Likely, has("--cov --coverage -coverprofile"))
            .at_best(Fit::Never, has(NEVER_FLAGS))
    }

    /// The command that a launcher starts. Which of its own options take a value is unknown, so each word is tried.
    fn wrapped(&self, args: &[&str]) -> Verdict {
        for (at, arg) in args
            .iter()
            .enumerate()
            .filter(|(_, arg)| !arg.starts_with('-'))
        {
            let verdict = self.command(&args[at..]);
            if verdict.role.is_some() || verdict.fit == Fit::Never || at == 0 && !arg.contains('=')
            {
                return verdict;
            }
        }
        Verdict::default()
    }

    /// A script of the project's own. One in shell is read; its other branches may hold anything, so only a name makes it a check.
    fn file(&self, path: &str) -> Verdict {
        if !self.project.path(path).is_file() || path.starts_with('/') {
            return Verdict::default();
        }
        let text = self.project.text(path);
        let is_shell =
            path.ends_with(".sh") || text.lines().next().is_some_and(|line| line.ends_with("sh"));
        let content = if is_shell {
            self.script(&text.replace("\\\n", " "))
        } else {
            Verdict::default()
        };
        let name = path.rsplit('/').next().unwrap_or(path);
        content.named(name.rsplit_once('.').map_or(name, |(stem, _)| stem))
    }

    fn package_manager(&self, manager: &str, args: &[&str]) -> Verdict {
        let (own, passed) = args.split_at(
            args.iter()
                .position(|arg| *arg == "--")
                .unwrap_or(args.len()),
        );
        let narrows = |arg: &&str| {
            listed(
                "--filter -F --workspace workspace --prefix -C --dir --cwd",
                arg,
            ) || manager == "npm" && *arg == "-w"
        };
        let narrowed = own
            .iter()
            .any(|arg| narrows(&arg.split('=').next().unwrap_or(arg)));
        let everywhere = own
            .iter()
            .any(|arg| listed("-r --recursive --workspaces -ws --ws workspaces", arg));
        let is_operand = |at: usize| {
            !own[at].starts_with('-') && !narrows(&own[at]) && (at == 0 || !narrows(&own[at - 1]))
        };
        let mut operands = (0..own.len()).filter(|&at| is_operand(at));
        let Some(at) = operands.find(|&at| !listed("run run-script workspaces foreach", own[at]))
        else {
            return Verdict::default();
        };
        let (name, rest) = (
            if own[at] == "t" { "test" } else { own[at] },
            &args[at + 1..],
        );
        match name {
            "exec" | "dlx" | "x" => self.wrapped(rest),
            "test" if manager == "bun" && at == 0 => Verdict::of(Role::Test),
            _ if !own.contains(&"run")
                && listed("install i ci add audit link pack config cache", name) =>
            {
                Verdict::default()
            }
            _ if everywhere || narrowed => self.in_workspaces(name).at_best(Fit::Partial, narrowed),
            _ if self.project.package()["scripts"][name].is_string() => self.package_script(
                name,
                if manager == "npm" {
                    passed.get(1..).unwrap_or_default()
                } else {
                    rest
                },
            ),
            _ if own.contains(&"--if-present") => Verdict::default(),
            _ if manager == "npm" || name == "test" => NEVER,
            _ => self.command(&args[at..]),
        }
    }

    fn package_script(&self, name: &str, passed: &[&str]) -> Verdict {
        let body = |name: &str| {
            self.project.package()["scripts"][name]
                .as_str()
                .unwrap_or("")
        };
        let is_idle = |command: &words::Simple| listed("echo exit true :", &command.words[0]);
        if words::commands(body(name)).iter().all(is_idle) {
            return Verdict::default();
        }
        let main = self.script(&format!("{} {}", body(name), passed.join(" ")));
        main.and(self.script(body(&format!("pre{name}"))))
            .and(self.script(body(&format!("post{name}"))))
            .named(name)
    }

    fn in_workspaces(&self, name: &str) -> Verdict {
        let verdicts = node::workspaces(self.project).into_iter().map(|member| {
            let placeholder = member.package()["scripts"][name]
                .as_str()
                .is_some_and(|s| s.contains("no test specified"));
            Judge {
                project: &member,
                budget: &Cell::new(self.budget.get() / 8),
                ..*self
            }
            .package_script(name, &[])
            .at_best(Fit::Never, placeholder)
        });
        verdicts.fold(Verdict::default(), Verdict::and)
    }

    /// Runners that take script names or patterns, or in `concurrently`'s case, commands too.
    fn several(&self, program: &str, args: &[&str]) -> Verdict {
        let scripts = self.project.package()["scripts"].as_object();
        let one = |arg: &&str| {
            let pattern = ["npm:", "pnpm:", "yarn:"]
                .iter()
                .find_map(|prefix| arg.strip_prefix(prefix));
            let Some(pattern) = pattern.or(Some(*arg).filter(|_| program != "concurrently")) else {
                return self.script(arg);
            };
            let matches = |name: &&String| {
                pattern
                    .split_once('*')
                    .map_or(*name == pattern, |(start, _)| name.starts_with(start))
            };
            let names = scripts
                .into_iter()
                .flat_map(|scripts| scripts.keys())
                .filter(matches);
            names
                .map(|name| self.package_script(name, &[]))
                .fold(Verdict::default(), Verdict::and)
        };
        args.iter().map(one).fold(Verdict::default(), Verdict::and)
    }

    fn make(&self, args: &[&str]) -> Verdict {
        if let Some(at) = args.iter().position(|arg| *arg == "-C") {
            let Some(project) = args
                .get(at + 1)
                .and_then(|folder| self.project.enter(folder))
            else {
                return NEVER;
            };
            return self
                .inside(&project)
                .make(&[&args[..at], &args[at + 2..]].concat());
        }
        let is_target =
            |arg: &&str| !arg.starts_with('-') && !arg.contains('=') && arg.parse::<u8>().is_err();
        let targets: Vec<&str> = args.iter().copied().filter(is_target).collect();
        self.targets(
            self.project.make(),
            if targets.is_empty() { &[""] } else { &targets },
        )
    }

    /// The empty name stands for the first target.
    fn targets(&self, recipes: &Recipes, names: &[&str]) -> Verdict {
        let one = |name: &&str| {
            let name = if name.is_empty() {
                recipes.first.as_deref().unwrap_or("")
            } else {
                name
            };
            self.recipe(recipes, name)
                .map_or(Verdict::default(), |verdict| verdict.named(name))
        };
        names.iter().map(one).fold(Verdict::default(), Verdict::and)
    }

    fn recipe(&self, recipes: &Recipes, name: &str) -> Option<Verdict> {
        let recipe = recipes.by_name.get(name).filter(|_| self.spend())?;
        let needs = recipe
            .needs
            .iter()
            .filter_map(|need| self.recipe(recipes, need));
        Some(needs.fold(self.script(&recipe.script), Verdict::and))
    }
}

/// Whether the first path among a runner's arguments is a part of the tests, other than the unit tests.
fn picks_a_corner(args: &[&str]) -> bool {
    let is_operand = |at: &usize| {
        *at == 0
            || !args[at - 1].starts_with('-')
            || listed("-s -q -v -x --allow-read", args[at - 1])
    };
    let mut paths = (0..args.len())
        .filter(is_operand)
        .map(|at| args[at])
        .filter(|arg| arg.contains('/') && !arg.starts_with('-'));
    paths.next().is_some_and(|path| {
        !words::parts(path).all(|part| listed(TEST_NAMES, part) || listed("src js ts py", part))
    })
}

/// Maven and Gradle, which take a list of goals.
fn jvm(program: &str, args: &[&str]) -> Verdict {
    let skips = args
        .windows(2)
        .any(|pair| listed("-x --exclude-task", pair[0]) && listed("test check", pair[1]));
    let goals = args.iter().filter(|arg| !arg.starts_with('-')).map(|goal| {
        let task = goal.rsplit(':').next().unwrap_or(goal);
        let lower = goal.to_lowercase();
        match task {
            _ if [
                "publish", "deploy", "release:", "upload", "apply", "jmh", "sonar",
            ]
            .iter()
            .any(|word| lower.contains(word)) =>
            {
                NEVER
            }
            "format" => NEVER,
            // This one writes to the user's own Maven repository.
            "install" => Verdict::of(Role::Test).at_best(Fit::Partial, true),
            "check" if program.starts_with("mvn") => Verdict::of(Role::Static),
            "test" | "verify" | "package" | "check" | "build" => {
                Verdict::of(Role::Test).at_best(Fit::Partial, task != *goal)
            }
            "compile" | "assemble" => Verdict::of(Role::Build),
            _ => Verdict::default(),
        }
    });
    let partial = args.iter().any(|arg| {
        arg.starts_with("-P") || arg.starts_with("-Dtest=") || listed("-pl --projects --tests", arg)
    });
    goals
        .fold(Verdict::default(), Verdict::and)
        .at_best(Fit::Partial, partial)
        .at_best(Fit::Never, skips)
}
