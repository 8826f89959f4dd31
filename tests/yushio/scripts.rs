//! Scripts that play a round: a maker that is piped in, and a script that dies.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use super::{STATE, begin, commits, looping, refusal};
use crate::support::{Sandbox, TAO, eventually};

#[test]
fn land_waits_for_a_maker_that_is_piped_in() {
    let repo = looping(&Sandbox::new(), &[]);
    let worktree = begin(&repo);
    let mut landing = repo
        .command(TAO, &["yushio", "land"])
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut said = String::new();
    let mut stderr = BufReader::new(landing.stderr.take().unwrap());
    stderr.read_line(&mut said).unwrap();
    assert!(said.starts_with("waiting for the maker"), "{said}");

    worktree.write("value", "good\n");
    let mut pipe = landing.stdin.take().unwrap();
    pipe.write_all(b"STATUS: DONE\nLEFT: fly deploy\n").unwrap();
    drop(pipe);
    assert!(landing.wait().unwrap().success());
    repo.json(&["yushio", "end"]);
    assert_eq!(commits(&repo), "1");
    assert!(repo.read(STATE).contains("For you to run: `fly deploy`"));
}

#[test]
fn a_round_whose_script_has_died_frees_the_loop_at_once() {
    let repo = looping(&Sandbox::new(), &[]);
    // Neither the fork that runs `$(…)` nor the shell of this one step lives to see the round.
    let script = format!(
        "answer=$(sh -c \"'{TAO}' yushio begin --json; true\" | cat)\n\
         echo half > ../project-tao-yushio--1/value\ntouch ../begun\nread never\n"
    );
    repo.write("../round.sh", script);
    let mut command = repo.command("sh", &["../round.sh"]);
    let mut script = command.stdin(Stdio::piped()).spawn().unwrap();
    eventually("the round has a draft", || repo.has("../begun"));
    assert_eq!(refusal(&repo), "under_way");

    script.kill().unwrap();
    script.wait().unwrap();
    assert_eq!(begin(&repo).read("value"), "bad\n");
    assert_eq!(repo.git(&["show", "refs/tao/yushio/1-1:value"]), "half");
}

#[test]
fn a_round_that_goes_on_without_the_script_that_began_it_is_alive() {
    let repo = looping(&Sandbox::new(), &[]);
    repo.write("../first-step.sh", format!("'{TAO}' yushio begin\ntrue\n"));
    repo.sh("sh ../first-step.sh").ok();
    repo.json(&["yushio", "take", "Mend the value"]);
    assert_eq!(refusal(&repo), "under_way");
}
