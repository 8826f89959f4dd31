//! tao 0.1 kept the latest round in `round.json`, beside the journal. It is moved into the journal when first met.

use std::fs;

use anyhow::{Context, Result};
use serde::Deserialize;

use crate::engine::{Rounds, Run, RunLock};
use crate::model::{Receipt, Review, Round, Stall};
use crate::sys::file::Text;

#[derive(Default, Deserialize)]
#[serde(default)]
struct RoundFile {
    open: bool,
    task: String,
    taken: bool,
    briefed: bool,
    triage: Option<Receipt>,
    verdict: Option<StoredVerdict>,
    landing: bool,
    fruitless: Vec<String>,
    failure: String,
}

#[derive(Deserialize)]
struct StoredVerdict {
    passes: bool,
    quote: String,
    why: String,
}

pub fn adopt_round_file(run: &Run) -> Result<()> {
    let path = run.dir.join("round.json");
    if !path.exists() {
        return Ok(());
    }
    let _lock = run.lock(RunLock::Round)?;
    let Some(text) = Text::read_if_present(&path)? else {
        return Ok(());
    };
    let stored: RoundFile = serde_json::from_str(&text.body)
        .with_context(|| format!("{} is damaged", path.display()))?;
    let round = Round {
        task: stored.task,
        is_open: stored.open,
        triage: stored.triage,
        is_taken: stored.taken,
        is_briefed: stored.briefed,
        is_submitted: stored.landing,
        ..Round::default()
    };
    let review = stored.verdict.map(|verdict| Review {
        verdict: Some(verdict.passes),
        summary: verdict.why,
        quotes: vec![verdict.quote],
        ..Review::default()
    });
    let stall = Stall {
        digests: stored.fruitless,
        failure: stored.failure,
    };
    Rounds::of(run).adopt(round, review, stall)?;
    Ok(fs::remove_file(path)?)
}
