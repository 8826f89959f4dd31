//! Landing a delivered task: merge, commit, check, and only then move the branch.

use anyhow::{Context, Result};

use super::checker::{Cancelled, Checker};
use super::{Candidate, Policy, Run, commit};
use crate::model::{
    Answer, Attempt, Doubt, Event, Evidence, Failure, Halt, Landing, Left, LeftBecause, Mode,
    Phase, Reason, Receipt, Setback, Stage, Status, Task,
};
use crate::plan::{Grade, TaskKind};
use crate::proof::{self, Rigour, TaskClaim, Verdict, Withheld};
use crate::syntax::paths;
use crate::sys::file::Lock;
use crate::sys::git::Oid;
use crate::sys::text::{Language, shell_word};
use crate::workspace::Worktree;

enum End {
    Land { from: Oid, landing: Landing },
    Back(Setback),
    Aside(Reason),
}

impl Run {
    /// Lands a delivered task. Landings are serial, and asking twice is harmless.
    pub fn land(&self, id: &str, policy: &dyn Policy) -> Result<()> {
        let _landing = Lock::wait(&self.lock_path("landing"))?;
        self.mend()?;
        let state = self.state()?;
        let task = state.task(id)?;
        let (Stage::Delivered, Some(attempt), Phase::Open) =
            (&task.stage, &task.attempt, &state.phase)
        else {
            return Ok(());
        };
        let worktree = self.worktree_of(task);
        let _worktree = worktree.lock()?;
        let no_answer = Answer::default();
        let answer = task.answer.as_ref().unwrap_or(&no_answer);
        let mut lander = Lander {
            run: self,
            policy,
            mode: state.terms.mode,
            task,
            attempt,
            answer,
            worktree: &worktree,
            left: Vec::new(),
        };
        let end = match lander.decide() {
            Err(error) if error.is::<Cancelled>() => return Ok(()),
            Err(_) if self.is_disk_full() => return self.halt(Halt::Disk),
            Err(error) => End::Back(Setback::Failed(Failure::Fault(format!("{error:#}")))),
            Ok(end) => end,
        };
        let id = id.to_owned();
        let prepared = answer.left.iter().map(|command| Left {
            command: command.clone(),
            why: LeftBecause::Prepared,
        });
        let is_landed_whole = lander.left.is_empty();
        let left = lander
            .left
            .into_iter()
            .chain(prepared)
            .map(|left| Event::Left {
                id: Some(id.clone()),
                left,
            });
        let record = |event| self.update(|_| Ok(left.chain([event]).collect()));
        match end {
            End::Back(setback) => record(task.after(setback)),
            End::Aside(reason) => record(Event::SetAside {
                id: id.clone(),
                reason,
            }),
            End::Land { .. } if self.project.is_checked_out(&state.header.branch)? => {
                self.halt(Halt::BranchInUse)
            }
            End::Land { from, landing } => {
                let commit = landing
                    .commit
                    .clone()
                    .filter(|_| landing.commit != task.commit().cloned());
                record(Event::Advancing {
                    id: id.clone(),
                    from: from.clone(),
                    landing,
                })?;
                match commit.map_or(Ok(()), |commit| self.advance(&from, &commit)) {
                    Ok(()) => {
                        self.record(Event::Landed { id })?;
                        // The branch now holds all that the attempt did.
                        let _ = is_landed_whole
                            .then(|| self.git().run(&["update-ref", "-d", &attempt.kept]));
                        Ok(())
                    }
                    Err(error) => self
                        .record(task.after(Setback::Failed(Failure::Fault(format!("{error:#}"))))),
                }
            }
        }
    }
}

struct Lander<'a> {
    run: &'a Run,
    policy: &'a dyn Policy,
    mode: Mode,
    task: &'a Task,
    attempt: &'a Attempt,
    answer: &'a Answer,
    worktree: &'a Worktree<'a>,
    /// What was kept out of the commit.
    left: Vec<Left>,
}

