//! The allocator of every guest that links this crate.
//!
//! A parse makes and frees millions of small blocks, for which the standard library's allocator is slow. That one also
//! ignores the heap that a module starts with, so each call would grow its memory, at a system call each time.
#![cfg(target_family = "wasm")]
#![expect(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout};
use std::cell::Cell;
use std::ptr;

use dlmalloc::GlobalDlmalloc as Heap;

/// The sizes of small blocks are multiples of this, and so are their addresses.
const STEP: usize = 16;
const MAX_SMALL_BYTES: usize = 256;
const CHUNK: Layout = Layout::new::<[u128; 1024]>();

/// Keeps a list of free blocks for each small size. A free block holds the address of the next.
struct SmallBlocks {
    free: [Cell<*mut u8>; MAX_SMALL_BYTES / STEP + 1],
    /// What is left of the latest chunk: its start and its length.
    unused: Cell<(*mut u8, usize)>,
}

// SAFETY: the module has one thread.
unsafe impl Sync for SmallBlocks {}

#[global_allocator]
static ALLOCATOR: SmallBlocks = SmallBlocks {
    free: [const { Cell::new(ptr::null_mut()) }; _],
    unused: Cell::new((ptr::null_mut(), 0)),
};

impl SmallBlocks {
    fn list_for(&self, layout: Layout) -> Option<&Cell<*mut u8>> {
        self.free.get(layout.size().div_ceil(STEP)).filter(|_| layout.align() <= STEP)
    }

    /// A new small block.
    fn cut(&self, size: usize) -> *mut u8 {
        // SAFETY: a chunk is not empty.
        let new_chunk = || (unsafe { Heap.alloc(CHUNK) }, CHUNK.size());
        let (start, length) =
            Some(self.unused.get()).filter(|it| it.1 >= size).unwrap_or_else(new_chunk);
        if !start.is_null() {
            self.unused.set((start.wrapping_add(size), length - size));
        }
        start
    }
}

// Inlined, these would add a tenth to a guest's code.
// SAFETY: a small block is cut from a chunk that is never freed, and is either in use or on the list of its size.
unsafe impl GlobalAlloc for SmallBlocks {
    #[inline(never)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        match self.list_for(layout) {
            // SAFETY: the caller's layout is not empty.
            None => unsafe { Heap.alloc(layout) },
            Some(list) if list.get().is_null() => self.cut(layout.size().next_multiple_of(STEP)),
            // SAFETY: `dealloc` wrote an address there.
            Some(list) => list.replace(unsafe { list.get().cast::<*mut u8>().read() }),
        }
    }

    #[inline(never)]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the layout tells where the block came from, and a small one has room for an address.
        unsafe {
            match self.list_for(layout) {
                Some(list) => block.cast::<*mut u8>().write(list.replace(block)),
                None => Heap.dealloc(block, layout),
            }
        }
    }

    #[inline(never)]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller vouches for the block and the size, and no more is copied than both blocks hold.
        unsafe {
            let wanted = Layout::from_size_align_unchecked(size, layout.align());
            match (self.list_for(layout), self.list_for(wanted)) {
                (None, None) => Heap.realloc(block, layout, size),
                (Some(old), Some(new)) if ptr::eq(old, new) => block,
                _ => {
                    let moved = self.alloc(wanted);
                    if !moved.is_null() {
                        ptr::copy_nonoverlapping(block, moved, size.min(layout.size()));
                        self.dealloc(block, layout);
                    }
                    moved
                }
            }
        }
    }
}
