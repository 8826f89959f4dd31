//! No text crashes the guard, overflows its stack or keeps it busy.

use std::path::Path;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};
use tao::model::Rule;

use super::{cases, project, rule};

fn judged(command: &str) -> Option<Rule> {
    rule(command, &project(Path::new("/srv/work/app")))
}

#[test]
fn deep_nesting_is_refused() {
    let pairs = [
        ("(", ")"),
        ("$(", ")"),
        ("$((", "))"),
        ("${a:-", "}"),
        ("{ ", "; }"),
        ("\"$(", ")\""),
        ("cat <(", ")"),
    ];
    let more = [
        ("if ", "; then :; fi"),
        ("a=(", ")"),
        ("f() ", ""),
        ("eval ", ""),
        ("env ", ""),
        ("xargs ", ""),
        ("a -- ", ""),
    ];
    for (open, close) in pairs.into_iter().chain(more) {
        for depth in [200, 50_000] {
            let command = format!(
                "{}git push{}",
                format!("{open} ").repeat(depth),
                close.repeat(depth)
            );
            assert_eq!(judged(&command), Some(Rule::Rephrase), "{open} × {depth}");
        }
    }
}

#[test]
fn text_that_multiplies_is_refused() {
    let doubling = format!("a=x; {}", "a=$a$a; ".repeat(64));
    let loops = format!(
        "{}:{}",
        "for a in 1 2 3 4 5 6 7 8; do ".repeat(12),
        "; done".repeat(12)
    );
    let calls: String = (0..20)
        .map(|n| format!("f{n}() {{ f{0}; f{0}; f{0}; }}; ", n + 1))
        .collect();
    let braces = format!("touch {}", "{a,b}".repeat(40));
    let product = format!(
        "find {} -exec echo {} +",
        "a".repeat(200_000),
        "{}".repeat(200_000)
    );
    let code = format!("python3 -c '{}'", "a(".repeat(200_000));
    for command in [
        product,
        code,
        doubling,
        loops,
        format!("{calls} f0"),
        braces,
        "a ".repeat(1 << 20),
        "a='eval $a'; eval $a".into(),
    ] {
        assert_eq!(judged(&command), Some(Rule::Rephrase), "{command:.60}");
    }
}

#[test]
fn a_long_but_plain_command_is_read_to_its_end() {
    let heredoc = format!(
        "cat > a.md <<EOF\n{}EOF\n",
        "Don't (ever) run git push.\n".repeat(20_000)
    );
    let options = format!("terraform {}\n", "-a b ".repeat(20_000));
    for start in [heredoc, options, "echo a >> b; ls | wc -l\n".repeat(500)] {
        assert_eq!(judged(&start), None);
        assert_eq!(judged(&format!("{start}git push")), Some(Rule::Push));
    }
}

const PIECES: &str = "'|\"|`|\\|$|$(|$((|${|(|)|{|}|[[|]]|<<|<<E\n|\nE\n|<|>|&|;|;;|\n| |=|-|--|*|~|#|é|任务|\0|\u{fffc}|\
    for |case |if |in |do |done|fi|esac|rm |git |find |xargs |-exec |sh -c |python -c |curl |make |cd |printf |%s|../|/tmp/";

fn noise() -> impl Strategy<Value = String> {
    prop::collection::vec(select(PIECES.split('|').collect::<Vec<_>>()), 0..12)
        .prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(Config { cases: 4000, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn never_panics(
        command in select(cases::all().into_iter().map(|case| case.command).collect::<Vec<_>>()),
        (from, to) in any::<(Index, Index)>(),
        noise in noise(),
    ) {
        let at = |index: Index| command.floor_char_boundary(index.index(command.len() + 1));
        for text in [format!("{}{noise}{}", &command[..at(from)], &command[at(to)..]), noise.clone()] {
            prop_assert_ne!(judged(&text), Some(Rule::Crashed), "{:?}", text);
        }
    }
}
