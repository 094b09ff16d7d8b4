//! Putting a tool's memory on huge pages.
//!
//! A short command spends much of its time on page faults, and on giving the pages back. One huge page costs about as
//! much as thirty small ones. So code is mapped from an image on huge pages, which the launcher makes, and each fork
//! moves the heap and the larger variables that it inherits onto fresh huge pages, in place of copying them on write.

use core::ffi::{c_int, c_void};
use core::ops::Range;

use crate::protocol::HUGE_PAGE;
use crate::sys;

const PAGE: usize = 4 << 10;
/// How much of the heap lies on huge pages. What is not used costs nothing.
const HEAP_ROOM: c_int = 64 << 20;
/// The most that glibc itself raises its threshold to, for blocks that get a mapping of their own.
const LARGE_BLOCK: c_int = 32 << 20;
/// A fork copies no more of an inherited heap than this.
const MOST_COPIED: usize = 8 << 20;
/// Fewer variables than this are cheaper to copy on write.
const LEAST_VARIABLES: usize = 256 << 10;

static mut HEAP_START: usize = 0;

/// What each fork moves. An empty range stands for nothing.
#[derive(Default)]
pub struct Inherited {
    heap: Range<usize>,
    /// The variables of the object that has the most.
    variables: Range<usize>,
}

/// Makes the heap start on a huge page.
///
/// # Safety
/// There is one thread, and nothing has been allocated.
pub unsafe fn align_heap() {
    // SAFETY: the gap is left unused.
    unsafe {
        let start = sys::sbrk(0);
        let gap = start.next_multiple_of(HUGE_PAGE) - start;
        if sys::sbrk(gap as isize) == start {
            HEAP_START = start + gap;
        }
    }
}

/// Maps `image` over `range`, or changes nothing.
///
/// # Safety
/// `range` is mapped, is never written to, and has the contents of `image`.
pub unsafe fn map_image(image: c_int, range: Range<usize>, protection: c_int) {
    // SAFETY: the new mapping is our own until it takes the place of its equal.
    unsafe {
        if let Ok(at) = usize::try_from(sys::mmap(0, range.len(), protection, sys::MAP_PRIVATE, image, 0))
            && sys::mremap(at, range.len(), range.len(), sys::MREMAP_MAYMOVE_FIXED, range.start) < 0
        {
            sys::munmap(at, range.len());
        }
    }
}

/// Moves the large tables that the dynamic linker has filled in onto huge pages. A fork inherits each of those as a
/// single entry, where it would count and later release five hundred small ones.
///
/// # Safety
/// There is one thread.
pub unsafe fn compact_tables() {
    /// # Safety
    /// `object` comes from `dl_iterate_phdr`, and there is one thread.
    unsafe extern "C" fn compact(object: *const sys::LoadedObject, _: usize, _: *mut c_void) -> c_int {
        // SAFETY: the object is loaded. These pages are private and read-only, and are so again afterwards.
        unsafe {
            let object = &*object;
            let Some(tables) = object.segment(sys::PT_GNU_RELRO) else { return 0 };
            let start = object.base + tables.address;
            let pages = start / PAGE * PAGE..(start + tables.memory_size) / PAGE * PAGE;
            if pages.len() >= HUGE_PAGE / 2 {
                replace(&pages, pages.len(), pages.start % HUGE_PAGE);
                sys::mprotect(pages.start, pages.len(), sys::PROT_READ);
            }
        }
        0
    }
    // SAFETY: the visitor takes no data.
    unsafe { sys::dl_iterate_phdr(compact, core::ptr::null_mut()) };
}

impl Inherited {
    /// # Safety
    /// There is one thread. From here on, this process allocates nothing and only forks.
    pub unsafe fn prepare() -> Self {
        let mut variables = 0..0;
        // SAFETY: the visitor gets the range that it expects. The rest is as the caller promises.
        unsafe {
            sys::dl_iterate_phdr(find_variables, (&raw mut variables).cast());
            let this = Self { heap: grow_heap().unwrap_or_default(), variables };
            // A fork then inherits them cheaply, and reads them without faults.
            this.move_to_huge_pages();
            this
        }
    }

