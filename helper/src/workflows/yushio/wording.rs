//! How the loop and the sweep read as text. What goes into the user's state file is in both languages.

use std::collections::HashMap;
use std::fmt;

use super::compare::Recorded;
use super::guardrails::{Guardrail, LoopCounts};
use super::propose::Proposed;
use super::state::{self, format_dollars};
use super::sweep::Sweep;
use super::views::{DraftResult, Noted, RoundEnd, RoundStep, YushioStatus};
use crate::drift::StaleReference;
use crate::model::{Outcome, Task};
use crate::report;
use crate::sys::problem::Problem;
use crate::sys::text::{self, Language, clip, code_span, counted, one_line, say};

pub const START_CHECKER: &str = "start a new sub-agent, on another model if you can, with: Run `tao yushio review` and follow it.";
const CANCEL: &str = "cancel the schedule that starts this loop, and tell the user why";
const LISTED: usize = 10;

pub fn next(step: RoundStep, must_stop: bool, has_live_maker: bool) -> &'static str {
    match step {
        RoundStep::Resting if must_stop => CANCEL,
        RoundStep::Resting => {
            "tao yushio begin: now for the first round, afterwards when the schedule fires"
        }
        RoundStep::Running => "tao yushio status --wait",
        _ if must_stop => "tao yushio end",
        _ if has_live_maker => "end your turn: the maker wakes you when it returns",
        RoundStep::Choose => {
            "triage, then tao yushio take 'one piece of work', or with nothing to do: tao yushio end"
        }
        RoundStep::Make => "start a sub-agent with: Run `tao yushio brief` and follow it.",
        RoundStep::Review => START_CHECKER,
        RoundStep::Land => "tao yushio land, by the chat and not by the checker",
        RoundStep::End => "tao yushio end --spent-usd N",
    }
}

/// How the inbox and the log name a round's work: its title, and its commit or the ref that keeps it.
pub fn title_and_place(task: &Task) -> String {
    let place = match (task.kept_attempt(), task.commit()) {
        (Some(attempt), _) => &attempt.kept,
        (None, Some(commit)) => commit.short(),
        (None, None) => "",
    };
    one_line(&format!("\"{}\" {place}", task.spec.title))
}

/// `None` when the round leaves the user nothing to do.
pub fn inbox_item(task: &Task, result: &DraftResult, language: Language) -> Option<String> {
    if result.outcome == Outcome::Verified && result.left.is_empty() {
        return None;
    }
    let mut item = format!("{} {}", result.outcome.mark(), title_and_place(task));
    for reason in &result.reasons {
        item += &format!(" {}", clip(&one_line(reason), 300));
    }
    for command in &result.left {
        let command = code_span(command);
        item += &say!(
            language,
            " For you to run: {command}",
            " 留给你运行： {command}"
        );
    }
    Some(item)
}

/// `number` is `None` for an idle round.
pub fn log_line(
    task: &Task,
    number: Option<u32>,
    has_crashed: bool,
    spent_usd: Option<f64>,
    language: Language,
) -> String {
    let (mark, work) = (task.outcome().mark(), title_and_place(task));
    let mut parts = vec![match number {
        Some(number) => say!(
            language,
            "round {number}: {mark} {work}",
            "第 {number} 轮：{mark} {work}"
        ),
        None => say!(language, "idle", "空闲"),
    }];
    if task.is_landed() {
        parts.push(match task.finished_review() {
            Some(review) => {
                let why = clip(&review.summary, 200);
                say!(language, "checker: {why}", "审查者： {why}")
            }
            None => say!(
                language,
                "no second agent reviewed it",
                "未经第二个代理审查"
            ),
        });
    }
    if has_crashed {
        parts.push(say!(
            language,
            "cut short, and closed by the next round",
            "中途中断，由下一轮收尾"
        ));
    }
    if let Some(spent) = spent_usd.map(format_dollars) {
        parts.push(say!(language, "{spent} (estimate)", "{spent}（估算）"));
    }
    one_line(&parts.join("; "))
}

