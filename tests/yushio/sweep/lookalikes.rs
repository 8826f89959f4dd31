//! What only looks stale, and is left alone.

use super::{age, changed, found, unsure};
use crate::support::Sandbox;

#[test]
fn what_only_looks_stale_is_left_alone() {
    let readme = "Compare before/after. Import `net/http` or `@shop/core`. Keys are in `~/.shop/key.json`.\n\n\
        The build leaves `out/app.js`. Totals end up in `data/totals.json`. Never there: `src/future.py`.\n\n\
        In your project, edit `src/index.ts`. 在你的项目里修改 `src/index.ts`。\n\n\
        `src/old.py` was removed, and `old_price()` is no longer there. `src/old.py` 已删除。\n\n\
        ```js\nimport x from './src/index.ts'\n```\n\n## Changelog\n\n- Sped up `src/old.py`\n";
    let past = "Work on `src/old.py` and `old_price()`.\n";
    let files = [
        ("README.md", readme),
        (
            "web/README.md",
            "```\nsrc/\n├── old.py\n└── ui/\n    └── page.py\n```\n",
        ),
        ("web/src/old.py", ""),
        ("web/src/ui/page.py", "open('data/totals.json', 'w')\n"),
        ("CHANGELOG.md", past),
        ("docs/migration-guide.md", past),
        ("docs/更新日志.md", past),
        ("docs/adr/0001-prices.md", past),
        (
            "docs/prices.md",
            &format!("# Prices\n\n**Status:** Completed\n\n{past}"),
        ),
        ("docs/plan.md", &format!("{past}\n- [x] Do it\n")),
        ("docs/v2.md", &format!("# Migrating from v1\n\n{past}")),
        ("src/old.py", "def old_price():\n    pass\n"),
        ("src/index.ts", ""),
        ("before/after/x", ""),
        ("out/app.js", ""),
        ("data/totals.json", ""),
    ];
    assert_eq!(
        found(&changed(
            &files,
            "rm -r src before out data; echo out/ > .gitignore"
        )),
        [""; 0]
    );
}

