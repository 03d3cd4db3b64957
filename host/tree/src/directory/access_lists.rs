//! A file's access control list on macOS, as text. Linux has it among the extended attributes.
#![expect(unsafe_code, reason = "rustix and libc lack these calls")]

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::fs::File;
use std::os::fd::AsRawFd;
use std::{io, ptr};

unsafe extern "C" {
    safe fn acl_get_fd(file: c_int) -> *mut c_void;
    safe fn acl_init(entries: c_int) -> *mut c_void;
    fn acl_from_text(text: *const c_char) -> *mut c_void;
    fn acl_to_text(list: *mut c_void, length: *mut isize) -> *mut c_char;
    fn acl_set_fd(file: c_int, list: *mut c_void) -> c_int;
    fn acl_free(allocated: *mut c_void) -> c_int;
}

/// A list, or a list's text, that one of those calls has made.
struct Allocated(*mut c_void);

impl Allocated {
    fn new(pointer: *mut c_void) -> io::Result<Self> {
        if pointer.is_null() { Err(io::Error::last_os_error()) } else { Ok(Self(pointer)) }
    }
}

impl Drop for Allocated {
    fn drop(&mut self) {
        // SAFETY: this is its only owner.
        unsafe { acl_free(self.0) };
    }
}

/// None if it has no list.
pub(super) fn read(file: &File) -> Option<Vec<u8>> {
    let list = Allocated::new(acl_get_fd(file.as_raw_fd())).ok()?;
    // SAFETY: the list is live, and the text ends in a NUL.
    unsafe {
        let text = Allocated::new(acl_to_text(list.0, ptr::null_mut()).cast()).ok()?;
        Some(CStr::from_ptr(text.0.cast()).to_bytes().into())
    }
}

/// With no text, it clears the list that the folder has handed down.
pub(super) fn write(file: &File, text: Option<&[u8]>) -> io::Result<()> {
    let list = Allocated::new(match text.map(CString::new).transpose()? {
        // SAFETY: the text ends in a NUL.
        Some(text) => unsafe { acl_from_text(text.as_ptr()) },
        None if read(file).is_none() => return Ok(()),
        None => acl_init(0),
    })?;
    // SAFETY: the list is live.
    match unsafe { acl_set_fd(file.as_raw_fd(), list.0) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}
