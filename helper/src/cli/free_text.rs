//! Free text may start with a dash, so the parser takes any unknown flag for text. This tells the two apart.

use std::ffi::{OsStr, OsString};

use clap::{ArgMatches, Command};

/// The hyphen, and what editors and input methods turn it into.
const DASHES: [char; 4] = ['-', '–', '—', '－'];

/// The positional argument that has the form of a flag and was taken for text. After `--`, anything is text.
pub fn mistyped_flag<'a>(
    arguments: &'a [OsString],
    parser: &Command,
    matches: &ArgMatches,
) -> Option<&'a str> {
    arguments
        .iter()
        .filter_map(|argument| argument.to_str())
        .take_while(|&argument| argument != "--")
        .find(|argument| {
            has_the_form_of_a_flag(argument) && is_positional(argument.as_ref(), parser, matches)
        })
}

fn has_the_form_of_a_flag(argument: &str) -> bool {
    let flag = argument.split_once('=').map_or(argument, |(flag, _)| flag);
    let name = flag.trim_start_matches(DASHES);
    let is_in_names = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
    name != flag
        && name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(is_in_names)
}

fn is_positional(argument: &OsStr, parser: &Command, matches: &ArgMatches) -> bool {
    for positional in parser.get_positionals() {
        if let Some(mut values) = matches.get_raw(positional.get_id().as_str())
            && values.any(|value| value == argument)
        {
            return true;
        }
    }
    match matches.subcommand() {
        Some((name, inner)) => parser
            .find_subcommand(name)
            .is_some_and(|parser| is_positional(argument, parser, inner)),
        None => false,
    }
}
