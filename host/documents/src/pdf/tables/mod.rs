//! Tables: those that lines divide, and those that only the alignment of their text does.

pub(super) mod aligned;
mod bands;
mod grid;
mod rows;
pub(super) mod ruled;

pub(super) use self::grid::cell;
