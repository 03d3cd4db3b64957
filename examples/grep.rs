use holdall::{Access, Host, Policy, Settings};
use serde_json::json;

fn main() -> holdall::Result<()> {
    let host = Host::new(Settings::default())?;
    let workspace = host.open(Policy::default().grant(".", Access::ReadWrite))?;
    let output = workspace.new_session().call("grep", json!({"pattern": "fn main"}))?;
    println!("{}", output.text());
    Ok(())
}
