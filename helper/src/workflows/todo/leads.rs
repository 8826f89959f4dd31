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
            (0..run.len().saturating_sub(3))
                .step_by(3)
                .for_each(|at| found(&run[at..at + 6]));
        }
    }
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
    terms: HashMap<String, (usize, Vec<usize>)>,
    /// How many of its terms a text must hold to match each todo.
    needed: Vec<usize>,
}

impl<'a> Search<'a> {
    pub fn new(todos: &'a [&'a Todo]) -> Self {
        let mut common = HashSet::new();
        terms(COMMON, |term| common.extend([term.to_owned()]));
        let mut search = Self {
            todos,
            terms: HashMap::new(),
            needed: Vec::new(),
        };
        for (index, todo) in todos.iter().enumerate() {
            let mut own = HashSet::new();
            let mut in_title = 0;
            for text in [&todo.title, &todo.description] {
                terms(&clip(text, 400).to_ascii_lowercase(), |term| {
                    own.extend((!common.contains(term)).then(|| term.to_owned()))
                });
                in_title = if in_title == 0 { own.len() } else { in_title };
            }
            search.needed.push(if in_title <= 2 { 1 } else { 2 });
            for term in own {
                let number = search.terms.len();
                search
                    .terms
                    .entry(term)
                    .or_insert((number, Vec::new()))
                    .1
                    .push(index);
            }
        }
        search
    }

    /// Each todo that `text` matches, with the numbers of the terms that they share.
    fn matches(&self, text: &str) -> HashMap<usize, Vec<usize>> {
        let mut shared: HashMap<usize, Vec<usize>> = HashMap::new();
        terms(&text.to_ascii_lowercase(), |term| {
            let Some((number, todos)) = self.terms.get(term) else {
                return;
            };
            for &todo in todos {
                let numbers = shared.entry(todo).or_default();
                numbers.extend((!numbers.contains(number)).then_some(*number));
            }
        });
        shared.retain(|&todo, numbers| numbers.len() >= self.needed[todo]);
        shared
    }

    /// For each todo, the best line of each file that matches it: those near its creation first, then by shared words.
    pub fn leads(&self, config: &ListConfig) -> Vec<Vec<Lead>> {
        let mut folders = passages::conversations(config);
        folders.extend(
            config
                .settings
                .notes
                .iter()
                .map(|folder| config.resolve(folder))
                .chain([history::folder(config)]),
        );
        type Rank = (bool, usize, Date);
        let mut best: Vec<HashMap<PathBuf, (Rank, Lead)>> = vec![HashMap::new(); self.todos.len()];
        passages::each(config, &folders, Date::MIN, &mut |passage| {
            let name = passage
                .path
                .file_stem()
                .filter(|_| passage.speaker.is_none())
                .unwrap_or_default()
                .to_string_lossy();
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
                    let is_own_entry = [history::ADDED, "started"]
                        .iter()
                        .any(|verb| text.contains(&format!(" {verb} {} ", todo.id)));
                    if !is_own_entry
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
            let is_loose = entry.depth() == 1
                && entry
                    .path()
                    .extension()
                    .is_some_and(|extension| extension == "md");
            let Some(Ok(text)) =
                (is_loose || entry.file_name() == "SKILL.md").then(|| Text::read(entry.path()))
            else {
                continue;
            };
            let name = if is_loose {
                entry.path().file_stem()
            } else {
                entry.path().parent().and_then(|folder| folder.file_name())
            };
            let opening = text.body.split("\n---").next().unwrap_or_default();
            for (todo, shared) in self.matches(&format!(
                "{} {}",
                name.unwrap_or_default().display(),
                clip(opening, 600)
            )) {
                found[todo].push((usize::MAX - shared.len(), entry.path().to_owned()));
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
