//! Free text may start with a dash, so the parser takes any unknown flag for text. This tells the two apart.

use std::ffi::{OsStr, OsString};

use clap::ArgMatches;

/// The hyphen, and what editors and input methods turn it into.
const DASHES: [char; 4] = ['-', '–', '—', '－'];

/// The argument that has the form of a flag and was taken for text. After `--`, or as `--option=TEXT`, anything is text.
pub fn mistyped_flag<'a>(arguments: &'a [OsString], matches: &ArgMatches) -> Option<&'a str> {
    arguments
        .iter()
        .filter_map(|argument| argument.to_str())
        .take_while(|&argument| argument != "--")
        .find(|argument| has_the_form_of_a_flag(argument) && is_value(argument.as_ref(), matches))
}

fn has_the_form_of_a_flag(argument: &str) -> bool {
    let flag = argument.split_once('=').map_or(argument, |(flag, _)| flag);
    let name = flag.trim_start_matches(DASHES);
    let is_in_names = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
    name != flag
        && name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(is_in_names)
}

fn is_value(argument: &OsStr, matches: &ArgMatches) -> bool {
    for id in matches.ids() {
        if let Ok(Some(mut values)) = matches.try_get_raw(id.as_str())
            && values.any(|value| value == argument)
        {
            return true;
        }
    }
    matches
        .subcommand()
        .is_some_and(|(_, inner)| is_value(argument, inner))
}
