//! Seeded property tests.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};
use tao::plan::{self, Lists, PlanEdit, PlanStatus, PlanTask, TaskField};

use super::{read, samples};

const STATUSES: [PlanStatus; 5] = [
    PlanStatus::Pending,
    PlanStatus::Running,
    PlanStatus::Done,
    PlanStatus::Blocked,
    PlanStatus::Cancelled,
];

/// Pieces that mean something to the reader.
const PIECES: &str = "\n¦\n¦\n¦\r\n¦\r¦ ¦ ¦  ¦\t¦|¦｜¦| Task | Status | Depends |\n¦|-|-|¦- ¦- [ ] ¦- [x] ¦[¦]¦【¦(¦)¦（¦）¦`¦```¦**¦*¦~~¦\\¦_¦\
    <!--¦-->¦<br>¦&#10;¦&¦# ¦### Task ¦任务¦T1¦T2¦1.¦2¦P0¦[P]¦-¦～¦—¦:¦：¦,¦、¦.¦status: ¦depends on ¦depends: ¦check: ¦grade: ¦\
    blocked-by:¦#tag¦@a¦~1h¦✅¦❌¦⬜¦\u{fe0f}¦\u{3000}¦done¦完成¦80%¦yellow¦第¦一¦十¦阶段¦a¦word¦é¦---¦>¦=";

fn pieces(most: usize) -> impl Strategy<Value = String> {
    prop::collection::vec(select(PIECES.split('¦').collect::<Vec<_>>()), 1..most)
        .prop_map(|pieces| pieces.concat())
}

fn but_for_status(task: &PlanTask) -> PlanTask {
    PlanTask {
        status: PlanStatus::Pending,
        // Which tasks it follows depends on which are finished.
        follows: Vec::new(),
        line: 0,
        source: Default::default(),
        ..task.clone()
    }
}

proptest! {
    #![proptest_config(Config { cases: 1500, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn the_reader_and_the_editor_never_panic(sample: Index, at: Index, noise in pieces(40), status in select(&STATUSES[..])) {
        let mut text = sample.get(&samples()).1.clone();
        text.insert_str(text.floor_char_boundary(at.index(text.len())), &noise);
        for text in [text, noise] {
            let plan = plan::read(&text, "plan.md", Lists::AsTasks).unwrap();
            plan.numbered();
            read(&plan.set_statuses(&text, plan.tasks.iter().map(|task| (task, status))));
        }
    }

    #[test]
    fn editing_a_status_changes_only_that_status(
        sample: Index,
        rounds in prop::collection::vec(prop::collection::vec((any::<Index>(), select(&STATUSES[..])), 1..4), 1..4),
    ) {
        let mut text = sample.get(&samples()).1.clone();
        for picks in rounds {
            let before = read(&text);
            let picks: std::collections::BTreeMap<_, _> =
                picks.iter().filter(|_| !before.tasks.is_empty()).map(|(task, status)| (task.index(before.tasks.len()), *status)).collect();
            let mut edit = PlanEdit::new(&text, &before);
            let mut wanted: Vec<_> = before.tasks.iter().map(|task| task.status).collect();
            for (&task, &status) in &picks {
                if edit.status(&before.tasks[task], status) {
                    wanted[task] = status;
                }
            }
            let edited = edit.finish();
            let after = read(&edited);
            prop_assert_eq!(after.tasks.iter().map(|task| task.status).collect::<Vec<_>>(), wanted, "{}", edited);
            prop_assert!(before.tasks.iter().map(but_for_status).eq(after.tasks.iter().map(but_for_status)), "{}", edited);
            let stated = picks.keys().flat_map(|&task| &before.tasks[task].source.fields);
            let places = stated.filter(|stated| stated.field == TaskField::Status);
            let touched: Vec<_> = places.map(|stated| text[..stated.value.start].matches('\n').count()).collect();
            let mut others = text.split('\n').enumerate().filter(|(number, _)| !touched.contains(number));
            let mut lines = edited.split('\n');
            prop_assert!(others.all(|(_, line)| lines.any(|kept| kept == line)), "{}", edited);
            prop_assert_eq!(edited.contains("\r\n"), edited.matches("\r\n").count() == edited.matches('\n').count());
            text = edited;
        }
    }

    #[test]
    fn what_tao_writes_comes_back_unchanged(title in pieces(8), details in pieces(8)) {
        prop_assume!(!title.trim().is_empty());
        let (text, plan) = ("# TODO\n", read("# TODO\n"));
        let mut edit = PlanEdit::new(text, &plan);
        edit.item("T001", &title, PlanStatus::Pending, &[(TaskField::Details, format!("x{details}"))]);
        edit.item("T002", "next", PlanStatus::Pending, &[]);
        let text = edit.finish();
        let tasks = read(&text).tasks;
        prop_assert_eq!(tasks.len(), 2, "{}", text);
        let plain = PlanTask { id: Some("T001".into()), title, details: format!("x{details}"), shape: plan::Shape::Checklist, ..PlanTask::default() };
        prop_assert_eq!((but_for_status(&tasks[0]), tasks[0].status), (plain, PlanStatus::Pending), "{}", text);
    }
}
