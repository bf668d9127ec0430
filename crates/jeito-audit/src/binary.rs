//! Files that are not text.

use jeito_core::digest;

use crate::scan::Scan;
use crate::text::is_among;
use crate::{Confidence, Kind, Severity, rules};

const MEDIA: &str = "png jpg jpeg gif webp ico bmp avif pdf ttf otf woff woff2 mp3 mp4 m4a mov wav ogg webm";
const MEDIA_STARTS: &[&[u8]] = &[
    b"\x89PNG", b"GIF8", b"RIFF", b"%PDF", b"wOF", b"OTTO", b"ID3", b"OggS", b"BM", b"\0", b"\xff", b"\x1aE",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Binary {
    Program,
    Archive,
    /// A picture, font, recording or PDF whose name and first bytes agree.
    Media,
    Other,
}

impl Binary {
    /// `None` for text. A shell runs a script in spite of stray zero bytes, so those alone do not hide one.
    pub(crate) fn of(bytes: &[u8], extension: &str, is_named_as_text: bool) -> Option<Self> {
        let start = &bytes[..bytes.len().min(8192)];
        let text = crate::text::decode(start);
        let controls = text.bytes().filter(|byte| matches!(byte, 0..=8 | 14..=26 | 28..=31)).count();
        let is_media = MEDIA_STARTS.iter().any(|magic| start.starts_with(magic));
        match start {
            [0x7f, b'E', b'L', b'F', ..]
            | [0xcf | 0xce, 0xfa, 0xed, 0xfe, ..]
            | [0xca, 0xfe, 0xba, 0xbe, ..]
            | [0, b'a', b's', b'm', ..] => Some(Self::Program),
            [b'P', b'K', 3, 4, ..]
            | [0x1f, 0x8b, ..]
            | [0xfd, b'7', b'z', ..]
            | [b'7', b'z', 0xbc, ..]
            | [0x28, 0xb5, 0x2f, 0xfd, ..] => Some(Self::Archive),
            _ if is_media && is_among(MEDIA, extension) => Some(Self::Media),
            _ if controls == 0 || is_named_as_text || start.starts_with(b"#!") => None,
            _ if start.starts_with(b"MZ") || matches!(extension, "pyc" | "pyo") => Some(Self::Program),
            _ => (text.contains('\0') || controls * 20 > text.len()).then_some(Self::Other),
        }
    }

    pub(crate) fn report(self, scan: &mut Scan, bytes: &[u8], extension: &str) {
        let what = match self {
            Self::Program => "a compiled program",
            Self::Archive => "an archive",
            Self::Media => "a picture, font, recording or PDF",
            Self::Other => "binary data",
        };
        scan.unread(&format!("it is {what}"));
        if self != Self::Media {
            scan.power(Kind::Binary, &digest(bytes), false, &format!("{what} of {} bytes", bytes.len()));
        }
        if self == Self::Program {
            let is_disguised = is_among(MEDIA, extension) || is_among("md txt json csv yaml yml", extension);
            let (severity, name) = if is_disguised {
                (Severity::High, " under the name of a document")
            } else {
                (Severity::Medium, "")
            };
            let message =
                format!("this is a compiled program{name} ({})", crate::text::head(&digest(bytes), 23));
            scan.flag(&rules::OPAQUE_PROGRAM, severity, Confidence::High, &message);
        }
    }
}
