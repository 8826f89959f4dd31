//! What a file is for, judged by its path.

use super::scan::ends_with_any;
use super::source::Syntax;

const TEST_FOLDERS: &[&str] = &[
    "test",
    "tests",
    "__tests__",
    "spec",
    "e2e",
    "__mocks__",
    "__snapshots__",
];
const FIXTURE_FOLDERS: &[&str] = &["testdata", "test_data", "fixtures", "__fixtures__"];
/// These name what tests compare with, but in the name of code they mean something else.
const EXPECTATIONS: &[&str] = &[
    "snap",
    "snapshot",
    "snapshots",
    "golden",
    "expected",
    "approved",
    "baseline",
    "baselines",
    "want",
];
const CHECK_WORDS: &[&str] = &[
    "test",
    "tests",
    "runtests",
    "selftest",
    "check",
    "checks",
    "verify",
    "validate",
    "assert",
    "prove",
    "smoke",
    "accept",
    "acceptance",
    "ci",
];

const VENDORED_FOLDERS: &[&str] = &[
    "vendor",
    "vendored",
    "_vendor",
    "node_modules",
    "third_party",
    "third-party",
    "thirdparty",
    "3rdparty",
    "bower_components",
    "site-packages",
    ".yarn",
];
const GENERATED_FOLDERS: &[&str] = &["dist", "generated", "__generated__"];
const GENERATED_ENDINGS: &[&str] = &[
    ".min.js",
    ".bundle.js",
    ".pb.go",
    "_pb2.py",
    "_pb2_grpc.py",
    "_gen.go",
    ".gen.go",
    ".gen.ts",
    "_generated.go",
];

const DATA_EXTENSIONS: &[&str] = &[
    "png", "jpg", "jpeg", "gif", "webp", "svg", "ico", "pdf", "zip", "gz", "tar", "jar", "bin",
    "wasm", "mp3", "mp4", "woff", "woff2", "ttf", "lock", "csv", "parquet", "sqlite", "db", "map",
];

/// Code in these is not what the tests are for.
const SIDE_FOLDERS: &[&str] = &[
    "example",
    "examples",
    "doc",
    "docs",
    "bench",
    "benches",
    "benchmark",
    "benchmarks",
    "fuzz",
];
const PLATFORM_ENDINGS: &[&str] = &["_windows.go", "_darwin.go", "_plan9.go"];
/// Prose that goes without an extension, or with `.txt`.
const NOTICES: &[&str] = &[
    "README",
    "LICENSE",
    "COPYING",
    "NOTICE",
    "AUTHORS",
    "CHANGELOG",
    "CHANGES",
    "HISTORY",
    "NEWS",
];

const MANIFESTS: &[&str] = &[
    "Cargo.toml",
    "package.json",
    "package-lock.json",
    "pnpm-lock.yaml",
    "pyproject.toml",
    "setup.cfg",
    "go.mod",
    "go.sum",
    "pom.xml",
    "build.gradle",
    "build.gradle.kts",
    ".gitignore",
];

const CI_FOLDERS: &[&str] = &[
    ".github/workflows/",
    ".github/actions/",
    ".gitea/workflows/",
    ".forgejo/workflows/",
    ".gitlab/ci/",
    ".circleci/",
    ".buildkite/",
    ".woodpecker/",
    ".azure-pipelines/",
    ".teamcity/",
    ".semaphore/",
    ".ci/",
];
/// Compared without the ending `.yml` or `.yaml`.
const CI_FILES: &[&str] = &[
    ".gitlab-ci",
    ".travis",
    ".drone",
    ".cirrus",
    ".woodpecker",
    "appveyor",
    ".appveyor",
    "azure-pipelines",
    "bitbucket-pipelines",
    "cloudbuild",
    "buildspec",
    "codemagic",
    "bitrise",
    "Jenkinsfile",
];

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

pub fn stem(path: &str) -> &str {
    file_name(path)
        .rsplit_once('.')
        .map_or(file_name(path), |(stem, _)| stem)
}

pub fn extension(path: &str) -> &str {
    file_name(path)
        .rsplit_once('.')
        .map_or("", |(_, extension)| extension)
}

/// `None` when it leads out of the project.
pub fn join(folder: &str, relative: &str) -> Option<String> {
    let mut parts = Vec::new();
    for part in folder.split('/').chain(relative.split('/')) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()?),
            part => parts.push(part),
        }
    }
    Some(parts.join("/"))
}

/// Whether a folder at any depth above the file has one of these names.
pub fn is_in_folder(path: &str, folders: &[&str]) -> bool {
    path.rsplit('/').skip(1).any(|folder| {
        folders
            .iter()
            .any(|known| known.eq_ignore_ascii_case(folder))
    })
}

/// Whether a path lies below a folder. The top folder is "".
pub fn is_inside(path: &str, folder: &str) -> bool {
    folder.is_empty()
        || path
            .strip_prefix(folder)
            .is_some_and(|rest| rest.starts_with('/'))
}

