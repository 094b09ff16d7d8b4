//! What a process has mapped, as `/proc` tells it.

use std::ops::Range;
use std::path::PathBuf;
use std::{fs, io};

use bstr::ByteSlice;

pub(super) struct Mapping {
    pub addresses: Range<usize>,
    pub is_executable: bool,
    /// What it writes there, its forks would see too.
    pub is_shared_and_writable: bool,
    /// It is read-only, and no page of it has been changed, as relocation does.
    pub is_as_in_file: bool,
    pub path: Option<PathBuf>,
    pub inode: u64,
    pub offset: u64,
}

pub(super) fn read(pid: u32) -> io::Result<Vec<Mapping>> {
    let mut mappings: Vec<Mapping> = Vec::new();
    for line in fs::read(format!("/proc/{pid}/smaps"))?.lines() {
        if !line.first().is_some_and(u8::is_ascii_uppercase) {
            mappings.push(heading(line).ok_or(io::ErrorKind::InvalidData)?);
        } else if let Some(changed) = line.strip_prefix(b"Anonymous:").or_else(|| line.strip_prefix(b"Swap:"))
            && let Some(mapping) = mappings.last_mut()
        {
            mapping.is_as_in_file &= changed.trim_ascii() == b"0 kB";
        }
    }
    Ok(mappings)
}

/// Reads `START-END rwxp OFFSET DEVICE INODE PATH`.
fn heading(line: &[u8]) -> Option<Mapping> {
    let mut fields = line.fields().map(|field| field.to_str().unwrap_or_default());
    let (start, end) = fields.next()?.split_once('-')?;
    let [permissions, offset, _, inode] = [fields.next()?, fields.next()?, fields.next()?, fields.next()?];
    let address = |text| usize::from_str_radix(text, 16).ok();
    let path = line.find_byte(b'/').map(|at| &line[at..]).filter(|path| !path.starts_with(b"/memfd:"));
    Some(Mapping {
        addresses: address(start)?..address(end)?,
        is_executable: permissions.contains('x'),
        is_shared_and_writable: permissions.contains('w') && permissions.ends_with('s'),
        is_as_in_file: permissions.starts_with("r-"),
        path: path.map(|path| path.to_path_lossy().into_owned()),
        inode: inode.parse().ok()?,
        offset: u64::from_str_radix(offset, 16).ok()?,
    })
}
