//! A component that tries the host's guards. `wit/probe.wit` says what each function does.

use std::hint::black_box;
use std::sync::atomic::{AtomicU32, Ordering};

use holdall_sdk::host::{call, paths};
use wasip2::filesystem::types::{
    Descriptor, DescriptorFlags, ErrorCode, NewTimestamp, OpenFlags, PathFlags,
};

wit_bindgen::generate!({ world: "probe" });

pub struct Probe;

#[cfg(target_family = "wasm")]
#[allow(unsafe_code, reason = "generated glue")]
const _: () = {
    export!(Probe);
};

const FOLLOW: PathFlags = PathFlags::SYMLINK_FOLLOW;

fn root() -> Descriptor {
    paths::resolve(".").expect("a root is granted").handle
}

fn open(path: &str) -> Result<Descriptor, String> {
    root().open_at(FOLLOW, path, OpenFlags::empty(), DescriptorFlags::READ).map_err(name)
}

fn name(code: ErrorCode) -> String {
    code.name().into()
}

impl Guest for Probe {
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

    fn ambient() -> u32 {
        use wasip2::cli::environment::{get_arguments, get_environment};
        let folders = wasip2::filesystem::preopens::get_directories();
        (folders.len() + get_environment().len() + get_arguments().len()) as u32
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
