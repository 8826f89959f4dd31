//! Finding what a worker should know before it starts: earlier talk, notes and skills that share its todo's words.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use jiff::civil::Date;
use walkdir::WalkDir;

use super::item::Todo;
use super::settings::ListConfig;
use super::{history, passages};
use crate::sys::file::Text;
use crate::sys::text::{clip, code_span, is_han, one_line};

const MOST_LEADS: usize = 8;
const MOST_SKILLS: usize = 3;
const NEAR_DAYS: i64 = 3;

/// Too common in tasks to point anywhere.
const COMMON: &str = "the and for with that this from into when then than should would could must need needs add fix \
    make use new all any not are was has have can its our you your update write create change remove check task todo \
    file files code also about after before 一个 一下 这个 那个 我们 需要 可以 添加 修复 修改 更新 实现 进行 完成 任务 问题 使用";

/// Calls `found` with each English word, and each pair of neighbouring Chinese characters.
fn terms(text: &str, mut found: impl FnMut(&str)) {
    let text = text.to_ascii_lowercase();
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
    terms(text, |term| {
        all.insert(term.to_owned());
    });
    all
}

pub struct Search<'a> {
    todo: &'a Todo,
    terms: HashSet<String>,
    /// How many of them a text must hold.
    needed: usize,
}

impl<'a> Search<'a> {
    pub fn new(todo: &'a Todo) -> Self {
        let telling_terms = |text| &terms_of(&clip(text, 400)) - &terms_of(COMMON);
        let (title, description) = (telling_terms(&todo.title), telling_terms(&todo.description));
        let main_text = if title.is_empty() {
            &description
        } else {
            &title
        };
        Self {
            todo,
            needed: if main_text.len() <= 2 { 1 } else { 2 },
            terms: &title | &description,
        }
    }

    /// How many terms `text` shares with the todo, if that is enough.
    fn shared_with(&self, text: &str) -> Option<usize> {
        let mut shared = HashSet::new();
        terms(text, |term| shared.extend(self.terms.get(term)));
        (shared.len() >= self.needed).then_some(shared.len())
    }

    /// The best line of each file that matches: those near the todo's creation first, then by shared words.
    pub fn leads(&self, config: &ListConfig) -> Vec<String> {
        let mut folders = passages::conversations(config);
        folders.extend(
            config
                .settings
                .notes
                .iter()
                .map(|folder| config.resolve(folder)),
        );
        folders.push(history::folder(config));
        let mut best = HashMap::new();
        passages::each(config, &folders, Date::MIN, &mut |passage| {
            let (path, date) = (passage.path, passage.date);
            let is_near =
                |created: Date| created.duration_since(date).as_hours().abs() <= NEAR_DAYS * 24;
            let is_near = self.todo.created.is_some_and(is_near);
            // A note's name counts as a line of it. A transcript's is only an ID.
            let name = path
                .file_stem()
                .and_then(|name| name.to_str())
                .filter(|_| passage.speaker.is_none());
            for (line, text) in passage.lines().chain(name.map(|name| (1, name))) {
                if let Some(shared) = self.shared_with(text)
                    && !history::announces(text, self.todo)
                {
                    let rank = Reverse((is_near, shared, date));
                    if best.get(path).is_none_or(|(old, _)| rank < *old) {
                        let excerpt = code_span(&clip(&one_line(text), 160));
                        let lead = format!("{}:{line} ({date}): {excerpt}", path.display());
                        best.insert(path.to_owned(), (rank, lead));
                    }
                }
            }
        });
        first(best.into_values().collect(), MOST_LEADS)
    }

    /// The skills whose name or opening lines match.
    pub fn skills(&self, config: &ListConfig) -> Vec<PathBuf> {
        let mut found = Vec::new();
        let walk = |folder: &PathBuf| {
            WalkDir::new(config.resolve(folder))
                .max_depth(2)
                .follow_links(true)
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
            let opening = clip(text.body.split("\n---").next().unwrap_or_default(), 600);
            if let Some(shared) =
                self.shared_with(&format!("{} {opening}", name.unwrap_or_default().display()))
            {
                found.push((Reverse(shared), path.to_owned()));
            }
        }
        first(found, MOST_SKILLS)
    }
}

fn first<Rank: Ord, T: Ord>(mut ranked: Vec<(Rank, T)>, most: usize) -> Vec<T> {
    ranked.sort();
    ranked.into_iter().take(most).map(|(_, it)| it).collect()
}
