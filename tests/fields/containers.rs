//! Files that wrap a table or a map.

use std::{fs, io::Write};

use flate2::{Compression, write::GzEncoder};

use crate::{
    assert_at, assert_mentions, folder_with,
    support::{refusal, summary},
    survey::{HEADER, Reading, assert_rows, log, read, refused},
};

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn gzip_makes_no_difference() {
    let packed = gzip(log(HEADER, Reading::line).as_bytes());
    assert_rows(&read(packed.clone()), [1.0; 2], |_| true);
    assert_mentions(&refused(&packed[..packed.len() / 2]), &["gzip", "truncated"]);
    assert_mentions(&refused(gzip(&packed)), &["gzip twice"]);

    let folder = folder_with(&[]);
    for name in ["utm.tif", "sidecars.tif", "globe.nc"] {
        let bytes = fs::read(folder.path().join(name)).unwrap();
        fs::write(folder.path().join(format!("{name}.gz")), gzip(&bytes)).unwrap();
        let [plain, packed] =
            ["", ".gz"].map(|ending| summary(folder.path(), &format!("inspect {name}{ending}")));
        assert_eq!(plain, packed);
    }
}

#[test]
fn a_workbook_and_a_trajectory_are_logs() {
    let folder = folder_with(&[]);
    for name in ["log.xlsx", "track.nc"] {
        let found = summary(folder.path(), &format!("inspect {name}"));
        assert_at(&found["max"], [9.01, 52.005], 1e-9);
        let [first, last] = ["first", "last"].map(|end| found["time"][end].as_f64().unwrap());
        assert_eq!(last - first, 190.0);
        assert_eq!(summary(folder.path(), &format!("map {name}"))["readings"], 20);
    }
}

#[test]
fn a_compression_or_an_encoding_that_is_not_read_is_named() {
    let folder = folder_with(&[]);
    for (name, cause) in [("lzma.tif", "LZMA"), ("zstd.nc", "zstd"), ("zone.zip", "zip archive")] {
        let message = refusal(folder.path(), &format!("inspect {name}"));
        assert!(message.contains(cause) && !message.contains("truncated"), "{message}");
    }
    assert_mentions(&refused(b"BZh91AY&SY"), &["bzip2"]);
    assert_mentions(&refused(b"x,y,Chl (\xb5g/L)\n1,2,3\n"), &["UTF-8"]);
}
