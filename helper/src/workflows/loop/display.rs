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
use crate::model::TaskStatus;
use crate::sys::text::{Language, Phrase, clip, counted, one_line, say, shell_word};

/// Lists in an answer stop here, since an agent keeps all that it reads.
const LISTED: usize = 40;
/// How many of a repository's files with tasks `scan` names, and how many without.
const FILES_NAMED: usize = 12;
const WARNINGS_SHOWN: usize = 5;

/// Writes one line in the reader's language.
macro_rules! say_line {
    ($f:expr, $language:expr, $english:literal, $chinese:literal) => {
        writeln!($f, "{}", say!($language, $english, $chinese))
    };
}

/// Writes one line for each item, and says how many were left off.
fn list(f: &mut Formatter, language: Language, items: impl Iterator<Item = String>) -> Result {
    let mut items = items.fuse();
    for item in items.by_ref().take(LISTED) {
        writeln!(f, "{item}")?;
    }
    match items.count() {
        0 => Ok(()),
        more => say_line!(
            f,
            language,
            "… and {more} more; --json lists all",
            "……另有 {more} 项，加 --json 可查看全部"
        ),
    }
}

fn list_warnings(f: &mut Formatter, language: Language, warnings: &[Phrase]) -> Result {
    list(f, language, warnings.iter().map(|it| warning(it, language)))
}

fn warning(text: &Phrase, language: Language) -> String {
    let text = text.say(language);
    say!(language, "warning: {text}", "警告：{text}")
}

fn next_step(f: &mut Formatter, language: Language, step: &str) -> Result {
    say_line!(f, language, "next: {step}", "下一步：{step}")
}

fn open_tasks(all: usize, open: usize, language: Language) -> String {
    let tasks = counted(all, "task");
    say!(
        language,
        "{tasks}, {open} open",
        "{all} 个任务，{open} 个待做"
    )
}

/// A repository's lines: its heading, and the others indented below it.
fn block(lines: &[String]) -> String {
    lines.join("\n  ")
}

impl Display for AgentDiagnosis {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let language = fleet_language();
        list(
            f,
            language,
            self.agents.iter().map(|it| health(it, language)),
        )?;
        if let Some(agent) = self.agent {
            say_line!(f, language, "ready, with {agent}", "已就绪，将使用 {agent}")?;
            return next_step(f, language, "tao loop discover --root DIR");
        }
        say_line!(f, language, "no agent is ready", "没有可用的 agent")?;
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
        say_line!(f, language, "{count} registered", "已登记 {count} 个仓库")?;
        let repos = self.repos.iter();
        let repos = repos.map(|it| format!("{}  {}", it.name, it.path.display()));
        list(f, language, repos)?;
        let left_out = self.left_out.iter().map(|it| {
            let (path, why) = (&it.path, it.reason.say(language));
            say!(
                language,
                "left out: {path} ({why})",
                "未登记：{path}（{why}）"
            )
        });
        list(f, language, left_out)?;
        if !self.left_out.is_empty() {
            say_line!(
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
        list(f, language, self.repos.iter().map(|it| it.say(language)))?;
        let step = language.pick(
            "write the plans, then tao loop ingest",
            "写好计划，再运行 tao loop ingest",
        );
        next_step(f, language, step)
    }
}

impl ScannedRepo {
    fn say(&self, language: Language) -> String {
        let check = self.check.as_deref();
        let check = check.unwrap_or(language.pick("none found", "没有找到"));
        let mut lines = vec![
            self.path.display().to_string(),
            say!(language, "check: {check}", "检查：{check}"),
        ];
        if let Some(problem) = self.problem.as_ref().map(|it| it.say(language)) {
            lines.push(say!(language, "problem: {problem}", "问题：{problem}"));
        }
        let (plans, others): (Vec<_>, Vec<_>) = self
            .files
            .iter()
            .partition(|file| file.tasks > 0 || file.problem.is_some());
        for file in plans.iter().take(FILES_NAMED) {
            let (path, tasks) = (&file.path, open_tasks(file.tasks, file.open, language));
            lines.push(match file.problem.as_ref().map(|it| it.say(language)) {
                Some(problem) => say!(language, "unreadable: {problem}", "无法读取：{problem}"),
                None => say!(language, "{path}: {tasks}", "{path}：{tasks}"),
            });
        }
        if plans.iter().all(|file| file.open == 0) {
            lines.push(say!(
                language,
                "no open task: write {PLAN}",
                "没有待做的任务，请编写 {PLAN}"
            ));
        }
        if !others.is_empty() {
            let mut names: Vec<&str> = others.iter().map(|file| file.path.as_str()).collect();
            names.sort_by_key(|name| name.matches('/').count());
            names.truncate(FILES_NAMED);
            let more = match self.files.len() - names.len() - plans.len().min(FILES_NAMED) {
                0 => String::new(),
                more => format!(" (+{more})"),
            };
            let names = names.join(", ") + &more;
            lines.push(say!(
                language,
                "other Markdown: {names}",
                "其他 Markdown：{names}"
            ));
        }
        block(&lines)
    }
}

impl Display for Ingested {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let language = fleet_language();
        writeln!(f, "{}", open_tasks(self.tasks, self.open, language))?;
        let mut repos: Vec<&IngestedRepo> = self.repos.iter().collect();
        repos.sort_by_key(|repo| (repo.problem.is_none(), repo.warnings.is_empty()));
        list(f, language, repos.iter().map(|repo| repo.say(language)))?;
        list_warnings(f, language, &self.warnings)?;
        next_step(f, language, self.next.say(language))
    }
}

