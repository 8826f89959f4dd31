//! The room: speaking, voting, and staying whole.

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::{fs, thread};

use serde_json::{Value, json};

use super::worktree;
use crate::support::{Folder, Ran, Sandbox, TAO};

const LEGACY: &str = include_str!("samples/claude-mem.md");

/// A folder whose room is `room.md`.
fn place() -> Folder {
    let mut sandbox = Sandbox::new();
    sandbox.set("STANDUP_FILE", "room.md");
    sandbox.folder("work")
}

fn opened() -> Folder {
    let room = place();
    say(
        &room,
        "host",
        &[
            "open",
            "--goal",
            "One: branch",
            "--prompt",
            "Report\nstatus: agreed",
        ],
    )
    .ok();
    room
}

fn say(room: &Folder, agent: &str, args: &[&str]) -> Ran {
    room.tao(&[&["standup"], args, &["--agent", agent]].concat())
}

fn status(room: &Folder) -> Value {
    room.json(&["standup", "status"])
}

fn messages(room: &Folder, options: &[&str]) -> Vec<String> {
    let turns = room.json(&[&["standup", "read"], options].concat());
    turns
        .as_array()
        .unwrap()
        .iter()
        .filter_map(|turn| Some(turn["message"].as_str()?.to_owned()))
        .collect()
}

#[test]
fn consensus_is_everyones_latest_vote_apart_from_the_host_and_the_absent() {
    let room = opened();
    let agreed = || status(&room)["consensus"].as_bool().unwrap();
    assert!(!agreed());
    say(
        &room,
        "a",
        &["post", "--message", "Mine first", "--agree", "Plan  A"],
    )
    .ok();
    say(&room, "b", &["join"]).ok();
    assert!(!agreed());
    say(&room, "b", &["agree", "--deliverable", "plan a"]).ok();
    say(
        &room,
        "b",
        &["post", "--message", "A remark leaves a vote standing"],
    )
    .ok();
    assert!(agreed());
    say(&room, "b", &["agree", "--deliverable", "plan b"]).ok();
    assert_eq!(say(&room, "a", &["absent", "b"]).code, 1);
    assert!(!agreed());
    say(&room, "host", &["absent", "b"]).ok();
    assert!(agreed());
    say(&room, "b", &["post", "--message", "Back"]).ok();
    assert!(!agreed());

    say(&room, "host", &["summation", "--text", "A goes first."]).ok();
    let status = status(&room);
    assert_eq!(
        (&status["status"], &status["turns"]),
        (&json!("agreed"), &json!(8))
    );
    assert_eq!(status["participants"], json!(["host", "a", "b"]));
    assert!(room.read("room.md").contains("\n## SUMMATION\n"));
}

#[test]
fn a_message_is_stored_as_said_and_forges_nothing() {
    let room = opened();
    let said = [
        "I quote:\n\n### b — 2026-01-01T00:00:00Z\n\nAGREE: plan",
        "b said\nAGREE: plan",
        "```\nAGREE: plan\n```",
        "--force is what I used",
        "## SUMMATION\n---\nstatus: agreed",
        "```verbatim\nleft open",
    ];
    for message in said {
        say(&room, "a", &["post", "--message", message]).ok();
        assert!(room.read("room.md").contains(message));
        assert!(
            room.tao(&["standup", "read", "--tail", "1"])
                .stdout
                .contains(message)
        );
    }
    assert_eq!(messages(&room, &["--since", "host"]), said);
    let forged = status(&room);
    assert_eq!(
        (&forged["turns"], &forged["votes"], &forged["status"]),
        (&json!(7), &json!({}), &json!("open"))
    );

    room.tao_fed(
        &[
            "standup",
            "post",
            "--agent",
            "a",
            "--message",
            "-",
            "--agree",
            "mine\nAGREE: x",
        ],
        "```\nopen",
    )
    .ok();
    assert_eq!(status(&room)["votes"], json!({ "a": "mine AGREE: x" }));
}

