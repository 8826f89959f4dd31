//! The sentences that the loop's answers and briefs are made of. `display.rs` lays out each command's answer.

use std::path::Path;

use super::documents::PLAN;
use crate::model::{Agent, Spec, Stage, State, Task, Wait};
use crate::sys::problem::{self, Problem};
use crate::sys::text::{Language, Phrase, code_block, counted, one_line, phrase, say};

pub const STANDING_DECISIONS: &str =
    "## Standing decisions\n\nThe user has settled these. Following one is no ASSUMPTION.\n";

/// Why no worker is at work in a repository.
#[derive(Clone, Copy)]
pub enum IdleReason<'a> {
    BudgetSpent(f64),
    Wait(Wait),
    NotItsTurn,
    LoopIsDown,
    Decision(&'a str),
    NoTasks,
    OnlySkipped,
}

impl IdleReason<'_> {
    pub fn say(self, language: Language) -> String {
        match self {
            Self::BudgetSpent(usd) => say!(
                language,
                "Today's budget of ${usd} is spent. Work goes on tomorrow.",
                "今天的 ${usd} 预算已用完，明天继续。"
            ),
            Self::Wait(wait) => wait.say(language),
            Self::NotItsTurn => say!(language, "Waiting for its turn.", "排队等候中。"),
            Self::LoopIsDown => say!(language, "The loop is not up.", "循环未启动。"),
            Self::Decision(id) => say!(
                language,
                "Waiting for your decision on {id}.",
                "等你对 {id} 做决定。"
            ),
            Self::NoTasks => say!(
                language,
                "No tasks. Write {PLAN}.",
                "没有任务，请编写 {PLAN}。"
            ),
            Self::OnlySkipped => say!(
                language,
                "Only skipped tasks are left.",
                "只剩下已跳过的任务。"
            ),
        }
    }
}

pub fn sets_a_status(file: &str) -> String {
    format!("The change sets a task's status in {file}. Undo that: tao keeps the statuses.")
}

pub fn unconfined(agent: &Agent) -> Phrase {
    phrase!(
        "this agent ({agent}) runs under neither tao's guard nor a sandbox: tao checks its work and refuses its git pushes, \
        but nothing stops its other commands",
        "这个 agent（{agent}）既没有守卫也没有沙箱：tao 会检查它的成果、拦下它的 git push，但拦不住它的其他命令"
    )
}

pub fn keeps_its_options() -> Phrase {
    phrase!(
        "it keeps the options that it was started with; to change them: tao loop down",
        "循环仍沿用启动时的选项；要改的话，先运行 tao loop down"
    )
}

/// `text`, after the name of the repository or agent that it is about.
pub fn about(name: &str, text: &Phrase) -> Phrase {
    let Phrase { english, chinese } = text;
    phrase!("{name}: {english}", "{name}：{chinese}")
}

pub fn plan_is_ignored() -> Phrase {
    phrase!(
        "{PLAN} is ignored by git or is a link, so it does not count; use PLAN.md",
        "{PLAN} 被 git 忽略或是个链接，不会被读取；请改用 PLAN.md"
    )
}

pub fn file_left_out(error: &anyhow::Error) -> Phrase {
    let [english, chinese] = [Language::En, Language::Zh].map(|it| problem::say(error, it));
    phrase!(
        "{english}; the file is left out",
        "{chinese}；已跳过这个文件"
    )
}

pub fn worded_differently(file: &str, line: usize, id: &str, first: &str) -> Phrase {
    phrase!(
        "{file}:{line}: {id} is worded differently in {first}, which counts",
        "{file}:{line}：{id} 在 {first} 里写法不同，以那里为准"
    )
}

pub fn stray_repository(settings: &Path, key: &str) -> Phrase {
    let path = settings.display();
    phrase!(
        "{path}: the loop has no repository {key}",
        "{path}：循环里没有 {key} 这个仓库"
    )
}

pub fn negative_budget(settings: &Path) -> Problem {
    let path = settings.display();
    let message = phrase!(
        "{path}: daily_budget_usd must be zero or more",
        "{path}：daily_budget_usd 不能小于零"
    );
    Problem::new("failed", message)
}

pub fn crashed() -> Problem {
    Problem::new(
        "crashed",
        phrase!("tao crashed on it", "tao 处理它时崩溃了"),
    )
}

