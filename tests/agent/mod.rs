//! Workers and chats in the real hosts, against scripted APIs.

mod chat;
mod claude;
mod codex;
mod command;
mod headless;
mod hook;
mod night;
mod terminal;
mod worker;
