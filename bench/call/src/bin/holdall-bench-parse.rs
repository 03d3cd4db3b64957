//! For each path on stdin, prints the seconds that native tree-sitter takes to parse that file.

use std::error::Error;
use std::time::Instant;
use std::{fs, io};

fn main() -> Result<(), Box<dyn Error>> {
    let mut parser = tree_sitter::Parser::new();
    for path in io::stdin().lines() {
        let path = path?;
        let text = fs::read(&path)?;
        let grammar = match path.rsplit('.').next() {
            Some("py") => tree_sitter_python::LANGUAGE,
            Some("rs") => tree_sitter_rust::LANGUAGE,
            Some("c") => tree_sitter_c::LANGUAGE,
            _ => return Err(format!("{path} is not Python, Rust or C").into()),
        };
        parser.set_language(&grammar.into())?;
        let started = Instant::now();
        let tree = parser.parse(&text, None);
        println!("{}", started.elapsed().as_secs_f64());
        drop(tree);
    }
    Ok(())
}
