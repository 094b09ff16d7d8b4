//! The verdict cache on disk: one sparse file that is a hash table of fixed size.
//!
//! A key picks a bucket of a few slots, and a full bucket overwrites one, so the file cannot grow. Each slot ends in a
//! checksum of its key, its contents and the program that wrote it. A write that was torn by a kill or by another
//! process, damage, and the entry of another build all fail that check and are misses, so nothing needs a lock.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::OnceLock;
use std::{env, io};

use rir_validator::{Verdict, VerdictStore};
use xxhash_rust::xxh3::{Xxh3, xxh3_128};

const SLOT: usize = 256;
const BUCKET: usize = 4096;
/// 32 MiB, for 131,072 verdicts.
const BUCKETS: u128 = 8192;
/// A slot is a tag of its build, a verdict, the length of a reason, that reason, and the checksum.
const HEAD: usize = 6;
const CHECKSUM: usize = 16;

pub struct Cache {
    file: File,
    /// A hash of this program; `None` if it cannot be read.
    build: OnceLock<Option<u128>>,
}

impl Cache {
    /// In `folder`, or else in the user's cache folder. Without a cache all still works, so a failure only warns.
    pub fn open(folder: Option<&Path>) -> Option<Self> {
        let path = folder.map(Into::into).or_else(crate::files::cache_folder)?.join("verdicts");
        let open = || {
            fs::create_dir_all(crate::files::folder_of(&path))?;
            File::options().read(true).write(true).create(true).truncate(false).open(&path)
        };
        let file = open().or_else(|cause| File::open(&path).map_err(|_| cause)).inspect_err(|cause| {
            if folder.is_some() {
                crate::messages::Level::default()
                    .warn(format_args!("cannot keep verdicts in {}: {cause}", path.display()));
            }
        });
        Some(Self { file: file.ok()?, build: OnceLock::new() })
    }

    fn build(&self) -> Option<u128> {
        *self.build.get_or_init(|| {
            // Through /proc it is the running program, even if a new build has taken its name.
            let mut program = File::open("/proc/self/exe").or_else(|_| File::open(env::current_exe()?)).ok()?;
            let mut hash = Xxh3::new();
            io::copy(&mut program, &mut hash).ok().map(|_| hash.digest128())
        })
    }

    /// Where the bucket of `key` is, and what it holds. Past the end of the file that is zeros.
    fn bucket(&self, key: u128) -> (u64, [u8; BUCKET]) {
        let (offset, mut bucket) = ((key % BUCKETS) as u64 * BUCKET as u64, [0; BUCKET]);
        _ = self.file.read_at(&mut bucket, offset);
        (offset, bucket)
    }
}

fn checksum(build: u128, key: u128, slot: &[u8]) -> [u8; CHECKSUM] {
    xxh3_128(&[&build.to_le_bytes(), &key.to_le_bytes(), &slot[..SLOT - CHECKSUM]].concat()).to_le_bytes()
}

impl VerdictStore for Cache {
    fn get(&self, key: u128) -> Option<(Verdict, String)> {
        let (build, (_, bucket)) = (self.build()?, self.bucket(key));
        let slot = bucket.chunks(SLOT).find(|slot| slot.ends_with(&checksum(build, key, slot)))?;
        let reason = std::str::from_utf8(slot[HEAD..].get(..slot[5].into())?).ok()?;
        Some((*Verdict::ALL.get(usize::from(slot[4]))?, reason.to_owned()))
    }

    fn put(&self, key: u128, verdict: Verdict, reason: &str) {
        let Some(build) = self.build().filter(|_| reason.len() <= SLOT - HEAD - CHECKSUM) else { return };
        let (tag, mut slot) = ((build as u32).to_le_bytes(), [0; SLOT]);
        slot[..4].copy_from_slice(&tag);
        (slot[4], slot[5]) =
            (Verdict::ALL.iter().position(|&own| own == verdict).unwrap_or_default() as u8, reason.len() as u8);
        slot[HEAD..][..reason.len()].copy_from_slice(reason.as_bytes());
        let sum = checksum(build, key, &slot);
        slot[SLOT - CHECKSUM..].copy_from_slice(&sum);
        // Take an empty slot, else one of another build, else any. The search starts at a slot that depends on the key,
        // so that two writers seldom take the same.
        let (offset, bucket) = self.bucket(key);
        let places = (0..BUCKET / SLOT).map(|step| (step + (key >> 120) as usize) % (BUCKET / SLOT) * SLOT);
        let place = places.min_by_key(|&at| (bucket[at..at + 4] != [0; 4], bucket[at..at + 4] == tag));
        // A full disk, or a cache that is only readable, costs the next run its time and nothing else.
        _ = self.file.write_all_at(&slot, offset + place.unwrap_or_default() as u64);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn damage_and_other_builds_are_misses() {
        let folder = tempfile::tempdir().unwrap();
        let open = |build| Cache { build: Some(build).into(), ..Cache::open(Some(folder.path())).unwrap() };
        open(1).put(0, Verdict::Unknown, "the budget ran out");
        assert_eq!(open(1).get(0), Some((Verdict::Unknown, "the budget ran out".to_owned())));
        assert_eq!((open(2).get(0), open(1).get(BUCKETS)), (None, None));
        let (path, cache) = (folder.path().join("verdicts"), open(1));
        let whole = fs::read(&path).unwrap();
        for at in 0..whole.len() {
            let mut damaged = whole.clone();
            damaged[at] ^= 3;
            fs::write(&path, damaged).unwrap();
            assert_eq!(cache.get(0), None, "byte {at}");
        }
    }

    #[test]
    fn a_full_bucket_does_not_grow() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache { build: Some(1).into(), ..Cache::open(Some(folder.path())).unwrap() };
        for key in (0..100).map(|step| step * BUCKETS) {
            cache.put(key, Verdict::Proved, "");
            assert_eq!(cache.get(key), Some((Verdict::Proved, String::new())));
        }
        assert_eq!(cache.file.metadata().unwrap().len(), BUCKET as u64);
    }
}
