//! Adding an item to the state and closing one, as the user would in their editor.

use anyhow::{Result, bail};
use serde_json::json;

use super::lines::Section;
use super::place::LoopPlace;
use super::setup::Yushio;
use super::state::{self, StateFile};
use super::views::YushioReply;
use super::{inbox, refusals};
use crate::engine::{Chat, RunOwner};
use crate::model::Ruling;
use crate::sys::text::{clip, one_line, phrase, say};

/// Adds a line to the state, which the chat cannot edit while the hooks hold it.
pub fn note(place: &LoopPlace, section: Section, text: &str) -> Result<YushioReply> {
    refusals::require_text(text, "TEXT")?;
    let _lock = state::lock(&place.root)?;
    let mut file = StateFile::read_or_start(place, text)?;
    file.add(section, text);
    file.write()?;
    let path = place.state_file();
    Ok(YushioReply {
        json: json!({ "section": section, "file": path }),
        text: say!(file.language, "Noted in {path}", "已记入 {path}"),
    })
}

/// Ticks the one open item of the inbox or the watch list that holds `words`.
pub fn close(place: &LoopPlace, words: &str) -> Result<YushioReply> {
    let lock = state::lock(&place.root)?;
    let mut file = StateFile::read_or_start(place, "")?;
    let (section, item) = find(&file, words)?;
    if section == Section::Inbox {
        // Once its item is closed, a round may try the work again.
        Chat::require_the_user(phrase!("closing an inbox item", "关闭收件箱里的事项"))?;
    }
    file.tick(section, &item);
    file.write()?;
    drop(lock);

    // The same question must not go on waiting among the run's decisions.
    if file.describes_a_loop() {
        let yushio = Yushio::open(place.clone())?;
        if let Some(task) = inbox::task_of(&item, &*yushio.run.state()?)
            && task.needs_a_decision()
        {
            yushio.answer(task.id(), Ruling::Accept, None)?;
        }
    }
    let start = clip(&item, 120);
    Ok(YushioReply {
        json: json!({ "section": section, "item": item }),
        text: say!(file.language, "Closed: {start}", "已关闭：{start}"),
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