    /// # Safety
    /// This is the process that made `self`, or a fresh fork of it.
    pub unsafe fn move_to_huge_pages(&self) {
        // SAFETY: the heap is whole huge pages, of which the rest is unused. Both ranges are private and writable.
        unsafe {
            replace(&self.heap, self.heap.len().next_multiple_of(HUGE_PAGE), 0);
            replace(&self.variables, self.variables.len(), 0);
        }
    }
}

/// Has glibc's allocator take much room at once, and asks for huge pages there. Returns the part that is in use.
///
/// # Safety
/// There is one thread.
unsafe fn grow_heap() -> Option<Range<usize>> {
    // SAFETY: the new room holds nothing: the block is free again, and the last chunk starts below the old end.
    unsafe {
        let used = HEAP_START..sys::sbrk(0).next_multiple_of(PAGE);
        let is_glibcs =
            core::ptr::eq(sys::dlsym(sys::RTLD_DEFAULT, c"malloc".as_ptr()), sys::__libc_malloc as *const c_void);
        if !is_glibcs || used.start == 0 || used.len() > MOST_COPIED {
            return None;
        }
        sys::mallopt(sys::M_MMAP_THRESHOLD, LARGE_BLOCK);
        sys::mallopt(sys::M_TRIM_THRESHOLD, 2 * HEAP_ROOM);
        sys::mallopt(sys::M_TOP_PAD, HEAP_ROOM);
        sys::__libc_free(sys::__libc_malloc(used.len() + HUGE_PAGE));
        // Also the arenas of other threads would grow by this much.
        sys::mallopt(sys::M_TOP_PAD, 128 << 10);
        let room = used.end.next_multiple_of(HUGE_PAGE)..sys::sbrk(0);
        if room.is_empty() {
            return None;
        }
        // Map the rest afresh, since a range that has had a small page gets no huge one.
        let flags = sys::MAP_PRIVATE_ANONYMOUS | sys::MAP_FIXED;
        if sys::mmap(room.start, room.len(), sys::PROT_READ | sys::PROT_WRITE, flags, -1, 0) < 0 {
            sys::_exit(0);
        }
        sys::madvise(room.start, room.len(), sys::MADV_HUGEPAGE);
        Some(used)
    }
}

/// # Safety
/// `object` comes from `dl_iterate_phdr`, and `most` points to a range.
unsafe extern "C" fn find_variables(object: *const sys::LoadedObject, _: usize, most: *mut c_void) -> c_int {
    // SAFETY: as the caller promises.
    let (object, most) = unsafe { (&*object, &mut *most.cast::<Range<usize>>()) };
    for variables in object.variables() {
        let pages = variables.start / PAGE * PAGE..variables.end.next_multiple_of(PAGE);
        if (LEAST_VARIABLES.max(most.len())..=HUGE_PAGE).contains(&pages.len()) {
            *most = pages;
        }
    }
    0
}

/// Puts `length` bytes of fresh huge pages in the place of `used`, with its contents. They start at `offset` in the first
/// page. If that fails, nothing changes.
///
/// # Safety
/// That much is mapped and private from the start of `used`, and only `used` holds anything. There is one thread.
unsafe fn replace(used: &Range<usize>, length: usize, offset: usize) {
    if used.is_empty() {
        return;
    }
    // SAFETY: the area is our own. Nothing writes to `used` between the copy and the move.
    unsafe {
        let room = (offset + length).next_multiple_of(HUGE_PAGE) + HUGE_PAGE;
        let area = sys::mmap(0, room, sys::PROT_READ | sys::PROT_WRITE, sys::MAP_PRIVATE_ANONYMOUS, -1, 0);
        let Ok(area) = usize::try_from(area) else { return };
        let copy = area.next_multiple_of(HUGE_PAGE) + offset;
        sys::madvise(area, room, sys::MADV_HUGEPAGE);
        core::ptr::copy_nonoverlapping(used.start as *const u8, copy as *mut u8, used.len());
        sys::mremap(copy, length, length, sys::MREMAP_MAYMOVE_FIXED, used.start);
        sys::munmap(area, room);
    }
}
