//! What the page can ask for. `web/types.d.ts` describes the answers.

use std::io::Read;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::actions::ApplyChoice;
use super::patch::{self, PatchRequest};
use super::place::RunPlace;
use super::summary::SummaryCache;
use super::{actions, diff, log, overview, task};
use crate::model::Ruling;
use crate::sys::problem::{self, Problem};
use crate::sys::text::Language;
use crate::workflows::r#loop;

#[derive(Deserialize)]
struct ApiRequest {
    #[serde(default)]
    language: Language,
    #[serde(flatten)]
    call: ApiCall,
}

/// `run` is a run's key, and `repo` a repository's name in the loop.
#[derive(Deserialize)]
#[serde(tag = "call", rename_all = "snake_case")]
enum ApiCall {
    Overview,
    Search {
        query: String,
    },
    Run {
        run: String,
    },
    Task {
        run: String,
        task: String,
    },
    Diff {
        run: String,
        task: String,
    },
    Patch {
        run: String,
        file: PatchRequest,
    },
    Log {
        run: String,
        task: String,
        from: Option<u64>,
    },
    /// The page must say which revision of the task the user saw.
    Decide {
        run: String,
        task: String,
        revision: u64,
        ruling: Ruling,
    },
    Apply {
        run: String,
        choice: ApplyChoice,
    },
    Resolve {
        run: String,
    },
    ResumeNight {
        run: String,
    },
    Pause {
        repo: Option<String>,
        paused: bool,
    },
    OfferRemoval {
        repo: String,
    },
    Remove {
        repo: String,
        token: String,
    },
}

/// The answer or the refusal, as JSON.
pub fn answer(body: impl Read, cache: &SummaryCache) -> Result<String, String> {
    let refusal = |error: anyhow::Error, language| {
        let code = error.downcast_ref::<Problem>().map(|problem| problem.code);
        json!({ "error": problem::with_next_step(&error, language), "code": code }).to_string()
    };
    let ApiRequest { language, call } =
        serde_json::from_reader(body).map_err(|error| refusal(error.into(), Language::En))?;
    carry_out(call, cache, language).map_err(|error| refusal(error, language))
}

fn carry_out(call: ApiCall, cache: &SummaryCache, language: Language) -> Result<String> {
    let open = |key: &str| RunPlace::find(key)?.open();
    match call {
        ApiCall::Overview => encode(overview::overview(cache, language)),
        ApiCall::Search { query } => encode(overview::search(&query, cache, language)),
        ApiCall::Run { run } => encode(overview::run(&open(&run)?, language)?),
        ApiCall::Task { run, task } => encode(task::details(&open(&run)?, &task, language)?),
        ApiCall::Diff { run, task } => encode(diff::of_task(&open(&run)?, &task)?),
        ApiCall::Patch { run, file } => {
            encode(patch::read(&RunPlace::find(&run)?.project.git(), &file)?)
        }
        ApiCall::Log { run, task, from } => encode(log::piece(&open(&run)?.log_path(&task), from)),
        ApiCall::Decide {
            run,
            task,
            revision,
            ruling,
        } => encode(actions::decide(open(&run)?, &task, ruling, revision)?),
        ApiCall::Apply { run, choice } => encode(actions::apply(&open(&run)?, choice, language)?),
        ApiCall::Resolve { run } => encode(actions::resolve(&open(&run)?, language)?),
        ApiCall::ResumeNight { run } => encode(actions::resume_night(&open(&run)?)?),
        ApiCall::Pause { repo, paused } => encode(r#loop::set_paused(repo.as_deref(), paused)?),
        ApiCall::OfferRemoval { repo } => encode(r#loop::offer_removal(&repo, language)?),
        ApiCall::Remove { repo, token } => encode(r#loop::remove(&repo, &token)?),
    }
}

fn encode(answer: impl Serialize) -> Result<String> {
    Ok(serde_json::to_string(&answer)?)
}
