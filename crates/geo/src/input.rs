//! The bytes of a file, out of any gzip, and the files that lie beside it.

use std::{
    fs::File,
    io::{self, Cursor, Read},
    path::{Path, PathBuf},
};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

use crate::{Crs, Result, refuse};

/// The most that a gzip file or a workbook may unpack to.
pub(crate) const MAX_UNPACKED_BYTES: u64 = 2 << 30;
const MAX_SIDECAR_BYTES: u64 = 16 << 20;
const GZIP: &[u8] = b"\x1f\x8b";
pub(crate) const ZIP: &[u8] = b"PK\x03\x04";
const UNREAD: [(&[u8], &str); 10] = [
    (GZIP, "compressed with gzip twice; unpack it first"),
    (b"BZh", "compressed with bzip2; unpack it first"),
    (b"\xfd7zXZ", "compressed with xz; unpack it first"),
    (b"\x28\xb5\x2f\xfd", "compressed with zstd; unpack it first"),
    (b"\x04\x22\x4d\x18", "compressed with lz4; unpack it first"),
    (b"7z\xbc\xaf", "a 7z archive; unpack it first"),
    (b"\x0e\x03\x13\x01", "HDF4, which we do not read; convert it to NetCDF or GeoTIFF"),
    (b"GRIB", "GRIB, which we do not read; convert it to NetCDF or GeoTIFF"),
    (b"PAR1\x15", "Parquet, which we do not read; save it as CSV"),
    (b"SQLite format", "a GeoPackage or SQLite database, which we do not read; export it as GeoJSON or CSV"),
];

pub(crate) struct Input<'a> {
    /// The first bytes, which tell the format.
    pub(crate) head: Vec<u8>,
    pub(crate) was_packed: bool,
    rest: Box<dyn Read + 'a>,
}

impl<'a> Input<'a> {
    pub(crate) fn new(bytes: impl Read + 'a) -> Result<Self> {
        let mut input = Self::peek(Box::new(bytes), false)?;
        if input.head.starts_with(GZIP) {
            let unpacked = Gzip(MultiGzDecoder::new(input.stream()).take(MAX_UNPACKED_BYTES));
            input = Self::peek(Box::new(unpacked), true)?;
        }
        match UNREAD.iter().find(|(magic, _)| input.head.starts_with(magic)) {
            Some((_, cause)) => refuse!("the file is {cause}"),
            None => Ok(input),
        }
    }

    fn peek(mut rest: Box<dyn Read + 'a>, was_packed: bool) -> Result<Self> {
        let mut head = Vec::new();
        rest.by_ref().take(1024).read_to_end(&mut head)?;
        Ok(Self { head, was_packed, rest })
    }

    pub(crate) fn stream(self) -> impl Read + 'a {
        Cursor::new(self.head).chain(self.rest)
    }

    pub(crate) fn whole(self) -> Result<Vec<u8>> {
        whole(self.stream(), MAX_UNPACKED_BYTES)
    }
}

struct Gzip<R>(io::Take<R>);

impl<R: Read> Read for Gzip<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.0.limit() == 0 {
            return Err(io::Error::other("the gzip file unpacks to more than the limit of 2 GiB"));
        }
        self.0
            .read(buffer)
            .map_err(|error| io::Error::other(format!("the gzip file is truncated or damaged: {error}")))
    }
}

pub(crate) fn whole(bytes: impl Read, limit: u64) -> Result<Vec<u8>> {
    let mut all = Vec::new();
    if bytes.take(limit + 1).read_to_end(&mut all)? as u64 > limit {
        refuse!("the file is larger than the limit of {} MiB", limit >> 20);
    }
    Ok(all)
}

/// The text of a file as valid UTF-8, with its byte-order mark obeyed and dropped.
pub(crate) fn decoded(bytes: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().encoding(Some(encoding_rs::UTF_8)).bom_override(true).build(bytes)
}

pub(crate) fn text_of(bytes: impl Read, limit: u64) -> Result<String> {
    Ok(io::read_to_string(decoded(&whole(bytes, limit)?[..]))?)
}

/// The files beside one, in which GIS tools keep what its format has no room for.
#[derive(Clone, Copy)]
pub(crate) struct Sidecars<'a>(pub(crate) Option<&'a Path>);

impl Sidecars<'_> {
    /// The file that has this ending after the whole name, or in place of its last part.
    pub(crate) fn find(self, ending: &str) -> Option<PathBuf> {
        let path = self.0?;
        let path =
            if path.extension().is_some_and(|last| last == "gz") { &path.with_extension("") } else { path };
        let endings = [ending.to_owned(), ending.to_uppercase()].into_iter();
        let mut paths =
            endings.flat_map(|ending| [path.with_added_extension(&ending), path.with_extension(&ending)]);
        paths.find(|path| path.is_file())
    }

    pub(crate) fn read<T>(self, ending: &str, parse: impl FnOnce(&str) -> Result<T>) -> Result<Option<T>> {
        let Some(path) = self.find(ending) else { return Ok(None) };
        let read = || {
            let text = text_of(File::open(&path)?, MAX_SIDECAR_BYTES)?;
            (!text.trim().is_empty()).then(|| parse(&text)).transpose()
        };
        read().map_err(|error| error.at(path.display()))
    }

    pub(crate) fn crs(self) -> Result<Option<Crs>> {
        self.read("prj", str::parse)
    }
}
