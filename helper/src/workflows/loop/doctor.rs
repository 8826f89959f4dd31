//! Which agent CLIs could work for the loop.

use std::fmt;

use serde::Serialize;

use crate::agent::{Health, Payer};
use crate::model::Agent;

#[derive(Serialize)]
pub struct Diagnosis {
    pub ok: bool,
    /// The one that `up` would use.
    agent: Option<&'static str>,
    agents: Vec<Health>,
}

/// One agent that works is enough. One that nothing confines counts only when it is asked for.
pub fn doctor(named: Option<Agent>) -> Diagnosis {
    let agents = named
        .as_ref()
        .map_or_else(Agent::examine_all, |agent| vec![agent.examine()]);
    let agent = agents
        .iter()
        .find(|agent| agent.works && (agent.confined || named.is_some()))
        .map(|agent| agent.name);
    Diagnosis {
        ok: agent.is_some(),
        agent,
        agents,
    }
}

impl fmt::Display for Diagnosis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Health {
            name,
            works,
            detail,
            confined,
            payer,
            ..
        } in &self.agents
        {
            let payer = match payer {
                Payer::Subscription if *works => "; a subscription pays",
                Payer::ApiKey if *works => "; an API key pays",
                _ => "",
            };
            let caution = if *works && !confined {
                "; unguarded, so used only when named with --agent"
            } else {
                ""
            };
            writeln!(
                f,
                "{} {name:9}{detail}{payer}{caution}",
                if *works { '✓' } else { '✗' }
            )?;
        }
        match (self.agent, self.agents.iter().find_map(|agent| agent.fix)) {
            (Some(agent), _) => {
                writeln!(f, "ready, with {agent}\nnext: tao loop discover --root DIR")
            }
            (None, fix) => writeln!(f, "no agent is ready\nnext: {}", fix.unwrap_or_default()),
        }
    }
}
