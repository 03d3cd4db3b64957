//! What tools share when they change files: each loads a [`Source`], makes a [`Plan`] with a [`Report`],
//! and has [`carry_out`] commit it.

mod plan;
mod report;
mod source;

pub use plan::{Plan, carry_out, set_content};
pub use report::{Report, Side};
pub use source::{Content, Source, check_size, encode};
