//! `tao standup`.

use std::time::Duration;

use anyhow::Result;
use clap::{Args, Subcommand};
use serde_json::json;

use super::options::text_or_stdin;
use super::out::{Exit, Out};
use crate::sys::repo::Repo;
use crate::sys::text::{Language, Phrase};
use crate::workflows::standup::room::{self, Room};
use crate::workflows::standup::trial::{self, MergePlan, TrialRequest};
use crate::workflows::standup::{Window, facts, prs, wording, worktrees};
use crate::workspace::Project;

#[derive(Args)]
pub struct StandupCommand {
    /// Who speaks [default: the git branch]
    #[arg(long, global = true, env = "STANDUP_AGENT", allow_hyphen_values = true)]
    agent: Option<String>,
    /// The room [default: one for each repository]
    #[arg(long, global = true, env = "STANDUP_FILE")]
    file: Option<String>,
    #[command(subcommand)]
    action: StandupAction,
}

#[derive(Args)]
struct Since {
    /// Only those active within N{m,h,d,w}, or `all`
    #[arg(long, default_value = "all", num_args = 0..=1, default_missing_value = "all")]
    since: String,
}

#[derive(Subcommand)]
enum StandupAction {
    /// List the worktrees, most recently active first
    Worktrees(Since),
    /// List the open pull requests, most recently updated first
    Prs(Since),
    /// Say what each branch holds and which conflict, counting uncommitted work
    Facts {
        /// Branches, worktrees or pull requests (pr-12) [default: every worktree]
        names: Vec<String>,
        /// The branch to merge into [default: the main line]
        #[arg(long)]
        target: Option<String>,
        /// Also post them in the room
        #[arg(long)]
        post: bool,
    },
    /// Make the merges in a scratch worktree, with the project's check after each
    Trial {
        /// The branch to merge into [default: the main line]
        #[arg(long)]
        target: Option<String>,
        /// What to merge, in order
        #[arg(long, value_delimiter = ',', value_name = "A,B", required_unless_present_any = ["resume", "abort"])]
        order: Vec<String>,
        /// The check to run [default: the project's own]
        #[arg(long)]
        check: Option<String>,
        /// A file or folder whose changes stay out of the result and its history; may repeat
        #[arg(long, value_name = "PATH", conflicts_with_all = ["resume", "abort"])]
        drop: Vec<String>,
        /// Do not reuse what earlier trials resolved or fixed for this member; may repeat
        #[arg(long, value_name = "NAME", conflicts_with_all = ["resume", "abort"])]
        forget: Vec<String>,
        /// Go on from a stop, with the scratch worktree's files as they are now
        #[arg(long = "continue", id = "resume", conflicts_with_all = ["target", "order", "check", "abort"])]
        resume: bool,
        /// Drop a stopped trial
        #[arg(long, conflicts_with_all = ["target", "order", "check"])]
        abort: bool,
    },
    /// Put the finished trial on a branch and in its worktree. It changes nothing unless it can do so whole
    Deliver {
        /// The branch or worktree that gets it. A new name gets a new worktree [default: the trial's target]
        #[arg(long, value_name = "BRANCH")]
        into: Option<String>,
        /// A member, and the message for the commit of its uncommitted work; may repeat
        #[arg(long, num_args = 2, value_names = ["NAME", "TEXT"], allow_hyphen_values = true)]
        message: Vec<String>,
    },
    /// Open the room, as its host
    Open {
        #[arg(long, allow_hyphen_values = true)]
        goal: String,
        #[arg(long, allow_hyphen_values = true)]
        prompt: String,
        /// Move an existing room aside
        #[arg(long)]
        force: bool,
    },
    /// Join the room
    Join {
        #[arg(long, allow_hyphen_values = true)]
        message: Option<String>,
    },
    /// Add a turn
    Post {
        /// The text, or - to read it from stdin
        #[arg(long, allow_hyphen_values = true)]
        message: String,
        /// Also vote for this deliverable
        #[arg(long, allow_hyphen_values = true)]
        agree: Option<String>,
    },
    /// Vote for a deliverable
    Agree {
        #[arg(long, allow_hyphen_values = true)]
        deliverable: String,
        #[arg(long, allow_hyphen_values = true)]
        message: Option<String>,
    },
    /// As the host, mark an agent as not reporting, until it posts again
    Absent { name: String },
    /// Wait until someone else posts, and print that; exit 2 on a timeout
    Watch {
        #[arg(long, value_name = "SEC", default_value = "1800", value_parser = seconds)]
        timeout: Duration,
        #[arg(long, value_name = "SEC", default_value = "0.2", value_parser = seconds)]
        interval: Duration,
    },
    /// Print the chat
    Read {
        /// Only the last N turns
        #[arg(long, value_name = "N")]
        tail: Option<usize>,
        /// Only what follows this agent's last turn
        #[arg(long, value_name = "AGENT")]
        since: Option<String>,
    },
    /// Show the participants, their votes and whether they agree
    Status,
    /// Close the room with its conclusion
    Summation {
        /// The text, or - to read it from stdin
        #[arg(long, allow_hyphen_values = true)]
        text: String,
    },
}

