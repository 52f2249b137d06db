//! Stops a library that asks for more memory than the limit, on a stranger's say-so.
//!
//! Our readers reserve memory before they take it. A library that inflates a PDF's stream or a
//! Parquet page does not ask, and a failed allocation cannot unwind, so this ends the process.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::Exit;
use retally_base::error;

/// A low `--max-memory` is meant for tables, and must not refuse a PDF for its pictures.
const ALWAYS_ALLOWED: u64 = 256 << 20;

const REFUSAL: &str = "error: a file unpacks to more than the memory limit\n\
                       help: if it is sound, raise the limit with --max-memory\n";

static LARGEST_BLOCK: AtomicU64 = AtomicU64::new(u64::MAX);

#[global_allocator]
static ALLOCATOR: Backstop = Backstop;

struct Backstop;

pub fn arm(max_memory: u64) {
    LARGEST_BLOCK.store(max_memory.max(ALWAYS_ALLOWED), Relaxed);
}

#[inline]
fn check(bytes: usize) {
    if bytes as u64 > LARGEST_BLOCK.load(Relaxed) && error::is_contained() {
        // SAFETY: the pointer and length are a constant's, and neither call allocates. Every
        // write of ours is atomic, so ending here is no worse than being killed.
        unsafe {
            libc::write(libc::STDERR_FILENO, REFUSAL.as_ptr().cast(), REFUSAL.len());
            libc::_exit(Exit::CouldNotRun as i32);
        }
    }
}

// SAFETY: each method hands its arguments to the system's allocator unchanged.
unsafe impl GlobalAlloc for Backstop {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        check(layout.size());
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        check(layout.size());
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, bytes: usize) -> *mut u8 {
        check(bytes);
        unsafe { System.realloc(block, layout, bytes) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { System.dealloc(block, layout) }
    }
}
