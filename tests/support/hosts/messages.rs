//! The Messages API, as far as Claude Code uses it.

use serde_json::{Value, json};

use super::server::{Response, new_id, text_of};
use super::{Say, ToolResult, Turn};

pub fn read(headers: &str, body: Value) -> Result<Turn, Say> {
    let mut turn = Turn {
        is_subagent: headers.contains("x-claude-code-agent-id:"),
        ..Turn::default()
    };
    for message in body["messages"]
        .as_array()
        .into_iter()
        .flatten()
        .filter(|message| message["role"] == "user")
    {
        let blocks = message["content"]
            .as_array()
            .cloned()
            .unwrap_or_else(|| vec![json!({ "text": message["content"] })]);
        let results = blocks.iter().filter(|block| block["type"] == "tool_result");
        turn.follows_a_call = results.clone().next().is_some();
        turn.results.extend(results.map(|it| ToolResult {
            text: text_of(&it["content"]),
            is_error: it["is_error"] == true,
        }));
        let texts = blocks.iter().filter_map(|block| block["text"].as_str());
        turn.said.extend(
            texts
                .filter(|text| !text.trim_start().starts_with("<system-reminder"))
                .map(str::to_owned),
        );
    }
    let unanswered = body["messages"]
        .as_array()
        .into_iter()
        .flatten()
        .rev()
        .take_while(|it| it["role"] != "assistant");
    for content in unanswered.map(|message| &message["content"]) {
        let results = content
            .as_array()
            .into_iter()
            .flatten()
            .map(|block| text_of(&block["content"]) + "\n");
        turn.news = format!(
            "{}{}\n{}",
            results.collect::<String>(),
            text_of(content),
            turn.news
        );
    }
    if turn
        .news
        .contains("create a detailed summary of the conversation")
    {
        return Err(Say::text(
            "<summary>The conversation was compacted.</summary>",
        ));
    }
    if body["tools"].as_array().is_none_or(Vec::is_empty) {
        return Err(answer_side_request(&body));
    }
    Ok(Turn { body, ..turn })
}

/// Auto mode's classifier lets everything through, so that whatever is refused was refused by tao.
fn answer_side_request(body: &Value) -> Say {
    let request = body.to_string();
    if body["stream"] == true {
        Say::text("A title")
    } else if request.contains("<severity>") {
        Say::Unstreamed("<severity>0</severity>")
    } else if request.contains("<block>") {
        Say::Unstreamed("<block>no</block>")
    } else {
        Say::Unstreamed("A title")
    }
}

pub fn write(say: Say, tokens: u64) -> Response {
    let usage = json!({ "input_tokens": tokens, "output_tokens": 1 });
    let mut message = json!({
        "id": new_id("msg"), "type": "message", "role": "assistant", "model": "claude-opus-5-6", "content": [], "usage": usage,
    });
    let (blocks, stop_reason) = match say {
        Say::Unstreamed(text) => {
            message["content"] = json!([{ "type": "text", "text": text }]);
            message["stop_reason"] = "end_turn".into();
            return Response::json(200, message);
        }
        Say::Text(text) => (
            vec![(
                json!({ "type": "text", "text": "" }),
                json!({ "type": "text_delta", "text": text }),
            )],
            "end_turn",
        ),
        Say::Calls(calls) => (calls.into_iter().map(call).collect(), "tool_use"),
        Say::Error(status, message) => return error(status, message),
        Say::UsageLimit(resets_at) => {
            return error(429, "limit reached")
                .header("anthropic-ratelimit-unified-status", "rejected")
                .header("anthropic-ratelimit-unified-reset", resets_at)
                .header(
                    "anthropic-ratelimit-unified-representative-claim",
                    "five_hour",
                );
        }
        Say::OnCredits(resets_at, say) => {
            return write(*say, tokens)
                .header("anthropic-ratelimit-unified-status", "rejected")
                .header("anthropic-ratelimit-unified-reset", resets_at)
                .header("anthropic-ratelimit-unified-overage-status", "allowed")
                .header("anthropic-ratelimit-unified-overage-in-use", "true");
        }
        Say::Costing(..) | Say::Silence => unreachable!("the server deals with these"),
    };
    let mut events = vec![json!({ "type": "message_start", "message": message })];
    for (index, (block, delta)) in blocks.into_iter().enumerate() {
        events
            .push(json!({ "type": "content_block_start", "index": index, "content_block": block }));
        events.push(json!({ "type": "content_block_delta", "index": index, "delta": delta }));
        events.push(json!({ "type": "content_block_stop", "index": index }));
    }
    events.push(
        json!({ "type": "message_delta", "delta": { "stop_reason": stop_reason }, "usage": usage }),
    );
    events.push(json!({ "type": "message_stop" }));
    Response::events(&events)
}

fn call((name, input): (String, Value)) -> (Value, Value) {
    let block = json!({ "type": "tool_use", "id": new_id("toolu"), "name": name, "input": {} });
    (
        block,
        json!({ "type": "input_json_delta", "partial_json": input.to_string() }),
    )
}

fn error(status: u16, message: &str) -> Response {
    let kind = match status {
        400 => "invalid_request_error",
        401 => "authentication_error",
        404 => "not_found_error",
        429 => "rate_limit_error",
        529 => "overloaded_error",
        _ => "api_error",
    };
    Response::json(
        status,
        json!({ "type": "error", "error": { "type": kind, "message": message } }),
    )
}
