//! The journal, as guests reach it: `holdall:host/changes`, `history`, `seen` and `state`.

mod capability;
mod changes;
mod committing;
mod component_state;
mod history;
mod last_read;
mod wit;

pub use capability::Changes;
