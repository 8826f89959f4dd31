//! Views of a run, in English and Chinese. The engine fills in a [`Report`]; nothing here reads or writes a file.

mod action;
mod audit;
mod build;
mod decision;
mod ending;
mod evidence;
mod failure;
mod ledger;
mod left;
mod notice;
mod pull_request;
mod reason;
mod receipt;
mod review;
mod summary;
mod view;
mod wakeup;

pub use action::{Action, CHECK_TO_FILL_IN, ToFillIn, WORDS_TO_FILL_IN, command};
pub use build::{RunFacts, pages_dir};
pub use ledger::{plan_page, progress_page};
pub use pull_request::{pull_request_body, pull_request_title};
pub use summary::{good_night, write_decisions};
pub use view::{Decision, Entry, Progress, Remark, Report};
pub use wakeup::wakeup_page;

pub use notice::clock;