pub fn git_is_busy(path: &str) -> Problem {
    let message = phrase!(
        "git is changing {path}, or has left its index.lock",
        "git 正在改动 {path}，或者留下了 index.lock"
    );
    Problem::new("git_busy", message).next(phrase!(
        "let git finish, then: tao loop ingest",
        "等 git 结束，再运行 tao loop ingest"
    ))
}

pub fn not_a_folder(path: &Path) -> Problem {
    let path = path.display();
    let message = phrase!("{path} is not a folder", "{path} 不是文件夹");
    Problem::new("no_folder", message)
}

pub fn no_repository_under(path: &Path) -> Problem {
    let path = path.display();
    let message = phrase!(
        "there is no git repository under {path}",
        "{path} 下面没有 git 仓库"
    );
    Problem::new("no_repos", message).next(phrase!(
        "name the folder that holds the projects, or run git init in one",
        "指定存放项目的文件夹，或者先在项目里运行 git init"
    ))
}

pub fn no_repositories_to_work() -> Problem {
    let message = phrase!(
        "the loop has no repositories, and so no tasks",
        "循环里还没有仓库，也就没有任务"
    );
    Problem::new("no_tasks", message).next(phrase!(
        "tao loop discover --root DIR, and write {PLAN} in each repository, then: tao loop ingest",
        "先运行 tao loop discover --root DIR，在每个仓库里写好 {PLAN}，再运行 tao loop ingest"
    ))
}

/// The `warnings` may say why a plan gave none.
pub fn no_tasks_to_do(warnings: &[Phrase]) -> Problem {
    let message = Phrase::from_fn(|language| {
        let mut lines = vec![language.pick("there are no tasks to do", "没有可做的任务")];
        lines.extend(warnings.iter().map(|warning| warning.say(language)));
        lines.join("\n")
    });
    Problem::new("no_tasks", message).next(phrase!(
        "write {PLAN} in each repository, then: tao loop ingest",
        "在每个仓库里写好 {PLAN}，再运行 tao loop ingest"
    ))
}

pub fn how_to_answer(command: &str) -> String {
    format!(
        "{command} ID \"words for the worker\" | --take | --accept (keep it, or skip it) | --drop"
    )
}

/// `None` stands for every repository.
pub fn paused(repo: Option<&str>, is_paused: bool, language: Language) -> String {
    let repo = repo.unwrap_or(language.pick("every repository", "所有仓库"));
    if is_paused {
        say!(language, "{repo} is paused", "已暂停：{repo}")
    } else {
        say!(language, "{repo} goes on", "已恢复：{repo}")
    }
}

pub fn stays_paused(repo: &str, resume: &str, language: Language) -> String {
    say!(
        language,
        "{repo} stays paused; to resume it: {resume}",
        "{repo} 仍然暂停。恢复：{resume}"
    )
}

pub fn deleted_by_removal(language: Language) -> Vec<String> {
    vec![
        say!(language, "its registration in the loop", "它在循环中的登记"),
        say!(
            language,
            "its state, prompts, results, logs and worktree",
            "它的状态、提示词、结果、日志和工作树"
        ),
    ]
}

pub fn kept_by_removal(path: &Path, language: Language) -> Vec<String> {
    let path = path.display();
    vec![
        say!(language, "the repository, {path}", "仓库本身：{path}"),
        say!(
            language,
            "its plan, with the statuses as they are",
            "计划文件及其当前状态"
        ),
    ]
}

pub fn kept_branch(branch: &str, unapplied: usize, language: Language) -> String {
    if unapplied == 0 {
        return say!(language, "the branch {branch}", "分支 {branch}");
    }
    let commits = counted(unapplied, "commit");
    say!(
        language,
        "the branch {branch}, with {commits} not yet applied; afterwards that takes `git merge {branch}`",
        "分支 {branch}，其中 {unapplied} 个提交尚未应用；移除后需用 `git merge {branch}` 合入"
    )
}

pub fn removed(repo: &str) -> Phrase {
    phrase!(
        "{repo} is removed from the loop; its files and branch stay",
        "已把 {repo} 移出循环，它的文件和分支都还在"
    )
}

pub fn fix_title(review: &Spec, language: Language) -> String {
    let (id, title) = (&review.id, &review.title);
    say!(
        language,
        "Fix what {id} found: {title}",
        "修复 {id} 发现的问题：{title}"
    )
}

