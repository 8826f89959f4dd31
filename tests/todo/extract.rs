//! Proposing todos from conversations.

use serde_json::{Value, json};

use super::{LIST, brief, today, todo};
use crate::support::{Folder, Sandbox};

/// Writes a transcript where Claude Code keeps this project's, and returns its path under the home folder.
pub fn transcript(project: &Folder, name: &str, records: &[Value]) -> String {
    let slug: String = project
        .path
        .to_str()
        .unwrap()
        .chars()
        .map(|c| if c.is_ascii_alphanumeric() { c } else { '-' })
        .collect();
    let path = format!(".claude/projects/{slug}/{name}.jsonl");
    project.sandbox.folder("home").write(
        &path,
        records
            .iter()
            .map(|record| format!("{record}\n"))
            .collect::<String>(),
    );
    path
}

pub fn said(speaker: &str, day: &str, content: Value) -> Value {
    json!({ "type": speaker, "timestamp": format!("{day}T00:00:01Z"), "message": { "content": content } })
}

/// A judge that keeps its prompt and gives a fixed answer.
fn judge(project: &Folder, answer: &str) -> String {
    project.write("answer", answer);
    format!(
        "cd '{}' && cat > prompt && cat answer",
        project.path.display()
    )
}

#[test]
fn what_was_put_off_is_added_once_with_its_origin() {
    let project = Sandbox::new().folder("项目 a");
    todo(&project, &["add", "Rotate the logs"]);
    let mut elsewhere = said("user", &today(), json!("later: another project's work"));
    elsewhere["cwd"] = json!("/elsewhere");
    let records = [
        said("user", "2020-01-01", json!("later: long ago")),
        said("user", &today(), json!("Thanks.\n回头把缓存加上")),
        said(
            "user",
            &today(),
            json!([{ "type": "tool_result", "tool_use_id": "1", "content": "TODO in a file" }]),
        ),
        said(
            "assistant",
            &today(),
            json!([{ "type": "text", "text": "Fixed.\nRemaining:\n- rotate the logs\n````\n```\n// TODO code\n```\n````" }]),
        ),
        elsewhere,
    ];
    let path = transcript(&project, "one", &records);
    let judge = judge(
        &project,
        "TODO: 1 | high | 加上缓存\nTODO: 2 | low | rotate the logs!\nTODO: 9 | low | Invented\n",
    );

    let before = project.read(LIST);
    assert_eq!(
        todo(&project, &["extract", "--dry-run", "--agent-cmd", &judge])["tasks"][0]["title"],
        "加上缓存"
    );
    assert_eq!(project.read(LIST), before);
    let added = todo(&project, &["extract", "--agent-cmd", &judge])["tasks"].clone();
    assert_eq!(
        [&added[0]["source"], &added[0]["origin"]],
        ["extracted", &format!("~/{path}:2")]
    );
    assert_eq!(
        (&added[0]["unconfirmed"], brief(&project).len()),
        (&json!(true), 2)
    );
    let prompt = project.read("prompt").replace(&today(), "TODAY");
    assert!(
        prompt.ends_with("\n[1] TODAY user: 回头把缓存加上\n[2] TODAY assistant: Remaining: / - rotate the logs\n"),
        "{prompt}"
    );

    assert_eq!(
        todo(&project, &["edit", "T002", "--confirm"])["unconfirmed"],
        false
    );
    project.write(LIST, before);
    assert_eq!(
        todo(&project, &["extract", "--agent-cmd", "false"])["passages"],
        0,
        "no agent is asked about old passages"
    );
    transcript(
        &project,
        "two",
        &[said("user", &today(), json!("记得加缓存"))],
    );
    assert_eq!(
        todo(&project, &["extract", "--agent-cmd", &judge])["tasks"],
        json!([]),
        "a deleted todo stays deleted"
    );
}

#[test]
fn a_log_folder_is_read_and_a_failed_judge_loses_no_passage() {
    let project = Sandbox::new().folder("project");
    project.write(".claude/tao.yaml", "todo:\n  conversations: [logs]\n");
    project.write("logs/2020-01-01.md", "TODO: long ago");
    project.write(
        &format!("logs/{}_chat.md", today()),
        "# Chat\n\nWe still need to sign the build.\n",
    );
    project.write(
        "contexts/todo/.tao-todo-extracted.json",
        include_str!("samples/extracted.json"),
    );
    for broken in ["exit 3", "echo 'I cannot say'"] {
        assert_eq!(
            project
                .tao(&["todo", "extract", "--agent-cmd", broken])
                .code,
            1
        );
    }
    let judge = judge(
        &project,
        "TODO: 1 | medium | Sign the build\nTODO: 1 | low | Cache the lookups",
    );
    let extracted = todo(&project, &["extract", "--agent-cmd", &judge]);
    assert_eq!(
        (&extracted["passages"], &extracted["tasks"][0]["origin"]),
        (&json!(1), &json!(format!("logs/{}_chat.md:3", today())))
    );
    assert_eq!(brief(&project), ["T001 pending Sign the build"]);
}
