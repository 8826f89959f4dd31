//! The shell lines behind a make target, a just recipe or a package script.

mod call;
mod reader;
mod runner;

pub use call::RecipeCall;
pub use reader::{ReadFile, Recipes};
pub use runner::Runner;
