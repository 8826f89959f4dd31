//! A Markdown task list that agents work through.