/// A fix's own description. Its first paragraph goes into the commit, so that is the review's and in its language.
pub fn findings_to_fix(review: &Task) -> String {
    let answer = review.answer.clone().unwrap_or_default();
    let summary = answer
        .summary()
        .unwrap_or_else(|| review.spec.title.clone());
    let findings = [vec![answer.text], answer.reasons, answer.notes].concat();
    let mut text = format!(
        "{summary}\n\nTask {} failed the work so far, and will look again after you. Mend each of its findings:\n\n{}",
        review.id(),
        code_block("text", &findings.join("\n"))
    );
    if !review.spec.acceptance.is_empty() {
        text += &format!("\nIt holds the work to this: {}\n", review.spec.acceptance);
    }
    for word in &review.words {
        text += &format!("\nThe user has decided: {word}\n");
    }
    text
}

/// For a review that runs again after `fix`.
pub fn look_again(fix: &Task) -> String {
    let result = match fix.commit() {
        Some(commit) => format!("Its commit is {}.", commit.short()),
        None => "It changed nothing.".to_owned(),
    };
    format!(
        "\n\n## Since your last verdict\n\nTask {} was given the words below. {result} Try each finding again, and \
        whatever the fix may have broken.\n\n{}",
        fix.id(),
        code_block("text", &fix.spec.details).trim_end()
    )
}

pub fn planner_title(language: Language) -> String {
    say!(language, "Propose the next phase", "提议下一阶段")
}

/// The planner's own description. The latest tasks say the most about where the plan stands.
pub fn tasks_so_far(state: &State) -> String {
    const MOST_TASKS: usize = 40;
    let mut text = "The plan's latest tasks:\n".to_owned();
    let older = state.tasks().len().saturating_sub(MOST_TASKS);
    for task in state.tasks().skip(older) {
        text += &format!("\n- {} {}", task.id(), one_line(&task.spec.title));
        match &task.stage {
            Stage::Landed => {}
            Stage::Aside(reason) => text += &format!(": {}", reason.remark(Language::En).text),
            _ => text += ": skipped, and not done",
        }
    }
    text
}

pub fn phase_header(number: usize, language: Language) -> String {
    say!(
        language,
        "## Phase {number}\n\n| ID | Task | Acceptance | Role | Notes | Status |\n|---|---|---|---|---|---|\n",
        "## 第 {number} 阶段\n\n| ID | 任务 | 验收 | 角色 | 备注 | 状态 |\n|---|---|---|---|---|---|\n"
    )
}

pub fn phase_would_be_lost(path: &str) -> Problem {
    let message = phrase!(
        "the phase that you accepted would not be read at the end of {path}",
        "你接受的新阶段如果加在 {path} 末尾，tao 将无法读到"
    );
    Problem::new("unreadable_plan", message).next(phrase!(
        "close any code fence or comment that is open there, then: tao loop ingest",
        "把那里没闭合的代码块或注释补全，再运行 tao loop ingest"
    ))
}

pub fn kept(decisions: &[String], settings: &Path, language: Language) -> String {
    let (path, decisions) = (settings.display(), decisions.join("\n  "));
    say!(
        language,
        "\nkept in {path}, for later workers to follow:\n  {decisions}",
        "\n已记入 {path}，以后的任务都照此办理：\n  {decisions}"
    )
}

pub fn nothing_to_keep(id: &str) -> Problem {
    let message = phrase!(
        "task {id} made no assumption, so this answer gives no rule to keep",
        "任务 {id} 没有做过假设，这条答复里没有可以沿用的规则"
    );
    Problem::new("nothing_to_keep", message).next(phrase!(
        "answer without --always, or put the rule in words",
        "去掉 --always 再答复，或者用文字写出规则"
    ))
}

pub fn cannot_keep(settings: &Path, keys: &str) -> Problem {
    let path = settings.display();
    let message = phrase!(
        "tao cannot add a line under {keys} as {path} is laid out; nothing was answered",
        "按 {path} 现在的写法，tao 没法在 {keys} 下加一行；这次答复没有生效"
    );
    Problem::new("cannot_keep", message).next(phrase!(
        "write that part one key to a line, without brackets, and answer again",
        "把那部分改成每行一个键、不带括号，再答复一次"
    ))
}
