//! Installing the plugin, removing it, and saying what is missing.

mod bundle;
mod doctor;
mod folder;
mod install;
pub mod launcher;
mod marketplace;
mod package;
mod plugin_checks;
mod requirement;
mod uninstall;
pub mod version;

pub use doctor::doctor;
pub use install::install;
pub use uninstall::uninstall;
