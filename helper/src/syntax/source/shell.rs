//! The functions and bats tests of a shell script.
//!
//! tree-sitter's grammar for bash misreads some ordinary quoting and then loses the rest of the file, and `syntax::shell`
//! keeps no positions. So these are found by their first line and their braces.

use std::sync::LazyLock;

use regex::Regex;

use super::function::Function;

/// `code` is `text` with comments and strings blanked.
pub fn functions(text: &str, code: &str) -> Vec<Function> {
    static START: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)^([ \t]*)(?:function +|(@test) +)?([^\n{(=]+?) *(\(\)\s*)?\{").unwrap()
    });
    let mut functions = Vec::new();
    for found in START.captures_iter(code) {
        let (is_bats_test, has_brackets) = (found.get(2).is_some(), found.get(4).is_some());
        let Some(name) = found.get(3).filter(|_| is_bats_test || has_brackets) else {
            continue;
        };
        let start = found.get_match().end();
        let body = start..start + length_of_block(&code[start..]);
        let statements = code[body.clone()].split(['\n', ';']).map(str::trim);
        functions.push(Function {
            name: text[name.range()].to_owned(),
            at: name.start(),
            range: name.start()..body.end,
            body,
            statements: statements
                .filter(|it| !it.is_empty())
                .map(str::to_owned)
                .collect(),
            is_free: found[1].is_empty(),
            is_test: is_bats_test || name.as_str().starts_with("test"),
            ..Function::default()
        });
    }
    functions
}

/// Up to the brace that closes one that is open.
fn length_of_block(code: &str) -> usize {
    let mut depth = 1;
    for (at, brace) in code.match_indices(['{', '}']) {
        depth += if brace == "{" { 1 } else { -1 };
        if depth == 0 {
            return at;
        }
    }
    code.len()
}