impl IngestedRepo {
    fn say(&self, language: Language) -> String {
        let (name, files) = (&self.name, self.files.join(", "));
        let tasks = open_tasks(self.tasks, self.open, language);
        let mut lines = vec![match self.problem.as_ref().map(|it| it.say(language)) {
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
        }];
        let warnings = self.warnings.iter().take(WARNINGS_SHOWN);
        lines.extend(warnings.map(|text| warning(text, language)));
        block(&lines)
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
        say_line!(
            f,
            language,
            "{state}: {tasks}, worked by {agent}",
            "{state}：{open} 个任务待做，由 {agent} 执行"
        )?;
        let payer = match self.payer {
            Payer::Subscription => language.pick("paid by your subscription", "用你的订阅额度"),
            Payer::ApiKey => language.pick("paid by your API key", "费用计入你的 API 密钥"),
            Payer::Unknown => language.pick(
                "paid by the account that the agent is signed in to",
                "费用计入 agent 当前登录的账号",
            ),
        };
        let limit = match (self.daily_budget_usd, self.reports_cost) {
            (Some(usd), true) => say!(language, ", up to ${usd} a day", "，每天最多 ${usd}"),
            (None, true) => say!(
                language,
                "; at its usage limit the loop waits for the reset",
                "；额度用完后，循环会等到额度恢复再继续"
            ),
            (_, false) => say!(
                language,
                "; unless the agent reports its cost, no budget can hold it",
                "；如果 agent 不报告费用，预算就不起作用"
            ),
        };
        writeln!(f, "{payer}{limit}")?;
        list_warnings(f, language, &self.warnings)?;
        writeln!(f, "dashboard_url: {}", self.dashboard_url)?;
        say_line!(f, language, "to stop: tao loop down", "停止：tao loop down")
    }
}

