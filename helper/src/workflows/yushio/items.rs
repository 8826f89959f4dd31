//! Adding an item to the state and closing one, as the user would in their editor.

use anyhow::{Result, bail, ensure};

use super::inbox::is_about;
use super::place::LoopPlace;
use super::refusals;
use super::setup::Yushio;
use super::state::{self, Section, StateFile};
use super::views::{ClosedItem, Noted};
use crate::engine::{Chat, RunOwner};
use crate::model::Ruling;
use crate::sys::text::{one_line, phrase};

/// Adds a line to the state, which the chat cannot edit while the hooks hold it.
pub fn note(place: &LoopPlace, section: Section, text: &str) -> Result<Noted> {
    ensure!(!one_line(text).is_empty(), refusals::empty_note());
    let _lock = state::lock(&place.root)?;
    let mut file = StateFile::read_or_start(place, text)?;
    file.add(section, text);
    file.write()?;
    Ok(Noted {
        section,
        file: place.state_file(),
        language: file.language,
    })
}

/// Ticks the one open item of the inbox or the watch list that holds `words`.
pub fn close(place: &LoopPlace, words: &str) -> Result<ClosedItem> {
    let lock = state::lock(&place.root)?;
    let mut file = StateFile::read_or_start(place, "")?;
    let (section, item) = find(&file, words)?;
    if section == Section::Inbox {
        // Once its item is closed, a round may try the work again.
        Chat::require_the_user(phrase!("closing an inbox item", "关闭收件箱里的事项"))?;
    }
    file.tick(section, |open| open == item);
    file.write()?;
    drop(lock);

    // The same question must not go on waiting among the run's decisions.
    if file.describes_a_loop() {
        let yushio = Yushio::open(place.clone())?;
        let state = yushio.run.state()?;
        for task in state.tasks() {
            if task.needs_a_decision() && is_about(&item, task, &state) {
                yushio.answer(task.id(), Ruling::Accept, None)?;
            }
        }
    }
    Ok(ClosedItem {
        section,
        item,
        language: file.language,
    })
}

fn find(file: &StateFile, words: &str) -> Result<(Section, String)> {
    let wanted = one_line(words).to_lowercase();
    let mut found = Vec::new();
    for section in [Section::Inbox, Section::Watch] {
        for item in file.items(section) {
            let text = one_line(&item).to_lowercase();
            if text == wanted {
                return Ok((section, item));
            }
            if !wanted.is_empty() && text.contains(&wanted) {
                found.push((section, item));
            }
        }
    }
    if found.len() > 1 {
        let items: Vec<&str> = found.iter().map(|(_, item)| item.as_str()).collect();
        bail!(refusals::several_items(words, &items));
    }
    let missing = || refusals::no_item(words, &file.place.state_file());
    Ok(found.pop().ok_or_else(missing)?)
}