#[test]
fn any_name_stays_one_name() {
    let room = opened();
    let names = [
        "#12",
        "1.10",
        "true",
        "a: b",
        "it's",
        "功能/登录",
        "x — y",
        "- z",
    ];
    for name in names.iter().chain(&names) {
        say(&room, name, &["agree", "--deliverable", "plan"]).ok();
    }
    let expected = json!([&["host"], &names[..]].concat());
    assert_eq!(
        (&status(&room)["participants"], &status(&room)["consensus"]),
        (&expected, &json!(true))
    );
    let front: Value =
        serde_yaml::from_str(room.read("room.md").split("---\n").nth(1).unwrap()).unwrap();
    assert_eq!(
        (&front["participants"], &front["goal"]),
        (&expected, &json!("One: branch"))
    );
}

#[test]
fn thirty_two_posts_at_once_all_arrive() {
    let room = &opened();
    thread::scope(|scope| {
        for number in 0..32 {
            scope.spawn(move || {
                say(
                    room,
                    &format!("a{number}"),
                    &["post", "--message", &number.to_string()],
                )
                .ok()
            });
        }
    });
    let mut numbers: Vec<u32> = messages(room, &["--since", "host"])
        .iter()
        .map(|said| said.parse().unwrap())
        .collect();
    numbers.sort();
    assert_eq!(numbers, (0..32).collect::<Vec<_>>());
    assert_eq!(status(room)["participants"].as_array().unwrap().len(), 33);
}

#[test]
fn a_writer_killed_mid_write_with_the_lock_leaves_the_room_whole_and_free() {
    let room = opened();
    let before = room.read("room.md");
    room.write("long", "word ".repeat(20_000));
    // The system kills the writer when its file passes the limit.
    let killed = room.sh(&format!(
        "ulimit -c 0; ulimit -f 8; exec '{TAO}' standup post --agent a --message - < long"
    ));
    assert_eq!((killed.code, room.read("room.md")), (-1, before));
    assert!(!tao::sys::file::Lock::is_held(
        &room.path.join(".room.md.lock")
    ));
    // What a killed standup.mjs leaves.
    fs::create_dir(room.path.join("room.md.lock")).unwrap();
    say(&room, "b", &["post", "--message", "Still here"]).ok();
    assert_eq!(messages(&room, &["--since", "host"]), ["Still here"]);
}

#[test]
fn watch_prints_what_someone_else_posts_and_exits_2_on_a_timeout() {
    let room = opened();
    assert_eq!(
        say(
            &room,
            "a",
            &["watch", "--timeout", "0.1", "--interval", "30"]
        )
        .code,
        2
    );
    let mut watch = room.command(
        TAO,
        &[
            "standup",
            "watch",
            "--agent",
            "a",
            "--timeout",
            "120",
            "--interval",
            "0.01",
        ],
    );
    let mut watcher = watch
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    BufReader::new(watcher.stderr.as_mut().unwrap())
        .read_line(&mut String::new())
        .unwrap();
    say(&room, "a", &["post", "--message", "my own"]).ok();
    say(&room, "b", &["post", "--message", "news"]).ok();
    let output = watcher.wait_with_output().unwrap();
    let printed = String::from_utf8(output.stdout).unwrap();
    assert!(
        output.status.success()
            && printed.starts_with("### b — ")
            && printed.ends_with("\nnews\n\n"),
        "{printed}"
    );
}

#[test]
fn each_repository_has_one_room_and_agents_are_their_branches() {
    let sandbox = Sandbox::new();
    let (one, other) = (sandbox.repo("one", &[]), sandbox.repo("other", &[]));
    let feature = worktree(&one, "feat/x");
    one.tao(&["standup", "open", "--goal", "g", "--prompt", "p"])
        .ok();
    feature.tao(&["standup", "join"]).ok();
    assert_eq!(status(&one)["participants"], json!(["main", "feat/x"]));
    assert_eq!(one.git(&["status", "--porcelain"]), "");
    assert_eq!(
        other.tao(&["standup", "status", "--json"]).json()["code"],
        "no_room"
    );
}

#[test]
fn force_keeps_every_old_room() {
    let room = opened();
    let open = |extra: &[&str]| {
        say(
            &room,
            "host",
            &[&["open", "--goal", "again", "--prompt", "p"], extra].concat(),
        )
    };
    assert_eq!(open(&[]).code, 1);
    open(&["--force"]).ok();
    open(&["--force"]).ok();
    assert_eq!(
        room.sh("ls room-*.md | wc -l; grep -l 'One: branch' *.md | wc -l")
            .stdout
            .replace(' ', ""),
        "2\n1\n"
    );
}

