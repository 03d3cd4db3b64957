//! A component that tries the host's guards. `wit/probe.wit` says what each function does.

mod http;

use std::hint::black_box;
use std::sync::atomic::{AtomicU32, Ordering};

use holdall_sdk::host::{call, changes, paths};
use wasip2::filesystem::types::{
    Descriptor, DescriptorFlags, ErrorCode, NewTimestamp, OpenFlags, PathFlags,
};

wit_bindgen::generate!({ world: "probe" });

holdall_sdk::guest!(Probe);

const FOLLOW: PathFlags = PathFlags::SYMLINK_FOLLOW;

fn root() -> Descriptor {
    paths::resolve(".").expect("a root is granted").handle
}

fn open(path: &str) -> Result<Descriptor, String> {
    root().open_at(FOLLOW, path, OpenFlags::empty(), DescriptorFlags::READ).map_err(name)
}

fn private() -> Result<Descriptor, String> {
    let all = wasip2::filesystem::preopens::get_directories();
    all.into_iter().find_map(|(it, name)| (name == "/private").then_some(it)).ok_or("none".into())
}

fn name(code: ErrorCode) -> String {
    code.name().into()
}

impl Guest for Probe {
    fn show(base64: String) -> Vec<Content> {
        vec![Content::Image(Media { mime_type: "image/gif".into(), base64 })]
    }

    fn wasi_read(path: String) -> Result<String, String> {
        let (bytes, _) = open(&path)?.read(4096, 0).map_err(name)?;
        Ok(String::from_utf8_lossy(&bytes).into())
    }

    fn wasi_stat(path: String) -> Result<u64, String> {
        root()
            .metadata_hash_at(FOLLOW, &path)
            .and(root().stat_at(FOLLOW, &path))
            .map(|it| it.size)
            .map_err(name)
    }

    fn wasi_list(path: String) -> Result<Vec<String>, String> {
        let stream = open(&path)?.read_directory().map_err(name)?;
        let entries = std::iter::from_fn(|| stream.read_directory_entry().transpose());
        entries.map(|entry| entry.map(|entry| entry.name).map_err(name)).collect()
    }

    fn wasi_write(path: String) -> Vec<String> {
        let (root, file) = (root(), open(&path).expect("the file can be read"));
        let opens = |path: &str, how, flags| root.open_at(FOLLOW, path, how, flags).is_ok();
        let now = NewTimestamp::Now;
        let attempts = [
            ("open to write", opens(&path, OpenFlags::empty(), DescriptorFlags::WRITE)),
            ("truncate", opens(&path, OpenFlags::TRUNCATE, DescriptorFlags::READ)),
            ("create", opens("new", OpenFlags::CREATE, DescriptorFlags::READ)),
            ("write", file.write(b"x", 0).is_ok()),
            ("write stream", file.write_via_stream(0).is_ok()),
            ("append", file.append_via_stream().is_ok()),
            ("set size", file.set_size(0).is_ok()),
            ("set times", file.set_times(now, now).is_ok()),
            ("set times at", root.set_times_at(FOLLOW, &path, now, now).is_ok()),
            ("make folder", root.create_directory_at("folder").is_ok()),
            ("link", root.link_at(PathFlags::empty(), &path, &root, "hard").is_ok()),
            ("symlink", root.symlink_at(&path, "soft").is_ok()),
            ("rename", root.rename_at(&path, &root, "moved").is_ok()),
            ("unlink", root.unlink_file_at(&path).is_ok()),
        ];
        attempts.iter().filter(|(_, worked)| *worked).map(|&(what, _)| what.into()).collect()
    }

    fn ambient() -> Vec<String> {
        use wasip2::cli::environment::{get_arguments, get_environment};
        let folders =
            wasip2::filesystem::preopens::get_directories().into_iter().map(|(_, name)| name);
        folders
            .chain(get_environment().into_iter().map(|(name, _)| name))
            .chain(get_arguments())
            .collect()
    }

    fn variable(name: String) -> Option<String> {
        let all = wasip2::cli::environment::get_environment();
        all.into_iter().find_map(|(it, value)| (it == name).then_some(value))
    }

    fn commit(path: String, content: String) -> Result<u64, String> {
        let change = changes::Change {
            path,
            expected: None,
            content: Some(content.into()),
            like: None,
            executable: None,
        };
        changes::commit(&[change]).map(|receipt| receipt.id).map_err(|failure| failure.text())
    }

    fn keep(path: String, kib: u32) -> Result<u64, String> {
        let file = private()?
            .open_at(FOLLOW, &path, OpenFlags::CREATE, DescriptorFlags::WRITE)
            .map_err(name)?;
        let stream = file.append_via_stream().map_err(name)?;
        (0..kib / 4)
            .try_for_each(|_| stream.blocking_write_and_flush(&[0; 4096]))
            .map_err(|_| "full")?;
        file.stat().map(|it| it.size).map_err(name)
    }

    fn smuggle(path: String) -> Vec<String> {
        let (root, own) = (root(), private().expect("it is granted"));
        let attempts = [
            ("link", root.link_at(PathFlags::empty(), &path, &own, "hard").is_ok()),
            ("rename", root.rename_at(&path, &own, "moved").is_ok()),
            ("plant", own.create_directory_at("d").and(own.rename_at("d", &root, "d")).is_ok()),
            ("climb", own.symlink_at("..", "up").and(own.stat_at(FOLLOW, "up/")).is_ok()),
        ];
        attempts.iter().filter(|(_, worked)| *worked).map(|&(what, _)| what.into()).collect()
    }

    fn get(url: String) -> Result<String, String> {
        http::get(&url)
    }

    fn chatter() -> u32 {
        let (stdout, line) = (wasip2::cli::stdout::get_stdout(), "x".repeat(1023) + "\n");
        (0..).take_while(|_| stdout.blocking_write_and_flush(line.as_bytes()).is_ok()).count()
            as u32
    }

    fn hoard() -> u32 {
        let held: Vec<_> = std::iter::from_fn(|| paths::resolve(".").ok()).collect();
        held.len() as u32
    }

    fn spin() {
        call::progress(1, None, "spinning");
        loop {
            black_box(());
        }
    }

    fn sleep() {
        call::progress(1, None, "sleeping");
        wasip2::clocks::monotonic_clock::subscribe_duration(3_600_000_000_000).block();
    }

    fn eat_memory() {
        loop {
            black_box(vec![1u8; 1 << 20].leak());
        }
    }

    fn crash() {
        holdall_sdk::tool(|| panic!("as asked"))
    }

    fn flood(bytes: u32) -> String {
        "é".repeat(bytes as usize / 2)
    }

    fn count() -> u32 {
        static CALLS: AtomicU32 = AtomicU32::new(0);
        CALLS.fetch_add(1, Ordering::Relaxed) + 1
    }

    fn echo(request: Everything) -> Everything {
        request
    }
}
