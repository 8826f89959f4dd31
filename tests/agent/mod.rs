//! Workers and chats in the real hosts, against scripted APIs.

mod chat;
mod claude;
mod codex;
mod command;
mod credentials;
mod credits;
mod headless;
mod hook;
mod night;
mod release;
mod review;
mod sandboxed;
mod secrets;
mod terminal;
mod worker;
