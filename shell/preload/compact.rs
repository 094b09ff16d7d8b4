//! Moving a tool's code onto huge pages.
//!
//! A fork does not inherit the page tables of a mapped file, so it faults in hundreds of pieces of
//! libLLVM and unmaps them again. It does inherit an anonymous huge page, as a single entry.

use core::ffi::{c_int, c_void};

use crate::sys;

const HUGE_PAGE: usize = 2 << 20;
/// How much memory one paused copy may spend on this.
const BUDGET: usize = 128 << 20;

/// # Safety
/// There is one thread, so nothing changes or unloads the code while it is copied.
pub unsafe fn compact() {
    let mut budget = BUDGET;
    unsafe { sys::dl_iterate_phdr(compact_object, (&raw mut budget).cast()) };
}

/// # Safety
/// `object` comes from `dl_iterate_phdr`, and `budget` points to a `usize`.
unsafe extern "C" fn compact_object(object: *const sys::LoadedObject, _: usize, budget: *mut c_void) -> c_int {
    unsafe {
        let (object, budget) = (&*object, &mut *budget.cast::<usize>());
        for segment in object.segments() {
            let start = (object.base + segment.address).next_multiple_of(HUGE_PAGE);
            let length =
                (object.base + segment.address + segment.file_size).saturating_sub(start) / HUGE_PAGE * HUGE_PAGE;
            let is_code = segment.kind == sys::PT_LOAD && segment.flags & (sys::PF_X | sys::PF_W) == sys::PF_X;
            if is_code && (1..=*budget).contains(&length) {
                if !replace(start, length) {
                    return 1;
                }
                *budget -= length;
            }
        }
    }
    0
}

/// Puts a copy of the range in its place. Changes nothing unless all of the copy is on huge pages,
/// since with small ones forking would be slower than before.
///
/// # Safety
/// The range is mapped, readable code that nothing writes to, and is aligned to huge pages.
unsafe fn replace(start: usize, length: usize) -> bool {
    unsafe {
        let room = length + HUGE_PAGE;
        let area = sys::mmap(0, room, sys::PROT_READ | sys::PROT_WRITE, sys::MAP_PRIVATE_ANONYMOUS, -1, 0);
        let Ok(area) = usize::try_from(area) else { return false };
        let copy = area.next_multiple_of(HUGE_PAGE);
        sys::madvise(copy, length, sys::MADV_HUGEPAGE);
        let is_copied = (0..length).step_by(HUGE_PAGE).all(|at| {
            core::ptr::copy_nonoverlapping((start + at) as *const u8, (copy + at) as *mut u8, HUGE_PAGE);
            sys::madvise(copy + at, HUGE_PAGE, sys::MADV_COLLAPSE) == 0
        });
        let is_replaced = is_copied
            && sys::mprotect(copy, length, sys::PROT_READ | sys::PROT_EXEC) == 0
            && sys::mremap(copy, length, length, sys::MREMAP_MAYMOVE_FIXED, start) >= 0;
        sys::munmap(area, room);
        is_replaced
    }
}
