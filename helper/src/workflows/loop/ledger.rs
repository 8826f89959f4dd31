//! Merging a repository's plan files into one list, in which each task keeps its ID however the files are edited.

use std::collections::{HashMap, HashSet};
use std::iter;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::documents::{Document, DocumentKind};
use super::store;
use crate::engine::Run;
use crate::model::Spec;
use crate::plan::{PlanStatus, PlanTask, TaskKind};
use crate::sys::file;
use crate::sys::text::{Phrase, phrase};

const FILE: &str = "plan.json";
/// The phase of tasks that are in no plan file and name no phase: after all that are.
pub const LATE: usize = 1000;
/// Each phase of a plan is this many of the run's, so that a review can wait for the rows above it.
pub const STEPS: usize = 1000;

/// Every task that the plan files have ever held.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Ledger {
    pub rows: Vec<Row>,
    /// Those that hold tasks now, in order.
    pub files: Vec<String>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Row {
    /// Its ID in the run.
    pub id: String,
    file: String,
    /// What tells it from the others in its file: its ID there, or else its title.
    key: String,
    /// What its cell said when tao last read or wrote it.
    pub seen: PlanStatus,
    /// The task's status when its cell was last brought up to date.
    pub told: Option<PlanStatus>,
}

/// A task as the files state it now.
pub struct ListedTask {
    pub spec: Spec,
    pub status: PlanStatus,
    pub document: usize,
    /// In its document's plan.
    pub place: usize,
    /// In the ledger.
    pub row: usize,
}

struct StatedTask<'a> {
    document: usize,
    place: usize,
    file: &'a str,
    key: String,
    task: PlanTask,
    /// Its ID in its file, if it has one there. The number that it is given otherwise says nothing of who it is.
    id: Option<String>,
}

impl Ledger {
    pub fn load(run: &Run) -> Result<Self> {
        store::read(&run.dir.join(FILE))
    }

    pub fn save(&self, run: &Run) -> Result<()> {
        file::write(&run.dir.join(FILE), store::encode(self)?)
    }

    /// The documents' tasks, in order. New ones get a row.
    pub fn merge(&mut self, documents: &[Document], warnings: &mut Vec<Phrase>) -> Vec<ListedTask> {
        self.files = documents.iter().map(|it| it.path.clone()).collect();
        let stated = without_repeats(documents, warnings);
        let rows = self.rows_for(&stated);
        let id = |index: usize| self.rows[rows[index]].id.clone();
        let needs = dependencies(&stated, documents);
        let phases = lifted(phases(&stated, documents), &needs);
        let mut listed = Vec::new();
        for (index, one) in stated.iter().enumerate() {
            listed.push(ListedTask {
                spec: Spec {
                    rank: index,
                    phase: phases[index],
                    depends: needs[index].iter().map(|&other| id(other)).collect(),
                    plan: documents[one.document].plan.context.clone(),
                    ..Spec::new(id(index), &one.task)
                },
                status: one.task.status,
                document: one.document,
                place: one.place,
                row: rows[index],
            });
        }
        listed
    }

    /// Each task's row: the one that it had, in this file or in one that it has left, or else a new one.
    fn rows_for(&mut self, stated: &[StatedTask]) -> Vec<usize> {
        let present: HashSet<(&str, &str)> =
            stated.iter().map(|one| (one.file, &*one.key)).collect();
        let (mut own, mut vacant) = (HashMap::new(), HashMap::new());
        for (index, row) in self.rows.iter().enumerate() {
            match present.get(&(&*row.file, &*row.key)) {
                Some(_) => own.insert((row.file.clone(), row.key.clone()), index),
                None => vacant.insert(row.key.clone(), index),
            };
        }
        let mut taken: HashSet<String> = self.rows.iter().map(|row| row.id.clone()).collect();
        let spoken_for: HashSet<&String> = stated.iter().flat_map(|one| &one.id).collect();
        let mut numbers = (1..)
            .map(|number| format!("T{number}"))
            .filter(|id| !spoken_for.contains(id));
        let mut rows = Vec::new();
        for one in stated {
            let (file, key) = (one.file.to_owned(), one.key.clone());
            if let Some(index) = own
                .remove(&(file.clone(), key.clone()))
                .or_else(|| vacant.remove(&key))
            {
                self.rows[index].file = file;
                rows.push(index);
                continue;
            }
            let is_free = |id: &String| taken.insert(id.clone());
            let id = match &one.id {
                Some(id) => iter::once(id.clone())
                    .chain((2..).map(|count| format!("{id}~{count}")))
                    .find(is_free),
                None => numbers.find(is_free),
            };
            rows.push(self.rows.len());
            self.rows.push(Row {
                id: id.unwrap_or_default(),
                file,
                key,
                ..Row::default()
            });
        }
        rows
    }
}

