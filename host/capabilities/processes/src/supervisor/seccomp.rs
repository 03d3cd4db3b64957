//! The system calls that would lead around a sandbox.

use std::collections::BTreeMap;
use std::env::consts::ARCH;
use std::io;

use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition,
    SeccompFilter, SeccompRule,
};

/// io_uring can open sockets unseen, and the user's keyring has no path to confine.
const REFUSED: [i64; 4] =
    [libc::SYS_io_uring_setup, libc::SYS_keyctl, libc::SYS_add_key, libc::SYS_request_key];
/// x86-64 offers each call under a second number too.
const X32: i64 = 0x4000_0000;
const SOCKET_TYPE_BITS: u64 = 0xF;

/// `internet` and `local` say which sockets may be made. Other kinds never may.
pub(super) fn filter(internet: bool, local: bool) -> io::Result<BpfProgram> {
    build(internet, local).map_err(io::Error::other)
}

fn build(internet: bool, local: bool) -> Result<BpfProgram, BackendError> {
    let argument = |index, test, value: i32| {
        SeccompCondition::new(index, SeccompCmpArgLen::Dword, test, value as u64)
    };
    let families = [
        (libc::AF_INET, internet),
        (libc::AF_INET6, internet),
        (libc::AF_NETLINK, internet),
        (libc::AF_UNIX, local),
    ];
    let is_no_allowed_family = families
        .iter()
        .filter(|(_, is_allowed)| *is_allowed)
        .map(|&(family, _)| argument(0, SeccompCmpOp::Ne, family));
    let conditions = is_no_allowed_family.collect::<Result<Vec<_>, _>>()?;

    // A call with no rules is always refused.
    let mut refused = BTreeMap::from(REFUSED.map(|call| (call, Vec::new())));
    let rules =
        if conditions.is_empty() { Vec::new() } else { vec![SeccompRule::new(conditions)?] };
    refused.insert(libc::SYS_socket, rules);
    if !local {
        // One of a pair of datagram sockets can still send to any socket file.
        let is = |kind| {
            SeccompRule::new(vec![argument(1, SeccompCmpOp::MaskedEq(SOCKET_TYPE_BITS), kind)?])
        };
        refused.insert(libc::SYS_socketpair, vec![is(libc::SOCK_DGRAM)?, is(libc::SOCK_RAW)?]);
    }
    if ARCH == "x86_64" {
        let twins: Vec<_> = refused.keys().map(|call| (call | X32, Vec::new())).collect();
        refused.extend(twins);
    }
    let refusal = SeccompAction::Errno(libc::EPERM as u32);
    SeccompFilter::new(refused, SeccompAction::Allow, refusal, ARCH.try_into()?)?.try_into()
}
