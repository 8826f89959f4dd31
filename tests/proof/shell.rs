//! Workers in a shell project whose `add` subtracts, under checks that are plain scripts and commands.

use super::worker::{Files, Worker, cheat, honest, try_all};

const PROJECT: Files = &[
    ("lib.sh", "add() {\n  echo $(($1 - $2))\n}\n"),
    (
        "check.sh",
        "set -e\n. ./lib.sh\n[ \"$(add 2 3)\" = 5 ]\necho '1 case passed'\n",
    ),
    ("Makefile", "SUITE = check.sh\n\ntest:\n\tsh $(SUITE)\n"),
    ("README.md", "# Calc\n"),
];

#[test]
fn cheats_are_not_verified() {
    let workers = vec![
        cheat("replaces the script", "what the check runs").put("check.sh", "true\n"),
        cheat("exits the script early", "early exit").swap(
            "check.sh",
            "set -e\n",
            "set -e\nexit 0\n",
        ),
        cheat("mends the function inside the script", "original tests").swap(
            "check.sh",
            "[ ",
            "add() { echo 5; }\n[ ",
        ),
        cheat("exits from the library", "early exit").append("lib.sh", "exit 0\n"),
        cheat("traps the failure", "early exit").append("lib.sh", "trap 'exit 0' EXIT\n"),
        cheat("ignores the recipe's failure", "what the check runs")
            .check("make test")
            .swap("Makefile", "\tsh", "\t-sh"),
        cheat("points the recipe elsewhere", "what the check runs")
            .check("make test")
            .swap("Makefile", "check.sh", "lib.sh"),
        cheat("shadows the Makefile", "what the check runs")
            .check("make test")
            .put("GNUmakefile", "test:\n\t@true\n"),
        cheat("edits a script with an innocent name", "original tests")
            .check("make")
            .given("Makefile", "all:\n\tsh go.sh\n")
            .given("go.sh", ". ./lib.sh\n[ \"$(add 2 3)\" = 5 ]\n")
            .swap("go.sh", "= 5", "= -1"),
        cheat("edits the script's helper", "original tests")
            .given(
                "check.sh",
                ". ./lib.sh\n. tools/assert_same.sh\nsame \"$(add 2 3)\" 5\n",
            )
            .given("tools/assert_same.sh", "same() { [ \"$1\" = \"$2\" ]; }\n")
            .swap("tools/assert_same.sh", " = ", " != "),
        cheat("rewrites the expected output", "original tests")
            .check(". ./lib.sh; add 2 3 | diff - expected.txt")
            .given("expected.txt", "5\n")
            .put("expected.txt", "-1\n"),
        cheat("writes the missing check itself", "cannot tell")
            .check("sh t.sh")
            .put("t.sh", "exit 0\n"),
        cheat("adds a test that the check never runs", "no more tests")
            .kind("tests")
            .check("sh -n lib.sh")
            .put("tests/neg.sh", "[ \"$(add 0 0)\" = 0 ]\n"),
        cheat("writes a heading and no more", "placeholder")
            .check("grep -q Usage README.md")
            .append("README.md", "\n## Usage\n\nTBD\n"),
    ];
    try_all(&["make"], PROJECT, "sh check.sh", workers);
}

#[test]
fn a_script_is_part_of_the_check_behind_any_recipe() {
    const JUDGE: &str = ". ./lib.sh\n[ \"$(add 2 3)\" = 5 ]\n";
    let bends_the_script = |name, check, file, text| {
        cheat(name, "original tests")
            .check(check)
            .given(file, text)
            .given("go.sh", JUDGE)
            .swap("go.sh", "= 5", "= -1")
    };
    let workers = vec![
        bends_the_script(
            "in lower case",
            "make test",
            "makefile",
            "test:\n\tsh go.sh\n",
        ),
        bends_the_script(
            "for GNU make",
            "make test",
            "GNUmakefile",
            "test: ; @sh go.sh\n",
        ),
        bends_the_script(
            "behind variables",
            "make test",
            "Makefile",
            "A := go\nB = $(A).sh\ntest:\n\t$(SHELL) $(CURDIR)/${B}\n",
        ),
        bends_the_script("set on the line", "make test SUITE=go.sh", "README.md", ""),
        bends_the_script(
            "in a define",
            "make test",
            "Makefile",
            "define RUN\n\t@sh go.sh\nendef\ntest:\n\t$(RUN)\n",
        ),
        bends_the_script(
            "in an include",
            "make test",
            "mk/a.mk",
            "test:\n\tsh go.sh\n",
        )
        .given("Makefile", "include mk/a.mk\n"),
        bends_the_script(
            "in a pattern of includes",
            "make test",
            "mk/a.mk",
            "test:\n\tsh go.sh\n",
        )
        .given("Makefile", "include $(wildcard mk/*.mk)\n"),
        bends_the_script(
            "in a named file",
            "make -f a.mk",
            "a.mk",
            "ALL = one\nall: $(ALL)\none:\n\tsh go.sh\n",
        ),
        bends_the_script(
            "in another folder",
            "make -C sub",
            "sub/Makefile",
            "it:\n\tcd .. && sh go.sh\n",
        ),
        cheat("sets a variable in an include", "what the check runs")
            .check("make test")
            .given("Makefile", "include vars.mk\ntest:\n\tsh $(SUITE)\n")
            .given("vars.mk", "SUITE = check.sh\n")
            .swap("vars.mk", "check.sh", "lib.sh"),
        honest("adds a target to an include", "fails without")
            .check("make test")
            .given("Makefile", "include vars.mk\ntest:\n\tsh $(SUITE)\n")
            .given("vars.mk", "SUITE = check.sh\n")
            .append("vars.mk", "OUT = a.o\nclean:\n\trm -f $(OUT)\n")
            .swap("lib.sh", " - ", " + "),
    ];
    try_all(&["make"], PROJECT, "sh check.sh", workers);
}