impl Guardrail {
    pub fn say(&self, language: Language) -> String {
        match self {
            Self::StopFile => {
                say!(
                    language,
                    ".yushio/STOP exists. Delete it to go on.",
                    "存在 .yushio/STOP。删除它即可继续。"
                )
            }
            Self::Blocked(why) => say!(
                language,
                "The loop is BLOCKED: {why}",
                "循环被 BLOCKED：{why}"
            ),
            Self::MaxIter(limit) => say!(
                language,
                "The round limit of {limit} is reached. Raise MAX_ITER to go on.",
                "已达到 {limit} 轮的上限。调高 MAX_ITER 即可继续。"
            ),
            Self::Budget(budget) => {
                let budget = format_dollars(*budget);
                say!(
                    language,
                    "The budget of {budget} is spent, by the model's estimate. Raise Budget to go on.",
                    "按模型的估算，{budget} 的预算已用完。调高 Budget 即可继续。"
                )
            }
            Self::Stalled(times) => say!(
                language,
                "Stalled: the same failure or draft came {times} times running. Mend the cause, then set No progress to 0.",
                "没有进展：同样的失败或草稿连续出现 {times} 次。排除原因后，把 No progress 改为 0。"
            ),
        }
    }

    pub fn problem(&self, language: Language) -> Problem {
        let code = match self {
            Self::StopFile => "stopped",
            Self::Blocked(_) => "blocked",
            Self::MaxIter(_) => "max_iter",
            Self::Budget(_) => "budget",
            Self::Stalled(_) => "stalled",
        };
        Problem::new(code, self.say(language)).next(CANCEL)
    }
}

impl fmt::Display for LoopCounts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "rounds {} of {}; ", self.rounds, self.max_iter)?;
        write!(
            f,
            "no progress {} of {}; ",
            self.no_progress, self.max_stalls
        )?;
        write!(f, "spent {}", format_dollars(self.spent_usd_estimate))?;
        if let Some(budget) = self.budget_usd {
            write!(f, " of {}", format_dollars(budget))?;
        }
        write!(f, " (estimate)")
    }
}

impl fmt::Display for YushioStatus {
    /// The whole picture between rounds and for triage; after that, only what is new.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.step, &self.answered) {
            (RoundStep::Resting | RoundStep::Choose, _) => self.write_overview(f)?,
            (RoundStep::Make, Some(title)) => writeln!(
                f,
                "the user has answered \"{title}\", so that is this round's work"
            )?,
            (RoundStep::Running, _) => writeln!(f, "the check is still running")?,
            _ => {}
        }
        if let Some(result) = &self.result {
            write!(f, "{result}")?;
        }
        if matches!(self.step, RoundStep::Resting | RoundStep::End) && self.unapplied > 0 {
            let commits = counted(self.unapplied, "commit");
            writeln!(
                f,
                "{commits} not yet applied; on the user's word: tao apply"
            )?;
        }
        if let Some(stop) = &self.stop {
            writeln!(f, "{stop}")?;
        }
        writeln!(f, "next: {}", self.next)
    }
}

impl YushioStatus {
    fn write_overview(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.round {
            Some(number) => write!(f, "Round {number}")?,
            None => write!(f, "Loop")?,
        }
        writeln!(f, " on {}: {}\n{}", self.branch, self.goal, self.counts)?;
        if let Some(path) = &self.worktree {
            writeln!(f, "worktree: {}", path.display())?;
        }
        if let Some(triage) = &self.triage {
            let summary = triage.summary(Language::En);
            if triage.passed() {
                writeln!(f, "check passes: {summary}")?;
            } else {
                let output = text::last_part(triage.output.trim_end(), 1500);
                writeln!(f, "check fails: {summary}\n{output}")?;
            }
        } else if self.check.is_none() {
            writeln!(f, "there is no check, so nothing will be committed")?;
        }
        write_items(
            f,
            "inbox, waiting for the user and not to be retried",
            &self.inbox,
        )?;
        write_items(f, "watch list", &self.watch)?;
        // A round can do nothing about them, and the inbox has told it what not to retry.
        if self.step == RoundStep::Resting {
            report::write_decisions(f, &self.decisions, Language::En)?;
        }
        if !self.diverged.is_empty() {
            let paths = self.diverged.join(", ");
            writeln!(
                f,
                "the user's newest commits conflict with {} in {paths}",
                self.branch
            )?;
        }
        Ok(())
    }
}

/// The newest items of one section.
fn write_items(f: &mut fmt::Formatter<'_>, title: &str, items: &[String]) -> fmt::Result {
    if !items.is_empty() {
        writeln!(f, "{title} ({}):", items.len())?;
    }
    for item in items.iter().rev().take(LISTED) {
        writeln!(f, "- {}", clip(&one_line(item), 200))?;
    }
    if items.len() > LISTED {
        writeln!(f, "- the rest are in {}", state::FILE)?;
    }
    Ok(())
}

