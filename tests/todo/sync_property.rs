//! Any interleaving of edits on both sides, with syncs that fail at any call, converges with no loss or duplicate.

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use super::reminders::{Fault, Reminders};
use super::{LIST, todo, todos};
use crate::support::{Folder, Sandbox};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Side {
    Here,
    There,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Act {
    Add,
    Close,
    Reopen,
    Rename,
    Raise,
    Delete,
}

#[derive(Debug, Clone)]
enum Step {
    Edit(Side, Act, usize),
    Sync {
        pull: bool,
        fault: Option<(usize, Fault)>,
    },
}

/// An item keeps its key, the first word of its title, through every rename.
#[derive(Debug, Clone, PartialEq)]
struct Item {
    title: String,
    closed: bool,
    high: bool,
}

fn steps() -> impl Strategy<Value = Vec<Step>> {
    use Act::*;
    let edit = (
        select(&[Side::Here, Side::There][..]),
        select(&[Add, Add, Close, Reopen, Rename, Raise, Delete][..]),
        0..4usize,
    );
    let fault = (
        0..7usize,
        select(&[Fault::Before, Fault::After, Fault::Kill, Fault::Empty][..]),
    );
    let fault =
        prop_oneof![1 => Just(None), 1 => Just(Some((0, Fault::Empty))), 4 => fault.prop_map(Some)];
    let step = prop_oneof![
        3 => edit.prop_map(|(side, act, pick)| Step::Edit(side, act, pick)),
        2 => (prop::bool::weighted(0.1), fault).prop_map(|(pull, fault)| Step::Sync { pull, fault }),
    ];
    prop::collection::vec(step, 8..30)
}

/// What one side holds, each item with its ID there.
fn items(side: Side, project: &Folder, reminders: &Reminders) -> Vec<(String, Item)> {
    let text = |value: &serde_json::Value| value.as_str().unwrap().to_owned();
    match side {
        Side::Here => (todos(project).iter())
            .map(|todo| {
                let closed = todo["status"] == "done" || todo["status"] == "cancelled";
                (
                    text(&todo["id"]),
                    Item {
                        title: text(&todo["title"]),
                        closed,
                        high: todo["priority"] == "high",
                    },
                )
            })
            .collect(),
        Side::There => (reminders.phone().reminders.iter())
            .map(|it| {
                (
                    it.id.clone(),
                    Item {
                        title: it.title.clone(),
                        closed: it.completed,
                        high: it.priority == "high",
                    },
                )
            })
            .collect(),
    }
}

fn key(item: &Item) -> String {
    item.title.split(' ').next().unwrap().to_owned()
}

/// Does one edit, and returns the item as the user left it.
fn edit(
    side: Side,
    act: Act,
    pick: usize,
    stamp: usize,
    project: &Folder,
    reminders: &Reminders,
) -> Option<Item> {
    let (id, mut item) = if act == Act::Add {
        (
            String::new(),
            Item {
                title: format!("-项{stamp} | new"),
                closed: false,
                high: false,
            },
        )
    } else {
        let all = items(side, project, reminders);
        let (id, item) = all.get(pick % all.len().max(1))?.clone();
        // Until the next sound listing, a retried add can stand twice. Editing both is two items' worth of work.
        (all.iter()
            .filter(|(_, other)| key(other) == key(&item))
            .count()
            == 1)
            .then_some((id, item))?
    };
    match act {
        Act::Close | Act::Delete => item.closed = true,
        Act::Reopen => item.closed = false,
        Act::Rename => item.title = format!("{} v{stamp}", key(&item)),
        Act::Raise => item.high = true,
        Act::Add => {}
    }
    let command = |args: &[&str]| drop(todo(project, args));
    match (side, act) {
        (Side::Here, Act::Add) => command(&["add", &item.title]),
        (Side::Here, Act::Close) => command(&["done", &id]),
        (Side::Here, Act::Reopen) => command(&["edit", &id, "--status", "pending"]),
        (Side::Here, Act::Rename) => command(&["edit", &id, "--title", &item.title]),
        (Side::Here, Act::Raise) => command(&["edit", &id, "--priority", "high"]),
        (Side::Here, Act::Delete) => {
            let text = project.read(LIST);
            let kept: Vec<_> = text
                .trim_end()
                .split("\n- [")
                .filter(|block| !block.contains(&format!("] {id} ")))
                .collect();
            project.write(LIST, kept.join("\n- [") + "\n");
        }
        (Side::There, Act::Add) => drop(reminders.phone().add(&item.title)),
        (Side::There, Act::Delete) => reminders
            .phone()
            .reminders
            .retain(|reminder| reminder.id != id),
        (Side::There, _) => {
            let mut phone = reminders.phone();
            let reminder = phone
                .reminders
                .iter_mut()
                .find(|reminder| reminder.id == id)
                .unwrap();
            (reminder.title, reminder.completed) = (item.title.clone(), item.closed);
            reminder.priority = if item.high { "high" } else { "none" }.to_owned();
            reminder.modified = jiff::Timestamp::now();
        }
    }
    Some(item)
}

proptest! {
    #![proptest_config(Config {
        cases: std::env::var("PROPTEST_CASES").map_or(40, |cases| cases.parse().unwrap()),
        rng_seed: RngSeed::Fixed(6),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn edits_and_failing_syncs_converge(steps in steps()) {
        let mut sandbox = Sandbox::new();
        let reminders = Reminders::install(&mut sandbox);
        let project = sandbox.folder("project");
        let mut edits: BTreeMap<String, Vec<(Side, Act, Item)>> = BTreeMap::new();
        for (stamp, step) in steps.into_iter().enumerate() {
            match step {
                Step::Edit(side, act, pick) => {
                    if let Some(item) = edit(side, act, pick, stamp, &project, &reminders) {
                        edits.entry(key(&item)).or_default().push((side, act, item));
                    }
                }
                Step::Sync { pull, fault } => {
                    reminders.phone().fault = fault;
                    let ran = project.tao(&["todo", "sync", if pull { "--pull" } else { "--json" }]);
                    prop_assert!(ran.code == 0 || (fault.is_some() && ran.code <= 1), "{:?}", ran);
                    reminders.phone().fault = None;
                }
            }
        }
        // An empty listing proves nothing, so the list must hold something for deletions to be believed.
        reminders.phone().add("anchor");
        todo(&project, &["sync"]);
        let again = todo(&project, &["sync"]);
        prop_assert!(again["pulled"][0].is_null() && again["pushed"][0].is_null(), "one sound sync was not enough: {}", again);

        let [here, there] = [Side::Here, Side::There].map(|side| items(side, &project, &reminders));
        for (wanted, edits) in edits {
            let [here, there] = [&here, &there].map(|side| side.iter().map(|(_, item)| item).filter(|item| key(item) == wanted).collect::<Vec<_>>());
            let did = |act| edits.iter().any(|(_, done, _)| *done == act);
            let story = format!("{edits:?}\nhere {here:?}\nthere {there:?}");
            prop_assert!(here.len() <= 1 && there.len() <= 1, "a duplicate: {}", story);
            match (here.first(), there.first()) {
                (Some(here), Some(there)) => prop_assert_eq!(here, there, "{}", story),
                (Some(only), None) | (None, Some(only)) => prop_assert!(only.closed, "it never crossed: {}", story),
                (None, None) => prop_assert!(did(Act::Delete), "it was lost: {}", story),
            }
            let Some(item) = here.first().or(there.first()) else { continue };
            prop_assert!(!item.closed || did(Act::Close) || did(Act::Delete), "nobody closed it: {}", story);
            if !did(Act::Delete) {
                prop_assert_eq!(item.high, did(Act::Raise), "{}", story);
                prop_assert_eq!(item.title.ends_with("new"), !did(Act::Rename), "{}", story);
                prop_assert!(item.closed || !did(Act::Close) || did(Act::Reopen), "a completion was lost: {}", story);
            }
            if edits.iter().all(|(side, ..)| *side == edits[0].0) {
                let (_, _, last) = edits.last().unwrap();
                prop_assert!(*item == last || (did(Act::Delete) && item.closed), "an edit was undone: {}", story);
            }
        }
    }
}
