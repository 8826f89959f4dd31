//! The sweep's first tier: what it finds.

mod doubt;
mod links;
mod lookalikes;

use super::memory;
use crate::support::{Folder, Sandbox};

/// Each finding as `path:line kind text`.
#[track_caller]
fn found(repo: &Folder) -> Vec<String> {
    listed(repo, "findings")
}

#[track_caller]
fn unsure(repo: &Folder) -> Vec<String> {
    listed(repo, "unsure")
}

#[track_caller]
fn listed(repo: &Folder, list: &str) -> Vec<String> {
    let sweep = repo.json(&["yushio", "sweep"]);
    let home = format!("{}/", memory(repo).path.display());
    let line = |finding: &serde_json::Value| {
        let [path, kind, text] =
            ["path", "kind", "text"].map(|field| finding[field].as_str().unwrap());
        format!(
            "{}:{} {kind} {text}",
            path.replace(&home, "memory/"),
            finding["line"]
        )
    };
    sweep[list].as_array().unwrap().iter().map(line).collect()
}

/// A repository that had `files`, and then committed what `change` did.
fn changed(files: &[(&str, &str)], change: &str) -> Folder {
    let repo = Sandbox::new().repo("shop", files);
    repo.sh(change).ok();
    repo.commit("Tidy up", &[]);
    repo
}

/// Lets some two months and a dozen commits go by.
fn age(repo: &mut Folder) {
    let then: u64 = repo.git(&["log", "-1", "--format=%ct"]).parse().unwrap();
    repo.sandbox.set(
        "GIT_COMMITTER_DATE",
        format!("{} +0000", then + 60 * 86_400),
    );
    repo.sh("for n in 1 2 3 4 5 6 7 8 9 10 11; do git commit --quiet --allow-empty --message Later; done").ok();
}

