//! The one rule for the language of what tao says to people: the setting, else the content, else the locale.

use std::env;
use std::path::Path;
use std::sync::OnceLock;

use anyhow::Result;

use super::settings;
use super::text::Language;

/// The language of the first run or list that this process has dealt with.
static OF_THE_WORK: OnceLock<Language> = OnceLock::new();

/// `content` is the user's own words, such as the titles of their tasks. It may be empty.
pub fn choose(project: &Path, content: &str) -> Result<Language> {
    let language = match settings::value(project, "language")? {
        Some(language) => language,
        None if content.contains(char::is_alphabetic) => Language::of(content),
        None => return Ok(of_the_locale()),
    };
    note(language);
    Ok(language)
}

/// Makes a language that was chosen earlier, and stored, the one for this command's errors.
pub fn note(language: Language) {
    OF_THE_WORK.get_or_init(|| language);
}

/// For what belongs to no run or list of its own, such as an error.
pub fn of_the_command() -> Language {
    if let Some(language) = OF_THE_WORK.get() {
        return *language;
    }
    let here = env::current_dir().unwrap_or_default();
    let mut folders = here.ancestors();
    let project = folders.find(|folder| folder.join(settings::PROJECT_FILE).is_file());
    // Settings that cannot be read may be the very error that is about to be told.
    choose(project.unwrap_or(&here), "").unwrap_or_else(|_| of_the_locale())
}

fn of_the_locale() -> Language {
    for name in ["LC_ALL", "LC_MESSAGES", "LANG"] {
        match env::var(name).unwrap_or_default().as_str() {
            "" => {}
            locale if locale.starts_with("zh") => return Language::Zh,
            _ => break,
        }
    }
    Language::En
}
