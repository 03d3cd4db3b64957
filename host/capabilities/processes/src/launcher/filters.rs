//! The seccomp filters: the calls that would lead around a sandbox, and those that the mediator hears of.

use std::collections::BTreeMap;
use std::env::consts::ARCH;
use std::io;
use std::os::fd::{FromRawFd, OwnedFd};

use landlock::ABI;
use seccompiler::SeccompCmpOp::{Eq, MaskedEq, Ne};
use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition,
    SeccompFilter, SeccompRule, sock_filter,
};

use super::landlock::landlock_has;
use crate::messages::{Network, Setup, Wall};
use crate::syscalls::{ALWAYS_MEDIATED, EXECUTING, LAST_KNOWN, OPENING, TESTING_ACCESS};

/// The number under which a command gets a file that must be vetted. The mediator hears when it is closed.
pub(crate) const DRAFT_DESCRIPTOR: i32 = 1000;
/// The user's keyring has no path to confine. In a namespace of its own, a program's paths would not be the mediator's.
const FORBIDDEN: &[i64] =
    &[libc::SYS_keyctl, libc::SYS_add_key, libc::SYS_request_key, libc::SYS_setns];
/// A filter cannot see what these ask for. Told that they do not exist, programs use the older calls.
const OPAQUE: &[i64] = &[libc::SYS_io_uring_setup, libc::SYS_openat2, libc::SYS_clone3];
/// Without a namespace, these reach the user's other programs.
const SHARED_WITH_THE_HOST: &[i64] = &[
    libc::SYS_shmget,
    libc::SYS_shmat,
    libc::SYS_shmctl,
    libc::SYS_semget,
    libc::SYS_semop,
    libc::SYS_semtimedop,
    libc::SYS_semctl,
    libc::SYS_msgget,
    libc::SYS_msgsnd,
    libc::SYS_msgrcv,
    libc::SYS_msgctl,
    libc::SYS_mq_open,
    libc::SYS_mq_unlink,
];
/// `FS_IOC_SETFLAGS` and `FS_IOC_FSSETXATTR`, which change a file that is open only for reading.
const SETTING_FLAGS: [i32; 2] = [0x4008_6602, 0x401c_5820];
const SOCKET_TYPE_BITS: u64 = 0xF;

/// A call matches if all the conditions of any one of its lists hold, or if it has no list.
#[derive(Default)]
struct Calls(BTreeMap<i64, Vec<Vec<Condition>>>);

/// An argument's index, a test, and a value.
type Condition = (u8, SeccompCmpOp, i32);

impl Calls {
    fn all_of(calls: &[i64]) -> Self {
        Self(calls.iter().map(|call| (*call, Vec::new())).collect())
    }

    fn add(&mut self, call: i64, conditions: impl Into<Vec<Condition>>) {
        self.0.entry(call).or_default().push(conditions.into());
    }

    fn compile(self, action: SeccompAction) -> io::Result<BpfProgram> {
        let condition = |(index, test, value): Condition| {
            SeccompCondition::new(index, SeccompCmpArgLen::Dword, test, value as u32 as u64)
        };
        let rule = |all: Vec<Condition>| {
            SeccompRule::new(all.into_iter().map(condition).collect::<Result<_, _>>()?)
        };
        let compile = || -> Result<_, BackendError> {
            let rules = self.0.into_iter().map(|(call, any)| {
                Ok((call, any.into_iter().map(rule).collect::<Result<_, _>>()?))
            });
            SeccompFilter::new(
                rules.collect::<Result<_, BackendError>>()?,
                SeccompAction::Allow,
                action,
                ARCH.try_into()?,
            )?
            .try_into()
        };
        compile().map_err(io::Error::other)
    }
}

fn has_bit(index: u8, bit: i32) -> Condition {
    (index, MaskedEq(bit as u64), bit)
}

/// Applies to this process, and to all that it starts.
pub(super) fn refuse_ways_around(setup: &Setup) -> io::Result<()> {
    let (mut forbidden, mut missing, mut ignored) =
        (Calls::all_of(FORBIDDEN), Calls::all_of(OPAQUE), Calls::default());
    forbidden.add(libc::SYS_unshare, [has_bit(0, libc::CLONE_NEWUSER)]);
    forbidden.add(libc::SYS_clone, [has_bit(0, libc::CLONE_NEWUSER)]);
    refuse_sockets(setup, &mut forbidden);
    if let Wall::Landlock = setup.wall {
        missing.0.append(&mut Calls::all_of(SHARED_WITH_THE_HOST).0);
        SETTING_FLAGS
            .iter()
            .for_each(|request| forbidden.add(libc::SYS_ioctl, [(1, Eq, *request)]));
        // Lowering another process's limits can end it.
        forbidden.add(libc::SYS_prlimit64, [(0, Ne, 0), (2, Ne, 0)]);
    }
    // The mediator must stay able to read a call's arguments.
    ignored.add(libc::SYS_prctl, [(0, Eq, libc::PR_SET_DUMPABLE), (1, Eq, 0)]);

    // A later kernel's calls might change files unheard. This covers x86-64's second set of numbers too.
    let instruction = |code: u32, k, jf| sock_filter { code: code as u16, jt: 0, jf, k };
    let unknown = [
        instruction(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0),
        instruction(libc::BPF_JMP | libc::BPF_JGT | libc::BPF_K, LAST_KNOWN, 1),
        instruction(libc::BPF_RET | libc::BPF_K, libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32, 0),
    ];
    let programs = [
        forbidden.compile(SeccompAction::Errno(libc::EPERM as u32))?,
        unknown
            .into_iter()
            .chain(missing.compile(SeccompAction::Errno(libc::ENOSYS as u32))?)
            .collect(),
        ignored.compile(SeccompAction::Errno(0))?,
    ];
    programs.iter().try_for_each(|it| seccompiler::apply_filter(it).map_err(io::Error::other))
}