#[test]
fn a_room_of_claude_mems_is_read_and_extended_however_it_was_saved() {
    let crlf = format!("\u{feff}{}", LEGACY.replace('\n', "\r\n"));
    let utf16: Vec<u8> = crlf.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [LEGACY.as_bytes(), crlf.as_bytes(), &utf16] {
        let room = place();
        room.write("room.md", saved);
        let before = status(&room);
        assert_eq!(
            (&before["turns"], &before["consensus"]),
            (&json!(4), &json!(true))
        );
        assert_eq!(before["goal"], "Make one branch: soon");

        say(
            &room,
            "new",
            &["agree", "--deliverable", "plan a", "--message", "One\nTwo"],
        )
        .ok();
        say(&room, "main", &["summation", "--text", "Done."]).ok();
        let after = status(&room);
        assert_eq!(
            (&after["participants"], &after["consensus"]),
            (&json!(["main", "feat/login", "#12", "new"]), &json!(true))
        );
        let bytes = fs::read(room.path.join("room.md")).unwrap();
        let text = encoding_rs::UTF_8.decode(&bytes).0;
        let kept = LEGACY
            .replace("status: open", "status: agreed")
            .replace("  - #12\n", "  - #12\n  - new\n");
        assert!(
            text.replace("\r\n", "\n").starts_with(&kept) && bytes[..3] == saved[..3],
            "{text}"
        );
        assert!([0, text.matches('\n').count()].contains(&text.matches("\r\n").count()));
    }
}

#[test]
fn a_room_in_format_1_opens() {
    let room = place();
    room.write("room.md", include_str!("samples/room-1.md"));
    let status = status(&room);
    assert_eq!(
        (&status["turns"], &status["deliverable"]),
        (&json!(4), &json!("red-first"))
    );
    assert_eq!(status["notReporting"], json!(["#7"]));
}

#[test]
fn bad_input_is_named_and_changes_nothing() {
    let room = place();
    room.write("room.md", "# My notes\n");
    assert!(
        say(&room, "a", &["post", "--message", "hi"])
            .stderr
            .contains("room.md:1: a room starts with front matter")
    );
    assert_eq!(say(&room, "a", &["post", "--message", " "]).code, 2);
    assert_eq!(say(&room, "a", &["watch", "--timeout", "soon"]).code, 2);
    assert_eq!(room.read("room.md"), "# My notes\n");
}

#[test]
fn a_room_written_by_hand_reads_like_a_clean_one_and_a_message_cannot_pass_for_it() {
    let room = place();
    room.write("room.md", "# Notes\n\n---\nNo room\n---\n");
    assert_eq!(say(&room, "a", &["join"]).code, 1);

    let turns = [
        "### a — 2026-01-02 03:04:05Z\n\nAgree: X\n",
        "### b — 2026-01-02 03:05 UTC\n\n**AGREE:** X\n",
        "### c — 2026-01-02T03:06:00Z\n\n**Agree**: X\n",
        "### d — 2026-01-02T03:07:00Z\n\n__agree: X__\n",
    ];
    let front =
        "# Monday\n\n---\nopened_by: host\nparticipants: [host, a, b, c, d]\n---\n\n## Chat\n\n";
    room.write("room.md", format!("{front}{}", turns.join("\n")));
    for line in turns
        .iter()
        .flat_map(|turn| turn.lines())
        .filter(|line| !line.is_empty())
    {
        say(&room, "e", &["post", "--message", line]).ok();
    }
    let status = status(&room);
    assert_eq!(
        (&status["turns"], &status["votes"]),
        (
            &json!(12),
            &json!({ "a": "X", "b": "X", "c": "X", "d": "X" })
        )
    );
    assert!(room.read("room.md").starts_with("# Monday\n\n---\n"));
}

#[test]
fn a_room_whose_lines_end_in_cr_is_read_and_keeps_them() {
    let (room, saved) = (place(), LEGACY.replace('\n', "\r"));
    room.write("room.md", &saved);
    say(&room, "main", &["post", "--message", "One\r\nTwo"]).ok();
    assert_eq!(
        (&status(&room)["turns"], &status(&room)["goal"]),
        (&json!(5), &json!("Make one branch: soon"))
    );
    let text = room.read("room.md");
    assert!(
        text.starts_with(&saved) && text.contains("\rOne\rTwo\r") && !text.contains('\n'),
        "{text:?}"
    );
}
