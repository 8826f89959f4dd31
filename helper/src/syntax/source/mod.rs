//! Source code: its comments, strings, functions and tests, read from its syntax tree.
//!
//! To add a language, name it in `language.rs`, give it a grammar in `grammar.rs`, and add the grammar's names for
//! comments and strings to `literals.rs`, for functions to `function.rs`, and for statements and values to `mutation.rs`
//! and `terms.rs`.

mod colour;
mod file;
mod function;
mod grammar;
mod language;
mod literals;
mod mutation;
mod shell;
mod terms;

pub use colour::{ColouredLine, coloured_lines};
pub use file::{SourceFile, first_word, indent, is_word_byte};
pub use function::Function;
pub use language::Syntax;
pub use mutation::{Mutation, MutationKind, mutations};
pub use terms::{WrittenValue, declared_names, written_values};
