//! Workbooks. A sheet is held as its filled cells, whatever range it declares.

pub(crate) mod binary;
pub(crate) mod display;
mod grid;
pub(crate) mod ods;
pub(crate) mod position;
mod records;
pub(crate) mod scan;
pub(crate) mod xlsx;

pub(crate) use self::grid::{HIDDEN, Sheet, UNCALCULATED, batch};
