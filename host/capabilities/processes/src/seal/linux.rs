//! Sealing with seccomp and resource limits.

use std::collections::BTreeMap;
use std::env::consts::ARCH;
use std::io;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition,
    SeccompFilter, SeccompRule,
};

/// Memory, threads, time, and the descriptors that are already open.
const ALLOWED: &[i64] = &[
    libc::SYS_brk,
    libc::SYS_mmap,
    libc::SYS_munmap,
    libc::SYS_mremap,
    libc::SYS_mprotect,
    libc::SYS_madvise,
    libc::SYS_futex,
    libc::SYS_set_robust_list,
    libc::SYS_rseq,
    libc::SYS_sched_yield,
    libc::SYS_sched_getaffinity,
    libc::SYS_gettid,
    libc::SYS_rt_sigaction,
    libc::SYS_rt_sigprocmask,
    libc::SYS_rt_sigreturn,
    libc::SYS_sigaltstack,
    libc::SYS_restart_syscall,
    libc::SYS_getrandom,
    libc::SYS_clock_gettime,
    libc::SYS_clock_nanosleep,
    libc::SYS_recvfrom,
    libc::SYS_sendto,
    libc::SYS_write,
    libc::SYS_ppoll,
    libc::SYS_close,
    libc::SYS_exit,
    libc::SYS_exit_group,
];

/// From here on this process can open no file or socket, start no program, signal no process and
/// allocate no more than `memory_bytes`. Call it before any thread starts.
pub fn seal(memory_bytes: u64) -> io::Result<()> {
    for (resource, wanted) in [(Resource::Data, memory_bytes), (Resource::Core, 0)] {
        let limit = Some(getrlimit(resource).maximum.map_or(wanted, |hard| hard.min(wanted)));
        setrlimit(resource, Rlimit { current: limit, maximum: limit })?;
    }
    seccompiler::apply_filter(&filter().map_err(io::Error::other)?).map_err(io::Error::other)
}

/// Sets how much this process may allocate for now, within what [`seal`] has left it.
pub fn limit_memory(bytes: u64) -> io::Result<()> {
    let maximum = getrlimit(Resource::Data).maximum;
    let current = Some(maximum.map_or(bytes, |hard| hard.min(bytes)));
    Ok(setrlimit(Resource::Data, Rlimit { current, maximum })?)
}

fn filter() -> Result<BpfProgram, BackendError> {
    let mut allowed: BTreeMap<_, _> = ALLOWED.iter().map(|&call| (call, Vec::new())).collect();
    let thread = libc::CLONE_THREAD as u64;
    let is_thread =
        SeccompCondition::new(0, SeccompCmpArgLen::Qword, SeccompCmpOp::MaskedEq(thread), thread)?;
    allowed.insert(libc::SYS_clone, vec![SeccompRule::new(vec![is_thread])?]);
    let is_itself = SeccompCondition::new(0, SeccompCmpArgLen::Dword, SeccompCmpOp::Eq, 0)?;
    allowed.insert(libc::SYS_prlimit64, vec![SeccompRule::new(vec![is_itself])?]);
    // With this error the C library falls back from `clone3`, whose flags a filter cannot see.
    let refusal = SeccompAction::Errno(libc::ENOSYS as u32);
    SeccompFilter::new(allowed, refusal, SeccompAction::Allow, ARCH.try_into()?)?.try_into()
}
