//! A plan that has been read, and what a run needs of it.

use std::collections::HashSet;

use serde::Serialize;

use super::context::PlanContext;
use super::outline::NewItemPlace;
use super::status::Dialect;
use super::task::PlanTask;
use super::warning::Warning;
use super::wording;
use crate::sys::language;

#[derive(Debug, Clone, Default, Serialize)]
pub struct Plan {
    #[serde(flatten)]
    pub context: PlanContext,
    pub tasks: Vec<PlanTask>,
    pub warnings: Vec<Warning>,
    #[serde(skip)]
    pub(super) dialect: Dialect,
    #[serde(skip)]
    pub(super) new_item_place: Option<NewItemPlace>,
}

impl Plan {
    /// The user's own words, by which the language of what tao says is chosen.
    pub fn titles(&self) -> String {
        self.tasks.iter().map(|task| task.title.as_str()).collect()
    }

    /// Fails on what a run cannot start with: a cycle, or an ID that could mean two tasks.
    pub fn runnable(&self) -> anyhow::Result<()> {
        let faults: Vec<_> = self
            .warnings
            .iter()
            .filter(|warning| warning.kind.stops_a_run())
            .collect();
        anyhow::ensure!(faults.is_empty(), wording::not_runnable(&faults));
        Ok(())
    }

    /// Turns what each task follows into dependencies, under the IDs that [`Self::numbered`] gives. Unlike that, it
    /// keeps a dependency that names no task here, since another file may have it.
    pub fn state_the_order(&mut self) {
        let numbered = self.numbered();
        for task in &mut self.tasks {
            for place in std::mem::take(&mut task.follows) {
                task.depends.extend(numbered[place].id.clone());
            }
        }
    }

    /// The tasks as a run needs them: each with an ID of its own, and depending only on each other, order included.
    ///
    /// A task with no ID gets its place in the plan. An ID that is taken gets a suffix, as in `1-2`.
    pub fn numbered(&self) -> Vec<PlanTask> {
        let stated: HashSet<_> = self.tasks.iter().flat_map(|task| &task.id).collect();
        let mut given = HashSet::new();
        let mut tasks = self.tasks.clone();
        for (task, place) in tasks.iter_mut().zip(1..) {
            let base = task.id.clone().unwrap_or_else(|| place.to_string());
            // Going on from the task's place keeps this quick when thousands of tasks share an ID.
            let mut suffixes = (2..5).chain(place..);
            let mut id = base.clone();
            while (given.contains(&id) || (stated.contains(&id) && task.id.as_ref() != Some(&id)))
                && let Some(suffix) = suffixes.next()
            {
                id = format!("{base}-{suffix}");
            }
            given.insert(id.clone());
            task.id = Some(id);
        }
        let ids: Vec<String> = tasks.iter().flat_map(|task| task.id.clone()).collect();
        for task in &mut tasks {
            task.depends
                .retain(|id| stated.contains(id) || (stated.is_empty() && given.contains(id)));
            let earlier = task.follows.iter().map(|&place| ids[place].clone());
            task.depends.extend(earlier);
        }
        tasks
    }
}

impl std::fmt::Display for Plan {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        wording::list_tasks(f, &self.tasks, language::of_the_command())
    }
}
