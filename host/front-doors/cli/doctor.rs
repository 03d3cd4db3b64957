//! `holdall doctor`: what is enforced on this machine, under these options.

use holdall::{Mechanism, Policy, ProgramPolicy, Settings, Workspace};
use holdall_processes::Missing;

use crate::Outcome;
use crate::terminal::print;

/// Each optional program, and what it is for.
const PROGRAMS: &[(&str, &str)] = &[
    ("bwrap", "confines the shell best"),
    ("bash", "runs shell commands; without it sh does"),
    ("git", "checks what commands do to a repository"),
    ("tesseract", "reads scans by OCR"),
];

pub(crate) fn report(
    workspace: &Workspace,
    settings: &Settings,
    Policy { programs: policy, allow_checkers, .. }: &Policy,
) -> Outcome {
    let is_listed = |name: &str| workspace.tools().any(|tool| tool.name == name);
    let mut rows = vec![
        ("file tools", "confined by WebAssembly and the grants".into()),
        (
            "shell",
            if is_listed("shell") {
                "granted"
            } else {
                "not granted (--allow-shell, and no --plan)"
            }
            .into(),
        ),
    ];
    match workspace.confinement() {
        Ok(mechanism) => rows.extend(enforced(&mechanism, policy)),
        Err(error) => rows.push(("confinement", format!("no command can run: {}", error.message))),
    }
    rows.extend(workspace.why_not_bubblewrap().map(|cause| ("bubblewrap", cause)));
    let web = if settings.research.is_some() {
        "configured"
    } else {
        "not configured (AWR_BASE_URL and AWR_API_KEY)"
    };
    rows.push((
        "decoders",
        match workspace.is_decoder_sealed() {
            Ok(true) => "in a process sealed by seccomp: no files, no network".into(),
            Ok(false) => "in a plain subprocess, NOT confined".into(),
            Err(error) => format!("cannot run: {}", error.message),
        },
    ));
    let checkers = if *allow_checkers { "granted" } else { "not granted (--allow-checkers)" };
    rows.push(("checkers", checkers.into()));
    rows.push(("web tools", web.into()));
    if let Some(storage) = &settings.storage {
        rows.push((
            "storage",
            storage.check().map_or_else(|it| it.message, |()| "it answers".into()),
        ));
    }
    rows.extend(PROGRAMS.iter().map(|&(name, purpose)| match workspace.find_program(name) {
        Ok(path) => (name, path.display().to_string()),
        Err(Missing::NotInstalled) => (name, format!("not found; it {purpose}")),
        Err(unfit) => (name, format!("not used: it {unfit}")),
    }));
    print(&rows.iter().map(|(label, text)| format!("{label:13}{text}\n")).collect::<String>())
}

fn enforced(mechanism: &Mechanism, policy: &ProgramPolicy) -> [(&'static str, String); 5] {
    let (is_confined, is_seatbelt) =
        (*mechanism != Mechanism::None, matches!(mechanism, Mechanism::Seatbelt(_)));
    let (files, protected) = match mechanism {
        Mechanism::Bubblewrap(_) => (
            "only the grants and your toolchains are visible",
            "enforced, and changes are journalled",
        ),
        Mechanism::Landlock => (
            "only the grants and your toolchains can be opened; /tmp is closed",
            "enforced, and changes are journalled",
        ),
        Mechanism::Seatbelt(_) => (
            "only the grants and your toolchains can be opened; /tmp is closed",
            "enforced, except in a folder that is moved in; changes are journalled, except those of jobs",
        ),
        _ => ("NOT confined", "NOT enforced, and changes are NOT journalled"),
    };
    let network = match &policy.allow_hosts[..] {
        _ if policy.network || !is_confined => "open".into(),
        [] if is_seatbelt => "none (--allow-host grants hosts, and ports of the loopback)".into(),
        hosts if is_seatbelt => hosts.join(", "),
        [] => "the session's own loopback (--allow-host grants more)".into(),
        hosts => format!("the session's own loopback, and {}", hosts.join(", ")),
    };
    let limits = policy.limits;
    let processes = match rustix::process::geteuid().is_root() {
        true => "processes NOT limited, since the kernel exempts root".into(),
        false => format!("{} processes", limits.processes),
    };
    [
        ("confinement", mechanism.to_string()),
        ("  files", files.into()),
        ("  protected", protected.into()),
        ("  network", network),
        (
            "  limits",
            format!(
                "{} MiB of memory a process, {} MiB a file, {processes}",
                limits.memory_bytes.min(limits.resident_bytes) >> 20,
                limits.file_bytes >> 20
            ),
        ),
    ]
}
