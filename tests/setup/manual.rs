//! The skills, references and docs name only commands, flags and pages that exist.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use regex::Regex;

use crate::support::{Folder, Sandbox};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

pub fn pages_under(path: &Path) -> Vec<PathBuf> {
    let paths = walkdir::WalkDir::new(path)
        .sort_by_file_name()
        .into_iter()
        .flatten()
        .map(|entry| entry.into_path());
    paths
        .filter(|path| path.extension().is_some_and(|extension| extension == "md"))
        .collect()
}

fn pages(places: &[&str]) -> Vec<PathBuf> {
    places
        .iter()
        .flat_map(|place| pages_under(&Path::new(ROOT).join(place)))
        .collect()
}

fn manual() -> Vec<PathBuf> {
    pages(&["skills", "references", "docs", "README.md", "INSTALL.md"])
}

fn read(page: &Path) -> String {
    fs::read_to_string(page).unwrap()
}

fn markdown(text: &str) -> Parser<'_> {
    Parser::new_ext(
        text,
        Options::ENABLE_TABLES | Options::ENABLE_YAML_STYLE_METADATA_BLOCKS,
    )
}

/// Each code span, and each line of a code block.
fn code(text: &str) -> Vec<String> {
    let (mut found, mut in_block) = (Vec::new(), false);
    for event in markdown(text) {
        match event {
            Event::Start(Tag::CodeBlock(_)) => in_block = true,
            Event::End(TagEnd::CodeBlock) => in_block = false,
            Event::Code(span) => found.push(span.into_string()),
            Event::Text(lines) if in_block => found.extend(lines.lines().map(str::to_owned)),
            _ => {}
        }
    }
    found
}

/// The anchor and the file of each local link, and of each reference named by its path.
pub fn links(page: &Path) -> Vec<(String, PathBuf)> {
    let text = read(page);
    let linked = markdown(&text).filter_map(|event| match event {
        Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
            Some(dest_url.into_string())
        }
        _ => None,
    });
    let named = Regex::new(r"(\.\./)+references/[\w-]+\.md").unwrap();
    let targets = linked.chain(
        named
            .find_iter(&text)
            .map(|found| found.as_str().to_owned()),
    );
    let locate = |target: String| {
        let (file, anchor) = target.split_once('#').unwrap_or((&target, ""));
        (
            anchor.to_owned(),
            if file.is_empty() {
                page.to_owned()
            } else {
                page.parent().unwrap().join(file)
            },
        )
    };
    targets
        .filter(|target| !target.contains(':'))
        .map(locate)
        .collect()
}

fn has_heading(page: &Path, anchor: &str) -> bool {
    let slug = |title: &str| {
        title
            .trim()
            .to_lowercase()
            .replace(|c: char| !c.is_alphanumeric() && !" -_".contains(c), "")
    };
    read(page).lines().any(|line| {
        line.starts_with('#') && slug(line.trim_start_matches('#')).replace(' ', "-") == anchor
    })
}

/// What `--help` says, for each command that has been asked about.
struct Help(Folder, HashMap<Vec<String>, Option<String>>);

impl Help {
    fn of(&mut self, command: &[String]) -> Option<String> {
        let ask = || {
            let ran = self.0.tao(
                &command
                    .iter()
                    .map(String::as_str)
                    .chain(["--help"])
                    .collect::<Vec<_>>(),
            );
            (ran.code == 0).then_some(ran.stdout)
        };
        self.1.entry(command.to_vec()).or_insert_with(ask).clone()
    }

    /// The words of `arguments` that tao would not know.
    fn unknown(&mut self, arguments: &str) -> Vec<String> {
        let arguments = Regex::new(r#""[^"]*"|'[^']*'"#)
            .unwrap()
            .replace_all(arguments, "TEXT");
        let arguments = Regex::new(r" (\| [^-]|&&|#|<<|>| ).*|; .*")
            .unwrap()
            .replace(&arguments, "")
            .into_owned();
        let (mut command, mut help) = (Vec::new(), self.of(&[]).unwrap());
        for word in arguments.split(' ').filter(|word| !word.starts_with('-')) {
            if !help.contains("\nCommands:") || !word.starts_with(|c: char| c.is_ascii_lowercase())
            {
                break;
            }
            command.push(word.split('|').next().unwrap().to_owned());
            let Some(deeper) = self.of(&command) else {
                return vec![word.to_owned()];
            };
            help = deeper;
        }
        let flag = Regex::new(r"--[a-z][a-z-]*").unwrap();
        let flags = |text| {
            flag.find_iter(text)
                .map(|flag| flag.as_str().to_owned())
                .collect::<BTreeSet<_>>()
        };
        flags(&arguments)
            .difference(&flags(&help))
            .cloned()
            .collect()
    }
}

#[test]
fn every_command_and_flag_exists() {
    let mut help = Help(Sandbox::new().folder("work"), HashMap::new());
    assert_eq!(help.unknown("instal"), ["instal"]);
    assert_eq!(
        help.unknown("install [--agent] '--text' | grep --count"),
        ["--agent"]
    );

    let start =
        Regex::new(r"(?:^\s*|\$ |&& |\| |; |\$\(|next: |fix: )tao |^cargo run -- ").unwrap();
    let mut wrong = Vec::new();
    for page in manual() {
        for line in code(&read(&page)) {
            for arguments in start.split(&line).skip(1) {
                wrong.extend(
                    help.unknown(arguments)
                        .iter()
                        .map(|word| format!("{}: {word} in `{line}`", page.display())),
                );
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn every_link_leads_somewhere_that_is_installed_with_it() {
    let installed = pages(&["skills", "references"]);
    for page in manual() {
        for (anchor, target) in links(&page) {
            let target = dunce::canonicalize(&target)
                .unwrap_or_else(|_| panic!("{page:?} links to {target:?}"));
            assert!(
                anchor.is_empty() || has_heading(&target, &anchor),
                "{page:?} links to {target:?}#{anchor}"
            );
            let travels = installed
                .iter()
                .any(|it| dunce::canonicalize(it).unwrap() == target);
            assert!(
                travels || !installed.contains(&page),
                "{page:?} links outside the plugin, to {target:?}"
            );
        }
    }
}

#[test]
fn skills_keep_to_the_agent_skills_limits() {
    let skills = pages(&["skills"]);
    assert!(!skills.is_empty());
    let [good_name, argument] =
        ["^[a-z0-9]+(-[a-z0-9]+)*$", r"[^\\]\$\d"].map(|it| Regex::new(it).unwrap());
    for skill in skills {
        let text = read(&skill);
        let front: serde_yaml::Value =
            serde_yaml::from_str(text.split("\n---\n").next().unwrap()).unwrap();
        let (name, description) = (
            front["name"].as_str().unwrap(),
            front["description"].as_str().unwrap(),
        );
        assert!(
            skill.ends_with(format!("skills/{name}/SKILL.md")),
            "{skill:?} is named {name}"
        );
        assert!(name.len() <= 64 && good_name.is_match(name), "{name}");
        assert!(
            (1..=1024).contains(&description.chars().count()) && !description.contains(['<', '>']),
            "{name}"
        );
        assert!(text.len() <= 9000, "{name} has {} bytes", text.len());
        // The host puts the user's arguments in place of these.
        assert!(!argument.is_match(&text), "{name} has a $ before a digit");
    }
}
