//! Source code: its comments, strings, functions and tests, read from its syntax tree.
//!
//! To add a language, name it in `language.rs`, give it a grammar in `grammar.rs`, and add the grammar's names for
//! comments and strings to `literals.rs` and for functions to `function.rs`.

mod file;
mod function;
mod grammar;
mod language;
mod literals;
mod shell;

pub use file::{SourceFile, first_word, indent, is_word_byte};
pub use function::Function;
pub use language::Syntax;
