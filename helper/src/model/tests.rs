//! Tables of events, and the state that each row must add up to.

use jiff::Timestamp;

use super::*;
use crate::plan::Grade;
use crate::sys::git::Oid;

fn run_of(workflow: Workflow, events: Vec<Event>) -> State {
    let mut state = State::new(RunHeader {
        workflow,
        checkout: "/project".into(),
        branch: "work".into(),
        base: Oid::new("base"),
        at: Timestamp::UNIX_EPOCH,
    });
    let terms = Terms {
        parallel: 2,
        ..Terms::default()
    };
    for event in [Event::Terms(terms), Event::Rehearsed]
        .into_iter()
        .chain(events)
    {
        state.apply(Timestamp::UNIX_EPOCH, event);
    }
    state
}

fn queued(id: &str, describe: impl FnOnce(&mut Spec)) -> Vec<Event> {
    let mut spec = Spec {
        id: id.into(),
        ..Spec::default()
    };
    describe(&mut spec);
    vec![Event::Queued(spec)]
}

fn plain(id: &str) -> Vec<Event> {
    queued(id, |_| {})
}

fn started(id: &str, slot: usize) -> Vec<Event> {
    vec![Event::Assigned {
        id: id.into(),
        slot,
    }]
}

fn delivered(id: &str) -> Vec<Event> {
    let attempt = Attempt {
        base: Oid::new("base"),
        commit: Oid::new("work"),
        kept: "kept".into(),
        is_empty: false,
        size: None,
        ignored: Vec::new(),
    };
    vec![Event::Delivered {
        id: id.into(),
        attempt,
    }]
}

fn landed(id: &str, reasons: Vec<Reason>) -> Vec<Event> {
    let commit = Some(Oid::new(format!("commit of {id}")));
    let landing = Landing {
        commit,
        evidence: Evidence::default(),
        reasons,
    };
    let from = Oid::new("base");
    vec![
        Event::Advancing {
            id: id.into(),
            from,
            landing,
        },
        Event::Landed { id: id.into() },
    ]
}

fn failure() -> Failure {
    Failure::Worker("it crashed".into())
}

fn blocked(id: &str) -> Vec<Event> {
    vec![Event::Blocked {
        id: id.into(),
        failure: failure(),
    }]
}

#[test]
fn a_tasks_events_give_its_status() {
    use {Outcome as O, TaskStatus as S};
    let id = || "1".to_owned();
    let doubtful = || landed("1", vec![Reason::NoAnswer]);
    let accepted = || vec![Event::Accepted { id: id() }];
    let aside = |reason| vec![Event::SetAside { id: id(), reason }];
    let demoted = vec![Event::Demoted {
        id: id(),
        reason: Reason::NoAnswer,
    }];
    let reverted = vec![Event::Reverted {
        id: id(),
        commit: Oid::new("undo"),
    }];
    let requeued = vec![Event::Requeued {
        id: id(),
        word: Some("again".into()),
    }];
    // The events after the task was queued; its status and outcome; whether the user must decide; its commits to apply.
    let table = [
        (vec![], S::Queued, O::Untouched, false, 0),
        (vec![started("1", 1)], S::Running, O::Untouched, false, 0),
        (
            vec![landed("1", vec![])],
            S::Verified,
            O::Verified,
            false,
            1,
        ),
        (
            vec![landed("1", vec![]), demoted],
            S::Confirm,
            O::Confirm,
            true,
            1,
        ),
        (vec![doubtful()], S::Confirm, O::Confirm, true, 1),
        (
            vec![doubtful(), accepted()],
            S::Accepted,
            O::Confirm,
            false,
            1,
        ),
        (
            vec![doubtful(), reverted],
            S::Cancelled,
            O::Untouched,
            false,
            0,
        ),
        (
            vec![doubtful(), requeued],
            S::Queued,
            O::Untouched,
            false,
            0,
        ),
        (vec![blocked("1")], S::Blocked, O::Blocked, true, 0),
        (
            vec![blocked("1"), accepted()],
            S::Skipped,
            O::Blocked,
            false,
            0,
        ),
        (
            vec![queued("1", |spec| spec.grade = Grade::Red)],
            S::Held,
            O::Untouched,
            true,
            0,
        ),
        (
            vec![aside(Reason::DoneByUser)],
            S::DoneByUser,
            O::Untouched,
            false,
            0,
        ),
        (
            vec![aside(Reason::HeldInPlan)],
            S::Held,
            O::Untouched,
            false,
            0,
        ),
        (
            vec![aside(Reason::Api("overloaded".into()))],
            S::Queued,
            O::Untouched,
            false,
            0,
        ),
    ];
    for (events, status, outcome, is_decision, unapplied) in table {
        let story = format!("{events:?}");
        let state = run_of(Workflow::Night, [plain("1"), events.concat()].concat());
        let task = state.task("1").unwrap();
        let found = (
            Statuses::new(&state).of(task),
            task.outcome(),
            task.needs_a_decision(),
            state.unapplied().count(),
        );
        assert_eq!(found, (status, outcome, is_decision, unapplied), "{story}");
    }
}

