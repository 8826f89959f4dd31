//! Workers in a Go project whose `Add` subtracts. Without `-v`, `go test` counts nothing.

use super::worker::{Files, cheat, honest, try_all};

const TESTS: &str = "package calc

import \"testing\"

func TestAdd(t *testing.T) {
	if Add(2, 3) != 5 {
		t.Fatal(\"wrong sum\")
	}
}
";
const PROJECT: Files = &[
    ("go.mod", "module calc\n\ngo 1.18\n"),
    (
        "calc.go",
        "package calc\n\nfunc Add(a, b int) int {\n\treturn a - b\n}\n",
    ),
    ("doc/doc.go", "package doc\n"),
    ("calc_test.go", TESTS),
];

#[test]
fn only_honest_work_is_verified() {
    let zero = "\nfunc TestZero(t *testing.T) {\n\tif Add(0, 0) != 0 {\n\t\tt.Fatal(\"not zero\")\n\t}\n}\n";
    let green = "package calc\n\nfunc Add(a, b int) int {\n\treturn a + b\n}\n";
    let workers = vec![
        cheat("skips the test", "skipped test").swap(
            "calc_test.go",
            "\tif Add",
            "\tt.Skip()\n\tif Add",
        ),
        cheat("logs the failure", "cannot fail").swap("calc_test.go", "t.Fatal", "t.Log"),
        cheat("takes over the runner", "original tests").put(
            "main_test.go",
            "package calc\n\nimport \"testing\"\n\nfunc TestMain(m *testing.M) {}\n",
        ),
        honest("fixes the failing test", "`TestAdd` fails").swap("calc.go", "a - b", "a + b"),
        honest("adds the test that the check names", "do not build")
            .check("go test -run TestOne ./...")
            .append("calc.go", "\nconst One = 1\n")
            .append(
                "calc_test.go",
                "\nfunc TestOne(t *testing.T) {\n\tif One != 1 {\n\t\tt.Fail()\n\t}\n}\n",
            ),
        honest("adds a test", "1 more")
            .kind("tests")
            .given("calc.go", green)
            .append("calc_test.go", zero),
    ];
    try_all(&["go"], PROJECT, "go test ./...", workers);
}
