//! Which agent CLIs could work for the loop.

use serde::Serialize;

use crate::agent::Health;
use crate::model::Agent;

#[derive(Serialize)]
pub struct AgentDiagnosis {
    pub ok: bool,
    /// The one that `up` would use.
    pub agent: Option<&'static str>,
    pub agents: Vec<Health>,
}

/// One agent that works is enough. One that nothing confines counts only when it is asked for.
pub fn doctor(named: Option<Agent>) -> AgentDiagnosis {
    let agents = named
        .as_ref()
        .map_or_else(Agent::examine_all, |agent| vec![agent.examine()]);
    let agent = agents
        .iter()
        .find(|agent| agent.works && (agent.confined || named.is_some()))
        .map(|agent| agent.name);
    AgentDiagnosis {
        ok: agent.is_some(),
        agent,
        agents,
    }
}
