//! The one engine, and the only writer of events. A run is a repository, a work branch, tasks, limits and a journal.
//!
//! A task is handed out by the [`Backlog`], worked on as an [`Assignment`], read by a [`Reviewer`], and landed through a queue.
//! A chat ([`ChatDriver`]) and the headless driver ([`drive`]) are two callers of those same steps.
//! A workflow gives the engine its tasks, and has its say through a [`Policy`].

mod apply;
mod assignment;
mod background;
mod backlog;
mod branch;
mod brief;
mod budget;
mod chat;
mod checker;
mod checkout;
mod commit;
mod create;
mod decide;
mod discard;
mod headless;
mod intent;
mod journal;
mod landing;
mod left;
mod lifecycle;
mod limits;
mod list;
mod local_files;
mod lookup;
mod merge;
mod owner;
mod policy;
mod quotation;
mod rebase;
mod recheck;
mod rehearsal;
mod replay;
mod review;
mod rounds;
mod run;
mod subagent;
mod taken;
mod wording;
mod worker;

pub use apply::{ApplyRequest, apply, resolve};
pub use assignment::Assignment;
pub use background::BackgroundJob;
pub use backlog::Backlog;
pub use branch::WorkBranch;
pub use brief::{Brief, attempt_diff, brief};
pub use budget::{BudgetShares, SMALL_CHANGE_USD, default_budget_usd};
pub use chat::{Chat, ChatDriver};
pub use checkout::uncommitted;
pub use create::{Origin, admit, create_night, open_standing, open_standing_as};
pub use discard::{DroppedNight, SparedBecause, SparedNight, drop_night, prune_nights};
pub use headless::{drive, review_and_land};
pub use intent::{fast_forward, recover};
pub use lifecycle::{conclude, forget, is_due_to_end, lift_halt, pause, stop};
pub use limits::halt;
pub use list::{ListEdit, list_status};
pub use lookup::{known_projects, register};
pub use owner::{Answered, RunOwner};
pub use policy::{Candidate, DefaultPolicy, Policy};
pub use quotation::LEAST_QUOTE_BYTES;
pub use rebase::rebase;
pub use recheck::{Recheck, recheck};
pub use rehearsal::rehearse;
pub use review::Reviewer;
pub use rounds::Rounds;
pub use run::{Run, RunLock};
pub use subagent::Subagents;
pub use worker::agent_of;
