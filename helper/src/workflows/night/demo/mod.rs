//! `tao demo`: a real night in a new repository, worked by a script in place of a model.

use std::fmt;
use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;

use super::NightOptions;
use crate::model::Agent;
use crate::report::{self, Report};
use crate::sys::file;
use crate::sys::git::Git;
use crate::sys::text::{sayln, shell_word};
use crate::workspace::Project;

const PROJECT: [(&str, &str); 3] = [
    ("shop.sh", "total() { echo $(($1 * $2)); }\n"),
    (
        "test.sh",
        "set -e\n. ./shop.sh\nfor file in tests/*.sh; do . \"$file\"; done\necho all good\n",
    ),
    ("tests/total.sh", "[ \"$(total 3 250)\" = 750 ]\n"),
];

#[derive(Debug, Serialize)]
pub struct Demo {
    pub repository: PathBuf,
    /// Always true: no model took part.
    pub scripted: bool,
    #[serde(flatten)]
    pub report: Report,
}

pub fn run() -> Result<Demo> {
    let folder = tempfile::Builder::new()
        .prefix("tao-demo-")
        .tempdir()?
        .keep();
    let folder = dunce::canonicalize(folder)?;
    let (repository, plan, worker) = (
        folder.join("shop"),
        folder.join("plan.md"),
        folder.join("worker.sh"),
    );
    file::write(&plan, include_str!("plan.md"))?;
    file::write(&worker, include_str!("worker.sh"))?;
    PROJECT
        .iter()
        .try_for_each(|(name, content)| file::write(&repository.join(name), content))?;
    let git = Git::at(&repository);
    git.run(&["init", "--quiet", "--initial-branch=main", "--template="])?;
    // The user's own hooks have no business in a toy.
    git.run(&["config", "core.hooksPath", ".git/hooks"])?;
    git.run(&["add", "--all"])?;
    git.run(&[
        "update-ref",
        "HEAD",
        &git.commit_tree(&git.run(&["write-tree"])?, &[], "Open the shop")?,
    ])?;

    let agent = Agent::Command(format!("sh {}", shell_word(&worker.to_string_lossy())));
    let options = NightOptions {
        check: Some("sh test.sh".to_owned()),
        agent: Some(agent),
        ..NightOptions::default()
    };
    let report = super::headless::run(&Project::find(&repository), None, Some(&plan), &options)?;
    Ok(Demo {
        repository,
        scripted: true,
        report,
    })
}

impl fmt::Display for Demo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "\n{}", report::wakeup_page(&self.report))?;
        let language = self.report.language;
        sayln!(
            f,
            language,
            "The worker was scripted: no model and no network. The worktrees, checks, commits and report are real.",
            "执行者是一段脚本，没有用到模型和网络；工作树、检查、提交和报告都是真实的。"
        )?;
        let repository = self.repository.to_string_lossy();
        let folder = shell_word(&repository);
        sayln!(
            f,
            language,
            "Try those commands after: cd {folder}",
            "想试试上面的命令，请先运行：cd {folder}"
        )
    }
}
