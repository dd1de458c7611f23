use std::io::Read;

use super::*;
use crate::Result;

fn read(text: impl AsRef<[u8]>) -> Result<Rows> {
    let table = Table::new(text.as_ref())?;
    let columns =
        ["x", "y", "value"].map(|name| table.find(name).unwrap_or_else(|| panic!("{:?}", table.names())));
    table.numbers(&columns)
}

#[test]
fn every_way_of_saving_a_table_reads_the_same() {
    let clean = "x,y,value\n1.5,2,1234.5\n3,-4.25,6\n";
    let utf16: Vec<u8> = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        clean,
        "\u{feff}X , Y , Value \r\n1.5, 2, 1234.5\r\n\r\n  \r\n3, -4.25, 6",
        "x,y,value\r1.5,2,1234.5\r3,-4.25,6\r",
        "sep=;\nx;y;value;\n1,5;2;1.234,5;\n3;-4,25;6;\n;;;\n",
        "x\ty\tvalue\tsite name\n1.5\t2\t1234.5\tthe old pier\n3\t-4.25\t6\t\n",
        "  x    y\t value \n 1.5   2  1234.5 \n   3 -4.25 6\n",
        "x y value\n1,5 2 1234,5\n3 -4,25 6\n",
        "\"x\", \"y\", \"value\"\n\"1.5\",\"2\",\"1,234.5\"\n\"3\",\"-4.25\",\"6\"\n",
        "Lake survey, x and y in metres,\nBoat,7,\n,,\nx,y,value\nm,m,ppm\n1.5,2,1234.5\n3,-4.25,6\nTotal,,1240.5\n",
        "Position,,Reading\nx,y,value\n1.5,2,1234.5\nx,y,value\n3,-4.25,6\n",
        "# logger 7\n# x y value\n1.5 2 1234.5\n# paused\n3 -4.25 6\n",
        "```csv\n,value,y,x,note\n0,1234.5,2,1.5,\"two\nlines\"\n1,6,-4.25,3,\n```\n",
        "x,y,value,2020,2021,2022,2023\n1.5,2,1234.5,1,1,1,1\n3,-4.25,6,1,1,1,1\n",
    ];
    for text in texts.iter().map(|text| text.as_bytes()).chain([&utf16[..]]) {
        let shown = String::from_utf8_lossy(text);
        let rows = read(text).unwrap_or_else(|error| panic!("{shown}: {error}"));
        assert_eq!(rows.columns, [[1.5, 3.0], [2.0, -4.25], [1234.5, 6.0]], "{shown}");
    }
}

#[test]
fn missing_cells_and_a_cut_last_row_are_nan() {
    let rows = read("x,y,value,site\n1,1,,a\n2,2,NaN,a\n\n3,3,5,a\n4,4,12").unwrap();
    assert_eq!(rows.lines, [2, 3, 5, 6]);
    assert_eq!(
        rows.columns[2].iter().map(|value| value.is_nan()).collect::<Vec<_>>(),
        [true, true, false, true]
    );
}

#[test]
fn a_whole_number_at_the_end_is_cut_only_if_its_line_is() {
    for (line_end, is_cut) in [("", true), ("\n", false), ("\r", false), ("\r\n", false)] {
        let rows = read(format!("x,y,value\n{}3,4,12{line_end}", "1,2,12.5\n".repeat(30))).unwrap();
        assert_eq!(rows.columns[2][30].is_nan(), is_cut, "{line_end:?}");
    }
}

#[test]
fn a_doubtful_table_is_refused_with_its_line() {
    for (text, expected) in [
        ("x,y,value\r\n1,2,3\r\n\r\n4,5,about 6\r\n", "line 4, column value: \"about 6\" is not a number"),
        ("x;y;value\n1;2;1,234\n", "could mean 1.234 or 1234"),
        ("x,y,value\n1,2,3\n1,2,3,5\n4,5,6\n", "line 3 has 4 cells"),
        ("x,y,value,note\n1,2,3,\"open\n4,5,6,b\n", "line 2: a quotation mark"),
        ("", "empty"),
        ("\0\0\0\n", "not a table"),
    ] {
        let message = read(text).unwrap_err().to_string();
        assert!(message.contains(expected), "{text:?}: {message}");
    }
}

#[test]
fn an_endless_line_is_refused() {
    let table = Table::new(b"x,y\n1,2\n".chain(std::io::repeat(b'7'))).unwrap();
    assert!(table.numbers(&[0]).unwrap_err().to_string().contains("longer than 1 MiB"));
}
