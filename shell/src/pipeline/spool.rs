//! A queue of bytes that moves to a temporary file when it grows large.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

const IN_MEMORY: usize = 8 << 20;
/// An endless writer must fail its test, and not fill the disk.
const ON_DISK: u64 = 4 << 30;

#[derive(Default)]
pub(super) struct Spool {
    memory: Vec<u8>,
    memory_read: usize,
    /// Holds what came after all of `memory`.
    spill: Option<Spill>,
}

struct Spill {
    file: File,
    read: u64,
    written: u64,
}

impl Spool {
    pub fn is_empty(&self) -> bool {
        self.memory.is_empty() && self.spill.is_none()
    }

    pub fn push(&mut self, bytes: &[u8]) -> io::Result<()> {
        let spill = match &mut self.spill {
            Some(spill) => spill,
            None if self.memory.len() + bytes.len() <= IN_MEMORY => {
                self.memory.extend_from_slice(bytes);
                return Ok(());
            }
            None => self.spill.insert(Spill { file: tempfile::tempfile()?, read: 0, written: 0 }),
        };
        if spill.written > ON_DISK {
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, format!("over {} GiB wait for it", ON_DISK >> 30)));
        }
        spill.file.write_all_at(bytes, spill.written)?;
        spill.written += bytes.len() as u64;
        Ok(())
    }

    /// Moves the oldest bytes into `buffer`, and says how many.
    pub fn pop(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if !self.memory.is_empty() {
            let count = io::Read::read(&mut &self.memory[self.memory_read..], buffer)?;
            self.memory_read += count;
            if self.memory_read == self.memory.len() {
                self.memory.clear();
                self.memory_read = 0;
            }
            return Ok(count);
        }
        let Some(spill) = &mut self.spill else { return Ok(0) };
        let count = spill.file.read_at(buffer, spill.read)?;
        spill.read += count as u64;
        if spill.read == spill.written {
            self.spill = None;
        }
        Ok(count)
    }
}
