//! Links to files and headings, as GitHub and documentation sites resolve them.

use super::{age, changed, found, unsure};

#[test]
fn links_to_files_and_headings() {
    let readme = "[`docs/a b.md`](docs/a%20b.md)\n[how](docs/use.md#first-steps) [ok](docs/use.md#安装)\n[never](docs/no.md)\n\
        [web](https://example.com/x.md) [site](/guide/intro) [ref][r]\n\n[r]: docs/logo.png\n";
    let files = [
        ("README.md", readme),
        ("docs/a b.md", "a"),
        ("docs/logo.png", "p"),
        ("docs/use.md", "# First steps\n# 安装\n"),
    ];
    insta::assert_snapshot!(found(&changed(&files, "rm docs/a* docs/logo.png; printf '```\\n```sh\\n```\\n# 安装' > docs/use.md")).join("\n"), @r"
    README.md:1 link docs/a%20b.md
    README.md:2 link docs/use.md#first-steps
    README.md:3 link docs/no.md
    README.md:6 link docs/logo.png
    ");
}

#[test]
fn a_link_to_a_page_still_to_be_written_is_not_stale() {
    let page = "- TODO: [SMS](sms.md)\n- [邮件](mail.md)（待补充）\n- [TODO](TODO.md)\n- TODO: expand [Tax](tax.md)\n";
    let repo = changed(&[("README.md", page), ("tax.md", "")], "rm tax.md");
    assert_eq!(
        found(&repo),
        ["README.md:3 link TODO.md", "README.md:4 link tax.md"]
    );
}

#[test]
fn a_page_that_another_takes_in_is_read_from_there() {
    let files = [
        (
            "site/tour.md",
            "[tax](reference.md#tax) [post](use.md#post)\n",
        ),
        ("site/reference.md", "# Reference\n## Tax\n"),
        ("site/use.md", "# Use\n## Post\n"),
    ];
    let change = "mkdir cli; printf '## Tax\\n[use](use.md) [no](no.md)\\n' > cli/help.md; echo '# Use' > site/use.md
        echo '<!-- include: cli/help.md -->' > site/reference.md";
    assert_eq!(
        found(&changed(&files, change)),
        [
            "cli/help.md:2 link no.md",
            "site/tour.md:1 link use.md#post"
        ]
    );
}

#[test]
fn a_heading_that_only_changed_its_dress_is_still_there() {
    let links = "[a](#shop) [b](#tax) [c](#post) [d](#further-reading) [e](#sums) [f](#gone)\n";
    let before = format!("{links}# Shop\n## Tax\n## Post\n## Further reading\n## Sums\n## Gone\n");
    let repo = changed(&[("README.md", &before), ("a", "")], "rm a");
    let after = "<h1><code>shop</code></h1>\n\n## Tax [beta]\n\nPost{: #post }\n\n```\n    ```text\n    ```\n```\n## Sums\n";
    repo.commit(
        "Dress up",
        &[(
            "README.md",
            &format!("---\nfurther_reading: x\n---\n{links}\n{after}"),
        )],
    );
    assert_eq!(found(&repo), ["README.md:4 link #gone"]);
}

#[test]
fn a_site_fills_in_endings_and_redirects() {
    let files = [
        (
            "docs/form.zh-CN.md",
            "[校验](field#校验) [首页](zh/README) [旧](guide/old.md) [无](guide/no.md) [上](../guide/)\n",
        ),
        ("docs/field.md", "## 校验\n"),
        ("docs/field.zh-CN.md", "## 校验\n"),
        ("docs/zh/README.md", ""),
        ("docs/guide/new.md", ""),
        ("guide/old.txt", ""),
        ("site.py", "moves = {'guide/old.html': 'guide/new.html'}\n"),
    ];
    assert_eq!(
        found(&changed(
            &files,
            "echo '## Checks' > docs/field.md; rm -r guide"
        )),
        ["docs/form.zh-CN.md:1 link guide/no.md"]
    );
}

#[test]
fn exdoc_finds_a_page_by_its_name() {
    let files = [
        ("guides/use.md", "[tax](tax.md) [post](post.md)\n"),
        ("guides/tax.md", "t"),
        ("guides/post.md", "p"),
    ];
    let repo = changed(
        &files,
        "mkdir guides/money; mv guides/tax.md guides/money; rm guides/post.md; touch mix.exs",
    );
    assert_eq!(found(&repo), ["guides/use.md:1 link post.md"]);
}

#[test]
fn an_old_link_that_never_led_anywhere_is_unsure_outside_a_readme() {
    let many = "[a](a.md) [b](b.md) [c](c.md) [d](d.md) [e](e.md) [was](was.md)\n";
    let files = [
        ("api/list.md", many),
        ("api/was.md", ""),
        ("docs/README.md", "[a](a.md)\n"),
        ("tests/book/toc.md", many),
    ];
    let mut repo = changed(&files, "rm api/was.md");
    assert_eq!(found(&repo).len(), 7);
    age(&mut repo);
    assert_eq!(
        found(&repo),
        ["docs/README.md:1 link a.md", "api/list.md:1 link was.md"]
    );
    assert_eq!(unsure(&repo).len(), 5);
}

#[test]
fn links_inside_tags_and_to_a_migration_guide_count() {
    let page = "<figure markdown>\n![logo](logo.png)\n</figure>\n\n<!--\n![old](logo.png)\n-->\n\n\
        ## Migrating from v1\n\nSee [the guide](MIGRATION.md). It had a [logo](logo.png).\n";
    let repo = changed(
        &[("README.md", page), ("logo.png", ""), ("MIGRATION.md", "")],
        "rm logo.png MIGRATION.md",
    );
    assert_eq!(
        found(&repo),
        [
            "README.md:2 link logo.png",
            "README.md:11 link MIGRATION.md"
        ]
    );
}

#[test]
fn a_repository_with_a_like_name_is_another_project() {
    let page = "[a](https://example.com/acme/cart/blob/main/a.py) [b](https://example.com/Acme/cart-ui/blob/main/b.py)\n\n\
        ```sh\ngit clone https://example.com/acme/cart\nnpm run watch\n```\n\n\
        ## Here\n\n```sh\ngit clone git@example.com:you/cart-ui.git\nnpm run watch\n```\n";
    let files = [
        ("README.md", page),
        ("a.py", ""),
        ("b.py", ""),
        ("package.json", r#"{"scripts": {"watch": "x"}}"#),
    ];
    let repo = changed(
        &files,
        "rm a.py b.py; echo {} > package.json; git remote add origin git@example.com:acme/cart-ui.git/",
    );
    let expected = [
        "README.md:1 link https://example.com/Acme/cart-ui/blob/main/b.py",
        "README.md:12 script npm run watch",
    ];
    assert_eq!(found(&repo), expected);
}

#[test]
fn a_label_stands_or_falls_with_its_address() {
    let page = "[HELP.md](docs/HELP.md) <img src=\"docs\\logo.png\">\n[src/a.py](docs/HELP.md)\n";
    let files = [
        ("README.md", page),
        ("HELP.md", ""),
        ("docs/HELP.md", ""),
        ("docs/logo.png", ""),
        ("src/a.py", ""),
    ];
    assert_eq!(
        found(&changed(&files, "rm -r HELP.md src")),
        ["README.md:2 path src/a.py"]
    );
}

#[test]
fn a_heading_is_found_however_it_is_written() {
    let restyled = [
        "## [Quick](https://example.com) start",
        "<h2 align=\"center\">\nQuick start\n</h2>",
        "<div><h2>Quick start</h2></div>",
        "<a name='quick-start'></a>",
        "> ## Quick start",
    ];
    let lookalikes = [
        "!!! important",
        "<!-- important -->",
        "```json\n{\"quick-start\": 1}\n```",
        "```yaml\nquick_start: 1\n```",
    ];
    let repo = changed(
        &[
            ("README.md", "[a](use.md#quick-start)\n"),
            ("use.md", "## Quick start\n"),
            ("a", ""),
        ],
        "rm a",
    );
    for (pages, findings) in [(&restyled[..], 0), (&lookalikes, 1)] {
        for page in pages {
            repo.write("use.md", format!("{page}\n"));
            assert_eq!(found(&repo).len(), findings, "{page}");
        }
    }
}

#[test]
fn a_link_that_git_cannot_ask_about_spoils_no_other() {
    let page = "[a](lnk/no.md) [b](a%00中.md) [c](gen/api.md)\n\n<!--\n<img src=\"no.png\">\n-->\n";
    let repo = changed(
        &[
            ("README.md", page),
            (".gitignore", "gen/\n中*\n"),
            ("docs/a.md", ""),
        ],
        "ln -s docs lnk",
    );
    assert_eq!(
        found(&repo),
        ["README.md:1 link lnk/no.md", "README.md:1 link a%00中.md"]
    );
}

#[test]
fn a_changelogs_heading_and_a_page_that_gained_an_ending_are_not_lost() {
    let page = "[a](CHANGELOG.md#next) [b](docs/tax) [c](use.md#sum)\n";
    let files = [
        ("README.md", page),
        ("CHANGELOG.md", "# Next\n"),
        ("docs/tax", "t"),
        ("use.md", "# Sum\n"),
    ];
    let change =
        "echo '# 1.0' > CHANGELOG.md; mv docs/tax docs/tax.md; echo '# Sums [#sum]' > use.md";
    assert_eq!(found(&changed(&files, change)), [""; 0]);
}

#[test]
fn a_submodule_that_is_not_checked_out_may_hold_anything() {
    let repo = changed(
        &[
            ("README.md", "[a](kit/README.md) [b](kit/NO.md)\n"),
            ("kit/README.md", ""),
        ],
        "rm -r kit",
    );
    repo.sh("mkdir kit; git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),kit; git commit -qm Kit").ok();
    assert_eq!(found(&repo), [""; 0]);
    repo.write("kit/README.md", "");
    assert_eq!(found(&repo), ["README.md:1 link kit/NO.md"]);
}

#[test]
fn a_site_that_serves_a_page_as_a_folder_counts_from_there() {
    let files = [
        ("docs/faq.md", "[a](../tax) [b](../post)\n"),
        ("docs/tax.md", ""),
        ("tax/a", ""),
        ("post/a", ""),
    ];
    assert_eq!(
        found(&changed(&files, "rm -r tax post")),
        ["docs/faq.md:1 link ../post"]
    );
}

#[test]
fn a_file_beside_the_page_is_not_replaced_by_its_namesake_at_the_root() {
    let files = [
        ("kit/README.md", "[terms](LICENSE)\n"),
        ("kit/LICENSE", "a"),
        ("LICENSE", "b"),
    ];
    assert_eq!(
        found(&changed(&files, "rm kit/LICENSE")),
        ["kit/README.md:1 link LICENSE"]
    );
}

#[test]
fn a_line_past_the_end_of_a_file() {
    let files = [
        (
            "README.md",
            "[a](a.py#L2) [b](a.py#L2-L9)\n[c](a.py#L3-L4)\n",
        ),
        ("a.py", "a\nb\nc\nd\n"),
    ];
    let repo = changed(&files, "printf 'a\\nb' > a.py");
    assert_eq!(found(&repo), ["README.md:2 link a.py#L3-L4"]);
    assert_eq!(
        repo.json(&["yushio", "sweep"])["findings"][0]["evidence"],
        "a.py has only 2 lines"
    );
}

#[test]
fn a_link_to_a_deleted_file_that_git_ignores_is_unsure() {
    let files = [
        ("README.md", "![a](plot.png) ![b](built.png)\n"),
        ("plot.png", ""),
    ];
    let repo = changed(&files, "rm plot.png; echo '*.png' > .gitignore");
    assert_eq!(
        (found(&repo), unsure(&repo)),
        (vec![], vec!["README.md:1 link plot.png".into()])
    );
}

#[test]
fn a_fence_inside_a_longer_one_hides_no_heading() {
    let page = "[a](#faq)\n\nFAQ\n---\n";
    let repo = changed(&[("README.md", page), ("a", "")], "rm a");
    repo.write(
        "README.md",
        page.replace("FAQ", "````md\n```swift\n```\n````\n\nFAQ"),
    );
    assert_eq!(found(&repo), [""; 0]);
}

#[test]
fn a_namesake_near_the_page_is_not_what_a_link_means() {
    let page = "[a](/a.py#L3) [b](a.py#L3C1) [c](../cart/)\n";
    let files = [
        ("kit/README.md", page),
        ("a.py", "a\rb\rc"),
        ("kit/a.py", "a\n"),
        ("cart/a", ""),
        ("kit/cart.md", ""),
    ];
    let expected = [
        "kit/README.md:1 link a.py#L3C1",
        "kit/README.md:1 link ../cart/",
    ];
    assert_eq!(found(&changed(&files, "rm -r cart")), expected);
}
