//! Starting a night from a plan, and saying good night.

use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, bail};
use serde::Serialize;

use super::options::{NightOptions, with_default_budget};
use super::{lookup, watcher};
use crate::agent::Payer;
use crate::engine::{self, Chat, ChatDriver, DefaultPolicy, Run};
use crate::host::sandbox;
use crate::model::{Agent, Notice, Phase, Spec, Terms, Workflow};
use crate::plan::{self, Lists, Plan, PlanStatus};
use crate::report::{self, Report};
use crate::sys::file::Lock;
use crate::sys::language;
use crate::sys::text::{Language, say, sayln};
use crate::workspace::Project;

const DEFAULT_PARALLEL: usize = 3;
const LONGEST_BEDTIME: Duration = Duration::from_mins(1);

#[derive(Debug, Serialize)]
pub struct GoodNight {
    pub branch: String,
    pub report: PathBuf,
    pub message: String,
    pub warnings: Vec<String>,
    pub next: &'static str,
    #[serde(skip)]
    language: Language,
}

impl fmt::Display for GoodNight {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (language, message, next) = (self.language, &self.message, self.next);
        for warning in &self.warnings {
            sayln!(f, language, "warning: {warning}", "警告：{warning}")?;
        }
        // The skill looks for `next:`, in every language.
        writeln!(f, "{message}\nnext: {next}")
    }
}

/// Starts a night for the calling chat to drive, and rehearses it for as long as bedtime allows.
pub fn start(project: &Project, plan: &Path, options: &NightOptions) -> Result<GoodNight> {
    if let Some(problem) = sandbox::obstacle(project)? {
        bail!(problem);
    }
    let (run, warnings, _alone) = begin(project, plan, options)?;
    ChatDriver::of(&run).claim()?;
    let is_watched = watcher::ensure(&run)?;
    let is_over =
        lookup::start_job(&run, "rehearse")?.wait(run.settings.patience.min(LONGEST_BEDTIME));

    let (report, state) = (run.report()?, run.state()?);
    let language = report.language;
    let payer = Agent::Claude.payer();
    let mut terms = vec![
        limits(&state.terms, payer),
        payer.say_chat_bound(language).to_owned(),
    ];
    if !is_over {
        terms.push(say!(
            language,
            "The rehearsal is still running; the report will say if it fails.",
            "预演仍在进行，如果失败会写在报告里。"
        ));
    } else if !state.rehearsed {
        let log = run.log_path("background").display().to_string();
        terms.push(say!(
            language,
            "! The rehearsal broke off, and so may the night: see {log}",
            "! 预演中途出错，夜跑也可能遇到同样的问题：见 {log}"
        ));
    } else if state.notices.iter().any(Notice::is_from_rehearsal) {
        let log = run.log_path("rehearsal").display().to_string();
        terms.push(say!(
            language,
            "All that the rehearsal printed: {log}",
            "预演的完整输出：{log}"
        ));
    } else {
        terms.push(say!(language, "The rehearsal passed.", "预演通过。"));
    }
    if Chat::current().is_some() {
        terms.push(say!(
            language,
            "Until the night ends, tao answers this chat's permission prompts: workers may do what the iron rules allow, and the rest is refused and kept for you.",
            "夜跑期间，本对话的权限请求由 tao 代为答复：铁律允许的就放行，其余拒绝并留给你。"
        ));
    }
    if is_watched {
        let agent = state.terms.agent.clone().unwrap_or(Agent::Claude);
        let bound = agent.say_bound(&with_default_budget(state.terms.clone(), &agent));
        terms.push(say!(
            language,
            "A watcher keeps the machine awake, and takes over with headless workers if this chat dies. {bound} To end it all: tao night stop",
            "守夜进程会防止电脑休眠，并在对话中断时改由后台执行者接手。{bound}要全部停止：tao night stop"
        ));
    }
    if is_watched && state.terms.agent.is_none() && payer == Payer::Unknown {
        terms.push(say!(
            language,
            "! tao sees no login outside this chat, so the watcher may be unable to take over.",
            "! tao 在本对话之外找不到登录信息，守夜进程可能无法接手。"
        ));
    }
    let message = report::good_night(&report, &terms);
    let Report { branch, page, .. } = report;
    Ok(GoodNight {
        branch,
        report: page,
        message,
        warnings,
        next: "tao night next",
        language,
    })
}

/// What a rehearsal found.
#[derive(Debug, Serialize)]
pub struct RehearsalFaults {
    pub faults: Vec<String>,
    #[serde(skip)]
    language: Language,
}