impl Display for Down {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let language = fleet_language();
        list_warnings(f, language, &self.warnings)?;
        if !self.was_running {
            return say_line!(f, language, "the loop was not up", "循环本来就没在运行");
        }
        say_line!(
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
            Some(url) => say_line!(f, language, "the loop is up: {url}", "循环运行中：{url}")?,
            None if self.running => say_line!(
                f,
                language,
                "the loop is up; for its page: tao open",
                "循环运行中。打开页面：tao open"
            )?,
            None if self.repos.is_empty() => {
                say_line!(f, language, "no repositories", "还没有登记仓库")?;
                return next_step(f, language, "tao loop discover --root DIR");
            }
            None => say_line!(
                f,
                language,
                "the loop is down; to start it: tao loop up",
                "循环未启动。启动：tao loop up"
            )?,
        }
        writeln!(f, "{}{}", self.progress(), self.spending())?;
        let mut repos: Vec<&RepoStatus> = self.repos.iter().collect();
        repos.sort_by_key(|repo| !matches!(repo.state, RepoState::Trouble | RepoState::NeedsYou));
        list(f, language, repos.iter().map(|repo| repo.say(language)))?;
        let has_decisions = |repo: &&RepoStatus| !repo.progress.decisions.is_empty();
        if let Some(repo) = self.repos.iter().find(has_decisions) {
            let (count, decisions) = (self.decisions, counted(self.decisions, "decision"));
            say_line!(f, language, "{decisions} waiting", "{count} 件事等你决定")?;
            let command = format!("tao loop status {}", shell_word(&repo.name));
            next_step(f, language, &command)?;
        }
        Ok(())
    }
}

impl LoopStatus {
    fn progress(&self) -> String {
        let (done, all, tasks) = (self.done, self.tasks, counted(self.tasks, "task"));
        let mut line = say!(
            self.language,
            "{done} of {tasks} done",
            "{all} 个任务完成了 {done} 个"
        );
        let totals = self.repos.iter().map(|repo| &repo.progress.totals);
        let by_user: usize = totals
            .filter_map(|it| it.get(&TaskStatus::DoneByUser))
            .sum();
        if by_user > 0 {
            line += &say!(
                self.language,
                " ({by_user} by the user)",
                "（其中 {by_user} 个是你做的）"
            );
        }
        line
    }

    fn spending(&self) -> String {
        let spent = self.spent_today_usd;
        match self.daily_budget_usd {
            Some(budget) => say!(
                self.language,
                "; ${spent:.2} spent today, of ${budget} a day",
                "；今天已花 ${spent:.2}，每日预算 ${budget}"
            ),
            None if spent > 0.0 => say!(
                self.language,
                "; ${spent:.2} spent today",
                "；今天已花 ${spent:.2}"
            ),
            None => String::new(),
        }
    }
}

impl RepoStatus {
    fn say(&self, language: Language) -> String {
        let progress = &self.progress;
        let mut heading = format!("{}  {}/{}", self.name, progress.done, progress.tasks);
        if let Some(activity) = self.activity(language) {
            heading += &format!("  {}", clip(&one_line(&activity), 300));
        }
        let mut lines = vec![heading];
        lines.extend(progress.headline.clone());
        lines.extend(progress.notices.iter().map(|text| notice(text)));
        if let [first, others @ ..] = &progress.decisions[..] {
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
        if let Some(apply) = &progress.apply {
            let (count, commits) = (progress.unapplied, counted(progress.unapplied, "commit"));
            lines.push(say!(
                language,
                "{commits} not yet applied: {apply}",
                "{count} 个提交尚未应用：{apply}"
            ));
        }
        block(&lines)
    }

    fn activity(&self, language: Language) -> Option<String> {
        if let Some(task) = &self.progress.running {
            let (id, title) = (&task.id, &task.title);
            Some(say!(
                language,
                "running {id}: {title}",
                "正在做 {id}：{title}"
            ))
        } else if self.state == RepoState::Paused {
            Some(say!(language, "paused", "已暂停"))
        } else {
            self.waiting.clone()
        }
    }
}

fn notice(text: &str) -> String {
    format!("! {}", clip(&one_line(text), 300))
}

impl Display for RepoReport {
    fn fmt(&self, f: &mut Formatter) -> Result {
        self.report.fmt(f)?;
        let troubles = self.troubles.iter().map(|text| notice(text));
        list(f, self.report.language, troubles)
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
        say_line!(
            f,
            language,
            "nothing is removed yet. Removing {repo} would mean:\ngoes: {goes}\nstays: {stays}\n\
            if the user agrees, within five minutes: {next}",
            "还没有移除任何东西。如果移除 {repo}：\n会删除：{goes}\n会保留：{stays}\n\
            确认的话，请在五分钟内运行：{next}"
        )
    }
}
