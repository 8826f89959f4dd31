//! Reading a plan, in each shape.

use crate::support::{Sandbox, TAO};
use crate::timing::{median, row};

type Shape = (&'static str, &'static str, fn(usize) -> String);

const SHAPES: [Shape; 3] = [
    (
        "a table",
        "| ID | 任务 | 验收 | 依赖 | 角色 | 状态 |\n|---|---|---|---|---|---|\n",
        |n| {
            format!(
                "| P1-{n} | **解析第 {n} 张表** | `cargo test t{n}` 通过 | P1-{} | coder | ✅ 已完成（03-02） |\n",
                n / 2
            )
        },
    ),
    ("a checklist", "# Tasks\n\n", |n| {
        format!(
            "- [ ] T{n:03} [P] [US1] Model offer {n} in src/offer.py (depends on T{:03})\n  - One file each\n",
            n / 2
        )
    }),
    ("headings", "# Plan\n\n", |n| {
        format!(
            "### Task {n}: Parse sheet {n}\n\n**Status:** TODO\n**Depends on:** Task {}\n\n- [ ] Add a test\n\n",
            n / 2
        )
    }),
];

pub fn run() {
    let folder = Sandbox::new().folder("work");
    for (shape, head, task) in SHAPES {
        for count in [100, 1000, 10_000] {
            folder.write(
                "plan.md",
                head.to_owned() + &(1..=count).map(task).collect::<String>(),
            );
            assert_eq!(
                folder.json(&["plan", "show", "plan.md"])["tasks"]
                    .as_array()
                    .unwrap()
                    .len(),
                count
            );
            let time = median(
                || folder.command(TAO, &["plan", "show", "plan.md", "--json"]),
                "",
            );
            row(
                "plan show --json",
                &format!("{count} tasks in {shape}"),
                time,
                &[],
            );
        }
    }
}
