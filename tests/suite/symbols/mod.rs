//! `symbols` and `rename`.

mod languages;
mod rename;
mod views;