impl fmt::Display for DraftResult {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} {}: ",
            self.outcome.mark(),
            self.outcome.name(Language::En)
        )?;
        match &self.commit {
            Some(commit) => writeln!(f, "commit {}", commit.short())?,
            None => writeln!(f, "not committed; it goes to the inbox")?,
        }
        for reason in &self.reasons {
            writeln!(f, "  {}", clip(&one_line(reason), 300))?;
        }
        Ok(())
    }
}

impl fmt::Display for RoundEnd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let logged = self.logged.as_deref().unwrap_or("No round was under way.");
        write!(f, "{logged}\n{}\n{}", self.counts, self.sweep)?;
        if let Some(stop) = &self.stop {
            writeln!(f, "{stop}\nnext: {CANCEL}")?;
        }
        Ok(())
    }
}

impl fmt::Display for Noted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Noted in {}", state::FILE)
    }
}

impl fmt::Display for Sweep {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (found, unsure) = (self.findings.len(), self.unsure.len());
        match found {
            0 => write!(f, "No stale references found")?,
            _ => write!(f, "{}", counted(found, "stale reference"))?,
        }
        let memory = match self.memory {
            Some(_) => "memory included",
            None => "no memory folder",
        };
        writeln!(f, " in {} ({memory})", counted(self.pages, "page"))?;
        let shown = write_references(f, &self.findings, self.limit)?;
        if shown < found {
            writeln!(
                f,
                "{shown} of {found}; for the rest: tao yushio sweep --all"
            )?;
        }
        if unsure > 0 {
            write!(
                f,
                "{unsure} unsure: gone too, but the page may be right to keep the name"
            )?;
            if self.limit.is_some_and(|limit| found + unsure > limit) {
                writeln!(f, "; to list: tao yushio sweep --all")?;
            } else {
                writeln!(f)?;
                write_references(f, &self.unsure, None)?;
            }
        }
        for note in &self.notes {
            writeln!(f, "note: {note}")?;
        }
        if !self.inbox.is_empty() {
            let items = counted(self.inbox.len(), "item");
            writeln!(f, "{items} from before still in the inbox: {}", state::FILE)?;
        }
        if !self.tier2.due {
            return writeln!(f, "Tier 2 is not due.");
        }
        writeln!(f, "Tier 2 is due: {}", self.tier2.reasons.join("; "))?;
        for pair in &self.tier2.pairs {
            writeln!(f, "  compare {} with {}", pair.source, pair.other)?;
        }
        writeln!(
            f,
            "next: follow the skill's page on tier 2, which ends with tao yushio compared"
        )
    }
}

/// Lists each stale reference of a page once, with the later lines that repeat it. Returns how many findings that showed.
fn write_references(
    f: &mut fmt::Formatter<'_>,
    findings: &[StaleReference],
    limit: Option<usize>,
) -> Result<usize, fmt::Error> {
    let mut groups: Vec<Vec<&StaleReference>> = Vec::new();
    let mut positions = HashMap::new();
    for finding in findings {
        let key = (&finding.path, &finding.text, &finding.evidence);
        let position = *positions.entry(key).or_insert(groups.len());
        if position == groups.len() {
            groups.push(Vec::new());
        }
        groups[position].push(finding);
    }
    groups.truncate(limit.unwrap_or(usize::MAX));
    for group in &groups {
        let first = group[0];
        let (text, evidence) = (one_line(&first.text), one_line(&first.evidence));
        write!(f, "{}:{}: {text}: {evidence}", first.path, first.line)?;
        let repeats: Vec<String> = group[1..].iter().map(|one| one.line.to_string()).collect();
        if !repeats.is_empty() {
            write!(f, " (also on {})", repeats.join(", "))?;
        }
        writeln!(f, "\n  > {}", clip(&one_line(&first.quote), 120))?;
    }
    Ok(groups.iter().map(Vec::len).sum())
}

impl fmt::Display for Recorded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.proposals {
            0 => write!(f, "Recorded: no contradictions found"),
            count => write!(
                f,
                "Recorded: {} in the inbox, {}",
                counted(count, "proposal"),
                state::FILE
            ),
        }
    }
}

impl fmt::Display for Proposed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "In the inbox, with {}. Nothing was edited.", self.diff)?;
        if self.user_decides {
            write!(
                f,
                " It disagrees with the code, so the user decides which is right."
            )?;
        }
        Ok(())
    }
}
