//! How each command's answer reads as text.

use std::fmt::{Display, Formatter, Result};

use super::control::{Done, RemovalOffer};
use super::daemon::{Down, Up};
use super::discover::{Discovered, Scan, ScannedRepo};
use super::doctor::AgentDiagnosis;
use super::documents::PLAN;
use super::ingest::{Ingested, IngestedRepo};
use super::language::fleet_language;
use super::run::RepoReport;
use super::status::{LoopStatus, RepoState, RepoStatus};
use crate::agent::{Health, Payer};
use crate::report::Progress;
use crate::sys::text::{
    Language, Phrase, clip, counted, first_few, one_line, say, sayln, shell_word,
};

/// Lists in an answer stop here, since an agent keeps all that it reads.
const LISTED: usize = 40;
/// How many of a repository's files with tasks `scan` names.
const PLANS_NAMED: usize = 12;
const WARNINGS_SHOWN: usize = 5;
/// What comes before each of a repository's lines but the first.
const INDENT: &str = "\n  ";

/// Writes what is said of each item, and how many were left off.
fn list<T>(
    f: &mut Formatter,
    language: Language,
    items: &[T],
    say: impl Fn(&T, Language) -> String,
) -> Result {
    for item in items.iter().take(LISTED) {
        writeln!(f, "{}", say(item, language))?;
    }
    if let more @ 1.. = items.len().saturating_sub(LISTED) {
        sayln!(
            f,
            language,
            "… and {more} more; --json lists all",
            "……另有 {more} 项，加 --json 可查看全部"
        )?;
    }
    Ok(())
}

fn warning(text: &Phrase, language: Language) -> String {
    language.pick("warning: ", "警告：").to_owned() + text.say(language)
}

fn notice(text: &str) -> String {
    format!("! {}", clip(&one_line(text), 300))
}

fn next_step(f: &mut Formatter, language: Language, step: &str) -> Result {
    sayln!(f, language, "next: {step}", "下一步：{step}")
}

fn open_tasks(all: usize, open: usize, language: Language) -> String {
    let tasks = counted(all, "task");
    say!(
        language,
        "{tasks}, {open} open",
        "{all} 个任务，{open} 个待做"
    )
}

impl Display for AgentDiagnosis {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let language = fleet_language();
        list(f, language, &self.agents, health)?;
        if let Some(agent) = self.agent {
            sayln!(f, language, "ready, with {agent}", "已就绪，将使用 {agent}")?;
            return next_step(f, language, "tao loop discover --root DIR");
        }
        sayln!(f, language, "no agent is ready", "没有可用的 agent")?;
        let fix = self.agents.iter().find_map(|agent| agent.fix);
        next_step(f, language, fix.unwrap_or_default())
    }
}

fn health(agent: &Health, language: Language) -> String {
    let (name, detail) = (agent.name, agent.detail.say(language));
    if !agent.works {
        return format!("✗ {name:9}{detail}");
    }
    let mut line = format!("✓ {name:9}{detail}");
    line += match agent.payer {
        Payer::Subscription => language.pick("; a subscription pays", "；用订阅额度"),
        Payer::ApiKey => language.pick("; an API key pays", "；按 API 密钥计费"),
        Payer::Unknown => "",
    };
    if !agent.confined {
        line += language.pick(
            "; unguarded, so used only when named with --agent",
            "；没有守卫，只在用 --agent 指定时才会使用",
        );
    }
    line
}

impl Display for Discovered {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let (language, count) = (fleet_language(), self.repos.len());
        sayln!(f, language, "{count} registered", "已登记 {count} 个仓库")?;
        list(f, language, &self.repos, |it, _| {
            format!("{}  {}", it.name, it.path.display())
        })?;
        list(f, language, &self.left_out, |it, _| {
            let (path, why) = (&it.path, it.reason.say(language));
            say!(
                language,
                "left out: {path} ({why})",
                "未登记：{path}（{why}）"
            )
        })?;
        if !self.left_out.is_empty() {
            sayln!(
                f,
                language,
                "to take a clone in, name it as --root",
                "想加入某个克隆的仓库，用 --root 直接指定它"
            )?;
        }
        next_step(f, language, &self.next)
    }
}

impl Display for Scan {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let language = fleet_language();
        list(f, language, &self.repos, ScannedRepo::say)?;
        sayln!(
            f,
            language,
            "next: write the plans, then tao loop ingest",
            "下一步：写好计划，再运行 tao loop ingest"
        )
    }
}

