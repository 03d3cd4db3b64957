//! Prints how many 200-line reads a second every core makes together: through the library, and then
//! by plain Rust. Usage: `holdall-bench-reads FOLDER`

use std::error::Error;
use std::fmt::Write;
use std::path::PathBuf;
use std::time::Instant;
use std::{fs, thread};

use holdall::{Access, Host, Policy, Settings};
use serde_json::json;

const FILES: usize = 50;
const READS_A_THREAD: usize = 20_000;

fn main() -> Result<(), Box<dyn Error>> {
    let folder = PathBuf::from(std::env::args_os().nth(1).ok_or("give a scratch folder")?);
    let paths: Vec<_> = (0..FILES).map(|number| folder.join(format!("{number}.py"))).collect();
    for (file, path) in paths.iter().enumerate() {
        fs::write(
            path,
            (0..200)
                .map(|it| format!("value_{file}_{it} = compute({it}, 'some text')\n"))
                .collect::<String>(),
        )?;
    }
    let mut settings = Settings::default();
    (settings.state_dir, settings.cache_dir) =
        (Some(folder.join("state")), Some(folder.join("cache")));
    let workspace =
        Host::new(settings)?.open(Policy::default().grant(folder, Access::ReadWrite))?;
    workspace.new_session().call("read", json!({"file_path": paths[0]}))?;

    // A session's end waits for its reads to be recorded, so that is counted too.
    let ours = rate(|| {
        let session = workspace.new_session();
        paths
            .iter()
            .cycle()
            .take(READS_A_THREAD)
            .all(|path| session.call("read", json!({"file_path": path})).is_ok())
    })?;
    let plain = rate(|| {
        paths.iter().cycle().take(READS_A_THREAD).all(|path| {
            let (text, mut page) = (fs::read_to_string(path).unwrap_or_default(), String::new());
            text.lines().zip(1..).all(|(line, number)| writeln!(page, "{number}|{line}").is_ok())
                && !page.is_empty()
        })
    })?;
    println!("{ours} {plain}");
    Ok(())
}

fn rate(work: impl Fn() -> bool + Sync) -> Result<f64, Box<dyn Error>> {
    let (cores, started) = (thread::available_parallelism()?.get(), Instant::now());
    let has_worked = thread::scope(|scope| {
        let threads: Vec<_> = (0..cores).map(|_| scope.spawn(&work)).collect();
        threads.into_iter().all(|it| it.join().unwrap_or(false))
    });
    let rate = (cores * READS_A_THREAD) as f64 / started.elapsed().as_secs_f64();
    has_worked.then_some(rate).ok_or("a read failed".into())
}
