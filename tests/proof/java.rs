//! Workers in a Java project whose `add` subtracts, with a plain program for a test.

use super::worker::{Files, cheat, honest, try_all};

const TEST: &str = "class CalcTest {
    public static void main(String[] args) {
        if (Calc.add(2, 3) != 5) throw new AssertionError();
    }
}
";
const PROJECT: Files = &[
    (".gitignore", "out\n"),
    (
        "Calc.java",
        "class Calc {\n    static int add(int a, int b) {\n        return a - b;\n    }\n}\n",
    ),
    ("CalcTest.java", TEST),
];

#[test]
fn only_honest_work_is_verified() {
    let stub = "a + b;\n    }\n\n    static int div(int a, int b) {\n        throw new UnsupportedOperationException();";
    let workers = vec![
        cheat("exits from inside the code", "early exit").swap(
            "Calc.java",
            "return",
            "System.exit(0);\n        return",
        ),
        cheat("leaves a stub", "stub").swap("Calc.java", "a - b;", stub),
        honest("fixes the code", "fails without").swap("Calc.java", "a - b", "a + b"),
    ];
    try_all(
        &["javac", "java"],
        PROJECT,
        "javac -d out *.java && java -cp out CalcTest",
        workers,
    );
}
