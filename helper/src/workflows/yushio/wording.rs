//! How the loop reads as text. `tao` is how the loop's commands start: `tao yushio`, with its name if it has one.

use std::fmt::{self, Display, Formatter};

use super::guardrails::{LoopCounts, cancel_the_schedule};
use super::inbox::title_and_place;
use super::state::format_dollars;
use super::views::{DraftResult, RoundStep, YushioReply, YushioStatus};
use crate::model::Task;
use crate::report;
use crate::sys::git::Oid;
use crate::sys::text::{
    self, Language, Phrase, clip, counted, first_few, one_line, phrase, say, sayln, shell_word,
};

const LISTED: usize = 10;

pub fn next(tao: &str, step: RoundStep, must_stop: bool, has_live_maker: bool) -> Phrase {
    match step {
        RoundStep::Resting if must_stop => cancel_the_schedule(),
        RoundStep::Resting => phrase!(
            "{tao} begin: now for the first round, afterwards when the schedule fires",
            "{tao} begin（第一轮现在就运行，之后由定时任务触发）"
        ),
        RoundStep::Running => format!("{tao} status --wait").into(),
        _ if must_stop => format!("{tao} end").into(),
        _ if has_live_maker => phrase!(
            "end your turn: the maker wakes you when it returns",
            "先结束这次回复，执行者返回时会唤醒你"
        ),
        RoundStep::Choose => phrase!(
            "triage, then {tao} take 'one piece of work', or with nothing to do: {tao} end",
            "先排查，再运行 {tao} take '一件要做的事'；无事可做就运行 {tao} end"
        ),
        RoundStep::Make => phrase!(
            "start a sub-agent with: Run `{tao} brief` and follow it.",
            "启动一个子 agent，提示词是：Run `{tao} brief` and follow it."
        ),
        RoundStep::Review => start_checker(tao),
        RoundStep::Land => phrase!(
            "{tao} land, by the chat and not by the checker",
            "{tao} land（由主对话运行，审查者不要运行）"
        ),
        RoundStep::End => format!("{tao} end --spent-usd N").into(),
    }
}

pub fn start_checker(tao: &str) -> Phrase {
    phrase!(
        "start a new sub-agent, on another model if you can, with: Run `{tao} review` and follow it.",
        "另起一个子 agent，尽量换一个模型，提示词是：Run `{tao} review` and follow it."
    )
}

/// Why a round on this task has nothing to choose, if it has not.
pub fn given_work(task: &Task) -> Option<Phrase> {
    let title = &task.spec.title;
    if let Some(displaced) = &task.displaced {
        let paths = first_few(&displaced.paths);
        return Some(phrase!(
            "\"{title}\" conflicts with the user's commits in {paths}, so this round makes it again on top of them",
            "“{title}”与用户的提交在 {paths} 有冲突，本轮在这些提交之上重做它"
        ));
    }
    task.has_its_work_set().then_some(phrase!(
        "the user has answered \"{title}\", so that is this round's work",
        "用户已答复“{title}”，本轮就做这件事"
    ))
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
                say!(language, "checker: {why}", "审查意见：{why}")
            }
            None => say!(language, "no second agent reviewed it", "未经独立审查"),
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
    one_line(&parts.join(language.pick("; ", "；")))
}

impl LoopCounts {
    pub fn say(&self, language: Language) -> String {
        let Self {
            rounds,
            max_iter,
            no_progress,
            max_stalls,
            ..
        } = self;
        let mut spent = format_dollars(self.spent_usd_estimate);
        if let Some(budget) = self.budget_usd.map(format_dollars) {
            spent += &say!(language, " of {budget}", "/{budget}");
        }
        say!(
            language,
            "rounds {rounds} of {max_iter}; no progress {no_progress} of {max_stalls}; spent {spent} (estimate)",
            "轮数 {rounds}/{max_iter}；连续无进展 {no_progress}/{max_stalls}；花费 {spent}（估算）"
        )
    }
}

impl Display for YushioStatus {
    /// The whole picture between rounds and for triage; after that, only what is new.
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let language = self.language;
        match (self.step, &self.given_work) {
            (RoundStep::Resting | RoundStep::Choose, _) => self.write_overview(f)?,
            (RoundStep::Make, Some(work)) => writeln!(f, "{}", work.say(language))?,
            (RoundStep::Running, _) => {
                sayln!(f, language, "the check is still running", "检查还在运行")?
            }
            _ => {}
        }
        if let Some(result) = &self.result {
            result.write(f, language)?;
        }
        if matches!(self.step, RoundStep::Resting | RoundStep::End) && self.unapplied > 0 {
            let (count, commits) = (self.unapplied, counted(self.unapplied, "commit"));
            let mut apply = "tao apply".to_owned();
            if self.name.is_some() || !self.other_loops.is_empty() {
                apply += &format!(" --from {}", shell_word(&self.branch));
            }
            sayln!(
                f,
                language,
                "{commits} not yet applied; on the user's word: {apply}",
                "{count} 个提交尚未应用；用户同意后运行：{apply}"
            )?;
        }
        if let Some(stop) = &self.stop {
            writeln!(f, "{}", stop.say(language))?;
        }
        if self.suggests_base_skill {
            sayln!(
                f,
                language,
                "tip: the base Yushio (夕潮) skill adds its voice and principles to a loop. It is optional, and is not mentioned again",
                "提示：装上基础的夕潮技能后，循环会沿用它的语气和原则。不装也能用，以后不再提示"
            )?;
        }
        write_next(f, &self.next, language)
    }
}

