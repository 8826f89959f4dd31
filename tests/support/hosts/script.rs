//! What a scripted model sees and says, in the same terms for either API.

use serde_json::{Value, json};

/// One request. A script holds no state of its own: it looks at how far the conversation has come.
#[derive(Debug, Clone, Default)]
pub struct Turn {
    /// What the user has said, first to last: prompts, a skill's text, a hook's feedback. The host's reminders are left out.
    pub said: Vec<String>,
    /// The results of the tool calls so far. Compaction empties it.
    pub results: Vec<ToolResult>,
    /// Whether the last thing in the conversation is a tool's result, and not something said.
    pub follows_a_call: bool,
    /// All that has come since the model last spoke, reminders included.
    pub news: String,
    pub is_subagent: bool,
    pub body: Value,
}

#[derive(Debug, Clone)]
pub struct ToolResult {
    pub text: String,
    pub is_error: bool,
}

impl Turn {
    /// The first thing said, which tells one conversation from another.
    pub fn prompt(&self) -> &str {
        self.said.first().map_or("", String::as_str)
    }

    pub fn last_said(&self) -> &str {
        self.said.last().map_or("", String::as_str)
    }

    pub fn last_result(&self) -> &str {
        self.results.last().map_or("", |result| &result.text)
    }

    /// Whether this text is anywhere in the request, system prompt and reminders included.
    pub fn mentions(&self, text: &str) -> bool {
        let escaped = json!(text).to_string();
        self.body
            .to_string()
            .contains(&escaped[1..escaped.len() - 1])
    }

    /// The names of the tools that the request offers, those that must be loaded first included.
    pub fn tools(&self) -> Vec<String> {
        let loaded = self.body["tools"].as_array().into_iter().flatten();
        let loaded = loaded.filter_map(|tool| tool["name"].as_str());
        let (_, deferred) = self
            .news
            .split_once("The following deferred tools")
            .unwrap_or_default();
        let deferred = deferred
            .lines()
            .skip(1)
            .take_while(|line| !line.is_empty() && !line.starts_with('<'));
        let deferred = deferred.filter_map(|line| line.split(':').next());
        loaded.chain(deferred).map(str::to_owned).collect()
    }

    /// A sub-agent's last word. In auto mode it goes through a tool.
    pub fn report(&self, text: &str) -> Say {
        if self.tools().iter().any(|tool| tool == "SubagentHandback") {
            Say::call("SubagentHandback", json!({ "message": text }))
        } else {
            Say::text(text)
        }
    }

    /// The step for this point of the conversation: one for each tool call, then the last for ever.
    pub fn play(&self, steps: &[Say]) -> Say {
        steps[self.results.len().min(steps.len() - 1)].clone()
    }
}

#[derive(Debug, Clone)]
pub enum Say {
    Text(String),
    /// Text in one piece, for a request that asks for no stream.
    Unstreamed(&'static str),
    /// Tool calls made at once, each a name and its input.
    Calls(Vec<(String, Value)>),
    /// An API error: the status and its message.
    Error(u16, &'static str),
    /// A subscription's limit, with its reset time in seconds since the epoch.
    UsageLimit(i64),
    /// The same answer, paid with usage credits because the limit is reached until this time.
    OnCredits(i64, Box<Say>),
    /// The same answer, reported as having read this many tokens.
    Costing(u64, Box<Say>),
    /// No answer, for as long as the host waits.
    Silence,
}

impl Say {
    pub fn text(text: impl Into<String>) -> Self {
        Self::Text(text.into())
    }

    pub fn call(tool: &str, input: Value) -> Self {
        Self::Calls(vec![(tool.to_owned(), input)])
    }

    /// A call of the host's shell tool.
    pub fn shell(line: &str) -> Self {
        Self::call("Bash", json!({ "command": line }))
    }

    /// Claude Code sub-agents, one for each prompt.
    pub fn subagents(prompts: impl IntoIterator<Item = String>, in_background: bool) -> Self {
        let input = |prompt| json!({ "description": "A task", "prompt": prompt, "run_in_background": in_background });
        Self::Calls(
            prompts
                .into_iter()
                .map(|prompt| ("Agent".to_owned(), input(prompt)))
                .collect(),
        )
    }

    /// Fills the context, so that Claude Code compacts before its next request. The summary is answered for the script.
    pub fn then_compact(self) -> Self {
        Self::Costing(990_000, self.into())
    }
}
