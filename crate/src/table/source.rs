//! A file that is read piece by piece, so that it never has to fit in memory.

use std::io::{Read, Seek, SeekFrom};

use zip::ZipArchive;

use crate::{Error, Result};

pub const MAX_BYTES: u64 = 1 << 30;

pub trait File: Read + Seek {}
impl<T: Read + Seek> File for T {}

pub struct Source<'a> {
    file: &'a mut dyn File,
    pub size: u64,
}

pub fn unreadable(error: impl std::fmt::Display) -> Error {
    Error::input(format!("The file could not be read ({error}). It may be damaged or cut short."))
}

/// The start of other kinds of file that are taken for tables, and what to do with each.
const STRANGERS: [(&[u8], &str); 9] = [
    (b"\xD0\xCF\x11\xE0", "an old .xls workbook, or one with a password"),
    (b"\x1F\x8B", "compressed with gzip"),
    (b"PAR1", "a Parquet file"),
    (b"ARROW1", "an Arrow file"),
    (b"%PDF", "a PDF"),
    (b"version https://git-lfs", "a Git LFS pointer, not the table itself"),
    (b"<", "a web page or XML"),
    (b"{", "JSON"),
    (b"[{", "JSON"),
];

impl<'a> Source<'a> {
    pub fn new(file: &'a mut dyn File) -> Result<Self> {
        let size = file.seek(SeekFrom::End(0)).map_err(unreadable)?;
        if size > MAX_BYTES {
            return Err(too_large());
        }
        Ok(Self { file, size })
    }

    pub fn rewound(&mut self) -> Result<&mut dyn File> {
        self.file.rewind().map_err(unreadable)?;
        Ok(self.file)
    }

    /// Refuses a file that is neither a zip nor text.
    pub fn is_zip(&mut self) -> Result<bool> {
        let mut start = Vec::new();
        self.rewound()?.take(32).read_to_end(&mut start).map_err(unreadable)?;
        match STRANGERS.iter().find(|(magic, _)| start.starts_with(magic)) {
            Some((_, what)) => Err(Error::unsupported(format!(
                "This is {what}. Save the table as CSV or as a plain .xlsx workbook."
            ))),
            None => Ok(start.starts_with(b"PK\x03\x04")),
        }
    }
}

fn too_large() -> Error {
    Error::too_large("The table is over 1 GiB once unpacked. Use a sample of its rows.")
}

/// As the zip's directory states it. The library's own sum is lacking for a zip that was streamed.
pub fn unpacked_size(archive: &mut ZipArchive<impl File>) -> Result<u64> {
    (0..archive.len()).try_fold(0, |sum: u64, index| {
        Ok(sum.saturating_add(archive.by_index_raw(index).map_err(unreadable)?.size()))
    })
}

/// Refuses a workbook that would take more memory than it says, or more than the limit.
pub fn check_workbook(source: &mut Source) -> Result<()> {
    let mut archive = ZipArchive::new(source.rewound()?).map_err(unreadable)?;
    if unpacked_size(&mut archive)? > MAX_BYTES {
        return Err(too_large());
    }
    if archive.index_for_name("xl/workbook.xml").is_none() {
        return Err(Error::unsupported(
            "This zip file is not an .xlsx workbook. Unpack it, or save the table as CSV or .xlsx.",
        ));
    }
    for index in 0..archive.len() {
        let entry = archive.by_index(index).map_err(unreadable)?;
        let size = entry.size();
        let (mut entry, mut start) = (entry.take(size + 1), Vec::new());
        entry.by_ref().take(4096).read_to_end(&mut start).map_err(unreadable)?;
        let rest = std::io::copy(&mut entry, &mut std::io::sink()).map_err(unreadable)?;
        // The reader sets memory aside for as many shared strings as this attribute promises.
        let text = String::from_utf8_lossy(&start);
        let promised = text.split_once("uniqueCount").and_then(|it| it.1.split(['"', '\'']).nth(1));
        let promised = promised.and_then(|count| count.parse::<u64>().ok()).unwrap_or(0);
        if start.len() as u64 + rest > size || promised > size {
            return Err(unreadable("its parts are not the sizes that it states"));
        }
    }
    Ok(())
}
