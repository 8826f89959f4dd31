//! The Responses API, as far as Codex uses it.

use serde_json::{Value, json};

use super::server::{Response, new_id, text_of};
use super::{Say, ToolResult, Turn};

pub fn read(headers: &str, body: Value) -> Result<Turn, Say> {
    let mut turn = Turn {
        is_subagent: headers.contains("x-openai-subagent:"),
        ..Turn::default()
    };
    for item in body["input"].as_array().into_iter().flatten() {
        turn.follows_a_call = item["type"] == "function_call_output";
        if turn.follows_a_call {
            let text = text_of(&item["output"]);
            turn.results.push(ToolResult {
                is_error: !text.contains("exited with code 0"),
                text,
            });
        } else if item["role"] == "user" {
            turn.said.extend(
                Some(text_of(&item["content"]))
                    .filter(|text| !text.contains("<environment_context>")),
            );
        }
    }
    Ok(Turn { body, ..turn })
}

pub fn write(say: Say, tokens: u64) -> Response {
    let items = match say {
        Say::Text(text) => {
            let content = json!([{ "type": "output_text", "text": text }]);
            vec![
                json!({ "type": "message", "id": new_id("msg"), "role": "assistant", "content": content }),
            ]
        }
        Say::Calls(calls) => calls.into_iter().map(call).collect(),
        // This API tells errors of one status apart by a code, so the message serves as that too.
        Say::Error(status, code) => {
            return Response::json(
                status,
                json!({ "error": { "type": code, "code": code, "message": code } }),
            );
        }
        Say::UsageLimit(resets_at) => {
            return Response::json(
                429,
                json!({ "error": { "type": "usage_limit_reached", "resets_at": resets_at } }),
            )
            .header("x-codex-primary-used-percent", 100)
            .header("x-codex-primary-window-minutes", 300)
            .header("x-codex-primary-reset-at", resets_at);
        }
        Say::OnCredits(..) => unreachable!("Codex reports no use of credits"),
        Say::Unstreamed(_) => unreachable!("Codex always asks for a stream"),
        Say::Costing(..) | Say::Silence => unreachable!("the server deals with these"),
    };
    let usage = json!({ "input_tokens": tokens, "output_tokens": 1, "total_tokens": tokens + 1 });
    let response = json!({ "id": new_id("resp"), "usage": usage });
    let mut events = vec![json!({ "type": "response.created", "response": response })];
    events.extend(
        items
            .into_iter()
            .map(|item| json!({ "type": "response.output_item.done", "item": item })),
    );
    events.push(json!({ "type": "response.completed", "response": response }));
    Response::events(&events)
}

fn call((name, input): (String, Value)) -> Value {
    let (name, input) = match name.as_str() {
        "Bash" => (
            "exec_command",
            json!({ "cmd": input["command"], "yield_time_ms": 30_000 }),
        ),
        name => (name, input),
    };
    json!({ "type": "function_call", "call_id": new_id("call"), "name": name, "arguments": input.to_string() })
}
