//! `cargo bench [-- GROUP…]` times whole processes, as users and hooks start them, and prints a Markdown table.

#[path = "../support/mod.rs"]
mod support;
mod timing;

mod audit;
mod guard;
mod host;
mod r#loop;
mod night;
mod page;
mod plan;
mod queue;
mod standup;
mod todo;
mod yushio;

type Group = (&'static str, fn());

const GROUPS: &[Group] = &[
    ("start", start),
    ("night", night::run),
    ("queue", queue::run),
    ("output", night::flood),
    ("loop", r#loop::run),
    ("page", page::run),
    ("todo", todo::run),
    ("standup", standup::run),
    ("yushio", yushio::run),
    ("plan", plan::run),
    ("audit", audit::run),
    ("guard", guard::run),
    ("host", host::run),
];

fn main() {
    let wanted: Vec<String> = std::env::args()
        .skip(1)
        .filter(|argument| !argument.starts_with('-'))
        .collect();
    println!("| Command | Input | Median | Beside |\n|---|---|---|---|");
    for (name, group) in GROUPS {
        if wanted.is_empty() || wanted.iter().any(|wanted| wanted == name) {
            group();
        }
    }
}

fn start() {
    let folder = support::Sandbox::new().folder("work");
    let empty = timing::median(|| folder.command("true", &[]), "");
    let tao = timing::median(|| folder.command(support::TAO, &["--version"]), "");
    timing::row("--version", "", tao, &[("an empty process", empty)]);
}
