//! What guests can ask of programs.

mod checkers;
mod processes;
