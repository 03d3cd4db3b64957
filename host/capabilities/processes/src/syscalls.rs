//! The system calls that the mediator hears of: their numbers for the filter, and their arguments in one form.

use std::ffi::c_long;

use libc::{AT_EMPTY_PATH, AT_FDCWD, AT_REMOVEDIR, AT_SYMLINK_FOLLOW, AT_SYMLINK_NOFOLLOW};

/// The highest number among the calls that were considered here, which is that of `mseal`.
pub(crate) const LAST_KNOWN: u32 = 462;
const FCHMODAT2: c_long = 452;

/// A list in which the calls after the semicolon exist only on x86-64.
macro_rules! calls {
    ($($everywhere:expr),*; $($old:expr),*) => {
        &[$($everywhere,)* $(#[cfg(target_arch = "x86_64")] $old,)*]
    };
}

pub(crate) const ALWAYS_MEDIATED: &[c_long] = calls![
    libc::SYS_mkdirat, libc::SYS_mknodat, libc::SYS_unlinkat, libc::SYS_renameat, libc::SYS_renameat2, libc::SYS_linkat,
    libc::SYS_symlinkat, libc::SYS_truncate, libc::SYS_fchmod, libc::SYS_fchmodat, FCHMODAT2, libc::SYS_fchown,
    libc::SYS_fchownat, libc::SYS_utimensat, libc::SYS_setxattr, libc::SYS_lsetxattr, libc::SYS_fsetxattr,
    libc::SYS_removexattr, libc::SYS_lremovexattr, libc::SYS_fremovexattr, libc::SYS_bind;
    libc::SYS_creat, libc::SYS_mkdir, libc::SYS_mknod, libc::SYS_unlink, libc::SYS_rmdir, libc::SYS_rename, libc::SYS_link,
    libc::SYS_symlink, libc::SYS_chmod, libc::SYS_chown, libc::SYS_lchown, libc::SYS_utime, libc::SYS_utimes,
    libc::SYS_futimesat
];
/// Each with the index of its flags.
pub(crate) const OPENING: &[(c_long, u8)] = calls![(libc::SYS_openat, 2); (libc::SYS_open, 1)];
/// Each with the index of its mode.
pub(crate) const TESTING_ACCESS: &[(c_long, u8)] =
    calls![(libc::SYS_faccessat, 2), (libc::SYS_faccessat2, 2); (libc::SYS_access, 1)];
pub(crate) const EXECUTING: &[c_long] = &[libc::SYS_execve, libc::SYS_execveat];

/// A place in the caller's memory.
pub(crate) type Address = u64;

/// A file as a call names it.
#[derive(Clone, Copy)]
pub(crate) struct Named {
    /// The descriptor at which a relative path starts.
    pub(crate) folder: i32,
    /// None means the file of that descriptor itself.
    pub(crate) path: Option<Address>,
    /// Whether a link at the end is followed.
    pub(crate) follows: bool,
    /// An empty path means what no path does.
    pub(crate) may_be_empty: bool,
}

pub(crate) enum Call {
    Open {
        file: Named,
        flags: i32,
        mode: u32,
    },
    /// `mode` has the kind of file too.
    Make {
        file: Named,
        mode: u32,
    },
    Symlink {
        target: Address,
        file: Named,
    },
    Remove {
        file: Named,
        is_folder: bool,
    },
    Rename {
        from: Named,
        to: Named,
        flags: u32,
    },
    Link {
        from: Named,
        to: Named,
    },
    Set {
        file: Named,
        property: Property,
    },
    TestAccess {
        file: Named,
        mode: u32,
    },
    Execute {
        file: Named,
    },
    Bind {
        socket: i32,
        address: Address,
        length: usize,
    },
    Connect {
        socket: i32,
        address: Address,
        length: usize,
    },
    Listen {
        socket: i32,
        backlog: i32,
    },
    /// Of the descriptor that a draft has.
    Close,
}

#[derive(Clone, Copy)]
pub(crate) enum Property {
    Length(u64),
    Mode(u32),
    Owner {
        user: u32,
        group: u32,
    },
    /// Two times, or none for now. Each has a second field for its fraction, unless its `unit` in nanoseconds is 0.
    Times {
        address: Address,
        unit: i64,
    },
    Attribute {
        name: Address,
        value: Address,
        length: usize,
        flags: u32,
    },
    NoAttribute {
        name: Address,
    },
}

impl Call {
    pub(crate) fn decode(number: c_long, [a, b, c, d, e, _]: [u64; 6]) -> Option<Self> {
        use Property::{Attribute, Length, Mode, NoAttribute, Owner, Times};
        const HERE: u64 = AT_FDCWD as u64;
        let has = |flags: u64, flag: i32| flags as i32 & flag != 0;
        let at = |folder: u64, path, follows| Named {
            folder: folder as i32,
            path: Some(path),
            follows,
            may_be_empty: false,
        };
        let entry = |folder, path| at(folder, path, false);
        let flagged = |folder, path, flags| Named {
            may_be_empty: has(flags, AT_EMPTY_PATH),
            ..at(folder, path, !has(flags, AT_SYMLINK_NOFOLLOW))
        };
        let itself = |descriptor| Named { path: None, ..at(descriptor, 0, true) };
        let or_itself = |file: Named| Named { path: file.path.filter(|it| *it != 0), ..file };
        let open = |folder, path, flags: u64, mode: u64| {
            let is_exclusive = has(flags, libc::O_CREAT) && has(flags, libc::O_EXCL);
            let file = at(folder, path, !is_exclusive && !has(flags, libc::O_NOFOLLOW));
            Self::Open { file, flags: flags as i32, mode: mode as u32 & 0o7777 }
        };
        let folder =
            |file, mode: u64| Self::Make { file, mode: mode as u32 & 0o1777 | libc::S_IFDIR };
        let set = |file, property| Self::Set { file, property };
        let attribute = Attribute { name: b, value: c, length: d as usize, flags: e as u32 };
        Some(match number {
            libc::SYS_openat => open(a, b, c, d),
            libc::SYS_mkdirat => folder(entry(a, b), c),
            libc::SYS_mknodat => Self::Make { file: entry(a, b), mode: c as u32 },
            libc::SYS_symlinkat => Self::Symlink { target: a, file: entry(b, c) },
            libc::SYS_unlinkat => {
                Self::Remove { file: entry(a, b), is_folder: has(c, AT_REMOVEDIR) }
            }
            libc::SYS_renameat => Self::Rename { from: entry(a, b), to: entry(c, d), flags: 0 },
            libc::SYS_renameat2 => {
                Self::Rename { from: entry(a, b), to: entry(c, d), flags: e as u32 }
            }
            libc::SYS_linkat => Self::Link {
                from: Named { follows: has(e, AT_SYMLINK_FOLLOW), ..flagged(a, b, e) },
                to: entry(c, d),
            },
            libc::SYS_truncate => set(at(HERE, a, true), Length(b)),
            libc::SYS_fchmod => set(itself(a), Mode(b as u32)),
            libc::SYS_fchmodat => set(at(a, b, true), Mode(c as u32)),
            FCHMODAT2 => set(flagged(a, b, d), Mode(c as u32)),
            libc::SYS_fchown => set(itself(a), Owner { user: b as u32, group: c as u32 }),
            libc::SYS_fchownat => set(flagged(a, b, e), Owner { user: c as u32, group: d as u32 }),
            libc::SYS_utimensat => set(or_itself(flagged(a, b, d)), Times { address: c, unit: 1 }),
            libc::SYS_setxattr => set(at(HERE, a, true), attribute),
            libc::SYS_lsetxattr => set(entry(HERE, a), attribute),
            libc::SYS_fsetxattr => set(itself(a), attribute),
            libc::SYS_removexattr => set(at(HERE, a, true), NoAttribute { name: b }),
            libc::SYS_lremovexattr => set(entry(HERE, a), NoAttribute { name: b }),
            libc::SYS_fremovexattr => set(itself(a), NoAttribute { name: b }),
            libc::SYS_faccessat => Self::TestAccess { file: at(a, b, true), mode: c as u32 },
            libc::SYS_faccessat2 => Self::TestAccess { file: flagged(a, b, d), mode: c as u32 },
            libc::SYS_execve => Self::Execute { file: at(HERE, a, true) },
            libc::SYS_execveat => Self::Execute { file: flagged(a, b, e) },
            libc::SYS_bind => {
                Self::Bind { socket: a as i32, address: b, length: c as u32 as usize }
            }
            libc::SYS_connect => {
                Self::Connect { socket: a as i32, address: b, length: c as u32 as usize }
            }
            libc::SYS_listen => Self::Listen { socket: a as i32, backlog: b as i32 },
            libc::SYS_close => Self::Close,
            #[cfg(target_arch = "x86_64")]
            _ => match number {
                libc::SYS_open => open(HERE, a, b, c),
                libc::SYS_creat => {
                    open(HERE, a, (libc::O_CREAT | libc::O_WRONLY | libc::O_TRUNC) as u64, b)
                }
                libc::SYS_mkdir => folder(entry(HERE, a), b),
                libc::SYS_mknod => Self::Make { file: entry(HERE, a), mode: b as u32 },
                libc::SYS_symlink => Self::Symlink { target: a, file: entry(HERE, b) },
                libc::SYS_unlink => Self::Remove { file: entry(HERE, a), is_folder: false },
                libc::SYS_rmdir => Self::Remove { file: entry(HERE, a), is_folder: true },
                libc::SYS_rename => {
                    Self::Rename { from: entry(HERE, a), to: entry(HERE, b), flags: 0 }
                }
                libc::SYS_link => Self::Link { from: entry(HERE, a), to: entry(HERE, b) },
                libc::SYS_chmod => set(at(HERE, a, true), Mode(b as u32)),
                libc::SYS_chown => {
                    set(at(HERE, a, true), Owner { user: b as u32, group: c as u32 })
                }
                libc::SYS_lchown => set(entry(HERE, a), Owner { user: b as u32, group: c as u32 }),
                libc::SYS_utime => set(at(HERE, a, true), Times { address: b, unit: 0 }),
                libc::SYS_utimes => set(at(HERE, a, true), Times { address: b, unit: 1000 }),
                libc::SYS_futimesat => {
                    set(or_itself(at(a, b, true)), Times { address: c, unit: 1000 })
                }
                libc::SYS_access => Self::TestAccess { file: at(HERE, a, true), mode: b as u32 },
                _ => return None,
            },
            #[cfg(not(target_arch = "x86_64"))]
            _ => return None,
        })
    }
}