pub fn run(command: StandupCommand, out: Out) -> Result<Exit> {
    let new_goal = match &command.action {
        StandupAction::Open { goal, .. } => Some(goal.as_str()),
        _ => None,
    };
    let room = Room::at(command.file.as_deref(), new_goal)?;
    let language = room.language;
    let show = |phrase: Phrase| {
        out.show(&if out.json {
            &phrase.english
        } else {
            phrase.say(language)
        })
    };
    let agent = || room::agent(command.agent.as_deref());
    match command.action {
        StandupAction::Worktrees(since) => {
            let listing = worktrees::list(&Repo::current()?, since.window(language))?;
            if listing.0.is_empty() {
                eprintln!("{}", wording::no_worktrees(&since.since, language));
            }
            out.show(&listing)
        }
        StandupAction::Prs(since) => {
            let listing = prs::list(since.window(language));
            match &listing {
                Ok(listing) if listing.0.is_empty() => {
                    eprintln!("{}", wording::no_pull_requests(&since.since, language))
                }
                Ok(_) => {}
                Err(error) => eprintln!("{}", wording::without_pull_requests(error, language)),
            }
            out.show(&listing.unwrap_or_default())
        }
        StandupAction::Facts {
            names,
            target,
            post,
        } => {
            let facts = facts::gather(&Repo::current()?.git(), &names, target)?;
            if post {
                room.post(&agent(), &format!("{facts:#}"), None)?;
            }
            out.show(&facts)
        }
        StandupAction::Trial {
            target,
            order,
            check,
            drop,
            forget,
            resume,
            abort,
        } => {
            let project = Project::find(&Repo::current()?.root);
            if abort {
                return show(trial::abort(&project)?);
            }
            let request = if resume {
                TrialRequest::Continue
            } else {
                TrialRequest::Start(MergePlan {
                    target,
                    order,
                    check,
                    drop,
                    forget,
                })
            };
            let report = trial::run(&project, request)?;
            out.verdict(&report, report.ok)
        }
        StandupAction::Deliver { into, message } => {
            let project = Project::find(&Repo::current()?.root);
            let pair = |pair: &[String]| (pair[0].clone(), pair[1].clone());
            let messages: Vec<_> = message.chunks(2).map(pair).collect();
            out.show(&trial::deliver(&project, into, &messages)?)
        }
        StandupAction::Open {
            goal,
            prompt,
            force,
        } => out.show(&room.open(&agent(), &goal, &prompt, force)?),
        StandupAction::Join { message } => {
            out.show(&room.join(&agent(), message.map(text_or_stdin).transpose()?.as_deref())?)
        }
        StandupAction::Post { message, agree } => {
            out.show(&room.post(&agent(), &text_or_stdin(message)?, agree.as_deref())?)
        }
        StandupAction::Agree {
            deliverable,
            message,
        } => out.show(&room.agree(
            &agent(),
            &deliverable,
            message.map(text_or_stdin).transpose()?.as_deref(),
        )?),
        StandupAction::Absent { name } => out.show(&room.mark_absent(&agent(), &name)?),
        StandupAction::Watch { timeout, interval } => {
            let agent = agent();
            match room.watch(&agent, timeout, interval)? {
                Some((reading, seen)) => out.show(&reading.others_from(seen, &agent)),
                None if out.json => out.show(&json!([])).map(|_| Exit::Usage),
                None => show(wording::watch_timed_out()).map(|_| Exit::Usage),
            }
        }
        StandupAction::Read { tail, since } => {
            out.show(&room.read()?.transcript(since.as_deref(), tail))
        }
        StandupAction::Status => out.show(&room.read()?.status()?),
        StandupAction::Summation { text } => {
            out.show(&room.sum_up(&agent(), &text_or_stdin(text)?)?)
        }
    }
}

impl Since {
    /// A slip of the keyboard widens the list, where it could otherwise hide somebody's work.
    fn window(&self, language: Language) -> Window {
        Window::parse(&self.since).unwrap_or_else(|| {
            eprintln!("{}", wording::bad_window(&self.since, language));
            Window::default()
        })
    }
}

fn seconds(text: &str) -> Result<Duration> {
    Ok(Duration::try_from_secs_f64(text.parse()?)?)
}
