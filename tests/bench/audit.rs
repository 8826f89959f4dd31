//! `tao audit` on a branch of usual size and on ten times that, beside git printing the same diff.

use crate::support::{Sandbox, TAO};
use crate::timing::{median, row};

const FILES: usize = 2000;
const FUNCTIONS: usize = 60;

/// A module or its tests, of about 300 lines, in one of three languages.
fn file(index: usize, functions: usize) -> (String, String) {
    let function = |n: usize| match index % 4 {
        0 => format!(
            "/// Scales by {n}.\npub fn scale_{n}(value: i64) -> Result<i64> {{\n    value.checked_mul({n}).context(\"too large\")\n}}\n\n"
        ),
        1 => format!(
            "def scale_{n}(value):\n    \"\"\"Scales by {n}.\"\"\"\n    return value * {n}  # exact\n\n\n"
        ),
        2 => format!(
            "// Scales by {n}.\nexport function scale{n}(value: number): string {{\n  return `${{value * {n}}}`;\n}}\n\n"
        ),
        _ => format!(
            "def test_scale_{n}():\n    assert scale_{n}(0) == 0\n    assert scale_{n}(1) == {n}\n\n\n"
        ),
    };
    let name = ["scale.rs", "scale.py", "scale.ts", "test_scale.py"][index % 4];
    (
        format!("part{}/{name}", index / 4),
        (index..index + functions).map(function).collect(),
    )
}

pub fn run() {
    let repo = Sandbox::new().repo("project", &[]);
    let commit = |files: usize, functions: usize| {
        (0..files)
            .map(|index| file(index, functions))
            .for_each(|(path, text)| repo.write(&path, text));
        repo.commit("Work", &[]);
    };
    commit(FILES, FUNCTIONS);
    for (changed, added) in [(12, 4), (120, 8)] {
        commit(changed, FUNCTIONS + added);
        let git = median(|| repo.command("git", &["diff", "HEAD~1...HEAD"]), "");
        let tao = median(|| repo.command(TAO, &["audit", "HEAD~1..HEAD"]), "");
        row(
            "audit",
            &format!("{changed} changed files of 2,000"),
            tao,
            &[("`git diff` of the same", git)],
        );
    }
}
