//! Images of large code on huge pages, which all paused copies that map the same file share.
//!
//! A fork does not inherit the page tables of a mapped file, so it faults in hundreds of pieces of libLLVM and unmaps
//! them again. From an image it takes one fault for each 2 MiB. An image is made once enough commands are to use its code,
//! whichever tools they are.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io;
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError, Weak};

use rustix::fs::{MemfdFlags, SealFlags};

use super::demand::{Demand, Progress};
use super::libraries::Stamp;
use super::maps::Mapping;
use crate::protocol::HUGE_PAGE;

/// How many commands repay the making of an image.
const COST: u64 = 150;
/// How many bytes of one tool may have images.
const BUDGET: usize = 256 << 20;

pub(super) fn has_huge_pages() -> bool {
    static SETTING: LazyLock<bool> = LazyLock::new(|| {
        fs::read_to_string("/sys/kernel/mm/transparent_hugepage/enabled").is_ok_and(|text| !text.contains("[never]"))
    });
    *SETTING
}

/// An image lives as long as a paused copy has its code.
#[derive(Default)]
pub(super) struct Images(Mutex<HashMap<Source, Weak<Image>>>);

/// A stretch of a file, as the file is now.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Source {
    path: PathBuf,
    stamp: Stamp,
    bytes: Range<u64>,
}

struct Image {
    source: Source,
    demand: Demand,
    is_begun: AtomicBool,
    /// Not set while it is being made. `None` if the system cannot make it.
    file: OnceLock<Option<File>>,
}

/// Where one paused copy has the code of an image.
pub(super) struct Code {
    pub addresses: Range<usize>,
    pub is_executable: bool,
    image: Arc<Image>,
}

impl Images {
    /// The parts of `mappings` that are worth an image: the code and constants of the files with the most code.
    pub fn find(&self, mappings: &[Mapping], progress: &Progress) -> Vec<Code> {
        let code = || mappings.iter().filter(|it| it.is_executable && it.path.is_some());
        let most = code().map(|it| it.addresses.len()).max().unwrap_or(0);
        // Tools link to libraries, such as Z3, that they hardly ever enter.
        let is_main = |mapping: &&Mapping| code().any(|it| it.path == mapping.path && it.addresses.len() >= most / 4);
        let mut images = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        images.retain(|_, image| image.strong_count() > 0);
        let mut budget = BUDGET;
        let mut choose = |mapping: &Mapping| {
            let Range { start, end } = mapping.addresses;
            let addresses = start.next_multiple_of(HUGE_PAGE)..end / HUGE_PAGE * HUGE_PAGE;
            let path = mapping.path.clone().filter(|_| mapping.is_as_in_file && !addresses.is_empty())?;
            let file = path.metadata().ok().filter(|file| file.ino() == mapping.inode)?;
            budget = budget.checked_sub(addresses.len())?;
            let offset = mapping.offset + (addresses.start - start) as u64;
            let source = Source { path, stamp: Stamp::from(&file), bytes: offset..offset + addresses.len() as u64 };
            let image = images.get(&source).and_then(Weak::upgrade).unwrap_or_else(|| {
                let (demand, is_begun) = (Demand::new(progress), AtomicBool::new(false));
                let image = Arc::new(Image { source: source.clone(), demand, is_begun, file: OnceLock::new() });
                images.insert(source, Arc::downgrade(&image));
                image
            });
            Some(Code { addresses, is_executable: mapping.is_executable, image })
        };
        mappings.iter().filter(is_main).filter_map(&mut choose).collect()
    }
}

impl Code {
    /// Counts a command, and returns the image if there is one. While one thread makes it, the others go on without it.
    pub fn image_for_command(&self, progress: &Progress) -> Option<&File> {
        let Image { source, demand, is_begun, file } = &*self.image;
        if demand.add_use(progress, COST) && !is_begun.swap(true, Ordering::Relaxed) {
            file.get_or_init(|| source.copy().ok());
        }
        file.get()?.as_ref()
    }
}

impl Source {
    /// Fails unless all of the copy is on huge pages.
    fn copy(&self) -> io::Result<File> {
        let (source, length) = (File::open(&self.path)?, self.bytes.end - self.bytes.start);
        let image = File::from(rustix::fs::memfd_create("rir-code", MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING)?);
        image.set_len(length)?;
        let mut buffer = vec![0; HUGE_PAGE];
        for at in (0..length).step_by(HUGE_PAGE) {
            // The kernel makes a huge page only where there is a small one.
            image.write_all_at(&[0], at)?;
            collapse(&image, at)?;
            source.read_exact_at(&mut buffer, self.bytes.start + at)?;
            image.write_all_at(&buffer, at)?;
        }
        rustix::fs::fcntl_add_seals(&image, SealFlags::WRITE | SealFlags::SHRINK | SealFlags::GROW)?;
        let is_unchanged = Stamp::from(&source.metadata()?) == self.stamp;
        if is_unchanged { Ok(image) } else { Err(io::Error::other("the file has changed")) }
    }
}

/// Puts the 2 MiB of `file` that start at `offset` on a huge page. It needs Linux 6.1.
fn collapse(file: &File, offset: u64) -> io::Result<()> {
    const MADV_COLLAPSE: libc::c_int = 25;
    let (room, private) = (2 * HUGE_PAGE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
    // SAFETY: all calls concern an area that is reserved here, is never read, and is given back.
    unsafe {
        let area = libc::mmap(std::ptr::null_mut(), room, libc::PROT_NONE, private, -1, 0);
        if area == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        let (page, shared) = (area.map_addr(|at| at.next_multiple_of(HUGE_PAGE)), libc::MAP_SHARED | libc::MAP_FIXED);
        let is_done = libc::mmap(page, HUGE_PAGE, libc::PROT_READ, shared, file.as_raw_fd(), offset as _) == page
            && libc::madvise(page, HUGE_PAGE, MADV_COLLAPSE) == 0;
        let result = if is_done { Ok(()) } else { Err(io::Error::last_os_error()) };
        libc::munmap(area, room);
        result
    }
}
