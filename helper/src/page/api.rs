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
    /// A run's key, and one of its tasks, for the calls that are about one.
    #[serde(default)]
    run: String,
    #[serde(default)]
    task: String,
    #[serde(flatten)]
    call: ApiCall,
}

/// `repo` is a repository's name in the loop.
#[derive(Deserialize)]
#[serde(tag = "call", rename_all = "snake_case")]
enum ApiCall {
    Overview,
    Search {
        query: String,
    },
    Run,
    Task,
    Diff,
    Patch {
        file: PatchRequest,
    },
    Log {
        from: Option<u64>,
    },
    /// The page must say which revision of the task the user saw.
    Decide {
        revision: u64,
        ruling: Ruling,
    },
    Apply {
        choice: ApplyChoice,
    },
    Resolve,
    ResumeNight,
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
    let request: ApiRequest =
        serde_json::from_reader(body).map_err(|error| refusal(error.into(), Language::En))?;
    let language = request.language;
    carry_out(request, cache).map_err(|error| refusal(error, language))
}

fn carry_out(request: ApiRequest, cache: &SummaryCache) -> Result<String> {
    let (id, language) = (&request.task, request.language);
    let place = || RunPlace::find(&request.run);
    let run = || place()?.open();
    match request.call {
        ApiCall::Overview => encode(overview::overview(cache, language)),
        ApiCall::Search { query } => encode(overview::search(&query, cache, language)),
        ApiCall::Run => encode(overview::run(&run()?, language)?),
        ApiCall::Task => encode(task::details(&run()?, id, language)?),
        ApiCall::Diff => encode(diff::of_task(&run()?, id)?),
        ApiCall::Patch { file } => encode(patch::read(&place()?.project.git(), &file)?),
        ApiCall::Log { from } => encode(log::piece(&run()?.log_path(id), from)),
        ApiCall::Decide { revision, ruling } => {
            encode(actions::decide(run()?, id, ruling, revision)?)
        }
        ApiCall::Apply { choice } => encode(actions::apply(&run()?, choice, language)?),
        ApiCall::Resolve => encode(actions::resolve(&run()?, language)?),
        ApiCall::ResumeNight => encode(actions::resume_night(&run()?)?),
        ApiCall::Pause { repo, paused } => encode(r#loop::set_paused(repo.as_deref(), paused)?),
        ApiCall::OfferRemoval { repo } => encode(r#loop::offer_removal(&repo, language)?),
        ApiCall::Remove { repo, token } => encode(r#loop::remove(&repo, &token)?),
    }
}

fn encode(answer: impl Serialize) -> Result<String> {
    Ok(serde_json::to_string(&answer)?)
}