#[test]
fn long_after_a_change_only_the_surest_references_are_reported() {
    let page = "Edit `app/config.py`, `src/price.py` and `load_cart()`.\n";
    let code = [
        ("app/config.py", ""),
        ("tests/shop/app/config.py", ""),
        ("src/price.py", "def load_cart(): pass\n"),
    ];
    let pages = [
        "CLAUDE.md",
        "CONTRIBUTING.md",
        "docs/use.md",
        "docs/plans/cart.md",
        "scratch/ideas.md",
    ]
    .map(|path| (path, page));
    let mut repo = changed(&[&code[..], &pages].concat(), "rm -r app src");
    assert_eq!(found(&repo).len(), 15);
    repo.sandbox
        .set("GIT_COMMITTER_DATE", "2099-01-01T00:00:00Z");
    repo.sh("for n in 1 2 3 4 5 6 7 8 9 10 11; do git commit --quiet --allow-empty --message Later; done").ok();
    insta::assert_snapshot!(found(&repo).join("\n"), @r"
    CLAUDE.md:1 path app/config.py
    CLAUDE.md:1 path src/price.py
    CLAUDE.md:1 identifier load_cart
    CONTRIBUTING.md:1 path src/price.py
    ");
}

#[test]
fn built_programs_placeholders_and_warnings_are_not_old_drift() {
    let sample = "```python\nprint(format_reply(data))\n```\n\nRun `bin/serve` or `bin/setup`.\n";
    let code = [
        ("bin/serve", "\x7fELF\0"),
        ("bin/setup", "#!/bin/sh\n"),
        ("shop.py", "def format_reply(): pass\n"),
    ];
    let pages = [("README.md", sample), ("docs/use.md", sample)];
    let mut repo = changed(&[&code[..], &pages].concat(), "rm -r bin shop.py");
    assert_eq!(found(&repo).len(), 6);
    repo.commit(
        "Warn",
        &[("CLAUDE.md", "Return text, never a `format_reply` call.\n")],
    );
    age(&mut repo);
    let expected = [
        "README.md:2 identifier format_reply",
        "README.md:5 path bin/setup",
        "docs/use.md:5 path bin/setup",
    ];
    assert_eq!(found(&repo), expected);
}

#[test]
fn a_layout_that_users_share_is_theirs_in_the_manual() {
    let page =
        "Requests are extended in `app/extend/request.js`, which `lib/core/load.js` reads.\n";
    let files = [
        ("CLAUDE.md", page),
        ("docs/extend.md", page),
        ("app/extend/request.js", ""),
        ("lib/core/load.js", ""),
        ("examples/a/app/extend/context.js", ""),
        ("examples/b/app/extend/helper.js", ""),
        ("test/fixtures/c/app/extend/agent.js", ""),
    ];
    insta::assert_snapshot!(found(&changed(&files, "rm -r app lib")).join("\n"), @r"
    CLAUDE.md:1 path app/extend/request.js
    CLAUDE.md:1 path lib/core/load.js
    docs/extend.md:1 path lib/core/load.js
    ");
}

#[test]
fn a_name_that_moved_into_a_dependency_lives_on() {
    let files = [
        ("README.md", "Call `with_backoff()` and `load_cart()`.\n"),
        ("requirements.txt", "flask\n"),
        ("shop/retry.py", "def with_backoff(): pass\n"),
        ("shop/cart.py", "def load_cart(): pass\n"),
    ];
    let repo = changed(&files, "rm -r shop; echo tiny-retry >> requirements.txt");
    assert_eq!(found(&repo), ["README.md:1 identifier load_cart"]);
}

#[test]
fn a_page_of_one_day_that_nobody_keeps_up_is_a_record() {
    let files = [
        ("docs/a.md", "**Date:** 2026-03-14\n\nSee `src/price.py`.\n"),
        ("docs/b.md", "日期：2026年3月14日\n\n见 `src/price.py`。\n"),
        (
            "docs/c.md",
            "Last updated: 2026-03-14\n\nSee `src/price.py`.\n",
        ),
        ("scratch/d.md", "See `src/price.py`.\n"),
        ("scratch/e.md", "See `src/price.py`.\n"),
        ("src/price.py", ""),
    ];
    let repo = changed(&files, "rm src/price.py");
    assert_eq!(found(&repo).len(), 5);
    repo.sh("for n in $(seq 101); do git commit --quiet --allow-empty --message Later; done")
        .ok();
    assert_eq!(found(&repo), ["docs/c.md:3 path src/price.py"]);
    // An edit brings an undated page back. A new time on the file does not, and git's index is left as it was.
    repo.sh("touch -t 200101010000 scratch/d.md; echo | tee -a docs/b.md scratch/e.md; cp .git/index ../index").ok();
    assert_eq!(
        found(&repo),
        [
            "docs/c.md:3 path src/price.py",
            "scratch/e.md:1 path src/price.py"
        ]
    );
    repo.sh("cmp .git/index ../index").ok();
}

#[test]
fn the_manual_of_an_earlier_version_keeps_its_names() {
    let pages = [
        "api/v1/README.md",
        "api/v2/README.md",
        "docs/v1/use.md",
        "docs/v2/use.md",
    ];
    let files = [
        &pages.map(|path| (path, "Call `load_cart()`.\n"))[..],
        &[("shop.py", "def load_cart(): pass\n")],
    ];
    insta::assert_snapshot!(found(&changed(&files.concat(), "rm shop.py")).join("\n"), @r"
    api/v1/README.md:1 identifier load_cart
    api/v2/README.md:1 identifier load_cart
    docs/v2/use.md:1 identifier load_cart
    ");
}

#[test]
fn a_generated_makefile_may_have_any_target() {
    let files = [
        ("README.md", "Run `make install`.\n"),
        ("Makefile", "install:\n\ttrue\n"),
    ];
    for source in ["Makefile.am", "CMakeLists.txt"] {
        let repo = changed(&files, &format!("rm Makefile; touch {source}"));
        assert_eq!(found(&repo), [""; 0]);
        repo.commit("Write one by hand", &[("Makefile", "all:\n\ttrue\n")]);
        assert_eq!(found(&repo), ["README.md:1 script make install"]);
    }
}

#[test]
fn a_file_that_each_release_takes_away_a_package_and_an_address_are_not_stale() {
    let page = "Add `RELEASE.rst` to `@examples/cart`, and open `https://example.com/?id={item_id}`.\n\n\
        ### 已删除的脚本\n\n`src/a.py`\n";
    let repo = Sandbox::new().repo(
        "shop",
        &[
            ("CLAUDE.md", page),
            ("examples/cart/a", ""),
            ("src/a.py", "item_id = 1\n"),
        ],
    );
    let release = "touch RELEASE.rst; git add -A; git commit -qm Fix; git rm -q RELEASE.rst; git commit -qm Release";
    repo.sh(&format!(
        "for n in 1 2 3 4; do {release}; done; rm -r examples src"
    ))
    .ok();
    assert_eq!(found(&repo), [""; 0]);
}

#[test]
fn a_script_that_never_existed_is_a_sample_in_a_manual_that_has_stood_for_long() {
    let page = "# Piping\n\n```sh\nnpm run crash\n```\n";
    let repo = Sandbox::new().repo(
        "shop",
        &[
            ("package.json", r#"{"scripts":{}}"#),
            ("docs/piping.md", page),
        ],
    );
    assert_eq!(found(&repo), ["docs/piping.md:4 script npm run crash"]);
    repo.sh("for n in $(seq 101); do git commit -q --allow-empty -m $n; done")
        .ok();
    repo.write("docs/new.md", page);
    assert_eq!(found(&repo), ["docs/new.md:4 script npm run crash"]);
}

#[test]
fn a_study_keeps_the_names_of_its_day_but_not_its_links() {
    let body = "See `src/price.py` and [the guide](guide.md).\n";
    let cited: String = (1..=10)
        .map(|line| format!("- `src/kept.py:{line}`\n"))
        .collect();
    let files = [
        ("README.md", "# Inventory\n\nSee `src/price.py`.\n"),
        ("docs/a.md", &format!("# 索引机制 RFC\n\n{body}")),
        ("docs/b.md", &format!("## Open questions\n\n{body}")),
        ("docs/c.md", &format!("# Sums\n\n{body}{cited}")),
        ("docs/guide.md", ""),
        ("src/price.py", ""),
        ("src/kept.py", ""),
    ];
    let mut repo = Sandbox::new().repo("shop", &files);
    age(&mut repo);
    repo.sh("rm src/price.py docs/guide.md").ok();
    insta::assert_snapshot!(found(&repo).join("\n"), @r"
    README.md:3 path src/price.py
    docs/a.md:3 link guide.md
    docs/b.md:3 link guide.md
    docs/c.md:3 link guide.md
    ");
}

#[test]
fn a_plan_that_was_edited_along_with_a_change_is_telling_of_it() {
    let mut repo = Sandbox::new().repo("shop", &[("src/a.py", "")]);
    age(&mut repo);
    repo.commit(
        "Plan",
        &[
            ("docs/split-plan.md", "Empty `src/a.py`.\n"),
            ("docs/test-plan.md", "Test `src/a.py`.\n"),
        ],
    );
    repo.sh("rm src/a.py; echo Emptied. >> docs/split-plan.md")
        .ok();
    repo.commit("Split", &[]);
    assert_eq!(found(&repo), ["docs/test-plan.md:1 path src/a.py"]);
}

#[test]
fn journals_release_notes_and_their_fragments_are_of_the_past() {
    let files = [
        (
            "JOURNAL.md",
            "## [2026-03-14] Sums\n\nWrote `src/a.py`.\n\n## Layout\n\n`src/a.py` adds up.\n",
        ),
        (
            "docs/steps.md",
            "## shop 2.1.0\n\nIt dropped a flag of `src/a.py`.\n",
        ),
        (
            "docs/five.md",
            "+++\ndescription = \"Shop 5 Release Notes\"\n+++\n\nSee `src/a.py`.\n",
        ),
        (
            "CONTRIBUTING.md",
            "Describe it as `news/12.feature.rst` does.\n",
        ),
        ("news/12.feature.rst", ""),
        ("src/a.py", ""),
    ];
    assert_eq!(
        found(&changed(&files, "rm -r src news")),
        ["JOURNAL.md:7 path src/a.py"]
    );
}

#[test]
fn a_name_that_the_page_had_first_is_not_the_later_files() {
    let repo = Sandbox::new().repo("shop", &[("README.md", "Edit the editor's `mcp.json`.\n")]);
    repo.commit(
        "Add",
        &[
            ("dev/users/mcp.json", ""),
            ("CLAUDE.md", "Users are in `mcp.json`.\n"),
        ],
    );
    repo.sh("rm -r dev").ok();
    assert_eq!(found(&repo), ["CLAUDE.md:1 path mcp.json"]);
}

#[test]
fn names_of_other_packages_and_in_old_output_are_not_the_projects() {
    let files = [
        (
            "README.md",
            "Use `satisfies` and `SseTransport`. Do not reintroduce `load_cart()`.\n",
        ),
        (
            "docs/db.rst",
            ":class:`EngineConfig <alchemy.config.EngineConfig>`\n\n:class:`CartConfig <shop.CartConfig>`\n",
        ),
        (
            "docs/speed.md",
            "```text\nload_cart   648 ms\n```\n\nSet `SHOP_PYTHON`.\n",
        ),
        (
            "shop/web.ts",
            "const a = [] as const satisfies B\nconst SseTransport = bundle.SseTransport;\n",
        ),
        (
            "shop/db.py",
            "class EngineConfig: pass\nclass CartConfig: pass\ndef load_cart(): pass\n",
        ),
        ("shop/find.py", "env['SHOP_PYTHON']\n"),
        ("requirements.txt", "flask\n"),
    ];
    let mut repo = changed(&files, "rm shop/web.ts shop/db.py");
    repo.commit(
        "Lean on a package",
        &[
            ("shop/find.py", ""),
            ("requirements.txt", "flask\ndiscovery>=1\n"),
        ],
    );
    age(&mut repo);
    assert_eq!(found(&repo), [""; 0]);
    assert_eq!(
        unsure(&repo),
        [
            "docs/db.rst:3 identifier CartConfig",
            "docs/speed.md:5 identifier SHOP_PYTHON"
        ]
    );
}

#[test]
fn figures_examples_and_one_features_spec_are_of_their_day() {
    let table = "| File | Lines | Missed | Cover |\n|-|-|-|-|\n| src/a.py | 80 | 4 | 95% |\n| src/a.py | sums | | |\n";
    let files = [
        (
            "CLAUDE.md",
            "Name them for the job (e.g. `load_cart`).\n\nNo `load_cart()` here.\n\nCall `load_cart()`.\n",
        ),
        ("docs/agents/other.md", "```sh\nmake dev\n```\n"),
        ("docs/tests.md", table),
        ("specs/cart.md", "See `src/a.py`.\n"),
        ("specs/sums/design.md", "See `src/a.py`.\n"),
        ("src/a.py", "def load_cart(): pass\n"),
        ("Makefile", "all:\n"),
    ];
    let mut repo = changed(&files, "rm -r src");
    age(&mut repo);
    let expected = [
        "CLAUDE.md:5 identifier load_cart",
        "docs/tests.md:4 path src/a.py",
        "specs/cart.md:1 path src/a.py",
    ];
    assert_eq!(found(&repo), expected);
}

#[test]
fn a_drawing_may_start_with_the_projects_name_though_a_folder_once_had_it() {
    let drawing = "```\nshop/\n├── docs/\n└── main.py\n```\n";
    let files = [
        ("README.md", drawing),
        ("shop/docs/old.md", ""),
        ("docs/use.md", ""),
        ("main.py", ""),
    ];
    let repo = changed(
        &files,
        "rm -r shop; git remote add origin git@example.com:acme/shop.git",
    );
    assert_eq!(
        found(&repo)
            .iter()
            .filter(|finding| finding.ends_with("docs/"))
            .count(),
        0
    );
}

#[test]
fn a_rename_shown_with_an_arrow_is_told_of() {
    let repo = Sandbox::new().repo(
        "shop",
        &[
            ("README.md", "# Shop\n"),
            ("a.py", "def old_name(): pass\n"),
        ],
    );
    repo.commit(
        "Rename",
        &[
            ("README.md", "`old_name` → `new_name`\n"),
            ("a.py", "def new_name(): pass\n"),
        ],
    );
    assert_eq!(found(&repo), [""; 0]);
}

#[test]
fn help_output_a_commands_own_output_and_a_list_of_releases_are_not_stale() {
    let page = "```\nmake cli - Build server\nbindata -o gen/data.go gen/\nPOETRY_HOME=x poetry install\n```\n\n\
        - **0.1.27:** Added `src/a.py`\n- [2026.03.14] Sped up `src/a.py`\n\n[base](config.md#base)\n";
    let files = [
        ("README.md", page),
        ("Makefile", "cli:\nserver:\n"),
        ("config.md", "## base\n"),
        ("docs-old/use.md", "`src/a.py`\n"),
        ("gen/data.go", ""),
        ("gen/kept.txt", ""),
        ("src/a.py", "env['POETRY_HOME'] = 'x'\n"),
    ];
    let change = "rm -r src gen/data.go; echo cli: > Makefile; echo '<embed src=\"up.md\"></embed>' > config.md; touch up.md";
    assert_eq!(found(&changed(&files, change)), [""; 0]);
}

#[test]
fn news_and_finished_steps_keep_their_links() {
    let page = "- **March 31, 2025** [a](a.md)\n- May [a](a.md) help\n\n## 🎉 新闻\n\n[a](a.md)\n\n## Update history\n\n[a](a.md)\n\n\
        ## Steps (COMPLETED)\n\n[a](a.md)\n\n## When an order is completed\n\n[a](a.md)\n";
    let repo = changed(&[("README.md", page), ("a.md", "")], "rm a.md");
    assert_eq!(
        found(&repo),
        ["README.md:2 link a.md", "README.md:18 link a.md"]
    );
}

#[test]
fn a_path_that_the_page_has_its_reader_make_is_unsure() {
    let page = "```sh\nmkdir -p ./hooks/pre\n```\n\nLook in `hooks/pre/` and `hooks/post/`.\n";
    let repo = changed(
        &[
            ("README.md", page),
            ("hooks/pre/a", ""),
            ("hooks/post/a", ""),
        ],
        "rm -r hooks",
    );
    assert_eq!(found(&repo), ["README.md:5 path hooks/post/"]);
    assert_eq!(
        unsure(&repo),
        [
            "README.md:2 path ./hooks/pre",
            "README.md:5 path hooks/pre/"
        ]
    );
}

#[test]
fn a_helper_of_the_tests_is_not_what_a_sample_means() {
    let page = "```swift\nprint(extractText(loadCart()))\n```\n";
    let code = [
        ("ShopTests/Cart.swift", "func extractText() {}\n"),
        ("Sources/Cart.swift", "func loadCart() {}\n"),
    ];
    let repo = changed(
        &[&code[..], &[("README.md", page)]].concat(),
        "rm -r ShopTests Sources",
    );
    assert_eq!(found(&repo), ["README.md:2 identifier loadCart"]);
}

#[test]
fn other_projects_pages_and_a_sites_old_versions_are_not_swept() {
    let pages = [
        "deps/zip/README.md",
        "lib/3rdparty/README.md",
        "docs/version-1.4.2/use.md",
        "deps/README.md",
    ];
    let files = [
        &pages.map(|path| (path, "See `src/price.py`.\n"))[..],
        &[("src/price.py", "")],
    ]
    .concat();
    assert_eq!(
        found(&changed(&files, "rm src/price.py")),
        ["deps/README.md:1 path src/price.py"]
    );
}

#[test]
fn a_ban_on_bringing_a_path_back_is_not_stale() {
    let repo = changed(&[("lib/services/a.go", "")], "rm -r lib");
    let page = "Do not recreate `lib/services/`. 禁止新增 `lib/services/`。\n\nAdd handlers to `lib/services/`.\n";
    repo.commit("Warn", &[("CLAUDE.md", page)]);
    assert_eq!(found(&repo), ["CLAUDE.md:3 path lib/services/"]);
}
