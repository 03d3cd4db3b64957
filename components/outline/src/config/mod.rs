//! Configuration files, for which no grammar accepts all that the real programs do.

mod nginx;
mod sections;

use crate::part::Parts;
use crate::{Fault, Lines, Shape};

#[derive(Default)]
pub(crate) struct Reading {
    pub(crate) parts: Parts,
    pub(crate) faults: Vec<Fault>,
}

pub(crate) fn read(shape: Shape, lines: &Lines<'_>) -> Reading {
    match shape {
        Shape::Nginx => nginx::read(lines),
        _ => sections::read(shape, lines),
    }
}
