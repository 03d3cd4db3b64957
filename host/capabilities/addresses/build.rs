//! The compiler does not know that these folders are built in.

fn main() {
    println!("cargo::rerun-if-changed=../../../docs");
    println!("cargo::rerun-if-changed=skills");
}
