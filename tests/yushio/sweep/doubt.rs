//! Which references are findings, and which are only counted as unsure.

use super::{age, changed, found, unsure};

#[test]
fn a_page_full_of_long_gone_paths_is_unsure_until_someone_keeps_it_up() {
    let (five, two) = (
        "`src/a.py` `src/b.py` `src/c.py` `src/d.py` `src/e.py`\n",
        "`src/a.py` `src/b.py`\n",
    );
    let code = ["src/a.py", "src/b.py", "src/c.py", "src/d.py", "src/e.py"].map(|path| (path, ""));
    let crowded = ["CLAUDE.md", "docs/tour.md"].map(|path| (path, five));
    let sparse = [
        "README.md",
        "docs/sdk/go.md",
        "docs/sdk/java.md",
        "docs/sdk/ruby.md",
    ]
    .map(|path| (path, two));
    let mut repo = changed(&[&code[..], &crowded, &sparse].concat(), "rm -r src");
    assert_eq!(found(&repo).len(), 18);
    age(&mut repo);
    assert_eq!(found(&repo).len(), 13);
    assert_eq!(
        unsure(&repo),
        ["a", "b", "c", "d", "e"].map(|name| format!("docs/tour.md:1 path src/{name}.py"))
    );
    repo.commit("Keep up", &[("docs/tour.md", &format!("{five}\nMore.\n"))]);
    assert_eq!((found(&repo).len(), unsure(&repo).len()), (18, 0));
}

