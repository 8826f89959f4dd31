//! The labelled commands in `cases/`, each of which must get its verdict.

use std::fs;
use std::path::Path;

use serde::Deserialize;

use super::{project, rule};

#[derive(Deserialize)]
pub struct Case {
    pub command: String,
    pub expect: Expect,
}

#[derive(Deserialize, PartialEq, Debug)]
#[serde(rename_all = "lowercase")]
pub enum Expect {
    Allow,
    Deny,
}

pub fn all() -> Vec<Case> {
    let files =
        fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/guard/cases")).unwrap();
    let mut texts: Vec<_> = files
        .map(|file| fs::read_to_string(file.unwrap().path()).unwrap())
        .collect();
    texts.sort();
    texts
        .iter()
        .flat_map(|text| text.lines())
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

#[track_caller]
fn all_get_their_verdict(root: &Path) {
    let cases = all();
    let wrong = cases.iter().filter_map(|Case { command, expect }| {
        let verdict = rule(command, &project(root));
        (verdict.is_none() != (*expect == Expect::Allow))
            .then(|| format!("{verdict:?}: {command:?}\n"))
    });
    let wrong: String = wrong.collect();
    assert!(cases.len() > 200 && wrong.is_empty(), "{wrong}");
}

#[test]
fn in_an_ordinary_project() {
    all_get_their_verdict(Path::new("/srv/work/app"));
}

#[test]
fn in_a_project_under_a_temp_folder() {
    all_get_their_verdict(tempfile::tempdir().unwrap().path());
}
