//! Prints the median seconds of a plugin call that does nothing. Usage: `holdall-bench-call FOLDER`

use std::error::Error;
use std::path::PathBuf;
use std::time::Instant;

use holdall::{Access, Host, Plugin, Policy, Settings};
use serde_json::json;

const CALLS: usize = 5000;

fn main() -> Result<(), Box<dyn Error>> {
    let folder = PathBuf::from(std::env::args_os().nth(1).ok_or("give a scratch folder")?);
    let mut settings = Settings::default();
    (settings.state_dir, settings.cache_dir) =
        (Some(folder.join("state")), Some(folder.join("cache")));
    let probe = Plugin::new("probe", &include_bytes!("../../../tests/fixtures/probe.wasm")[..])?;
    let mut granted = probe.manifest().asks.clone();
    granted.private = false;
    let host = Host::with_plugins(settings, [probe.grant(&granted)])?;
    let session = host.open(Policy::default().grant(folder, Access::ReadWrite))?.new_session();

    let mut times = Vec::with_capacity(CALLS);
    for _ in 0..CALLS {
        let started = Instant::now();
        session.call("count", json!({}))?;
        times.push(started.elapsed());
    }
    times.sort();
    println!("{}", times[CALLS / 2].as_secs_f64());
    Ok(())
}