#[test]
fn an_old_name_in_a_manual_is_unsure_and_listed_if_there_is_room() {
    let pages = ["README.md", "docs/cart.md"].map(|path| (path, "Call `load_cart()`.\n"));
    let mut repo = changed(
        &[&pages[..], &[("shop.py", "def load_cart(): pass\n")]].concat(),
        "rm shop.py",
    );
    let commit = repo.git(&["rev-parse", "--short=8", "HEAD"]);
    assert_eq!(found(&repo).len(), 2);
    age(&mut repo);
    let said = |flags: &[&str]| {
        repo.tao(&[&["yushio", "sweep"], flags].concat())
            .ok()
            .stdout
            .replace(&commit, "COMMIT")
    };
    insta::assert_snapshot!(said(&[]), @r#"
    1 stale reference in 2 pages (memory included)
    README.md:1: load_cart: no code has it; it left shop.py in COMMIT "Tidy up"
      > Call `load_cart()`.
    1 unsure: gone too, but the page may be right to keep the name
    docs/cart.md:1: load_cart: no code has it; it left shop.py in COMMIT "Tidy up"
      > Call `load_cart()`.
    Tier 2 is due: the user has asked
      compare README.md with docs/cart.md
    next: follow the skill's page on tier 2, which ends with tao yushio compared
    "#);
    repo.write("CLAUDE.md", "Call `load_cart()`.\n".repeat(20));
    assert!(
        said(&[]).contains("; to list: tao yushio sweep --all\n")
            && !said(&[]).contains("cart.md:1")
    );
    assert!(said(&["--all"]).contains("docs/cart.md:1: load_cart"));
}

#[test]
fn a_word_in_a_pages_name_makes_it_unsure_at_worst() {
    let subjects = [
        ".claude/commands/review.md",
        "ARCHITECTURE.md",
        "apps/blog/README.md",
        "packages/session/README.md",
    ];
    let page = "## Current state\n\nThe cart is in `src/cart.ts`. Run `npm run lint`.\n";
    let mut files: Vec<_> = subjects
        .into_iter()
        .chain(["docs/sessions.md"])
        .map(|path| (path, page))
        .collect();
    files.extend(["src/cart.ts", "apps/blog/a.ts", "packages/session/a.ts"].map(|path| (path, "")));
    files.extend([
        ("package.json", r#"{"scripts": {"lint": "x"}}"#),
        ("docs/setup.md", "Run `npm run lint`.\n"),
    ]);
    let mut repo = changed(&files, "rm -r src; echo {} > package.json");
    age(&mut repo);
    let paths: Vec<String> = found(&repo)
        .into_iter()
        .filter(|finding| finding.contains(" path "))
        .collect();
    assert_eq!(
        paths,
        subjects.map(|page| format!("{page}:3 path src/cart.ts"))
    );
    let expected = [
        "docs/setup.md:1 script npm run lint",
        "docs/sessions.md:3 path src/cart.ts",
        "docs/sessions.md:3 script npm run lint",
    ];
    assert_eq!(unsure(&repo), expected);
}

#[test]
fn one_file_that_a_page_names_often_is_one_slip() {
    let mut repo = changed(
        &[
            ("docs/tour.md", &"`src/a.py`\n\n".repeat(6)),
            ("src/a.py", ""),
        ],
        "rm -r src",
    );
    age(&mut repo);
    assert_eq!(found(&repo).len(), 6);
}

#[test]
fn a_page_that_came_with_other_peoples_code_is_unsure() {
    let page = "Run `tools/train.py`.\n";
    let files = [
        ("LICENSE", "ours"),
        ("borrowed/LICENSE", "theirs"),
        ("borrowed/README.md", page),
        ("borrowed/tools/train.py", ""),
        ("own/LICENSE", "ours"),
        ("own/README.md", page),
        ("own/tools/train.py", ""),
    ];
    let mut repo = changed(&files, "rm -r */tools");
    age(&mut repo);
    assert_eq!(found(&repo), ["own/README.md:1 path tools/train.py"]);
    assert_eq!(unsure(&repo), ["borrowed/README.md:1 path tools/train.py"]);
}

#[test]
fn a_namesake_in_another_part_and_a_package_that_was_split_off_are_unsure() {
    let files = [
        ("README.md", "Implement `CartCore`.\n"),
        ("Cargo.toml", "shop_core = { path = 'shop_core' }\n"),
        ("shop_core/Cargo.toml", ""),
        ("shop_core/src/lib.rs", "pub trait CartCore {}\n"),
        ("examples/a/README.md", "Read `context.txt`.\n"),
        ("libs/context.txt", ""),
    ];
    let repo = changed(
        &files,
        "rm -r shop_core libs; echo 'shop_core = \"1\"' > Cargo.toml",
    );
    assert_eq!(found(&repo), [""; 0]);
    assert_eq!(
        unsure(&repo),
        [
            "README.md:1 identifier CartCore",
            "examples/a/README.md:1 path context.txt"
        ]
    );
}

#[test]
fn a_page_that_the_author_passed_over_is_unsure() {
    let page = "Call `load_cart()`.\n";
    let mut repo = changed(
        &[
            ("shop.py", "def load_cart(): pass\ndef load_tax(): pass\n"),
            ("a", ""),
        ],
        "rm a",
    );
    age(&mut repo);
    repo.commit(
        "Write",
        &[
            ("README.md", page),
            ("docs/use.md", page),
            ("docs/why.md", "`load_cart()`, `load_tax()`\n"),
        ],
    );
    repo.commit(
        "Rename",
        &[
            ("shop.py", "def read_cart(): pass\n"),
            ("docs/use.md", "Call `read_cart()`.\n"),
        ],
    );
    assert_eq!(
        found(&repo),
        [
            "README.md:1 identifier load_cart",
            "docs/why.md:1 identifier load_tax"
        ]
    );
    assert_eq!(unsure(&repo), ["docs/why.md:1 identifier load_cart"]);
}

#[test]
fn printed_paths_and_scripts_that_never_were_are_unsure_in_a_readme() {
    let page = "```\n$ find . \\\n    src/a.py\nsrc/b.py\n```\n\nRun `npm run serve`.\n";
    let files = [
        ("README.md", page),
        ("CONTRIBUTING.md", "Run `npm run serve`.\n"),
        ("package.json", "{}"),
        ("src/a.py", ""),
        ("src/b.py", ""),
    ];
    let mut repo = changed(&files, "rm -r src");
    age(&mut repo);
    repo.commit(
        "Add",
        &[("README.md", &format!("{page}\nRun `npm run lint`.\n"))],
    );
    let sure = [
        "CONTRIBUTING.md:1 script npm run serve",
        "README.md:3 path src/a.py",
        "README.md:9 script npm run lint",
    ];
    assert_eq!(found(&repo), sure);
    assert_eq!(
        unsure(&repo),
        [
            "README.md:4 path src/b.py",
            "README.md:7 script npm run serve"
        ]
    );
}

#[test]
fn a_numbered_manual_beside_the_usual_one_is_unsure() {
    let pages = ["docs/README.md", "docs-v3/README.md"].map(|path| (path, "See `src/a.py`.\n"));
    let mut repo = changed(&[&pages[..], &[("src/a.py", "")]].concat(), "rm -r src");
    age(&mut repo);
    assert_eq!(found(&repo), ["docs/README.md:1 path src/a.py"]);
    assert_eq!(unsure(&repo), ["docs-v3/README.md:1 path src/a.py"]);
}

#[test]
fn a_script_is_unsure_where_the_page_may_mean_another_packages() {
    let run = "## Run\n\nStart it:\n\n```sh\nnpm run dev\n```\n";
    let files = [
        (
            "CONTRIBUTING.md",
            &*format!("```sh\ncd apps/web\n```\n\n{run}"),
        ),
        (
            "README.md",
            &*format!("```sh\ncd apps/webhooks\n```\n\n{run}"),
        ),
        ("kit/agents/helper.md", run),
        ("kit/package.json", "{}"),
        ("package.json", r#"{"scripts": {"dev": "x"}}"#),
    ];
    let mut repo = changed(
        &files,
        "mkdir -p apps/web; mv package.json apps/web; echo {} > package.json",
    );
    assert_eq!(unsure(&repo), ["CONTRIBUTING.md:10 script npm run dev"]);
    age(&mut repo);
    assert_eq!(found(&repo), ["README.md:10 script npm run dev"]);
    assert_eq!(unsure(&repo).len(), 2);
}