impl ScannedRepo {
    fn say(&self, language: Language) -> String {
        let (path, check) = (self.path.display(), self.check.as_deref());
        let check = check.unwrap_or(language.pick("none found", "没有找到"));
        let mut text = say!(
            language,
            "{path}{INDENT}check: {check}",
            "{path}{INDENT}检查：{check}"
        );
        let problems = self.files.iter().flat_map(|file| &file.problem);
        for problem in self.problem.iter().chain(problems).take(PLANS_NAMED) {
            let problem = problem.say(language);
            text += &say!(
                language,
                "{INDENT}problem: {problem}",
                "{INDENT}问题：{problem}"
            );
        }
        let (plans, others): (Vec<_>, Vec<_>) = self.files.iter().partition(|file| file.tasks > 0);
        for file in plans.iter().take(PLANS_NAMED) {
            let (path, tasks) = (&file.path, open_tasks(file.tasks, file.open, language));
            text += &say!(
                language,
                "{INDENT}{path}: {tasks}",
                "{INDENT}{path}：{tasks}"
            );
        }
        if plans.iter().all(|file| file.open == 0) {
            text += &say!(
                language,
                "{INDENT}no open task: write {PLAN}",
                "{INDENT}没有待做的任务，请编写 {PLAN}"
            );
        }
        let others = others.iter().chain(plans.iter().skip(PLANS_NAMED));
        let mut names: Vec<String> = others.map(|file| file.path.clone()).collect();
        names.sort_by_key(|name| name.matches('/').count());
        if !names.is_empty() {
            let names = first_few(&names);
            text += &say!(
                language,
                "{INDENT}other Markdown: {names}",
                "{INDENT}其他 Markdown：{names}"
            );
        }
        text
    }
}

impl Display for Ingested {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let language = fleet_language();
        writeln!(f, "{}", open_tasks(self.tasks, self.open, language))?;
        let mut repos = Vec::from_iter(&self.repos);
        repos.sort_by_key(|repo| (repo.problem.is_none(), repo.warnings.is_empty()));
        list(f, language, &repos, |repo, _| repo.say(language))?;
        list(f, language, &self.warnings, warning)?;
        next_step(f, language, self.next.say(language))
    }
}

impl IngestedRepo {
    fn say(&self, language: Language) -> String {
        let (name, files) = (&self.name, self.files.join(", "));
        let tasks = open_tasks(self.tasks, self.open, language);
        let mut text = match self.problem.as_ref().map(|it| it.say(language)) {
            Some(problem) => say!(
                language,
                "{name}: error: {problem}",
                "{name} 出错：{problem}"
            ),
            None if self.tasks == 0 => say!(language, "{name}: no tasks", "{name}：没有任务"),
            None => say!(
                language,
                "{name}: {tasks} ({files})",
                "{name}：{tasks}（{files}）"
            ),
        };
        for it in self.warnings.iter().take(WARNINGS_SHOWN) {
            text = text + INDENT + &warning(it, language);
        }
        text
    }
}

impl Display for Up {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let (language, open, agent) = (fleet_language(), self.open, self.agent);
        let state = if self.already_running {
            language.pick("the loop is already up", "循环已在运行")
        } else {
            language.pick("the loop is up", "循环已启动")
        };
        let tasks = counted(open, "open task");
        sayln!(
            f,
            language,
            "{state}: {tasks}, worked by {agent}",
            "{state}：{open} 个任务待做，由 {agent} 执行"
        )?;
        let payer = language.pick("paid by ", "费用计入").to_owned() + self.payer.say(language);
        match (self.daily_budget_usd, self.reports_cost) {
            (Some(usd), true) => sayln!(
                f,
                language,
                "{payer}, up to ${usd} a day",
                "{payer}，每天最多 ${usd}"
            ),
            (None, true) => sayln!(
                f,
                language,
                "{payer}; at its usage limit the loop waits for the reset",
                "{payer}；额度用完后，循环会等到额度恢复再继续"
            ),
            (_, false) => sayln!(
                f,
                language,
                "{payer}; unless the agent reports its cost, no budget can hold it",
                "{payer}；如果 agent 不报告费用，预算就不起作用"
            ),
        }?;
        list(f, language, &self.warnings, warning)?;
        writeln!(f, "dashboard_url: {}", self.dashboard_url)?;
        sayln!(f, language, "to stop: tao loop down", "停止：tao loop down")
    }
}

impl Display for Down {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let language = fleet_language();
        list(f, language, &self.warnings, warning)?;
        if !self.was_running {
            return sayln!(f, language, "the loop was not up", "循环本来就没在运行");
        }
        sayln!(
            f,
            language,
            "the loop is down; all work is kept",
            "循环已停止，已做的工作都还在"
        )
    }
}