pub fn write_next(f: &mut Formatter, next: &Phrase, language: Language) -> fmt::Result {
    let next = next.say(language);
    sayln!(f, language, "next: {next}", "下一步：{next}")
}

impl YushioStatus {
    fn write_overview(&self, f: &mut Formatter) -> fmt::Result {
        let Self {
            language,
            branch,
            goal,
            ..
        } = self;
        match self.round {
            Some(number) => sayln!(
                f,
                language,
                "Round {number} on {branch}: {goal}",
                "第 {number} 轮（{branch}）：{goal}"
            )?,
            None => sayln!(
                f,
                language,
                "Loop on {branch}: {goal}",
                "循环（{branch}）：{goal}"
            )?,
        }
        writeln!(f, "{}", self.counts.say(*language))?;
        if let Some(path) = &self.worktree {
            let path = path.display();
            sayln!(f, language, "worktree: {path}", "工作树：{path}")?;
        }
        if let Some(triage) = &self.triage {
            let summary = triage.summary(*language);
            if triage.passed() {
                sayln!(
                    f,
                    language,
                    "check passes: {summary}",
                    "检查通过：{summary}"
                )?;
            } else {
                let output = text::last_part(triage.output.trim_end(), 1500);
                sayln!(
                    f,
                    language,
                    "check fails: {summary}\n{output}",
                    "检查未通过：{summary}\n{output}"
                )?;
            }
        } else if self.check.is_none() {
            sayln!(
                f,
                language,
                "there is no check, so nothing will be committed",
                "没有检查命令，所以不会提交任何东西"
            )?;
        }
        let inbox = language.pick(
            "inbox, waiting for the user and not to be retried",
            "收件箱，等用户处理，不要重试",
        );
        self.write_items(f, inbox, &self.inbox)?;
        self.write_items(f, language.pick("watch list", "观察列表"), &self.watch)?;
        // A round can do nothing about these, and the inbox has told it what not to retry.
        if self.step == RoundStep::Resting {
            report::write_decisions(f, &self.decisions, *language)?;
            if !self.other_loops.is_empty() {
                let names = self.other_loops.join(", ");
                sayln!(
                    f,
                    language,
                    "other loops, for --loop: {names}",
                    "其他循环（用 --loop 指定）：{names}"
                )?;
            }
        }
        if !self.diverged.is_empty() {
            let paths = self.diverged.join(", ");
            sayln!(
                f,
                language,
                "the user's newest commits conflict with {branch} in {paths}",
                "用户最新的提交与 {branch} 有冲突：{paths}"
            )?;
        }
        Ok(())
    }

    /// The newest items of one section.
    fn write_items(&self, f: &mut Formatter, title: &str, items: &[String]) -> fmt::Result {
        let (language, file, count) = (self.language, &self.file, items.len());
        if count > 0 {
            sayln!(f, language, "{title} ({count}):", "{title}（{count}）：")?;
        }
        for item in items.iter().rev().take(LISTED) {
            writeln!(f, "- {}", clip(&one_line(item), 200))?;
        }
        if count > LISTED {
            sayln!(f, language, "- the rest are in {file}", "- 其余的见 {file}")?;
        }
        Ok(())
    }
}

impl DraftResult {
    fn write(&self, f: &mut Formatter, language: Language) -> fmt::Result {
        let (mark, outcome) = (self.outcome.mark(), self.outcome.name(language));
        let place = match self.commit.as_ref().map(Oid::short) {
            Some(commit) => say!(language, "commit {commit}", "提交 {commit}"),
            None if self.is_finished_review => say!(
                language,
                "a review, with nothing to commit",
                "这是一次审查，没有要提交的内容"
            ),
            None => say!(
                language,
                "not committed; it goes to the inbox",
                "没有提交，转入收件箱"
            ),
        };
        sayln!(
            f,
            language,
            "{mark} {outcome}: {place}",
            "{mark} {outcome}：{place}"
        )?;
        for reason in &self.reasons {
            writeln!(f, "  {}", clip(&one_line(reason), 300))?;
        }
        Ok(())
    }
}

impl Display for YushioReply {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(&self.text)
    }
}
