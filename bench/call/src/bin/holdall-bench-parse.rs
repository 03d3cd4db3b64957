//! For each path on stdin, prints the seconds that tree-sitter alone takes to parse that file.

use std::error::Error;
use std::time::Instant;
use std::{fs, io};

use holdall_syntax::Language;

fn main() -> Result<(), Box<dyn Error>> {
    let mut parser = tree_sitter::Parser::new();
    for path in io::stdin().lines() {
        let path = path?;
        let text = fs::read(&path)?;
        parser.set_language(&Language::detect(&path, "").ok_or("no grammar")?.grammar())?;
        let started = Instant::now();
        let tree = parser.parse(&text, None);
        println!("{}", started.elapsed().as_secs_f64());
        drop(tree);
    }
    Ok(())
}