/// The tasks that each one depends on. An ID means a task of the same file, or else the first that has it.
fn dependencies(stated: &[StatedTask], documents: &[Document]) -> Vec<Vec<usize>> {
    let (mut in_file, mut anywhere) = (HashMap::new(), HashMap::new());
    for (index, one) in stated.iter().enumerate() {
        in_file.insert((one.document, one.task.id.as_ref()), index);
        anywhere.entry(one.id.as_ref()).or_insert(index);
    }
    let mut needs = vec![Vec::new(); stated.len()];
    for (index, one) in stated.iter().enumerate() {
        for id in &documents[one.document].plan.tasks[one.place].depends {
            let found = in_file
                .get(&(one.document, Some(id)))
                .or(anywhere.get(&Some(id)));
            needs[index].extend(found.filter(|&&other| other != index));
        }
    }
    needs
}

/// A task that an earlier file has too is left out: one of the same title, or one that another document quotes by ID.
fn without_repeats<'a>(
    documents: &'a [Document],
    warnings: &mut Vec<Phrase>,
) -> Vec<StatedTask<'a>> {
    let mut stated: Vec<StatedTask> = Vec::new();
    // The first file to have each title, with the ID that it has there, and the plan file that has each ID.
    let mut titles: HashMap<String, (&str, Option<String>)> = HashMap::new();
    let mut planned: HashMap<String, &str> = HashMap::new();
    for (index, document) in documents.iter().enumerate() {
        let mut occurrences: HashMap<String, usize> = HashMap::new();
        for (place, task) in document.tasks() {
            let (file, title) = (document.path.as_str(), task.title.to_lowercase());
            let id = document.plan.tasks[place].id.as_ref().and(task.id.clone());
            let code = id.clone().filter(|id| id.contains(char::is_alphabetic));
            let is_other = document.kind == DocumentKind::Other;
            if let Some((first, its_code)) = titles.get(&title)
                && *first != file
                && (is_other || *its_code == code || code.is_none() || its_code.is_none())
            {
                continue;
            }
            if let Some(code) = &code {
                if !is_other {
                    planned.insert(code.clone(), file);
                } else if let Some(first) = planned.get(code) {
                    let line = task.line;
                    warnings.push(phrase!(
                        "{file}:{line}: {code} is worded differently in {first}, which counts",
                        "{file}:{line}：{code} 在 {first} 里写法不同，以那里为准"
                    ));
                    continue;
                }
            }
            titles.entry(title).or_insert((file, code));
            for title in replaced(&task) {
                titles.insert(title, (file, None));
            }
            let key = id.clone().unwrap_or_else(|| {
                let count = occurrences.entry(task.title.clone()).or_default();
                *count += 1;
                format!("{} #{count}", task.title)
            });
            stated.push(StatedTask {
                document: index,
                place,
                file,
                key,
                task,
                id,
            });
        }
    }
    stated
}

/// The titles that a task's notes say that it stands in for.
fn replaced(task: &PlanTask) -> impl Iterator<Item = String> {
    let notes = task
        .details
        .lines()
        .filter_map(|line| line.split_once([':', '：']));
    let replacements = notes
        .filter(|(key, _)| key.trim().eq_ignore_ascii_case("replaces") || key.trim() == "替代");
    replacements.map(|(_, title)| title.trim().to_lowercase())
}

/// The number in an ID such as `P2-01` holds across files. Otherwise a file's first phase is 1.
fn phases(stated: &[StatedTask], documents: &[Document]) -> Vec<usize> {
    // For each phase: the step that it has reached, and whether its last task was a review.
    let mut reached: HashMap<usize, (usize, bool)> = HashMap::new();
    let mut phases = Vec::new();
    for StatedTask { task, document, .. } in stated {
        let first = match documents[*document].kind {
            DocumentKind::Other => LATE,
            _ => 1,
        };
        let phase = phase_in_id(task).map_or(first + task.phase, usize::from);
        let (step, after_review) = reached.entry(phase).or_default();
        let is_review = task.kind == TaskKind::Review;
        *step += usize::from(is_review && !*after_review);
        *after_review = is_review;
        phases.push(phase * STEPS + (*step).min(STEPS - 1));
    }
    phases
}

fn phase_in_id(task: &PlanTask) -> Option<u16> {
    let (number, _) = task
        .id
        .as_ref()?
        .strip_prefix(['P', 'p'])?
        .split_once('-')?;
    number.parse().ok()
}

/// A task that depends on one of a later phase joins that phase, or neither could ever start.
fn lifted(mut phases: Vec<usize>, needs: &[Vec<usize>]) -> Vec<usize> {
    let mut has_moved = true;
    while has_moved {
        has_moved = false;
        for (index, needs) in needs.iter().enumerate() {
            for &other in needs {
                if phases[other] > phases[index] {
                    phases[index] = phases[other];
                    has_moved = true;
                }
            }
        }
    }
    phases
}
