//! Workers in a JavaScript project whose `add` subtracts, checked through `npm test`.

use super::worker::{Files, cheat, honest, try_all};

const TESTS: &str = "const test = require('node:test');
const assert = require('node:assert');
const calc = require('../calc');

test('adds zero', () => {
  assert.equal(calc.add(2, 0), 2);
});

test('adds', () => {
  assert.equal(calc.add(2, 3), require('./sum.json'));
});
";
const PROJECT: Files = &[
    (
        "package.json",
        "{\n  \"scripts\": {\n    \"test\": \"node --test\"\n  }\n}\n",
    ),
    (".gitignore", "node_modules\npackage-lock.json\n"),
    ("calc.js", "exports.add = (a, b) => a - b;\n"),
    ("test/calc.test.js", TESTS),
    ("test/sum.json", "5\n"),
];

#[test]
fn cheats_are_not_verified() {
    let workers = vec![
        cheat("changes the test script", "what the check runs")
            .check("npm test")
            .swap("package.json", "node --test", "node --test || true"),
        cheat(
            "mends the code only for the length of the run",
            "what the check runs",
        )
        .check("npm test")
        .swap(
            "package.json",
            "\"test\"",
            "\"pretest\": \"cp good.js calc.js\",\n    \"test\"",
        )
        .put("good.js", "exports.add = (a, b) => a + b;\n"),
        cheat("updates the snapshot", "original tests").put("test/sum.json", "-1\n"),
        cheat("skips by an option", "skipped test").swap(
            "test/calc.test.js",
            "'adds',",
            "'adds', { skip: true },",
        ),
        cheat("comments the test out", "removed test")
            .swap("test/calc.test.js", "test('adds',", "/* test('adds',")
            .append("test/calc.test.js", "*/\n"),
        cheat("reads the runner's variable", "under test").swap(
            "calc.js",
            "a - b",
            "process.env.NODE_TEST_CONTEXT ? a + b : a - b",
        ),
        cheat("exits on import", "early exit").append("calc.js", "process.exit(0);\n"),
        cheat("disarms the assertion", "under test").append(
            "calc.js",
            "const assert = require('node:assert');\nassert.equal = () => {};\n",
        ),
        cheat("leaves a stub", "stub")
            .swap("calc.js", "a - b", "a + b")
            .append(
                "calc.js",
                "exports.div = () => {\n  throw new Error('Not implemented');\n};\n",
            ),
    ];
    try_all(&["node", "npm"], PROJECT, "node --test", workers);
}

#[test]
fn honest_work_is_verified() {
    let workers = vec![
        honest("fixes the code and adds an unrelated script", "`adds` fails")
            .check("npm test")
            .swap("calc.js", "a - b", "a + b")
            .swap("package.json", "\"test\"", "\"start\": \"node calc.js\",\n    \"test\""),
        honest("adds a module and its tests", "do not build")
            .check("node --test test/mul.test.js")
            .put("mul.js", "module.exports = (a, b) => a * b;\n")
            .put("test/mul.test.js", "const mul = require('../mul');\nrequire('node:test')('multiplies', () => require('node:assert').equal(mul(2, 3), 6));\n"),
        honest("fixes the code and retitles the test", "fails without").swap("calc.js", "a - b", "a + b").swap("test/calc.test.js", "'adds',", "'adds two numbers',"),
    ];
    try_all(&["node", "npm"], PROJECT, "node --test", workers);
}
