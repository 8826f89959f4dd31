//! The language of what is said about several repositories at once.

use super::card::Card;
use super::registry::Registry;
use crate::sys::text::Language;
use crate::sys::{home, language, parallel, settings};

/// The rule is that of every command: the user's setting, else the content, else the locale. The content is the plans,
/// and where they differ, most of them.
pub fn fleet_language() -> Language {
    if let Ok(Some(language)) = settings::value(&home::user(), "language") {
        return language;
    }
    let repos = Registry::load().unwrap_or_default().repos;
    let languages = parallel::map(&repos, |repo| Card::of(repo).ok()?.language);
    let count = |language| languages.iter().filter(|it| **it == Some(language)).count();
    match (count(Language::En), count(Language::Zh)) {
        (0, 0) => language::of_the_command(),
        (english, chinese) if english > chinese => Language::En,
        _ => Language::Zh,
    }
}
