//! The sweep's first tier: references in pages and memory that no longer hold. It needs no model and writes nothing.
//!
//! A missing file proves little, since pages also name examples, other projects and files made at run time.
//! So a finding rests on history: the project had the thing, and a commit took it away.
//!
//! `sweep` is the place to start. It runs one search for each kind of reference (`derived`, `memory`, `links`, `paths`,
//! `scripts`, `names`) over a `project`, and `confidence` says which of the findings are sure.

mod address;
mod code;
mod confidence;
mod cues;
mod definition;
pub mod derived;
mod finding;
mod headings;
mod history;
mod links;
mod memory;
pub mod mentions;
mod moves;
mod names;
mod packages;
pub mod pages;
mod past_code;
mod paths;
pub mod phrasing;
mod project;
pub mod role;
mod script_calls;
mod scripts;
mod sentence;
mod sweep;
pub mod tree;
mod wording;

pub use finding::StaleReference;
pub use project::SweptProject;
pub use sweep::StaleReferences;
