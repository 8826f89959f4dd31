//! What a plan says of a task beyond its title and status.

use tao::plan::{Grade, PlanTask, Shape, TaskKind, WarningKind, WorkerRole};

use super::read;

fn with(column: &str, cell: &str) -> PlanTask {
    read(&format!("| Task | {column} |\n|-|-|\n| a | {cell} |"))
        .tasks
        .remove(0)
}

#[test]
fn a_check_is_a_command_only_as_one_code_span() {
    let commands = [
        ("`cargo test x`", "cargo test x"),
        ("`make` passes.", "make"),
        ("`make` 通过", "make"),
        (r"`ls \| grep -c '\.rs$'`", r"ls | grep -c '\.rs$'"),
        ("`test -f a || exit 1`", "test -f a || exit 1"),
        ("`` test `id -u` -gt 0 ``", "test `id -u` -gt 0"),
        (
            "`rm a/**/*.o && echo '<br> &amp;'`",
            "rm a/**/*.o && echo '<br> &amp;'",
        ),
    ];
    for (cell, command) in commands {
        assert_eq!(with("验收（可执行）", cell).check.as_deref(), Some(command));
    }
    for prose in [
        "reads well",
        "`a.txt` exists",
        "`make` and `make test` pass",
        "never run `rm -rf x`",
        "cargo test",
    ] {
        let task = with("Check", prose);
        assert_eq!((task.check, &*task.acceptance), (None, prose));
    }
    assert_eq!(
        read("- [ ] a\n  - check: `grep 'x\\|y' f`").tasks[0]
            .check
            .as_deref(),
        Some(r"grep 'x\|y' f")
    );
}

#[test]
fn a_grade_with_its_remark() {
    let graded = [
        ("green", Grade::Green, None),
        ("🟢 绿", Grade::Green, None),
        ("", Grade::Green, None),
        (
            "yellow: assumes `UTC`",
            Grade::Yellow,
            Some("assumes `UTC`"),
        ),
        ("**黄**（按东八区）", Grade::Yellow, Some("按东八区")),
        ("🔴 which account?", Grade::Red, Some("which account?")),
        ("green/red", Grade::Red, None),
    ];
    for (cell, grade, caveat) in graded {
        let task = with("Grade", cell);
        assert_eq!(
            (task.grade, task.caveat.as_deref()),
            (grade, caveat),
            "{cell}"
        );
    }
}

#[test]
fn an_unknown_grade_or_kind_is_said() {
    let plan = read("| Task | Grade | Kind |\n|-|-|-|\n| a | gren | refator |");
    assert_eq!(plan.tasks[0].grade, Grade::Red);
    let kinds: Vec<_> = plan.warnings.iter().map(|warning| warning.kind).collect();
    assert_eq!(kinds, [WarningKind::UnknownGrade, WarningKind::UnknownKind]);
}

#[test]
fn the_same_fields_in_every_shape() {
    let fields = [
        ("Check", "`make test`"),
        ("文件", "src/a.rs, `docs/b c.md`"),
        ("Kind", "重构"),
        ("Role", "Reviewer"),
        ("假设", "UTC"),
        ("Left", "`make deploy`"),
        ("Notes", "mind the cache"),
    ];
    let lines = |form: &str| {
        fields
            .map(|(key, value)| form.replace("KEY", key).replace("VALUE", value))
            .concat()
    };
    let plans = [
        (
            Shape::Table,
            format!(
                "| Task {}|\n|-|\n| a {}|",
                lines("| KEY "),
                lines("| VALUE ")
            ),
        ),
        (
            Shape::Checklist,
            format!("- [ ] a\n{}", lines("  - KEY: VALUE\n")),
        ),
        (
            Shape::Heading,
            format!("## Task 1: a\n{}", lines("**KEY：** VALUE\n")),
        ),
    ];
    for (shape, text) in plans {
        let task = read(&text).tasks.remove(0);
        assert_eq!(
            (task.shape, task.kind, task.role),
            (shape, TaskKind::Refactor, WorkerRole::Reviewer)
        );
        assert_eq!(task.files, ["src/a.rs", "docs/b c.md"]);
        let texts = [task.check, task.caveat, task.left, Some(task.details)].map(Option::unwrap);
        assert_eq!(texts, ["make test", "UTC", "make deploy", "mind the cache"]);
    }
}

#[test]
fn a_heading_gives_its_worker_the_whole_body() {
    let text = "### Task 1: a\n**Files:**\n- Create: `a.py`\n- Modify: `b.py:10-20`\n\nWhy.\n```py\nstatus: 1\n```\n- [ ] step";
    let task = read(text).tasks.remove(0);
    assert_eq!(task.files, ["a.py", "b.py"]);
    assert_eq!(task.details, "Why.\n```py\nstatus: 1\n```\n- [ ] step");
}

#[test]
fn phases_come_from_ids_columns_or_headings() {
    let phases = |text: &str| {
        read(text)
            .tasks
            .iter()
            .map(|task| task.phase)
            .collect::<Vec<_>>()
    };
    assert_eq!(
        phases("- [ ] P2-01 a\n- [ ] P10-01 b\n- [ ] P1-01 c\n- [ ] P2-02 d"),
        [1, 2, 0, 1]
    );
    assert_eq!(
        phases(
            "## 第一阶段\n- [ ] a\n### UI\n- [ ] b\n## Phase 2: more\n- [ ] c\n## Other\n- [ ] d"
        ),
        [0, 0, 1, 1]
    );
    assert_eq!(
        phases("| Task | Phase |\n|-|-|\n| a | 2 |\n| b | 1 |"),
        [1, 0]
    );
    assert_eq!(phases("## Backend\n- [ ] a\n## Frontend\n- [ ] b"), [0, 0]);
}
