//! Finding a project's check and set-up commands.