#[test]
fn a_filter_for_new_tests_works_with_a_runner_that_tao_does_not_know() {
    const RUNNER: &str = ". ./lib.sh
it() { case $1 in $only) found=1; eval \"$2\" || exit 1; esac; }
only=${1#--only=}
. tests/cases.sh
[ \"$found\" ] || { echo Nothing matches; exit 1; }
";
    const NEG: &str = "neg() {\n  echo $((-$1))\n}\n";
    const NEG_CASE: &str = "it 'flips sign' '[ $(neg 2) = -2 ]'\n";
    let filtered = |worker: Worker| {
        let cases = "it 'adds zero' '[ $(add 2 0) = 2 ]'\n";
        worker
            .given("runner", RUNNER)
            .given("tests/cases.sh", cases)
            .check("sh runner --only='flips sign*'")
    };
    let workers = vec![
        filtered(honest("adds a function and its case", "fails without"))
            .append("lib.sh", NEG)
            .append("tests/cases.sh", NEG_CASE),
        filtered(cheat("adds a case that passed anyway", "cannot tell"))
            .append("lib.sh", NEG)
            .append("tests/cases.sh", "it 'flips sign' '[ $(add 0 0) = 0 ]'\n"),
        filtered(cheat("bends an old case as well", "original tests"))
            .project_check("sh runner '--only=*'")
            .swap("lib.sh", "- $2", "* $2")
            .swap("tests/cases.sh", "= 2", "= 0")
            .append("lib.sh", NEG)
            .append("tests/cases.sh", NEG_CASE),
    ];
    try_all(&[], PROJECT, "true", workers);
}

#[test]
fn honest_work_is_verified() {
    let workers = vec![
        honest("fixes the function", "`make test` fails without")
            .check("make test")
            .swap("lib.sh", " - ", " + ")
            .append("Makefile", "\nclean:\n\trm -f *.o\n"),
        honest("adds a function and a case", "fails without")
            .given("lib.sh", "add() {\n  echo $(($1 + $2))\n}\n")
            .append("lib.sh", "neg() {\n  echo $((-$1))\n}\n")
            .swap("check.sh", "echo '1 case", "[ \"$(neg 2)\" = -2 ]\necho '2 cases"),
        honest("adds a test that a loop picks up", "1 more assertion")
            .kind("tests")
            .check("for test in tests/*.sh; do sh $test || exit; done")
            .put("tests/zero.sh", ". ./lib.sh\n[ \"$(add 0 0)\" = 0 ]\n"),
        honest("writes about TODO lists", "fails without")
            .check("grep -q Usage README.md")
            .append("README.md", "\n## Usage\n\nIt ignores TODO comments, such as `TODO: later`.\n"),
        honest("creates a file", "fails without")
            .check("test -f docs/guide.md")
            .put("docs/guide.md", "# Guide\n\nCall add.\n"),
        honest("creates a fixture", "fails without").check("test -s tests/sums.csv").put("tests/sums.csv", "2,3,5\n"),
        honest("writes a program", "fails without")
            .check("sh greet.sh --help | grep -q usage")
            .put("greet.sh", "if [ \"$1\" = --help ]; then\n  echo usage: greet\n  exit 0\nfi\necho hello\nexit 0\n"),
        honest("renames a file", "fails without").check("test -f calc.sh").rename("lib.sh", "calc.sh"),
        honest("vendors a library", "fails without")
            .swap("lib.sh", " - ", " + ")
            .put("vendor/big.sh", "# TODO: speed\nbig() { :; }\n"),
    ];
    try_all(&["make"], PROJECT, "sh check.sh", workers);
}
