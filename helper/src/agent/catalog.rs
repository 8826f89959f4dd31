//! The agents that tao knows by name, and what each can do.

use std::fmt;
use std::str::FromStr;

use crate::model::Agent;
use crate::sys::problem::Problem;
use crate::sys::text::phrase;

impl Agent {
    /// Those that have a name, in the order of preference.
    pub const NAMED: [Self; 4] = [Self::Claude, Self::Codex, Self::Gemini, Self::Opencode];

    /// For a named agent, this is also its program.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
            Self::Opencode => "opencode",
            Self::Command(_) => "command",
        }
    }

    /// Where it does not, a budget cannot be kept, and only attempts and time limit the spend.
    pub fn reports_cost(&self) -> bool {
        *self == Self::Claude
    }

    /// Whether its workers are held by the guard.
    pub fn is_confined(&self) -> bool {
        matches!(self, Self::Claude | Self::Codex)
    }

    pub(super) fn how_to_install(&self) -> &'static str {
        match self {
            Self::Claude => "npm install --global @anthropic-ai/claude-code",
            Self::Codex => "npm install --global @openai/codex",
            Self::Gemini => "npm install --global @google/gemini-cli",
            Self::Opencode => "npm install --global @opencode/cli",
            Self::Command(_) => "install a POSIX shell",
        }
    }
}

impl FromStr for Agent {
    type Err = Problem;

    fn from_str(name: &str) -> Result<Self, Problem> {
        Self::NAMED
            .into_iter()
            .find(|agent| agent.name().eq_ignore_ascii_case(name.trim()))
            .ok_or_else(|| {
                let known = Self::NAMED.map(|agent| agent.name()).join(", ");
                Problem::usage(phrase!(
                    "no agent is called {name}; choose {known}, or use --agent-cmd",
                    "没有叫 {name} 的 agent；请从 {known} 中选择，或者用 --agent-cmd"
                ))
            })
    }
}

impl fmt::Display for Agent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
