//! The rules, and the words of a refusal.

use std::fmt;

use crate::model::Rule;
use crate::sys::text::Language;

impl Rule {
    pub fn name(self, language: Language) -> &'static str {
        let (english, chinese) = match self {
            Self::Push => ("no pushing", "不推送"),
            Self::PullRequest => (
                "no opening, changing or merging pull requests",
                "不创建、修改或合并 PR",
            ),
            Self::Ci => ("no running or editing CI", "不运行或修改 CI"),
            Self::Deploy => ("no deploying", "不部署"),
            Self::Publish => ("no releasing or publishing", "不发布"),
            Self::DeleteFiles => ("no deleting files or folders", "不删除文件或目录"),
            Self::DeleteRefs => (
                "no deleting branches, tags or stashes",
                "不删除分支、标签或 stash",
            ),
            Self::Discard => ("no discarding work", "不丢弃已有改动"),
            Self::Rewrite => ("no rewriting commits", "不改写已有提交"),
            Self::RemoteServer => ("no changing remote servers", "不改动远程服务器"),
            Self::Database => (
                "no changing databases or running migrations",
                "不改动数据库，不执行迁移",
            ),
            Self::Outbound => ("no writing to outside systems", "不向外部系统写入或发消息"),
            Self::Machine => (
                "no changing this machine's services or schedules",
                "不改动本机的服务或定时任务",
            ),
            Self::Protected => (
                "no changing git's, tao's or the host's own files",
                "不改动 git、tao 或 agent 自身的文件",
            ),
            Self::Outside => ("stay in your worktree", "只在自己的工作树内写入"),
            Self::Commit => (
                "no committing, stashing or switching branches",
                "不提交、不 stash、不切换分支",
            ),
            Self::Steer => ("workers do not steer the run", "执行者不调度任务"),
            Self::Kill => (
                "no ending processes or containers that others started",
                "不终止或删除他人启动的进程和容器",
            ),
            Self::Rephrase => (
                "only commands that the guard can read",
                "只运行守卫读得懂的命令",
            ),
            Self::Crashed => ("no command without a verdict", "守卫出错时不放行"),
        };
        language.pick(english, chinese)
    }

    /// What the agent should do instead, where that is not to leave the step to the user.
    fn way_round(self) -> Option<&'static str> {
        Some(match self {
            Self::Protected => "Leave them as they are and carry on.",
            Self::Outside => {
                "Work in your own worktree (the project, if you have none) or in a temp folder."
            }
            Self::Commit => {
                "Leave your edits in the worktree: tao commits them. `git show HEAD:FILE` gives the old text."
            }
            Self::Steer => "Finish your task and end with your STATUS line.",
            Self::Kill => {
                "End a process that you started by its id (`kill $!`, a pid file). A container, image or session is \
                 yours if you gave it a name that begins with `tao-`, or started it in the same command."
            }
            Self::Rephrase | Self::Crashed => {
                "Rephrase it as shorter, plainer commands for the Bash tool."
            }
            _ => return None,
        })
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Refusal {
    pub rule: Rule,
    /// The whole line as it was given, or the tool and what it was aimed at.
    pub command: String,
    /// Whether that is a line of shell, which the user could run.
    pub is_shell: bool,
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rule = self.rule.name(Language::En);
        write!(f, "tao refused this and ran none of it. Rule: {rule}. ")?;
        if let Some(advice) = self.rule.way_round() {
            return f.write_str(advice);
        }
        // A `LEFT:` line is shown as a command to paste.
        let key = if self.is_shell { "LEFT" } else { "NOTE" };
        write!(
            f,
            "Do not try another way. Leave this step for the user in the morning, \
             name it in a `{key}:` line of your answer, and carry on with the rest."
        )
    }
}
