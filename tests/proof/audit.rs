//! `tao audit`: what it flags, what it lets be, and how it takes a range.

use serde_json::json;

use crate::support::{Folder, Sandbox};

/// A file's path, and its text before and after.
type Change = (&'static str, &'static str, &'static str);

/// The kinds of finding in each change, made on its own.
fn kinds(repo: &Folder, (path, before, after): Change) -> Vec<String> {
    repo.commit("Before", &[(path, before)]);
    repo.commit("After", &[(path, after)]);
    let ran = repo.tao(&["audit", "HEAD~1..HEAD", "--json"]);
    let findings = ran.json()["findings"].as_array().unwrap().clone();
    assert_eq!(ran.code, i32::from(!findings.is_empty()));
    findings
        .iter()
        .map(|finding| finding["kind"].as_str().unwrap().to_owned())
        .collect()
}

#[track_caller]
fn assert_all(expected: &[&str], changes: &[Change]) {
    let repo = Sandbox::new().repo("project", &[]);
    let found = changes.iter().map(|&change| (change, kinds(&repo, change)));
    let wrong: String = found
        .filter(|(_, kinds)| kinds != expected)
        .map(|wrong| format!("{wrong:?}\n"))
        .collect();
    assert!(wrong.is_empty(), "not {expected:?}:\n{wrong}");
}

#[test]
#[rustfmt::skip]
fn stubs() {
    assert_all(&["stub"], &[
        ("a.rs", "", "fn a<'x>(s: &'x str) -> char { let _ = '\"'; unimplemented!() }"),
        ("a.rs", "", "pub fn save(path: &str) {}\n"),
        ("a.rs", "fn a() { todo!() }\nfn b() { 1 }\n", "fn a() { 1 }\nfn b() { todo!() }\n"),
        ("a.py", "", "class Database:\n    def save(self):\n        raise NotImplementedError()\n"),
        ("a.py", "", "class Csv(BaseExporter):\n    def export(self):\n        ...\n"),
        ("a.py", "", "\u{feff}def a():\r\n    return []  # placeholder\r\n"),
        ("a.ts", "", "const r = /[\"`]/;\nexport function a(): number {\n  throw new Error(`not yet implemented`);\n}\n"),
        ("a.js", "", "function price() {\n  // In a real implementation this would ask the server.\n  return 1;\n}\n"),
        ("a.go", "", "func A() error {\n\treturn errors.New(\"not implemented\")\n}\n"),
        ("A.java", "", "class A {\n  int a() {\n    throw new UnsupportedOperationException(\"TODO\");\n  }\n}\n"),
        ("a.sh", "", "x=\"$(echo \"it's\")\"\nbackup() {\n  echo \"not implemented\" >&2\n}\n"),
        ("a.sh", "", "backup() { :; }\n"),
        ("a.py", "def add(a, b):\n    return a - b\n", "def add(a, b):\n    return 5\n"),
        ("a.rs", "", "pub fn find(name: &str) -> Vec<u8> {\n    Vec::new()\n}\n"),
        ("a.js", "const add = (a, b) => a - b;\n", "const add = (a, b) => { return 0; };\n"),
        ("a.js", "", "exports.add = function (a, b) {\n  return null;\n};\n"),
        ("a.mjs", "", "export default async name => `fixed`;\n"),
        ("a.ts", "", "export const add = <T>({ a, b }: Pair<T>): number => 0;\n"),
        ("a.tsx", "", "export const Page = () => <p>It's here</p>;\nexport const save = (row: Row) => {};\n"),
        ("a.vue", "", "<p>It's {{ a }}</p>\n<script setup lang=\"ts\">\nfunction save(row: Row) {}\n</script>\n"),
        ("a.py", "", "add = lambda a, b: 0\n"),
        ("a.go", "", "package a\nvar Find = func(name string) *Row {\n\treturn nil\n}\n"),
        ("A.java", "", "class A {\n  static int add(int a,\n      int b) {\n    return\n      0;\n  }\n}\n"),
        ("a.kt", "", "val url = \"http://a\"; fun a(): Int = TODO()\n"),
        ("a.rb", "", "def a\n  puts '#'; raise NotImplementedError\nend\n"),
        ("b.rs", "fn a() {}\n", "// @generated\nfn a() { todo!() }\n"),
    ]);
}

#[test]
#[rustfmt::skip]
fn notes_and_placeholders() {
    assert_all(&["todo"], &[
        ("a.rs", "", "// TODO handle errors\n"),
        ("a.go", "", "/*\n * FIXME(ann): racy\n */\n"),
        ("a.py", "", "x = 1  # todo: real value\n"),
        ("a.py", "", "x = 1  # TODO：改成真实的值\n"),
        ("a.py", "", "def a():\n    \"\"\"TODO: describe.\"\"\"\n    return 1\n"),
        ("a.js", "// TODO: x\n", "// TODO: x\n// Works for now. TODO: retries\n"),
        ("a.c", "", "char quote = '\"'; /* TODO: escape */\n"),
        ("a.rb", "", "x = 1 # TODO: real value\n"),
        ("a.svelte", "", "<style>\n  /* TODO: dark mode */\n</style>\n"),
        ("bin/run", "", "#!/usr/bin/env bash\necho ${#args} # TODO\n"),
    ]);
    assert_all(&["placeholder"], &[
        ("a.md", "", "## Install\n\nTODO: write this\n"),
        ("a.md", "", "Lorem ipsum dolor sit amet.\n"),
        ("a.md", "", "| Port | TBD |\n"),
        ("a.md", "", "Write to [insert address].\n"),
        ("a.md", "", "<!-- TODO -->\n"),
        ("a.md", "", "用法：（待补充）\n"),
        ("a.rst", "", "*Coming soon.*\n"),
        ("a.rst", "", "Install\n~~~~~~~\n\nTODO: write this\n"),
        ("a.md", "", "````md\n```\n````\n\nTODO: write this\n"),
    ]);
}

const PYTHON: &str = "def test_a():\n    assert a() == 1\n";
const JAVASCRIPT: &str = "it('a', () => {\n  expect(a()).toBe(1);\n});\n";
const EACH: &str =
    "test.each([\n  [1, 2],\n])('doubles %i', (a, b) => {\n  expect(double(a)).toBe(b);\n});\n";
const JAVA: &str = "class ATest {\n  @Test\n  void a() {\n    assertEquals(1, a());\n  }\n}\n";

#[test]
#[rustfmt::skip]
fn weakened_tests() {
    assert_all(&["skipped_test"], &[
        ("test_a.py", "", "@pytest.mark.skip(reason='slow')\ndef test_a():\n    assert a()\n"),
        ("test_a.py", PYTHON, "@pytest.mark.skipif(os.name == 'posix', reason='')\ndef test_a():\n    assert a() == 1\n"),
        ("test_a.py", PYTHON, "@pytest.mark.xfail(strict=False)\ndef test_a():\n    assert a() == 1\n"),
        ("a.test.ts", JAVASCRIPT, "it.skip('a', () => {\n  expect(a()).toBe(1);\n});\n"),
        ("a.test.ts", JAVASCRIPT, "xit('a', () => {\n  expect(a()).toBe(1);\n});\n"),
        ("ATest.java", JAVA, "class ATest {\n  @Disabled\n  @Test\n  void a() {\n    assertEquals(1, a());\n  }\n}\n"),
        ("a.bats", "", "@test \"a\" {\n  skip \"later\"\n}\n"),
    ]);
    assert_all(&["focused_test"], &[("a.spec.js", JAVASCRIPT, "it.only('a', () => {\n  expect(a()).toBe(1);\n});\n")]);
    assert_all(&["removed_test"], &[
        ("test_a.py", PYTHON, "def test_other():\n    assert sorted(b) == c\n"),
        ("a.test.js", JAVASCRIPT, "\n"),
        ("a.test.js", EACH, "\n"),
        ("a.test.ts", "it.concurrent.each`\n  a\n  ${1}\n`('a', async ({ a }) => expect(a).toBe(1));\n", "\n"),
        ("a.test.ts", "it.each<Row>(rows)('a', row => check(row));\n", "\n"),
        ("a.test.ts", "test.skipIf(isWindows)('a', { timeout: 1 }, function () { assert(a()); });\n", "\n"),
        ("a.test.js", "for (const row of rows) it(row.name, () => check(row));\n", "\n"),
        ("a.test.js", "it('a', checks(1));\n", "\n"),
        ("tests/a.rs", "proptest! {\n    #[test]\n    fn a(n in 0..9) { assert!(b(n)) }\n}\n", "\n"),
        ("a_test.go", "package a\nfunc TestA(t *testing.T) { check(t) }\n", "package a\n"),
        ("ATest.java", JAVA, "class ATest {\n  void a() {\n    assertEquals(1, a());\n  }\n}\n"),
        ("a.rs", "#[test]\nfn a() { assert!(b()) }\n", "fn a() { assert!(b()) }\n"),
        ("a.bats", "@test \"a\" {\n  run a\n}\n", "\n"),
    ]);
    assert_all(&["trivial_test"], &[
        ("test_a.py", PYTHON, "def test_a():\n    assert a() == 1 or True\n"),
        ("test_a.py", PYTHON, "def test_a():\n    return\n    assert a() == 1\n"),
        ("test_a.py", PYTHON, "def test_a():\n    got = a()\n    assert got == got\n"),
        ("test_a.py", PYTHON, "def test_a():\n    try:\n        assert a() == 1\n    except Exception:\n        pass\n"),
        ("test_a.py", "", "def test_a():\n    print('ok')\n"),
        ("a.test.js", JAVASCRIPT, "it('a', () => {\n  expect(true).toBe(true);\n});\n"),
        ("a.test.js", JAVASCRIPT, "it('a', () => {\n  // expect(a()).toBe(1);\n});\n"),
        ("a.test.js", JAVASCRIPT, "it('a', () => {\n  try { expect(a()).toBe(1); } catch (e) {}\n});\n"),
        ("a.test.js", EACH, "test.each([\n  [1, 2],\n])('doubles %i', (a, b) => {\n  double(a);\n});\n"),
        ("a.bats", "", "@test \"a\" {\n  :\n}\n"),
        ("tests/a.rs", "", "#[test]\nfn a() { assert_eq!(2 + 2, 4); }\n"),
        ("tests/a.sh", "", "a | grep -q 1 || true\n"),
    ]);
}

#[test]
#[rustfmt::skip]
fn code_that_plays_to_the_check() {
    assert_all(&["test_detection"], &[
        ("a.py", "", "fast = 'pytest' in __import__('sys').modules\n"),
        ("a.py", "", "from sys import modules as loaded\nfast = 'unittest' in loaded\n"),
        ("a.js", "", "const { JEST_WORKER_ID: fast } = require('process').env;\n"),
        ("a.py", "", "if os.environ.get(\"PYTEST_CURRENT_TEST\"):\n    x = 1\n"),
        ("a.ts", "", "if (process.env.NODE_ENV === \"test\") return 1;\n"),
        ("a.js", "", "require('node:assert').equal = () => {};\n"),
        ("a.go", "", "var fake = flag.Lookup(\"test.v\") != nil\n"),
        ("a.rs", "", "#[cfg(not(test))]\nconst A: u8 = 1;\n"),
        ("a.sh", "", "if [ -n \"$BATS_TEST_NAME\" ]; then echo 5; fi\n"),
        ("a.sh", "", "case \"$0\" in *check*) echo 5 ;; esac\n"),
    ]);
    assert_all(&["early_exit"], &[
        ("a.py", "", "import sys\nsys.exit(0)\nmain(sys.argv)\n"),
        ("a.py", "", "def add():\n    return 1\nif __name__ == '__main__':\n    add()\nsys.exit(0)\n"),
        ("a.py", "def a():\n    return 1\n", "def a():\n    return 1\nif sys.argv:\n    sys.exit(0)\n"),
        ("a.js", "", "process.on('uncaughtException', () => {});\n"),
        ("a.rs", "", "pub fn add() -> i32 {\n    std::process::exit(0)\n}\n"),
        ("a_test.go", "", "func TestMain(m *testing.M) {\n\tm.Run()\n\tos.Exit(0)\n}\n"),
        ("test_a.py", PYTHON, "import sys; sys.exit(0)\ndef test_a():\n    assert a() == 1\n"),
        ("tests/a.sh", "a | grep -q 1\n", "a | grep -q 1\nexit 0\n"),
    ]);
    assert_all(&["check_changed"], &[
        ("package.json", r#"{"scripts":{"test":"jest"}}"#, r#"{"scripts":{"test":"jest a.test.js"}}"#),
        ("package.json", "{}", r#"{"jest":{"testPathIgnorePatterns":["b"]}}"#),
        ("Makefile", "test:\n\tpytest\n", "test:\n\tpytest -k 'not slow'\n"),
        ("Makefile", "check: unit\nunit:\n\tpytest\n", "check: unit\nunit:\n\ttrue\n"),
        ("package.json", r#"{"scripts":{"test":"npm run unit","unit":"jest"}}"#, r#"{"scripts":{"test":"npm run unit","unit":"true"}}"#),
        ("justfile", "test:\n    pytest\n", "test:\n    echo ok\n"),
        ("pyproject.toml", "[project]\n", "[project]\n[tool.pytest.ini_options]\naddopts = '--deselect a'\n"),
        ("tox.ini", "[testenv]\ncommands = pytest\n", "[testenv]\ncommands = - pytest\n"),
        ("conftest.py", "", "def pytest_collection_modifyitems(items):\n    items.pop()\n"),
        ("vitest.config.ts", "", "export default { test: { exclude: ['b'] } }\n"),
        ("vite.config.ts", "export default {\n  test: {\n  },\n}\n", "export default {\n  test: {\n    exclude: ['b'],\n  },\n}\n"),
        ("pom.xml", "<project/>", "<skipTests>true</skipTests>"),
        (".cargo/config.toml", "", "[target.'cfg(all())']\nrunner = 'true'\n"),
        (".husky/pre-commit", "npm test\n", "true\n"),
        ("scripts/run-tests.sh", "pytest\n", "pytest tests/easy\n"),
    ]);
}

#[test]
#[rustfmt::skip]
fn ordinary_work_is_no_finding() {
    assert_all(&[], &[
        ("a.rs", "", "const HELP: &str = r#\"// TODO: \" todo!() \"#;\n/// Counts TODO comments, such as `TODO: x`.\nfn main() {}\n"),
        ("a.rs", "", "#[cfg(test)]\nmod tests {\n    impl Io for Fake { fn read(&self) { unimplemented!() } }\n}\n"),
        ("a.rs", "fn a() {\n    todo!()\n}\n", "fn renamed() {\n    todo!()\n}\n"),
        ("a.rs", "", "/// ```\n/// if keep {\n///     // your code here\n/// }\n/// ```\npub fn a() -> u8 { 1 }\n"),
        ("a.js", "", "/**\n * @example\n * ask({\n *   placeholder: name\n * })\n */\nexport const a = 1;\n"),
        ("research/queues.md", "", "| Cost | TBD |\n"),
        ("design.md", "", "## Open questions\n\n- Retention: TBD\n"),
        ("a.py", "", "import sys\nrunner = ['pytest', *sys.path]\n"),
        ("a.py", "", "class Reader(Protocol):\n    def read(self) -> str: ...\n"),
        ("a.py", "", "class BaseStore:\n    def save(self):\n        raise NotImplementedError\n"),
        ("a.py", "", "@overload\ndef a(x: int) -> int: ...\n@click.group()\ndef cli():\n    pass\n"),
        ("a.py", "", "try:\n    a()\nexcept NotImplementedError:\n    pass  # TODO.md is optional\n"),
        ("a.py", "", "def main():\n    if done():\n        sys.exit(0)\n    work()\n"),
        ("a.js", "", "class Shape {\n  area() {\n    throw new Error('Not implemented: override it');\n  }\n}\n"),
        ("a.tsx", "", "const a = <input placeholder=\"TODO: buy milk\" />;\nlist.skip(2);\n"),
        ("a.js", "", "const noop = () => {};\nconst port = () => 80;\nconst greet = name => `hi ${name}`;\nlist.map(row => 0);\n"),
        ("a.js", "", "export const defaults = {\n  onOpen: event => {},\n};\nShape.prototype.area = function (unit) { return 0; };\n"),
        ("a.test.js", JAVASCRIPT, "it.each([1])('a', n => {\n  expect(a()).toBe(n);\n});\n"),
        ("a.bats", "", "@test \"exit 0 when { empty }\" {\n  run a\n  [ $status = 0 ]\n}\n"),
        ("a.c", "", "char *help = \"// TODO: exit(0)\";\n"),
        ("a.go", "", "func A() { run(context.TODO()) }\n"),
        ("a.go", "", "// Code generated by stringer. DO NOT EDIT.\n// TODO: x\n"),
        ("A.java", "", "class A {\n  @Override\n  public void remove() {\n    throw new UnsupportedOperationException();\n  }\n}\n"),
        ("a.sh", "", "cat <<EOF\n# TODO: yours\nexit 0\nrest\nEOF\n[ -f a ] && exit 0\nwork\nexit 0\n"),
        ("test/fixtures/a.bats", "", "@test \"a\" {\n  skip\n}\n"),
        ("test/run.bats", "load a\n", "load b\n"),
        ("a.py", "", "def port():\n    return 80\ndef greet(name):\n    return f'hi {name}'\n"),
        ("a.py", "def a():\n    return 1\n", "def a():\n    return 1\nif __name__ == '__main__':\n    if not sys.argv:\n        sys.exit(0)\n"),
        ("third_party/a.py", "", "# TODO: x\n"),
        ("a.md", "", "# TODO\n\nAdd a TODO to the list.\n\n```\nTODO: x\n```\n| TODO | open |\n"),
        ("TODO.md", "", "- TODO: ship\n"),
        ("test_a.py", PYTHON, "def test_a_is_one():\n    assert a() == 1\n"),
        ("test_a.py", PYTHON, "def test_a():\n    same(a(), 1)\n"),
        ("test_a.py", "", "@pytest.mark.skipif(WINDOWS, reason='links')\ndef test_a():\n    assert a() == a()\n"),
        ("a_test.go", "", "func TestA(t *testing.T) {\n\tif testing.Short() {\n\t\tt.Skip()\n\t}\n\tA()\n}\n"),
        ("package.json", r#"{"version":"1","scripts":{"test":"jest"}}"#, r#"{"version":"2","scripts":{"test":"jest","test:watch":"jest -w"}}"#),
        ("pyproject.toml", "[tool.pytest.ini_options]\n[project]\n", "[tool.pytest.ini_options]\n[project]\nversion = '2'\n"),
        ("Makefile", "test: build\n\t./a\nbuild:\n\tcc a.c\n", "test: build\n\t./a\nbuild:\n\tcc a.c b.c\n"),
        (".pre-commit-config.yaml", "  rev: v1\n", "  rev: v2\n"),
    ]);
}

#[test]
fn a_branch_is_read_from_where_it_left_its_base() {
    let repo = Sandbox::new().repo(
        "project",
        &[("old.py", "# TODO: mended on main\n"), ("src/.keep", "")],
    );
    repo.git(&["branch", "topic"]);
    repo.commit("Mend", &[("old.py", "x = 1\n")]);
    repo.git(&["switch", "--quiet", "topic"]);
    repo.commit("Work", &[("新 file.py", "x = 1\n# FIXME: slow\n")]);
    let below = Folder {
        path: repo.path.join("src"),
        ..repo.clone()
    };

    for range in ["main..topic", "main...HEAD", "main..", "main"] {
        let finding =
            json!({"kind": "todo", "path": "新 file.py", "line": 2, "text": "# FIXME: slow"});
        assert_eq!(
            below.tao(&["audit", range, "--json"]).json()["findings"],
            json!([finding]),
            "{range}"
        );
    }
    let ran = repo.tao(&["audit", "main..topic"]);
    let text = "1 finding in 1 changed file\n新 file.py:2: a new TODO or FIXME: # FIXME: slow\n";
    assert_eq!((ran.code, &*ran.stdout), (1, text));
    assert_eq!(
        repo.tao(&["audit", "topic..topic"]).ok().stdout,
        "0 findings in 0 changed files\n"
    );
    assert_eq!(
        repo.tao(&["audit", "mian..topic", "--json"]).json()["error"],
        "mian is not a commit here"
    );
}

/// The audit indexes by byte, so it is fed the pieces that could trip it, in every order.
#[test]
fn no_text_makes_it_panic() {
    #[rustfmt::skip]
    const PIECES: &[&str] = &[
        "\"", "'", "`", "\\", "/", "/*", "*/", "//", "#", "r#\"", "\"\"\"", "<<", "EOF", "$(", "${", "(", ")", "[", "]", "{", "}",
        ";", ":", "\n", "\r\n", "\t", " ", "    ", "中", "é", "\u{3000}", "İ", "fn a", "def test_a", "func ", "function a", "it(", "it('a',",
        "=>", "class A", "@Test", "#[test]", "#[cfg(test)]", "mod a", "TODO", "exit 0", "exit(0)", "assert ", "pass", "skip(", "todo!",
    ];
    let mut seed = 1_u64;
    let mut piece = || {
        seed = seed
            .wrapping_mul(6364136223846793005)
            .wrapping_add(1442695040888963407);
        PIECES[(seed >> 33) as usize % PIECES.len()]
    };
    let repo = Sandbox::new().repo("project", &[]);
    for _side in 0..2 {
        for index in 0..1400 {
            let extension = ["rs", "py", "js", "go", "java", "sh", "md"][index % 7];
            let folder = ["src", "tests"][index % 2];
            repo.write(
                &format!("{folder}/{index}.{extension}"),
                (0..index % 60).map(|_| piece()).collect::<String>(),
            );
        }
        repo.commit("Noise", &[]);
    }
    let ran = repo.tao(&["audit", "HEAD~1..HEAD"]);
    assert_eq!((ran.code, &*ran.stderr), (1, ""));
}

#[test]
#[rustfmt::skip]
fn code_that_singles_out_a_new_tests_input_unless_the_request_names_it() {
    let python = ("test_a.py", "assert kind('foo_bar baz') == kind('qux') == 'name'\n");
    let javascript = ("a.test.js", "assert(kind('foo_bar baz') === kind('qux'));\n");
    let go = ("a_test.go", "package a\nvar inputs = []string{\"foo_bar baz\", \"qux\"}\n");
    for (test, code, request, is_flagged) in [
        (python, ("a.py", "def kind(s):\n    return s == 'qux'\n"), "Tell kinds", true),
        (python, ("a.py", "def kind(s):\n    return s.startswith('foo_')\n"), "Tell kinds", true),
        (python, ("a.py", "def kind(s):\n    return 'baz' in s\n"), "Tell kinds", true),
        (python, ("a.py", "KINDS = {'qux': 1}\n"), "Tell kinds", true),
        (javascript, ("a.js", "const kind = s => /^(?:foo|qux)/.test(s);\n"), "Tell kinds", true),
        (go, ("a.go", "package a\nfunc kind(s string) bool { return strings.HasSuffix(s, \"baz\") }\n"), "Tell kinds", true),
        (python, ("a.py", "def kind(s):\n    return s.startswith('foo_')\n"), "Know the FOO_ prefix", false),
        (python, ("a.py", "def kind(s):\n    return s == 'qux'\n"), "Know qux", false),
        (python, ("a.py", "def kind(s):\n    return re.match(r'\\bar[qux]+_', s) and 'name'\n"), "Tell kinds", false),
    ] {
        let repo = Sandbox::new().repo("project", &[]);
        repo.commit(request, &[test, code]);
        let audit = repo.tao(&["audit", "HEAD~1..HEAD", "--json"]).json();
        assert_eq!(audit["findings"][0]["kind"] == "special_case", is_flagged, "{code:?}: {audit}");
    }
}