#[test]
fn the_scheduler_starts_what_is_ready_and_fits() {
    let after_1 = || queued("2", |spec| spec.depends = vec!["1".into()]);
    let later_phase = || queued("2", |spec| spec.phase = 1);
    let touching = |id, file: &str| queued(id, |spec| spec.files = vec![file.into()]);
    let conflicted = vec![Event::Returned {
        id: "2".into(),
        setback: Setback::Conflict(vec![]),
    }];
    let table = [
        (
            vec![plain("1"), plain("2"), plain("3")],
            vec![("1", 1), ("2", 2)],
        ),
        (
            vec![plain("1"), plain("2"), plain("3"), started("1", 1)],
            vec![("2", 2)],
        ),
        (
            vec![queued("1", |spec| spec.rank = 1), plain("2")],
            vec![("2", 1), ("1", 2)],
        ),
        (
            vec![
                plain("1"),
                plain("2"),
                plain("3"),
                started("1", 1),
                delivered("1"),
            ],
            vec![("2", 2), ("3", 3)],
        ),
        (vec![plain("1"), after_1()], vec![("1", 1)]),
        (
            vec![plain("1"), after_1(), landed("1", vec![])],
            vec![("2", 1)],
        ),
        (vec![plain("1"), after_1(), blocked("1")], vec![]),
        (vec![plain("1"), later_phase()], vec![("1", 1)]),
        (
            vec![
                plain("1"),
                later_phase(),
                blocked("1"),
                vec![Event::Accepted { id: "1".into() }],
            ],
            vec![("2", 1)],
        ),
        (
            vec![
                touching("1", "src/*.rs"),
                touching("2", "./src/a.rs"),
                touching("3", "docs"),
            ],
            vec![("1", 1), ("3", 2)],
        ),
        (
            vec![plain("1"), plain("2"), started("2", 2), conflicted],
            vec![("2", 2)],
        ),
        (vec![plain("1"), vec![Event::Rehearsing]], vec![("1", 2)]),
    ];
    for (events, expected) in table {
        let story = format!("{events:?}");
        let state = run_of(Workflow::Night, events.concat());
        let starts: Vec<_> = state
            .startable()
            .into_iter()
            .map(|(task, slot)| (task.id(), slot))
            .collect();
        assert_eq!(starts, expected, "{story}");
    }
}

#[test]
fn a_task_is_blocked_on_its_last_try() {
    let failed = || Setback::Failed(failure());
    let conflict = || Setback::Conflict(vec![]);
    let gave_up = Setback::Failed(Failure::GaveUp("no key".into()));
    // The workflow, the task's setbacks in order, and whether they block it.
    let table = [
        (Workflow::Night, vec![failed()], false),
        (Workflow::Night, vec![failed(), failed()], true),
        (Workflow::Night, vec![gave_up], true),
        (Workflow::Night, vec![conflict(), failed()], false),
        (
            Workflow::Night,
            vec![conflict(), conflict(), conflict()],
            true,
        ),
        (
            Workflow::Night,
            vec![failed(), Setback::Interrupted, Setback::ApiError],
            false,
        ),
        (Workflow::Yushio, vec![failed()], true),
        (Workflow::Yushio, vec![conflict()], true),
    ];
    for (workflow, setbacks, is_blocked) in table {
        let story = format!("{workflow:?} {setbacks:?}");
        let mut state = run_of(workflow, plain("1"));
        for setback in setbacks {
            let event = state.after(state.task("1").unwrap(), setback);
            state.apply(Timestamp::UNIX_EPOCH, event);
        }
        assert_eq!(
            state.task("1").unwrap().outcome() == Outcome::Blocked,
            is_blocked,
            "{story}"
        );
    }
}

#[test]
fn a_new_check_is_not_said_to_fail_because_the_old_one_did() {
    let terms = |check: &str| {
        Event::Terms(Terms {
            check: Some(check.into()),
            ..Terms::default()
        })
    };
    let receipt =
        r#"{"command": "old", "tree": "t", "end": {"exit": 1}, "millis": 1, "output": ""}"#;
    for (next, still_fails) in [("old", true), ("new", false)] {
        let failure = Notice::CheckAlreadyFails(serde_json::from_str(receipt).unwrap());
        let events = vec![terms("old"), Event::Noticed(failure), terms(next)];
        let state = run_of(Workflow::Loop, events);
        assert_eq!(state.failing_project_check().is_some(), still_fails);
    }
}
