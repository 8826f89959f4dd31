//! Merging a repository's plan files into one list, in which each task keeps its ID however the files are edited.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};

use super::documents::{Document, DocumentKind};
use super::wording;
use crate::model::Spec;
use crate::plan::{PlanStatus, PlanTask, TaskKind, WorkerRole};
use crate::sys::text::Phrase;

/// The phase of tasks that are in no plan file and name no phase: after all that are.
pub const LATE: usize = 1000;
/// Each phase of a plan is this many of the run's, so that a review can wait for the rows above it.
pub const STEPS: usize = 1000;

/// Every task that the plan files have ever held.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Ledger {
    pub rows: Vec<Row>,
    /// Those that hold tasks now, in order.
    pub files: Vec<String>,
    /// The newest entry of HEAD's reflog when they were last read.
    #[serde(default)]
    pub reflog: String,
    /// What git's index said of them then.
    #[serde(default)]
    pub index: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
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
    /// No file had it at the last reading.
    #[serde(default)]
    pub is_gone: bool,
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
    has_id: bool,
}

impl StatedTask<'_> {
    fn own_id(&self) -> &str {
        self.task.id.as_deref().unwrap_or_default()
    }

    fn kind(&self) -> TaskKind {
        match (self.task.role, self.task.kind) {
            (WorkerRole::Verifier | WorkerRole::Reviewer, TaskKind::Change) => TaskKind::Review,
            (_, kind) => kind,
        }
    }
}

impl Ledger {
    /// The documents' tasks, in order. New ones get a row.
    pub fn merge(&mut self, documents: &[Document], warnings: &mut Vec<Phrase>) -> Vec<ListedTask> {
        self.files = documents
            .iter()
            .map(|document| document.path.clone())
            .collect();
        let stated = without_repeats(documents, warnings);
        let rows = self.rows_for(&stated);
        let id = |index: usize| self.rows[rows[index]].id.clone();
        let mut in_file = HashMap::new();
        let mut anywhere = HashMap::new();
        for (index, one) in stated.iter().enumerate() {
            in_file.insert((one.document, one.own_id()), index);
            if one.has_id {
                anywhere.entry(one.own_id()).or_insert(index);
            }
        }
        let mut needs = vec![Vec::new(); stated.len()];
        for (index, one) in stated.iter().enumerate() {
            for id in &documents[one.document].plan.tasks[one.place].depends {
                let own_files = in_file.get(&(one.document, id.as_str()));
                if let Some(&other) = own_files.or(anywhere.get(id.as_str()))
                    && other != index
                {
                    needs[index].push(other);
                }
            }
        }
        let phases = lifted(phases(&stated, documents), &needs);
        let mut listed = Vec::new();
        for (index, one) in stated.iter().enumerate() {
            let spec = Spec {
                rank: index,
                phase: phases[index],
                depends: needs[index].iter().map(|&other| id(other)).collect(),
                kind: one.kind(),
                plan: documents[one.document].plan.context.clone(),
                ..Spec::new(id(index), &one.task)
            };
            listed.push(ListedTask {
                spec,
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
        let mut vacant: HashMap<(String, String), usize> = self
            .rows
            .iter()
            .enumerate()
            .map(|(index, row)| ((row.file.clone(), row.key.clone()), index))
            .collect();
        let own: Vec<_> = stated
            .iter()
            .map(|one| vacant.remove(&(one.file.to_owned(), one.key.clone())))
            .collect();
        let mut vacant: HashMap<String, usize> = vacant
            .into_iter()
            .map(|((_, key), index)| (key, index))
            .collect();
        let mut taken: HashSet<String> = self.rows.iter().map(|row| row.id.clone()).collect();
        let spoken_for: HashSet<&str> = stated
            .iter()
            .filter(|one| one.has_id)
            .map(StatedTask::own_id)
            .collect();
        let mut last_number = 0;
        let row_for = |(one, own): (&StatedTask, Option<usize>)| {
            if let Some(index) = own.or_else(|| vacant.remove(&one.key)) {
                one.file.clone_into(&mut self.rows[index].file);
                return index;
            }
            let mut id = one.own_id().to_owned();
            for count in 2.. {
                if !one.has_id {
                    last_number += 1;
                    id = format!("T{last_number}");
                }
                if (one.has_id || !spoken_for.contains(id.as_str())) && taken.insert(id.clone()) {
                    break;
                }
                id = format!("{}~{count}", one.own_id());
            }
            self.rows.push(Row {
                id,
                file: one.file.to_owned(),
                key: one.key.clone(),
                ..Row::default()
            });
            self.rows.len() - 1
        };
        stated.iter().zip(own).map(row_for).collect()
    }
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
            // A task without an ID in its file has been given a number, which says nothing of who it is.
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
                    warnings.push(wording::worded_differently(file, task.line, code, first));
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
                has_id: id.is_some(),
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
    let phase = |one: &StatedTask| {
        let in_id = one
            .own_id()
            .strip_prefix(['P', 'p'])
            .and_then(|rest| rest.split_once('-')?.0.parse::<u16>().ok());
        let first = if documents[one.document].kind == DocumentKind::Other {
            LATE
        } else {
            1
        };
        let phase = in_id.map_or(first + one.task.phase, usize::from);
        let ((step, after_review), is_review) = (
            reached.entry(phase).or_default(),
            one.kind() == TaskKind::Review,
        );
        *step += usize::from(is_review && !*after_review);
        *after_review = is_review;
        phase * STEPS + (*step).min(STEPS - 1)
    };
    stated.iter().map(phase).collect()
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