impl Display for LoopStatus {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let language = self.language;
        match &self.dashboard_url {
            Some(url) => sayln!(f, language, "the loop is up: {url}", "循环运行中：{url}")?,
            None if self.running => sayln!(
                f,
                language,
                "the loop is up; for its page: tao open",
                "循环运行中。打开页面：tao open"
            )?,
            None if self.repos.is_empty() => {
                sayln!(f, language, "no repositories", "还没有登记仓库")?;
                return next_step(f, language, "tao loop discover --root DIR");
            }
            None => sayln!(
                f,
                language,
                "the loop is down; to start it: tao loop up",
                "循环未启动。启动：tao loop up"
            )?,
        }
        writeln!(f, "{}", self.totals())?;
        let mut repos = Vec::from_iter(&self.repos);
        repos.sort_by_key(|repo| !matches!(repo.state, RepoState::Trouble | RepoState::NeedsYou));
        list(f, language, &repos, |repo, _| repo.say(language))?;
        if let Some(repo) = self
            .repos
            .iter()
            .find(|repo| !repo.summary.decisions.is_empty())
        {
            let (count, decisions) = (self.decisions, counted(self.decisions, "decision"));
            sayln!(f, language, "{decisions} waiting", "{count} 件事等你决定")?;
            next_step(
                f,
                language,
                &format!("tao loop status {}", shell_word(&repo.name)),
            )?;
        }
        Ok(())
    }
}

impl LoopStatus {
    fn totals(&self) -> String {
        let Self {
            language,
            done,
            tasks: all,
            spent_today_usd: spent,
            ..
        } = *self;
        let tasks = counted(all, "task");
        let mut line = say!(
            language,
            "{done} of {tasks} done",
            "{all} 个任务完成了 {done} 个"
        );
        if let by_user @ 1.. = self.done_by_user() {
            line += &say!(
                language,
                " ({by_user} by the user)",
                "（其中 {by_user} 个是你做的）"
            );
        }
        if spent > 0.0 || self.daily_budget_usd.is_some() {
            line += &say!(
                language,
                "; ${spent:.2} spent today",
                "；今天已花 ${spent:.2}"
            );
        }
        if let Some(budget) = self.daily_budget_usd {
            line += &say!(language, ", of ${budget} a day", "，每日预算 ${budget}");
        }
        line
    }
}

impl RepoStatus {
    fn say(&self, language: Language) -> String {
        let summary = &self.summary;
        let Progress {
            done, tasks, extra, ..
        } = summary.progress;
        let mut heading = format!("{}  {done}/{tasks}", self.name);
        if extra > 0 {
            heading += &say!(
                language,
                " (and {extra} that tao added)",
                "（另有 tao 添加的 {extra} 个）"
            );
        }
        let activity = match summary.running.as_ref().map(|task| (&task.id, &task.title)) {
            Some((id, title)) => Some(say!(
                language,
                "running {id}: {title}",
                "正在做 {id}：{title}"
            )),
            None if self.state == RepoState::Paused => Some(say!(language, "paused", "已暂停")),
            None => self.waiting.clone(),
        };
        if let Some(activity) = activity {
            heading += &format!("  {}", clip(&one_line(&activity), 300));
        }
        let mut lines = vec![heading];
        lines.extend(summary.headline.clone());
        lines.extend(summary.notices.iter().map(|text| notice(text)));
        if let [first, others @ ..] = &summary.decisions[..] {
            let (id, question) = (&first.id, clip(&first.question, 160));
            let alike = others.iter().filter(|it| it.question == first.question);
            lines.push(match alike.count() {
                0 => say!(language, "{id}: {question}", "{id}：{question}"),
                count => say!(
                    language,
                    "{id} and {count} more alike: {question}",
                    "{id} 和另外 {count} 个同类问题：{question}"
                ),
            });
        }
        if let Some(apply) = &summary.apply {
            let (count, commits) = (summary.unapplied, counted(summary.unapplied, "commit"));
            lines.push(say!(
                language,
                "{commits} not yet applied: {apply}",
                "{count} 个提交尚未应用：{apply}"
            ));
        }
        lines.join(INDENT)
    }
}

impl Display for RepoReport {
    fn fmt(&self, f: &mut Formatter) -> Result {
        self.report.fmt(f)?;
        list(f, self.report.language, &self.troubles, |text, _| {
            notice(text)
        })
    }
}

impl Display for Done {
    fn fmt(&self, f: &mut Formatter) -> Result {
        f.write_str(self.message.say(fleet_language()))
    }
}

impl Display for RemovalOffer {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let (language, repo, next) = (fleet_language(), &self.repo, &self.next);
        let and = language.pick("; ", "；");
        let (goes, stays) = (self.goes.join(and), self.stays.join(and));
        sayln!(
            f,
            language,
            "nothing is removed yet. Removing {repo} would mean:\ngoes: {goes}\nstays: {stays}\n\
            if the user agrees, within five minutes: {next}",
            "还没有移除任何东西。如果移除 {repo}：\n会删除：{goes}\n会保留：{stays}\n\
            确认的话，请在五分钟内运行：{next}"
        )
    }
}