fn refuse_sockets(setup: &Setup, forbidden: &mut Calls) {
    // bubblewrap gives it a network of its own, and shows no socket file that was not granted.
    let is_walled = matches!(setup.wall, Wall::Bubblewrap(_));
    let (is_open, has_local) =
        (is_walled || matches!(setup.network, Network::Open), is_walled || landlock_has(ABI::V9));
    let has_internet = is_open || setup.mediates_sockets();
    let families = [
        (libc::AF_INET, has_internet),
        (libc::AF_INET6, has_internet),
        (libc::AF_NETLINK, is_open),
        (libc::AF_UNIX, has_local),
    ];
    let others =
        families.iter().filter(|(_, is_allowed)| *is_allowed).map(|(family, _)| (0, Ne, *family));
    // No family is negative.
    forbidden.add(libc::SYS_socket, others.chain([(0, Ne, -1)]).collect::<Vec<_>>());
    let of_kind = |kind| (1, MaskedEq(SOCKET_TYPE_BITS), kind);
    if setup.mediates_sockets() {
        // Landlock confines TCP alone, and only where it is connected in the usual way.
        for family in [libc::AF_INET, libc::AF_INET6] {
            let kinds = (0..=SOCKET_TYPE_BITS as i32).filter(|it| *it != libc::SOCK_STREAM);
            kinds
                .for_each(|kind| forbidden.add(libc::SYS_socket, [(0, Eq, family), of_kind(kind)]));
            forbidden
                .add(libc::SYS_socket, [(0, Eq, family), (2, Ne, 0), (2, Ne, libc::IPPROTO_TCP)]);
        }
        for (call, flags) in
            [(libc::SYS_sendto, 3), (libc::SYS_sendmsg, 2), (libc::SYS_sendmmsg, 3)]
        {
            forbidden.add(call, [has_bit(flags, libc::MSG_FASTOPEN)]);
        }
    }
    if !has_local {
        // One of a pair of datagram sockets can still send to any socket file.
        [libc::SOCK_DGRAM, libc::SOCK_RAW]
            .iter()
            .for_each(|kind| forbidden.add(libc::SYS_socketpair, [of_kind(*kind)]));
    }
}

/// The filter for [`listen_to`].
pub(super) fn for_the_mediator(setup: &Setup) -> io::Result<BpfProgram> {
    let mut calls = Calls::all_of(ALWAYS_MEDIATED);
    for &(call, flags) in OPENING {
        // A mere path handle reads nothing, and could not be handed over.
        let is_no_handle = (flags, MaskedEq(libc::O_PATH as u64), 0);
        match setup.mediates_reads() {
            true => calls.add(call, [is_no_handle]),
            false => [libc::O_WRONLY, libc::O_RDWR, libc::O_CREAT, libc::O_TRUNC]
                .into_iter()
                .for_each(|bit| calls.add(call, [is_no_handle.clone(), has_bit(flags, bit)])),
        }
    }
    TESTING_ACCESS.iter().for_each(|&(call, mode)| calls.add(call, [has_bit(mode, libc::W_OK)]));
    calls.add(libc::SYS_close, [(0, Eq, DRAFT_DESCRIPTOR)]);
    if setup.has_secrets {
        calls.0.append(&mut Calls::all_of(EXECUTING).0);
    }
    if setup.mediates_sockets() {
        calls.0.append(&mut Calls::all_of(&[libc::SYS_connect, libc::SYS_listen]).0);
    }
    // seccompiler has no such action, so another stands in for it.
    let mut program = calls.compile(SeccompAction::Trace(0))?;
    let returns = program.iter_mut().filter(|it| u32::from(it.code) == libc::BPF_RET | libc::BPF_K);
    returns
        .filter(|it| it.k == libc::SECCOMP_RET_TRACE)
        .for_each(|it| it.k = libc::SECCOMP_RET_USER_NOTIF);
    Ok(program)
}

/// Applies a filter to this process, and gives the descriptor on which its calls are heard.
#[expect(unsafe_code)]
pub(super) fn listen_to(filter: &[sock_filter]) -> io::Result<OwnedFd> {
    let program =
        libc::sock_fprog { len: filter.len() as u16, filter: filter.as_ptr().cast_mut().cast() };
    let listener = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER;
    // With the second flag, which needs Linux 5.19, no signal makes a program repeat a call that has had its effect.
    for flags in [listener | libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV, listener] {
        // SAFETY: `program` points to `len` instructions in the kernel's layout, which the kernel only reads.
        let descriptor = unsafe {
            libc::syscall(
                libc::SYS_seccomp,
                libc::SECCOMP_SET_MODE_FILTER,
                flags,
                &raw const program,
            )
        };
        if descriptor >= 0 {
            // SAFETY: the call has just made this descriptor, and nothing else owns it.
            return Ok(unsafe { OwnedFd::from_raw_fd(descriptor as i32) });
        }
    }
    Err(io::Error::last_os_error())
}
