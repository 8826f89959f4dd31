//! Finding what a worker should know before it starts: earlier talk, notes and skills that share its todo's words.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use jiff::civil::Date;
use walkdir::WalkDir;

use super::item::Todo;
use super::settings::ListConfig;
use super::{history, passages};
use crate::sys::file::Text;
use crate::sys::text::{clip, is_han, one_line};

const MOST_LEADS: usize = 8;
const MOST_SKILLS: usize = 3;
const NEAR_DAYS: i64 = 3;

/// Too common in tasks to point anywhere.
const COMMON: &str = "the and for with that this from into when then than should would could must need needs add fix \
    make use new all any not are was has have can its our you your update write create change remove check task todo \
    file files code also about after before 一个 一下 这个 那个 我们 需要 可以 添加 修复 修改 更新 实现 进行 完成 任务 问题 使用";

/// Calls `found` with each English word, and each pair of neighbouring Chinese characters.
fn terms(text: &str, mut found: impl FnMut(&str)) {
    for word in text
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| word.len() >= 3)
    {
        found(
            word.strip_suffix('s')
                .filter(|stem| stem.len() > 3)
                .unwrap_or(word),
        );
    }
    if !text.is_ascii() {
        for run in text.split(|c| !is_han(c)) {
            // Each of these characters takes three bytes.
            for at in (0..run.len().saturating_sub(3)).step_by(3) {
                found(&run[at..at + 6]);
            }
        }
    }
}

fn terms_of(text: &str) -> HashSet<String> {
    let mut all = HashSet::new();
    terms(&text.to_ascii_lowercase(), |term| {
        all.insert(term.to_owned());
    });
    all
}

#[derive(Debug, Clone)]
pub struct Lead {
    pub path: PathBuf,
    pub line: usize,
    pub date: Date,
    pub excerpt: String,
}

/// The words of several todos, so that one reading of the files serves them all.
pub struct Search<'a> {
    todos: &'a [&'a Todo],
    /// Each term, and the todos that have it.
    terms: HashMap<String, Vec<usize>>,
    /// How many of its terms a text must hold to match each todo.
    needed: Vec<usize>,
}

impl<'a> Search<'a> {
    pub fn new(todos: &'a [&'a Todo]) -> Self {
        let mut search = Self {
            todos,
            terms: HashMap::new(),
            needed: Vec::new(),
        };
        let common = terms_of(COMMON);
        let telling_terms = |text: &str| &terms_of(&clip(text, 400)) - &common;
        for (index, todo) in todos.iter().enumerate() {
            let (title, description) =
                (telling_terms(&todo.title), telling_terms(&todo.description));
            let main_text = if title.is_empty() {
                &description
            } else {
                &title
            };
            search.needed.push(if main_text.len() <= 2 { 1 } else { 2 });
            for term in &title | &description {
                search.terms.entry(term).or_default().push(index);
            }
        }
        search
    }

    /// Each todo that `text` matches, with the terms that they share.
    fn matches(&self, text: &str) -> HashMap<usize, HashSet<&String>> {
        let mut shared: HashMap<usize, HashSet<&String>> = HashMap::new();
        terms(&text.to_ascii_lowercase(), |term| {
            if let Some((term, todos)) = self.terms.get_key_value(term) {
                for &todo in todos {
                    shared.entry(todo).or_default().insert(term);
                }
            }
        });
        shared.retain(|&todo, terms| terms.len() >= self.needed[todo]);
        shared
    }

    /// For each todo, the best line of each file that matches it: those near its creation first, then by shared words.
    pub fn leads(&self, config: &ListConfig) -> Vec<Vec<Lead>> {
        let mut folders = passages::conversations(config);
        for folder in &config.settings.notes {
            folders.push(config.resolve(folder));
        }
        folders.push(history::folder(config));
        type Rank = (bool, usize, Date);
        let mut best: Vec<HashMap<PathBuf, (Rank, Lead)>> = vec![HashMap::new(); self.todos.len()];
        passages::each(config, &folders, Date::MIN, &mut |passage| {
            // A note's name counts as a line of it. A transcript's is only an ID.
            let name = match passage.speaker {
                None => passage
                    .path
                    .file_stem()
                    .unwrap_or_default()
                    .to_string_lossy(),
                Some(_) => "".into(),
            };
            for (line, text) in passage.lines().chain([(1, &*name)]) {
                for (index, shared) in self.matches(text) {
                    let todo = self.todos[index];
                    let days_apart = todo
                        .created
                        .map(|created| created.duration_since(passage.date).as_hours().abs() / 24);
                    let rank = (
                        days_apart.is_some_and(|days| days <= NEAR_DAYS),
                        shared.len(),
                        passage.date,
                    );
                    if !history::announces(text, todo)
                        && best[index]
                            .get(passage.path)
                            .is_none_or(|(old, _)| *old < rank)
                    {
                        let excerpt = clip(&one_line(text), 160).into_owned();
                        let lead = Lead {
                            path: passage.path.to_owned(),
                            line,
                            date: passage.date,
                            excerpt,
                        };
                        best[index].insert(lead.path.clone(), (rank, lead));
                    }
                }
            }
        });
        let ranked = |found: HashMap<_, (Rank, Lead)>| {
            let mut found: Vec<_> = found.into_values().collect();
            found.sort_unstable_by(|(a, first), (b, second)| {
                (b, &first.path).cmp(&(a, &second.path))
            });
            found
                .into_iter()
                .take(MOST_LEADS)
                .map(|(_, lead)| lead)
                .collect()
        };
        best.into_iter().map(ranked).collect()
    }

    /// For each todo, the skills whose name or opening lines match it.
    pub fn skills(&self, config: &ListConfig) -> Vec<Vec<PathBuf>> {
        let mut found = vec![Vec::new(); self.todos.len()];
        let walk = |folder: &PathBuf| {
            WalkDir::new(config.resolve(folder))
                .max_depth(2)
                .follow_links(true)
                .sort_by_file_name()
        };
        for entry in config.settings.skills.iter().flat_map(walk).flatten() {
            let path = entry.path();
            let name = if entry.depth() == 1 && path.extension().is_some_and(|it| it == "md") {
                path.file_stem()
            } else if entry.file_name() == "SKILL.md" {
                path.parent().and_then(|folder| folder.file_name())
            } else {
                continue;
            };
            let Ok(text) = Text::read(path) else { continue };
            let opening = text.body.split("\n---").next().unwrap_or_default();
            for (todo, shared) in self.matches(&format!(
                "{} {}",
                name.unwrap_or_default().display(),
                clip(opening, 600)
            )) {
                found[todo].push((usize::MAX - shared.len(), path.to_owned()));
            }
        }
        let ranked = |mut skills: Vec<(usize, PathBuf)>| {
            skills.sort();
            skills
                .into_iter()
                .take(MOST_SKILLS)
                .map(|(_, path)| path)
                .collect()
        };
        found.into_iter().map(ranked).collect()
    }
}
