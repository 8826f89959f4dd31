//! The plan reader.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::support::Sandbox;

/// Invented plans, each with its model-labelled reading: name, text and tasks.
fn samples() -> Vec<(String, String, Value)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/plan/samples");
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let read = |path: &Path| fs::read_to_string(path).unwrap();
    let sample = |path: std::path::PathBuf| {
        let reading: Value = serde_json::from_str(&read(&path.with_extension("json"))).unwrap();
        (path.file_name().unwrap().to_str().unwrap().to_owned(), read(&path), reading["tasks"].clone())
    };
    let samples: Vec<_> = paths.filter(|path| path.extension().unwrap() == "md").map(sample).collect();
    assert!(samples.len() >= 12);
    samples
}

fn fixed_fields(shown: &Value) -> Value {
    let task = |task: &Value| json!({"id": task["id"], "title": task["title"], "status": task["status"], "depends": task["depends"]});
    shown["tasks"].as_array().unwrap().iter().map(task).collect()
}

#[test]
fn each_sample_reads_as_labelled() {
    let work = Sandbox::new().folder("work");
    for (name, text, tasks) in samples() {
        work.write(&name, text);
        let shown = work.json(&["plan", "show", &name]);
        assert_eq!(fixed_fields(&shown), tasks, "{name}");
        assert_eq!(shown["warnings"], json!([]), "{name}");
    }
}
