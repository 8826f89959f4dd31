//! `tao open`

use std::time::Duration;

use anyhow::Result;
use clap::Subcommand;

use super::options::duration;
use super::out::{Exit, Out};
use crate::page;

#[derive(Subcommand)]
pub enum PageCommand {
    /// Open the page on which you review, decide and apply the work of every run on this machine
    Open {
        /// Only print the address
        #[arg(long)]
        no_browser: bool,
        /// A free one is taken when this is in use [default: 7420]
        #[arg(long)]
        port: Option<u16>,
        /// End the page's server. Runs go on
        #[arg(long, conflicts_with = "port")]
        stop: bool,
    },
    #[command(hide = true)]
    ServePage {
        port: u16,
        #[arg(long, default_value = "30m", value_parser = duration)]
        idle: Duration,
    },
}

pub fn run(command: PageCommand, out: Out) -> Result<Exit> {
    match command {
        PageCommand::Open { stop: true, .. } => out.show(&page::stop()?),
        PageCommand::Open {
            no_browser, port, ..
        } => out.show(&page::open(port, !no_browser)?),
        PageCommand::ServePage { port, idle } => page::serve(port, idle).map(|()| Exit::Done),
    }
}
