//! The loop's longer warnings and errors. `display.rs` lays out each command's answer.

use std::path::Path;

use super::documents::PLAN;
use super::registry::RegisteredRepo;
use crate::model::Agent;
use crate::sys::problem::{self, Problem};
use crate::sys::text::{Language, Phrase, first_few, phrase, say};

pub fn unconfined(agent: &Agent) -> Phrase {
    phrase!(
        "this agent ({agent}) runs under neither tao's guard nor a sandbox: tao checks its work and refuses its git pushes, \
        but nothing stops its other commands",
        "这个 agent（{agent}）既没有守卫也没有沙箱：tao 会检查它的成果、拦下它的 git push，但拦不住它的其他命令"
    )
}

/// `text`, after the name of the repository or agent that it is about.
pub fn about(name: &str, text: &Phrase) -> Phrase {
    let Phrase { english, chinese } = text;
    phrase!("{name}: {english}", "{name}：{chinese}")
}

pub fn write_a_plan() -> Phrase {
    phrase!(
        "write {PLAN} in a repository, then: tao loop ingest",
        "在仓库里写好 {PLAN}，再运行 tao loop ingest"
    )
}

pub fn not_redone(ids: &[String], answer: &str) -> Phrase {
    let ids = first_few(ids);
    phrase!(
        "{ids}: pending in the plan does not run a task again, so its status is back. To redo one: {answer} ID --retry",
        "{ids}：在计划里改回待开始不会重做任务，状态已恢复。要重做：{answer} ID --retry"
    )
}

pub fn file_left_out(error: &anyhow::Error) -> Phrase {
    let [english, chinese] = [Language::En, Language::Zh].map(|it| problem::say(error, it));
    phrase!(
        "{english}; the file is left out",
        "{chinese}；已跳过这个文件"
    )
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
    Problem::new("no_tasks", message).next(write_a_plan())
}

/// `None` stands for every repository. The `others` stay paused.
pub fn paused(
    repo: Option<&str>,
    is_paused: bool,
    others: &[RegisteredRepo],
    language: Language,
) -> String {
    let repo = repo.unwrap_or(language.pick("every repository", "所有仓库"));
    if is_paused {
        return say!(language, "{repo} is paused", "已暂停：{repo}");
    }
    let mut text = say!(language, "{repo} goes on", "已恢复：{repo}");
    for other in others {
        let (name, resume) = (&other.name, other.command("resume"));
        text += &say!(
            language,
            "\n{name} stays paused; to resume it: {resume}",
            "\n{name} 仍然暂停。恢复：{resume}"
        );
    }
    text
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
