//! The reasons for which a loop must stop.

use anyhow::Result;
use serde::Serialize;

use super::lines::Field;
use super::place::FOLDER;
use super::state::{StateFile, format_dollars};
use crate::sys::problem::Problem;
use crate::sys::text::{Phrase, phrase};

#[derive(Debug, Clone, Copy, Serialize)]
pub struct LoopCounts {
    pub rounds: u32,
    pub max_iter: u32,
    pub no_progress: u32,
    pub max_stalls: u32,
    /// As the model has reported it.
    pub spent_usd_estimate: f64,
    pub budget_usd: Option<f64>,
}

impl LoopCounts {
    pub fn of(file: &StateFile) -> Result<Self> {
        Ok(Self {
            rounds: file.count(Field::Rounds)?,
            max_iter: file.count(Field::MaxIter)?,
            no_progress: file.count(Field::NoProgress)?,
            max_stalls: file.count(Field::MaxStalls)?,
            spent_usd_estimate: file.dollars(Field::Spent)?.unwrap_or(0.0),
            budget_usd: file.dollars(Field::Budget)?,
        })
    }

    pub fn reached_limit(&self) -> Option<Problem> {
        let Self {
            max_iter,
            no_progress,
            ..
        } = *self;
        if self.rounds >= max_iter {
            stop(
                "max_iter",
                phrase!(
                    "The round limit of {max_iter} is reached. Raise MAX_ITER to go on.",
                    "已达到 {max_iter} 轮的上限。调高 MAX_ITER 即可继续。"
                ),
            )
        } else if let Some(budget) = self.budget_usd
            && self.spent_usd_estimate >= budget
        {
            let budget = format_dollars(budget);
            stop(
                "budget",
                phrase!(
                    "The budget of {budget} is spent, by the model's estimate. Raise Budget to go on.",
                    "按模型的估算，{budget} 的预算已用完。调高 Budget 即可继续。"
                ),
            )
        } else if no_progress >= self.max_stalls.max(1) {
            stop(
                "stalled",
                phrase!(
                    "Stalled: the same failure or draft came {no_progress} times running. Mend the cause, then set No progress to 0.",
                    "没有进展：同样的失败或草稿连续出现 {no_progress} 次。排除原因后，把 No progress 改为 0。"
                ),
            )
        } else {
            None
        }
    }
}

/// The user's own word to stop, which holds in the middle of a round too.
pub fn set_by_user(file: &StateFile) -> Option<Problem> {
    let stop_file = file.place.root.join(FOLDER).join("STOP");
    if stop_file.symlink_metadata().is_ok() {
        return stop(
            "stopped",
            phrase!(
                ".yushio/STOP exists. Delete it to go on.",
                "存在 .yushio/STOP。删除它即可继续。"
            ),
        );
    }
    let why = file.blocked()?;
    stop(
        "blocked",
        phrase!("The loop is BLOCKED: {why}", "循环已暂停（BLOCKED）：{why}"),
    )
}

/// Why the next round will not start, if it will not.
pub fn before_a_round(file: &StateFile) -> Result<Option<Phrase>> {
    let guardrail = set_by_user(file).or(LoopCounts::of(file)?.reached_limit());
    Ok(guardrail.map(|guardrail| guardrail.message))
}

pub fn cancel_the_schedule() -> Phrase {
    phrase!(
        "cancel the schedule that starts this loop, and tell the user why",
        "取消这个循环的定时任务，并向用户说明原因"
    )
}

fn stop(code: &'static str, reason: Phrase) -> Option<Problem> {
    Some(Problem::new(code, reason).next(cancel_the_schedule()))
}
