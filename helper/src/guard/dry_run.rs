//! Commands that only say what they would do.

/// Whether a program is asked for a dry run or for help. What follows `--` is not its own to read.
pub fn is_asked_for(arguments: &[String]) -> bool {
    let own = arguments
        .split(|word| word == "--")
        .next()
        .unwrap_or_default();
    own.iter().any(|word| is_option(word))
        || own
            .last()
            .is_some_and(|word| word == "-h" || word == "--version")
}

/// Whether an argument makes nearly any program only say what it would do.
pub fn is_option(argument: &str) -> bool {
    let (name, value) = argument.split_once('=').unwrap_or((argument, ""));
    let names = [
        "help", "dry-run", "dryrun", "dryRun", "dry", "what-if", "whatif", "noop", "pretend",
        "simulate",
    ];
    name.starts_with('-')
        && names.contains(&name.trim_start_matches('-'))
        && !["false", "none", "0"].contains(&value)
}