#[test]
fn a_moved_file_is_followed_to_where_it_is_now() {
    let files = [
        ("CLAUDE.md", "# Shop\n\nPrices are in `src/price.py`.\n"),
        ("src/price.py", "rate = 1\n"),
    ];
    let repo = changed(&files, "git mv src/price.py src/cost.py");
    let commit = repo.git(&["rev-parse", "HEAD"]);
    repo.git(&["mv", "src", "lib"]);
    repo.commit("Move again", &[]);
    let finding = &repo.json(&["yushio", "sweep"])["findings"][0];
    assert_eq!(
        (&finding["commit"], &finding["moved_to"]),
        (&commit.as_str().into(), &"lib/cost.py".into())
    );
    insta::assert_snapshot!(repo.tao(&["yushio", "sweep"]).ok().stdout.replace(&commit[..8], "COMMIT"), @r#"
    1 stale reference in 1 page (no memory folder)
    CLAUDE.md:3: src/price.py: it moved in COMMIT "Tidy up"; now lib/cost.py
      > Prices are in `src/price.py`.
    Tier 2 is due: the user has asked
      no two files to compare were found; name a spec with --spec PATH
    next: follow the skill's page on tier 2, which ends with tao yushio compared
    "#);
}

#[test]
fn paths_are_found_however_they_are_written() {
    let page = "See src/a.py:12, `b.py` and `src/jobs/`.\n\n```sh\n./tools/run.sh --fast\n```\n\n\
        ```\nshop/\n├── src/\n│   ├── a.py\n│   └── kept.py\n└── README.md\n```\n\n\
        入口在src/a.py里，另见 `文档/设计.md` 和（src/b.py）。\n";
    let gone = [
        "src/a.py",
        "src/b.py",
        "src/jobs/x.py",
        "tools/run.sh",
        "文档/设计.md",
    ];
    let files: Vec<_> = gone
        .map(|path| (path, "x\n"))
        .into_iter()
        .chain([("README.md", page), ("src/kept.py", "")])
        .collect();
    insta::assert_snapshot!(found(&changed(&files, &format!("rm {}", gone.join(" ")))).join("\n"), @r"
    README.md:1 path src/a.py
    README.md:1 path b.py
    README.md:1 path src/jobs/
    README.md:4 path ./tools/run.sh
    README.md:10 path a.py
    README.md:15 path src/a.py
    README.md:15 path 文档/设计.md
    README.md:15 path src/b.py
    ");
}

#[test]
fn a_folder_that_has_gone_is_one_finding_in_a_drawing() {
    let drawing = "```\nsrc/\n├── jobs/\n│   └── a.py\n├── b.py\n└── kept.py\n```\n";
    let files = [
        ("README.md", drawing),
        ("src/jobs/a.py", ""),
        ("src/b.py", ""),
        ("src/kept.py", ""),
    ];
    assert_eq!(
        found(&changed(&files, "rm -r src/jobs src/b.py")),
        ["README.md:3 path jobs/", "README.md:5 path b.py"]
    );
}

#[test]
fn instructions_for_releasing_are_not_history() {
    let page = "## Releases\n\nRun `tools/ship.sh`.\n\n## Changelog\n\n- 2026-03-14: sped up `tools/ship.sh`\n";
    let files = [("CLAUDE.md", page), ("tools/ship.sh", "")];
    assert_eq!(
        found(&changed(&files, "rm -r tools")),
        ["CLAUDE.md:3 path tools/ship.sh"]
    );
}

#[test]
fn instructions_are_not_excused_by_words_about_something_else() {
    let page = "This generates a spec and a `config/rules.yml` entry. It also generates `out/rules.json`.\n\n\
        Modifiers are gone — use `stop_event`. `old_event` is gone — use that.\n\n旧的写法已删除，改用 `stop_event`。\n\n\
        ## Changelog entries\n\n`spec/format.rb` checks them.\n\n## Upgrading from v1\n\nIt had `spec/format.rb`.\n\n\
        ## Migration guide\n\nIt had `spec/format.rb`.\n";
    let files = [
        ("AGENTS.md", page),
        ("config/rules.yml", ""),
        ("lib/rules_spec.rb", "create_file('config/rules.yml')\n"),
        ("out/rules.json", ""),
        ("spec/format.rb", ""),
        (
            "events.py",
            "def stop_event(): pass\ndef old_event(): pass\n",
        ),
    ];
    insta::assert_snapshot!(found(&changed(&files, "rm -r config out spec events.py; echo out > .gitignore")).join("\n"), @r"
    AGENTS.md:1 path config/rules.yml
    AGENTS.md:3 identifier stop_event
    AGENTS.md:5 identifier stop_event
    AGENTS.md:9 path spec/format.rb
    ");
}

#[test]
fn a_plan_under_way_is_swept() {
    let files = [
        (
            "docs/plan.md",
            "- [x] Write `src/a.py`\n- [ ] Test `src/a.py`\n",
        ),
        ("src/a.py", ""),
    ];
    assert_eq!(
        found(&changed(&files, "rm src/a.py")),
        ["docs/plan.md:2 path src/a.py"]
    );
}

#[test]
fn identifiers_that_the_code_once_defined() {
    let page = "Call `load_cart()`, then `Cart.total`.\n调用load_cart函数，设置 `SHOP_PORT`。\n\
        `kept_name` stays, `never_had` never was, and `read_csv` is a dependency's.\n";
    let old = "class Cart:\n  def total(self): read_csv(env['SHOP_PORT'])\ndef load_cart(): pass\ndef kept_name(): pass\n";
    let repo = Sandbox::new().repo("shop", &[("docs/use.md", page), ("shop.py", old)]);
    repo.commit(
        "Rename",
        &[
            (
                "shop.py",
                "# was load_cart\nclass Basket:\n  def total(self): pass\n",
            ),
            ("b.py", "kept_name = 1\n"),
        ],
    );
    let commit = repo.git(&["rev-parse", "HEAD"]);
    repo.commit(
        "Later",
        &[(
            "shop.py",
            "# was load_cart\nclass Basket:\n  def total(self): return 1\n",
        )],
    );
    insta::assert_snapshot!(found(&repo).join("\n"), @r"
    docs/use.md:1 identifier Cart
    docs/use.md:1 identifier load_cart
    docs/use.md:2 identifier SHOP_PORT
    docs/use.md:2 identifier load_cart
    ");
    assert_eq!(
        repo.json(&["yushio", "sweep"])["findings"][0]["commit"],
        commit
    );
}

#[test]
fn a_page_written_after_the_change_is_stale_too() {
    let repo = changed(
        &[("src/a.py", "def load_cart(): pass\n"), ("src/b.py", "")],
        "rm src/a.py",
    );
    repo.commit(
        "Write it down",
        &[(
            "docs/use.md",
            "Call `load_cart()` in `src/a.py` before you commit.\n",
        )],
    );
    assert_eq!(
        found(&repo),
        [
            "docs/use.md:1 path src/a.py",
            "docs/use.md:1 identifier load_cart"
        ]
    );
}

#[test]
fn scripts_and_targets() {
    let page = "Run `npm run lint`, `pnpm build` and `make deploy`.\n\n```sh\nnpm run never\nyarn add left-pad\n\
        make test docs-html\ncd web && npm run dev\npnpm tsc\n```\n\nPlease make sure that it works. 先运行 npm run lint。\n";
    let files = [
        ("README.md", page),
        (
            "package.json",
            r#"{"scripts": {"lint": "x", "build": "x"}}"#,
        ),
        ("web/package.json", r#"{"scripts": {"dev": "x"}}"#),
        ("Makefile", "test:\n\ttrue\ndocs-%:\n\ttrue\n"),
    ];
    insta::assert_snapshot!(found(&changed(&files, "echo {} > package.json")).join("\n"), @r"
    README.md:1 script npm run lint
    README.md:1 script pnpm build
    README.md:1 script make deploy
    README.md:4 script npm run never
    README.md:11 script npm run lint
    ");
}

#[test]
fn derived_pages_follow_their_source() {
    let files = [
        ("spec.md", "# Tax\n20%\n# Post\nfree\n"),
        ("old.md", "x"),
        (
            "docs/all.md",
            "---\nderives-from:\n  - spec.md\n  - old.md\n---\n",
        ),
        ("docs/post.md", "<!-- derives-from: spec.md#post -->\n"),
        (
            "docs/tax.md",
            "<!-- derives-from: ../spec.md#tax -->\n20%\n",
        ),
    ];
    let repo = Sandbox::new().repo("shop", &files);
    assert_eq!(found(&repo), [""; 0]);
    let pin = format!("spec.md@{}", &repo.git(&["rev-parse", "HEAD"])[..8]);
    repo.git(&["rm", "old.md"]);
    repo.commit(
        "Raise the tax",
        &[
            ("spec.md", "# Tax\n25%\n# Post\nfree\n"),
            ("z.md", &format!("derives-from：{pin}\n")),
        ],
    );
    let all = [
        "docs/all.md:3 derives-from spec.md",
        "docs/all.md:4 derives-from old.md",
    ];
    let pinned = format!("z.md:1 derives-from {pin}");
    assert_eq!(
        found(&repo),
        [
            all[0],
            all[1],
            "docs/tax.md:1 derives-from ../spec.md#tax",
            &pinned
        ]
    );
    repo.commit(
        "Catch up",
        &[(
            "docs/tax.md",
            "<!-- derives-from: ../spec.md#tax -->\n25%\n",
        )],
    );
    assert_eq!(found(&repo), [all[0], all[1], &pinned]);
}

#[test]
fn memory_is_swept_from_any_worktree_and_nothing_is_written() {
    let repo = changed(
        &[("src/a.py", ""), ("README.md", "Out today.\n")],
        "rm src/a.py",
    );
    let memory = memory(&repo);
    memory.write(
        "MEMORY.md",
        "- [Here](here.md)\n- [Lost](lost.md) — a note\n- gone.md: another\n",
    );
    memory.write(
        "here.md",
        "Fixed src/a.py yesterday.\n下周三发布。当前天数不限。\nFrozen last week (2026-03-02). Use `today()`.\n",
    );
    let before = (
        repo.fingerprint(),
        repo.sandbox.folder("home").sh("ls -lR .claude").stdout,
    );
    let expected = [
        "memory/MEMORY.md:2 memory-index lost.md",
        "memory/MEMORY.md:3 memory-index gone.md",
        "memory/here.md:1 relative-date yesterday",
        "memory/here.md:1 path src/a.py",
        "memory/here.md:2 relative-date 下周三",
    ];
    assert_eq!(found(&repo), expected);
    assert_eq!(
        before,
        (
            repo.fingerprint(),
            repo.sandbox.folder("home").sh("ls -lR .claude").stdout
        )
    );
    repo.git(&["worktree", "add", "--quiet", "../other"]);
    assert_eq!(
        repo.sandbox.folder("other").json(&["yushio", "sweep"])["findings"]
            .as_array()
            .unwrap()
            .len(),
        5
    );
}

#[test]
fn uncommitted_changes_and_ignored_instructions_count() {
    let files = [
        (".gitignore", "CLAUDE.md\n"),
        ("src/a.py", "a = 1\n"),
        ("src/b.py", "def load_cart(): pass\n"),
    ];
    let repo = Sandbox::new().repo("shop", &files);
    let page: Vec<u8> = "\u{feff}# 商店\r\n\r\n`src/a.py`、`load_cart`\r\n"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    repo.write("CLAUDE.md", page);
    repo.sh("git mv src/a.py src/c.py; echo > src/b.py").ok();
    assert_eq!(
        found(&repo),
        [
            "CLAUDE.md:3 path src/a.py",
            "CLAUDE.md:3 identifier load_cart"
        ]
    );
    assert_eq!(
        repo.json(&["yushio", "sweep"])["findings"][0]["moved_to"],
        "src/c.py"
    );
}

#[test]
fn what_cannot_be_seen_is_said() {
    let folder = Sandbox::new().folder("plain");
    folder.write("README.md", "[x](no.md)\n");
    folder.write("bad.md", b"\xc8\xce\xce\xf1\n");
    assert_eq!(found(&folder), ["README.md:1 link no.md"]);
    let said = folder.tao(&["yushio", "sweep"]).ok().stdout;
    assert!(
        said.contains("bad.md:1: this is not UTF-8") && said.contains("no git history"),
        "{said}"
    );
    folder.git(&["init", "--quiet"]);
    assert_eq!(found(&folder), ["README.md:1 link no.md"]);
}

#[test]
fn a_reference_that_a_page_repeats_is_listed_once_with_its_lines() {
    let repo = changed(
        &[
            ("CLAUDE.md", "`src/a.py`\n\n`src/a.py`\n\n`src/a.py`\n"),
            ("src/a.py", ""),
        ],
        "rm src/a.py",
    );
    assert_eq!(found(&repo).len(), 3);
    let said = repo.tao(&["yushio", "sweep"]).ok().stdout;
    assert!(
        said.contains("\"Tidy up\" (also on 3, 5)\n") && said.matches("CLAUDE.md").count() == 1,
        "{said}"
    );
}

#[test]
fn the_evidence_names_the_last_commit_and_the_nearest_successor() {
    let page = "See `api.go` and [the guide](docs/guide.md).\n";
    let repo = changed(
        &[
            ("CLAUDE.md", page),
            ("api.go", "a\n"),
            ("docs/guide.md", "g\n"),
        ],
        "mkdir srv; mv api.go srv",
    );
    repo.sh("mkdir frozen; mv docs/guide.md frozen/guide.mdx; echo other > docs/guide.mdx; rm srv/api.go").ok();
    repo.commit("Later", &[]);
    let findings = &repo.json(&["yushio", "sweep"])["findings"];
    assert_eq!(findings[0]["moved_to"], "docs/guide.mdx");
    assert_eq!(findings[1]["commit"], repo.git(&["rev-parse", "HEAD"]));
}

#[test]
fn a_file_beside_the_page_is_missed_though_others_have_its_name() {
    let skill = "Details are in `references/details.md`.\n";
    let mut files = vec![
        ("AGENTS.md", "Keep `README.md` short.\n"),
        ("README.md", ""),
        ("web/README.md", ""),
    ];
    files.extend([("kit/a/SKILL.md", skill), ("kit/b/SKILL.md", skill)]);
    files.extend(
        [
            "kit/a/references/details.md",
            "kit/b/references/details.md",
            "kit/c/references/details.md",
        ]
        .map(|path| (path, "")),
    );
    let repo = changed(&files, "rm -r README.md kit/a/references");
    assert_eq!(
        found(&repo),
        [
            "AGENTS.md:1 path README.md",
            "kit/a/SKILL.md:1 path references/details.md"
        ]
    );
}

#[test]
fn everyday_wording_excuses_nothing() {
    let page = "Don't forget to run `npm run lint`.\n\nRun `src/news/a.ts` prior to committing.\n\n\
        If there is no session, `a.ts` refuses.\n\n商品不存在时，`src/news/a.ts` 返回 404。\n\n\
        | File | Port | Cores | MB |\n|-|-|-|-|\n| `src/news/a.ts` | 8080 | 2 | 512 |\n";
    let repo = Sandbox::new().repo("shop", &[("CLAUDE.md", page), ("package.json", "{}")]);
    repo.commit("Write it", &[("src/news/a.ts", "")]);
    repo.sh("rm -r src").ok();
    assert_eq!(found(&repo).len(), 5);
}

#[test]
fn two_files_of_one_name_on_a_line_are_two_findings() {
    let files = [
        ("CLAUDE.md", "See `a/index.ts` and `b/index.ts`.\n"),
        ("a/index.ts", "a\n"),
        ("b/index.ts", "b\n"),
    ];
    let repo = changed(&files, "mv a c; rm -r b; mkdir a; touch a/index.css");
    assert_eq!(
        found(&repo),
        ["CLAUDE.md:1 path a/index.ts", "CLAUDE.md:1 path b/index.ts"]
    );
    assert_eq!(
        repo.json(&["yushio", "sweep"])["findings"][0]["moved_to"],
        "c/index.ts"
    );
}

#[test]
fn a_contributors_files_and_a_special_method_are_missed() {
    let page = "Add your name to `AUTHORS.md`. Define `__shop_total__`.\n\n## Version history\n\nSee `docs/CHANGELOG.md`.\n";
    let files = [
        ("README.md", page),
        ("AUTHORS.md", ""),
        ("docs/CHANGELOG.md", ""),
        ("a.py", "def __shop_total__(): pass\n"),
    ];
    let expected = [
        "README.md:1 path AUTHORS.md",
        "README.md:1 identifier __shop_total__",
        "README.md:5 path docs/CHANGELOG.md",
    ];
    assert_eq!(
        found(&changed(&files, "rm -r AUTHORS.md docs a.py")),
        expected
    );
}

#[test]
fn words_that_only_sound_like_the_past_excuse_nothing() {
    let page = "## close(done)\n\nData is migrated from SQLite by `tools/move.sh`.\n\n```\n> tools/move.sh\n```\n";
    let files = [("CLAUDE.md", page), ("tools/move.sh", "")];
    let expected = [
        "CLAUDE.md:3 path tools/move.sh",
        "CLAUDE.md:6 path tools/move.sh",
    ];
    assert_eq!(found(&changed(&files, "rm -r tools")), expected);
}
