//! One model's vectors, by the hash of their text, so that an edit costs only the passages that it changes.
//!
//! The file is a row of records, to which any process may add. A record is the 64-bit hash, a 32-bit
//! scale, one signed byte for each dimension, and four bytes of the BLAKE3 hash of all that.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;

use holdall_base::Stamp;
use holdall_tree::replace_file;

const HEAD: usize = 12;
const CHECK: usize = 4;

#[derive(Default)]
pub(crate) struct Vectors {
    /// The file's bytes, and which file that was.
    bytes: Vec<u8>,
    identity: (u64, u64),
    record_bytes: usize,
    /// Where each sound record starts.
    starts: HashMap<u64, usize>,
}

impl Vectors {
    /// Takes in what has been added. What cannot be read is missing, and will be made again.
    pub(crate) fn load(&mut self, path: &Path, dimensions: usize) {
        let opened = File::open(path).and_then(|file| Ok((Stamp::of(&file.metadata()?), file)));
        let (identity, size) = opened.as_ref().map_or(((0, 0), 0), |it| (it.0.identity, it.0.size));
        let record_bytes = HEAD + dimensions + CHECK;
        if (identity, record_bytes) != (self.identity, self.record_bytes)
            || size < self.bytes.len() as u64
        {
            *self = Self { identity, record_bytes, ..Self::default() };
        }
        let known = self.bytes.len();
        let _ = opened.and_then(|(_, mut file)| {
            file.seek(SeekFrom::Start(known as u64))?;
            file.read_to_end(&mut self.bytes)
        });
        self.bytes.truncate(self.bytes.len() / record_bytes * record_bytes);
        for start in (known..self.bytes.len()).step_by(record_bytes) {
            let (body, check) = self.bytes[start..][..record_bytes].split_at(record_bytes - CHECK);
            if blake3::hash(body).as_bytes().starts_with(check) {
                self.starts.insert(u64::from_le_bytes(body.as_chunks().0[0]), start);
            }
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.starts.len()
    }

    pub(crate) fn has(&self, hash: u64) -> bool {
        self.starts.contains_key(&hash)
    }

    /// `other` has a length of 1, as every stored vector does.
    pub(crate) fn cosine(&self, hash: u64, other: &[f32]) -> Option<f32> {
        let record = &self.bytes[*self.starts.get(&hash)?..][..self.record_bytes - CHECK];
        // Several sums at once, which the compiler can make one instruction.
        let mut sums = [0.0; 16];
        for (ours, theirs) in record[HEAD..].chunks(16).zip(other.chunks(16)) {
            for ((sum, ours), theirs) in sums.iter_mut().zip(ours).zip(theirs) {
                *sum += f32::from(ours.cast_signed()) * theirs;
            }
        }
        Some(sums.iter().sum::<f32>() * f32::from_le_bytes(record.as_chunks().0[2]))
    }

    /// The caller holds the lock.
    pub(crate) fn append(
        &mut self,
        path: &Path,
        made: impl Iterator<Item = (u64, Vec<f32>)>,
    ) -> io::Result<()> {
        let mut file = File::options().append(true).create(true).open(path)?;
        // A process that was killed may have left part of a record.
        let record_bytes = self.record_bytes as u64;
        file.set_len(file.metadata()?.len() / record_bytes * record_bytes)?;
        for (hash, vector) in made {
            let scale =
                vector.iter().fold(f32::MIN_POSITIVE, |most, it| most.max(it.abs())) / 127.0;
            let mut record = [&hash.to_le_bytes()[..], &scale.to_le_bytes()].concat();
            record.extend(vector.iter().map(|it| ((it / scale).round() as i8).cast_unsigned()));
            record.extend_from_slice(&blake3::hash(&record).as_bytes()[..CHECK]);
            file.write_all(&record)?;
        }
        self.load(path, self.record_bytes - HEAD - CHECK);
        Ok(())
    }

    /// The caller holds the lock.
    pub(crate) fn keep_only(&mut self, path: &Path, hashes: HashSet<u64>) -> io::Result<()> {
        let mut starts = hashes.iter().filter_map(|hash| self.starts.get(hash));
        replace_file(path, |file| {
            starts.try_for_each(|&it| file.write_all(&self.bytes[it..][..self.record_bytes]))
        })?;
        self.load(path, self.record_bytes - HEAD - CHECK);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn damage_costs_only_the_records_that_it_touches() {
        let folder = tempfile::tempdir().unwrap();
        let (path, mut vectors) = (folder.path().join("vectors"), Vectors::default());
        vectors.load(&path, 2);
        vectors.append(&path, (1..=3).map(|hash| (hash, vec![0.6, -0.8]))).unwrap();
        let mut bytes = std::fs::read(&path).unwrap();
        bytes[HEAD] ^= 1;
        bytes.pop();
        std::fs::write(&path, bytes).unwrap();

        let mut vectors = Vectors::default();
        vectors.load(&path, 2);
        vectors.append(&path, [(4, vec![0.0, 1.0])].into_iter()).unwrap();
        let cosines = [1, 2, 3, 4]
            .map(|hash| vectors.cosine(hash, &[0.0, 1.0]).map(|it| (it * 100.0).round()));
        assert_eq!(cosines, [None, Some(-80.0), None, Some(100.0)]);
    }
}
