//! Ralph's `prd.json`.

use anyhow::Result;
use serde_json::Value;

use super::record::{Records, add_paragraph, ids, items, priority, text};
use crate::plan::context::PlanContext;
use crate::plan::draft::Sequence;
use crate::plan::task::PlanStatus;

pub fn is_prd(file: &Value) -> bool {
    !stories(file).is_null()
}

fn stories(file: &Value) -> &Value {
    file.get("userStories").unwrap_or(&file["stories"])
}

/// Ralph works one story at a time by priority, so each is written to build on those before it.
pub fn read(file: &Value, records: &mut Records) -> Result<()> {
    records.context =
        PlanContext::new(&text(&file["description"]), &text(&file["constraints"]), "");
    let mut stories: Vec<&Value> = items(stories(file)).iter().collect();
    stories.sort_by_key(|story| priority(story));
    for story in stories {
        let mut task = records.task(story)?;
        task.acceptance = text(&story["acceptanceCriteria"]);
        add_paragraph(&mut task.details, &text(&story["notes"]));
        // Some forks have a status as well, or instead.
        let stated = records.status(&story["status"], task.line);
        task.status = match &story["passes"] {
            Value::Null => stated,
            passes => match text(passes).to_lowercase().as_str() {
                "true" => PlanStatus::Done,
                "false" if stated == PlanStatus::Done => PlanStatus::Pending,
                "false" => stated,
                // Agents also write a word here, such as "cancelled".
                _ => records.status(passes, task.line),
            },
        };
        let depends = story.get("dependsOn").or(story.get("dependencies"));
        task.depends = depends.map(ids).unwrap_or_default();
        records.add(task);
        if let (None, Some(draft)) = (depends, records.drafts.last_mut()) {
            draft.sequence = Sequence::AfterTheLast;
        }
    }
    Ok(())
}
