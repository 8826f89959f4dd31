use anyhow::Result;
use clap::Subcommand;

use super::out::{Exit, Out};

#[derive(Subcommand)]
pub enum Command {}

pub fn run(command: Command, _out: Out) -> Result<Exit> {
    match command {}
}
