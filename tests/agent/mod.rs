//! Workers and chats in the real hosts, against scripted APIs.

mod claude;
mod codex;
mod command;
mod worker;