impl Lander<'_> {
    fn decide(&mut self) -> Result<End> {
        let Self {
            run,
            policy,
            task,
            attempt,
            worktree,
            ..
        } = *self;
        let (git, tip) = (run.git(), run.tip()?);
        if !worktree.exists() {
            worktree.start_at(&attempt.commit)?;
        }
        // The worker's tree is saved, so from here on the worktree is only a place to check in.
        worktree.point_at(&attempt.commit)?;
        if self.answer.status == Some(Status::Blocked) {
            return Ok(self.give_up());
        }
        let merged = if attempt.base == tip {
            git.tree_of(&attempt.commit)?
        } else {
            let merge = git.replay(&tip, &attempt.base, &attempt.commit)?;
            if !merge.conflicts.is_empty() {
                return Ok(End::Back(Setback::Conflict(merge.conflicts)));
            }
            merge.tree
        };
        let cancelled = || run.must_stop(policy);
        let before = git.tree_of(&tip)?;
        let (allowed, withheld) = proof::withhold(&git, &before, &merged)?;
        self.left = withheld
            .iter()
            .map(|withheld| self.command_for(withheld))
            .collect();
        let is_empty = allowed == before;
        if is_empty
            && task.landing.is_none()
            && task.spec.kind != TaskKind::Review
            && self.has_steps_for_the_user()
        {
            return Ok(End::Aside(Reason::OnlyForbidden));
        }

        let mut checker = Checker::new(run, worktree, task.id(), &cancelled);
        checker.know(&before, &tip);
        checker.not_rebuilt = attempt.ignored.clone();
        let mut commit = None;
        if !is_empty {
            let message = commit::message(&task.spec, &git.changes(&before, &allowed)?);
            match run.commit(worktree, &tip, &allowed, &message, &cancelled)? {
                Ok(made) => commit = Some(made),
                Err(failure) => return Ok(End::Back(Setback::Failed(failure))),
            }
        }
        let after = commit
            .as_ref()
            .map_or_else(|| Ok(before.clone()), |commit| checker.tree_of(commit))?;
        let mut evidence = match self.judge(&before, &after, &mut checker)? {
            Verdict::Passed(evidence) => evidence,
            Verdict::Failed(receipt) => {
                return Ok(End::Back(Setback::Failed(self.failure(receipt))));
            }
        };
        let mut reasons = self.reasons(checker.set_up_failure.is_some());
        if !checker.not_rebuilt.is_empty() {
            let folder = run.ignored_work(task.id()).folder;
            let copy = format!("cp -Rn {}/. .", shell_word(&folder.to_string_lossy()));
            self.left.push(Left {
                command: copy,
                why: LeftBecause::Ignored,
            });
            reasons.push(Reason::Ignored(checker.not_rebuilt.clone()));
        }
        if let Some(earlier) = &task.landing {
            evidence =
                self.judge_the_whole_task(earlier, evidence, before, &after, &mut checker)?;
            let still_holds = |reason: &&Reason| {
                is_empty || matches!(reason, Reason::Assumption(_) | Reason::Ignored(_))
            };
            let is_new = |old: &&Reason| {
                reasons
                    .iter()
                    .all(|new| new.remark(Language::En).text != old.remark(Language::En).text)
            };
            let carried: Vec<Reason> = earlier
                .reasons
                .iter()
                .filter(still_holds)
                .filter(is_new)
                .cloned()
                .collect();
            reasons.extend(carried);
        }
        let landing = Landing {
            commit: commit.clone().or_else(|| task.commit().cloned()),
            evidence,
            reasons,
        };
        match self.objection(&tip, commit.as_ref(), &landing.evidence)? {
            Some(objection) => Ok(End::Back(Setback::Failed(Failure::Objection(objection)))),
            None => Ok(End::Land { from: tip, landing }),
        }
    }

    fn judge(&self, before: &Oid, after: &Oid, checker: &mut Checker) -> Result<Verdict> {
        let Task {
            spec,
            project_check,
            ..
        } = self.task;
        let rigour = if self.mode == Mode::DevFirst {
            Rigour::BuildOnly
        } else {
            Rigour::Full
        };
        let (task_check, project_check) = (spec.check.as_deref(), project_check.as_deref());
        proof::judge(
            &self.run.git(),
            &TaskClaim {
                before,
                after,
                kind: spec.kind,
                task_check,
                project_check,
                rigour,
            },
            checker,
        )
    }

    /// A redone task answers for its earlier commits too, or a second commit would wipe the doubts about the first.
    fn judge_the_whole_task(
        &self,
        earlier: &Landing,
        latest: Evidence,
        before: Oid,
        after: &Oid,
        checker: &mut Checker,
    ) -> Result<Evidence> {
        let undone = self.run.without_task(self.task.id(), before.clone())?;
        if undone.conflicts.is_empty()
            && let Verdict::Passed(mut whole) = self.judge(&undone.tree, after, checker)?
        {
            let is_of_this_step =
                |doubt: &Doubt| matches!(doubt, Doubt::Flaky { .. } | Doubt::MoreFailures { .. });
            whole
                .doubts
                .extend(latest.doubts.into_iter().filter(is_of_this_step));
            return Ok(whole);
        }
        let mut evidence = earlier.evidence.clone();
        if before != *after {
            evidence = Evidence {
                doubts: [evidence.doubts, latest.doubts].concat(),
                ..latest
            };
        }
        Ok(evidence)
    }

    fn failure(&self, mut receipt: Receipt) -> Failure {
        let printed = format!("{} {}", receipt.command, receipt.output);
        let mut ignored = self.attempt.ignored.iter();
        if let Some(names) = ignored.find(|path| printed.contains(paths::name(path))) {
            receipt.output += &format!(
                "\ntao: git ignores {names}, so the commit and the check lack it; `git add -f` takes it in"
            );
        }
        if self.left.is_empty() {
            Failure::Check(receipt.into())
        } else {
            Failure::NeedsWithheld(receipt.into())
        }
    }

    /// A worker that stopped only because the whole task is against the rules has not failed.
    fn give_up(&self) -> End {
        let Answer {
            left,
            options,
            reasons,
            ..
        } = self.answer;
        let is_forbidden = left.iter().any(|command| !self.run.project.allows(command));
        if self.attempt.is_empty && is_forbidden && options.is_empty() {
            return End::Aside(Reason::OnlyForbidden);
        }
        End::Back(Setback::Failed(Failure::GaveUp(reasons.join(" "))))
    }

    fn has_steps_for_the_user(&self) -> bool {
        let was_refused = self
            .task
            .left
            .iter()
            .any(|left| matches!(left.why, LeftBecause::Refused(_)) && left.is_for_the_user());
        !self.left.is_empty() || !self.answer.left.is_empty() || was_refused
    }

    fn command_for(&self, withheld: &Withheld) -> Left {
        let project = &self.run.project;
        match withheld {
            Withheld::Deletion(path) => {
                // To git, these characters would make the name a pattern.
                let remove = if project.has_git() && !path.contains(['*', '?', '[', ':']) {
                    "git rm"
                } else {
                    "rm"
                };
                Left {
                    command: format!("{remove} -- {}", shell_word(path)),
                    why: LeftBecause::Deletion,
                }
            }
            Withheld::Ci(path) => {
                let (git, kept) = (project.git_for_people(), &self.attempt.kept);
                Left {
                    command: format!("{git} restore --source={kept} -- {}", shell_word(path)),
                    why: LeftBecause::Ci,
                }
            }
        }
    }

    /// What a person should look at, whatever the checks say.
    fn reasons(&self, set_up_failed: bool) -> Vec<Reason> {
        let (spec, answer) = (&self.task.spec, self.answer);
        let mut reasons: Vec<Reason> = self
            .task
            .assumptions
            .iter()
            .cloned()
            .map(Reason::Assumption)
            .collect();
        let conditions = [
            (
                spec.grade == Grade::Yellow,
                Reason::Yellow(
                    spec.caveat
                        .clone()
                        .unwrap_or_else(|| spec.acceptance.clone()),
                ),
            ),
            (
                answer.status == Some(Status::Partial),
                Reason::Partial(answer.reasons.join(" ")),
            ),
            (answer.status.is_none(), Reason::NoAnswer),
            (answer.verdict == Some(false), Reason::FailingVerdict),
            // Any other kind's proof is a check that changes colour, which shows that it ran this tree.
            (
                set_up_failed && spec.kind == TaskKind::Refactor,
                Reason::NotSetUp,
            ),
        ];
        reasons.extend(
            conditions
                .into_iter()
                .filter_map(|(holds, reason)| holds.then_some(reason)),
        );
        reasons
    }

    fn objection(
        &self,
        tip: &Oid,
        commit: Option<&Oid>,
        evidence: &Evidence,
    ) -> Result<Option<String>> {
        let is_strict = self.mode == Mode::Strict
            && (self.task.spec.kind != TaskKind::Review || commit.is_some());
        if is_strict && !evidence.doubts.is_empty() {
            let doubts: Vec<String> = evidence
                .doubts
                .iter()
                .map(|doubt| doubt.say(Language::En))
                .collect();
            return Ok(Some(doubts.join("\n")));
        }
        let Some(commit) = commit else {
            return Ok(None);
        };
        let candidate = Candidate {
            task: self.task,
            tip,
            commit,
            evidence,
        };
        if is_strict {
            self.worktree.switch_to(commit)?;
            if let Some(objection) = self
                .run
                .review(&candidate, self.policy)
                .context("the review")?
            {
                return Ok(Some(objection));
            }
        }
        self.policy.objection(&candidate)
    }
}
