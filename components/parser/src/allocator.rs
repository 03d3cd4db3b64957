//! A parse makes and frees millions of small blocks, for which the usual allocator is slow.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ptr;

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
}

// SAFETY: a small block is cut from a chunk that is never freed, and is either in use or on the list of its size.
unsafe impl GlobalAlloc for SmallBlocks {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: neither the caller's layout nor a chunk's is empty.
        let from_the_system = |layout| unsafe { System.alloc(layout) };
        let Some(list) = self.list_for(layout) else { return from_the_system(layout) };
        if !list.get().is_null() {
            // SAFETY: `dealloc` wrote an address there.
            return list.replace(unsafe { list.get().cast::<*mut u8>().read() });
        }
        let size = layout.size().next_multiple_of(STEP);
        let (start, length) = Some(self.unused.get())
            .filter(|it| it.1 >= size)
            .unwrap_or_else(|| (from_the_system(CHUNK), CHUNK.size()));
        if !start.is_null() {
            self.unused.set((start.wrapping_add(size), length - size));
        }
        start
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the layout tells where the block came from, and a small one has room for an address.
        unsafe {
            match self.list_for(layout) {
                Some(list) => block.cast::<*mut u8>().write(list.replace(block)),
                None => System.dealloc(block, layout),
            }
        }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller vouches for the block and the size, and no more is copied than both blocks hold.
        unsafe {
            let wanted = Layout::from_size_align_unchecked(size, layout.align());
            match (self.list_for(layout), self.list_for(wanted)) {
                (None, None) => System.realloc(block, layout, size),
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
