//! Reads and amends the entries of git's index.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

const HEADER_BYTES: usize = 12;
const SHA1_BYTES: usize = 20;
const SHA256_BYTES: usize = 32;
const LONG_NAME: usize = 0xfff;
const HAS_MORE_FLAGS: usize = 0x4000;

/// What git remembers of `lstat`: two times of two words, device, inode, mode, user, group and size.
pub(super) type Stamp = [u32; 10];
pub(super) const MODIFIED: usize = 2;
pub(super) const DEVICE: usize = 4;
pub(super) const MODE: usize = 6;

pub(super) struct Entry {
    pub(super) name: PathBuf,
    pub(super) stamp: Stamp,
    offset: usize,
}

pub(super) struct Index {
    pub(super) entries: Vec<Entry>,
    /// Whether most entries are in a second file.
    pub(super) is_split: bool,
    hash_bytes: usize,
}

impl Index {
    /// The file does not say which hash it uses, but with the wrong one no name has its stated length.
    pub(super) fn parse(bytes: &[u8]) -> Option<Self> {
        [SHA1_BYTES, SHA256_BYTES].into_iter().find_map(|hash_bytes| Self::parse_with(bytes, hash_bytes))
    }

    fn parse_with(bytes: &[u8], hash_bytes: usize) -> Option<Self> {
        let bytes = &bytes[..bytes.len().checked_sub(hash_bytes)?];
        let word = |at: usize| Some(u32::from_be_bytes(*bytes.get(at..)?.first_chunk()?));
        let version = word(4).filter(|version| bytes.starts_with(b"DIRC") && (2..=4).contains(version))?;
        let (mut entries, mut name, mut offset) = (Vec::new(), Vec::new(), HEADER_BYTES);
        for _ in 0..word(8)? {
            let mut at = offset + size_of::<Stamp>() + hash_bytes;
            let flags = usize::from(u16::from_be_bytes(*bytes.get(at..)?.first_chunk()?));
            at += if flags & HAS_MORE_FLAGS == 0 { 2 } else { 4 };
            // Version 4 gives only how a name differs from the one before.
            let kept = if version == 4 { name.len().checked_sub(varint(bytes, &mut at)?)? } else { 0 };
            let end = at + bytes.get(at..)?.iter().position(|byte| *byte == 0)?;
            name.splice(kept.., bytes[at..end].iter().copied());
            if name.len().min(LONG_NAME) != flags & LONG_NAME || name.len() > 4 * LONG_NAME {
                return None;
            }
            let stamp = std::array::from_fn(|field| word(offset + 4 * field).unwrap_or(0));
            entries.push(Entry { name: OsStr::from_bytes(&name).into(), stamp, offset });
            offset = if version == 4 { end + 1 } else { offset + (end + 1 - offset).next_multiple_of(8) };
        }
        let mut is_split = false;
        while offset < bytes.len() {
            is_split |= bytes[offset..].starts_with(b"link");
            offset += 8 + usize::try_from(word(offset + 4)?).ok()?;
        }
        (offset == bytes.len()).then_some(Self { entries, is_split, hash_bytes })
    }

    /// Rewrites `bytes`, from which this was parsed.
    pub(super) fn restamp(&self, bytes: &mut [u8], new_stamp: impl Fn(&Entry) -> Option<Stamp>) {
        for entry in &self.entries {
            if let Some(stamp) = new_stamp(entry) {
                let stamp = stamp.map(u32::to_be_bytes);
                bytes[entry.offset..][..size_of::<Stamp>()].copy_from_slice(stamp.as_flattened());
            }
        }
        let (body, checksum) = bytes.split_at_mut(bytes.len() - self.hash_bytes);
        // Zeros mean no checksum, but only to git 2.40 and later.
        checksum.fill(0);
        if self.hash_bytes == SHA1_BYTES {
            checksum.copy_from_slice(&sha1_smol::Sha1::from(body).digest().bytes());
        }
    }
}

fn varint(bytes: &[u8], at: &mut usize) -> Option<usize> {
    let mut value = 0_usize;
    loop {
        let byte = *bytes.get(*at)?;
        *at += 1;
        value = value.checked_mul(128)? | usize::from(byte & 0x7f);
        if byte < 0x80 {
            return Some(value);
        }
        value = value.checked_add(1)?;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_index_cut_short_is_refused() {
        let whole = [&b"DIRC\0\0\0\x02\0\0\0\x01"[..], &[0; 60], b"\0\x01a\0", &[0; 20]].concat();
        assert_eq!(Index::parse(&whole).unwrap().entries[0].name, PathBuf::from("a"));
        assert!((0..whole.len()).all(|end| Index::parse(&whole[..end]).is_none()));
    }
}
