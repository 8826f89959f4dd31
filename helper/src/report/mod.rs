//! Views of a run, in English and Chinese. The engine fills in a [`Report`]; nothing here reads or writes a file.

mod decision;
mod failure;
mod ledger;
mod model;
mod notice;
mod reason;
mod summary;
mod wakeup;

pub use decision::Decision;
pub use failure::Failure;
pub use ledger::{Happening, Moment, plan_page, progress_page};
pub use model::{Activity, Entry, Left, LeftBecause, Outcome, Remark, Report, Totals};
pub use notice::{Halt, Notice, Phase, Wait, WaitCause};
pub use reason::Reason;
pub use summary::good_night;
pub use wakeup::wakeup_page;

pub(crate) use crate::sys::text::say;

/// A time as the reader's clock shows it.
pub fn clock(time: jiff::Timestamp) -> String {
    time.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%m-%d %H:%M").to_string()
}