impl RehearsalFaults {
    pub(super) fn of(run: &Run) -> Result<Self> {
        let state = run.state()?;
        let language = state.terms.language;
        let mut faults = Vec::new();
        for notice in state
            .notices
            .iter()
            .filter(|notice| notice.is_from_rehearsal())
        {
            faults.push(notice.remark(language).text);
        }
        Ok(Self { faults, language })
    }
}

impl fmt::Display for RehearsalFaults {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.faults.is_empty() {
            return sayln!(f, self.language, "no fault found", "没有发现问题");
        }
        writeln!(f, "! {}", self.faults.join("\n! "))
    }
}

pub fn rehearse(run: &Run) -> Result<RehearsalFaults> {
    engine::rehearse(run, &DefaultPolicy)?;
    RehearsalFaults::of(run)
}

/// A plan that can be run, and its file if it has one.
pub(super) fn read_plan(project: &Project, source: &Path) -> Result<(Plan, Option<PathBuf>)> {
    let mut plan = plan::open(source, Lists::AsTasks)?;
    // A fault in the plan is told in the plan's language.
    language::choose(&project.root, &plan.titles())?;
    // A pipe has no path, whether it is called `-` or `/dev/stdin`.
    let file = dunce::canonicalize(source)
        .ok()
        .filter(|file| file.is_file() || file.is_dir());
    if let Some(file) = &file {
        let path = file.strip_prefix(&project.root).unwrap_or(file);
        plan.context.path = Some(path.display().to_string());
    }
    plan.runnable()?;
    if plan.tasks.is_empty() {
        bail!(plan::no_tasks(&plan::name_of(source), Lists::AsTasks));
    }
    Ok((plan, file))
}

/// The tasks that are neither done nor cancelled, and the IDs of those among them that the plan holds back.
pub(super) fn open_tasks(plan: &Plan, source: &Path) -> Result<(Vec<Spec>, Vec<String>)> {
    let (mut specs, mut held) = (Vec::new(), Vec::new());
    for task in plan.numbered() {
        let id = task.id.clone().unwrap_or_default();
        match task.status {
            PlanStatus::Done | PlanStatus::Cancelled => continue,
            PlanStatus::Blocked => held.push(id.clone()),
            PlanStatus::Pending | PlanStatus::Running => {}
        }
        specs.push(Spec {
            plan: plan.context.clone(),
            ..Spec::new(id, &task)
        });
    }
    if specs.is_empty() {
        bail!(plan::nothing_open(&plan::name_of(source)));
    }
    Ok((specs, held))
}

/// Reads the plan and makes the run. A night that nobody is driving makes way; one that is driven does not.
pub(super) fn begin(
    project: &Project,
    source: &Path,
    options: &NightOptions,
) -> Result<(Run, Vec<String>, Lock)> {
    let (plan, file) = read_plan(project, source)?;
    let language = language::choose(&project.root, &plan.titles())?;
    let (specs, held) = open_tasks(&plan, source)?;
    let check = options
        .check
        .is_none()
        .then(|| project.checks().into_iter().next())
        .flatten();
    let terms = options.amend(Terms {
        language,
        check,
        parallel: DEFAULT_PARALLEL,
        ..Terms::default()
    })?;

    let _admitted = engine::admit(project, &terms)?;
    let alone = lookup::alone(project)?;
    let earlier = Run::latest(project, Workflow::Night)?;
    if let Some(earlier) = &earlier {
        ChatDriver::of(earlier).require_no_other()?;
    }
    let run = engine::create_night(
        project,
        terms,
        specs,
        &held,
        options.origin,
        file.as_deref(),
    )?;
    let mut warnings: Vec<String> = plan
        .warnings
        .iter()
        .take(10)
        .map(|warning| warning.say(language))
        .collect();
    if let Some(earlier) = earlier
        && earlier.state()?.phase == Phase::Open
    {
        engine::stop(&earlier)?;
        let branch = &earlier.state()?.header.branch;
        warnings.push(say!(
            language,
            "{branch} was unfinished; it is stopped, and its work is kept",
            "{branch} 还没跑完，现已停止，已有的成果都保留着"
        ));
    }
    Ok((run, warnings, alone))
}

/// One line on when the night ends, and who pays.
pub(super) fn limits(terms: &Terms, payer: Payer) -> String {
    let end = terms.deadline.map(report::clock).unwrap_or_default();
    let payer = payer.say(terms.language);
    say!(
        terms.language,
        "It ends by {end}. Paid by {payer}.",
        "最晚 {end} 结束。费用计入{payer}。"
    )
}