/// A test, or what tests compare with: a snapshot, a fixture.
pub fn is_test(path: &str) -> bool {
    if is_fixture(path) {
        return true;
    } else if is_prose(path) {
        return is_in_folder(path, TEST_FOLDERS)
            && !is_in_folder(path, &["spec"])
            && stem(path) != "README";
    }
    let is_expectation = || {
        path.split(['/', '_', '-', '.'])
            .any(|word| EXPECTATIONS.contains(&word))
    };
    is_in_folder(path, TEST_FOLDERS)
        || is_named_as_test(path)
        || (!Syntax::of(path, "").is_code() && is_expectation())
}

/// Input for tests, which may be as broken as they need.
pub fn is_fixture(path: &str) -> bool {
    is_in_folder(path, FIXTURE_FOLDERS)
}

/// Whether the name alone would make a runner pick the file up.
pub fn is_named_as_test(path: &str) -> bool {
    let (stem, extension) = (stem(path), extension(path));
    if matches!(extension, "java" | "kt" | "cs" | "swift" | "php" | "scala") {
        let prefixed = stem
            .strip_prefix("Test")
            .is_some_and(|rest| !rest.starts_with(char::is_lowercase));
        return prefixed || stem.ends_with("Test") || stem.ends_with("Tests");
    }
    let words: Vec<&str> = stem.split(['_', '-', '.']).collect();
    let says_test = |word: &str| matches!(word, "test" | "tests");
    match (extension, &words[..]) {
        ("go", _) => stem.ends_with("_test"),
        ("bats", _) | ("py", ["conftest"]) | (_, ["jest" | "vitest", "setup"] | ["setupTests"]) => {
            true
        }
        ("toml" | "yml" | "yaml" | "ini" | "cfg", _) | (_, ["tsconfig", ..]) => false,
        (_, [_, .., "spec"]) => extension == "rb" || stem.ends_with(".spec"),
        _ => says_test(words[0]) || says_test(words[words.len() - 1]),
    }
}

/// Whether a script, make target or npm script is named for judging other code.
pub fn is_named_as_check(name: &str) -> bool {
    name.split(['_', '-', '.', ':']).any(|word| {
        CHECK_WORDS
            .iter()
            .any(|known| known.eq_ignore_ascii_case(word))
    })
}

/// Markdown and its like.
pub fn is_prose(path: &str) -> bool {
    match extension(path) {
        "" | "txt" | "TXT" => NOTICES.contains(&stem(path)),
        _ => is_document(path),
    }
}

/// Code that a project's tests can be expected to run, unlike its examples and build scripts.
pub fn is_tested_source(path: &str) -> bool {
    let configures = stem(path).ends_with(".config")
        || file_name(path).starts_with('.')
        || matches!(file_name(path), "setup.py" | "noxfile.py");
    Syntax::of(path, "").is_code()
        && !configures
        && !is_foreign(path)
        && !is_beside_the_product(path)
        && !is_in_folder(path, &["migrations"])
        && !ends_with_any(path, PLATFORM_ENDINGS)
}

/// An example, a benchmark or a file of type declarations. No user's program runs it.
pub fn is_beside_the_product(path: &str) -> bool {
    // Below `src`, such a name is a package's, as in `com/example`.
    is_in_folder(path.split("src/").next().unwrap_or(path), SIDE_FOLDERS)
        || ends_with_any(path, &[".d.ts", ".pyi"])
        || stem(path).ends_with(".bench")
}

/// Prose, or a `.txt` file, which may also be data.
pub fn is_document(path: &str) -> bool {
    Syntax::of(&file_name(path).to_lowercase(), "") == Syntax::Document
}

/// Lists dependencies, which tests may need more of.
pub fn is_manifest(path: &str) -> bool {
    MANIFESTS.contains(&file_name(path))
        || extension(path) == "lock"
        || file_name(path).starts_with("requirements")
}

/// A package manager writes it.
pub fn is_lockfile(path: &str) -> bool {
    let endings = [
        ".lock",
        "-lock.json",
        "-lock.yaml",
        "shrinkwrap.json",
        "go.sum",
    ];
    endings.iter().any(|ending| path.ends_with(ending))
}

/// Media, an archive, a table or a lockfile: nothing to read as text.
pub fn is_data(path: &str) -> bool {
    DATA_EXTENSIONS.contains(&extension(path))
}

/// What a person reads or looks at, and no program is built from.
pub fn is_document_or_data(path: &str) -> bool {
    (is_document(path) || is_data(path)) && !is_manifest(path)
}

/// A copy of another project's code.
pub fn is_vendored(path: &str) -> bool {
    is_in_folder(path, VENDORED_FOLDERS)
}

/// Vendored or generated: nobody here wrote it.
pub fn is_foreign(path: &str) -> bool {
    is_vendored(path)
        || is_in_folder(path, GENERATED_FOLDERS)
        || GENERATED_ENDINGS
            .iter()
            .any(|ending| path.ends_with(ending))
}

pub fn is_ci(path: &str) -> bool {
    let name = file_name(path);
    let bare = name
        .strip_suffix(".yml")
        .or_else(|| name.strip_suffix(".yaml"));
    CI_FOLDERS.iter().any(|folder| path.starts_with(folder))
        || (!is_test(path)
            && (name == "Jenkinsfile" || bare.is_some_and(|bare| CI_FILES.contains(&bare))))
}
