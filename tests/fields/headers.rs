//! What a header says of positions and times is obeyed.

use crate::{
    assert_mentions, folder_with,
    support::summary,
    survey::{HEADER, Reading, assert_rows, log, read, refused},
};

#[test]
fn times_are_read_however_they_are_named_and_spelt() {
    for (names, form) in [
        ("Time Stamp", "Y-M-DTh:m:sZ"),
        ("UTC", "Y/M/D h:m:s.000+01:00"),
        ("Zeit", "D.M.Y h:m:s"),
        ("time", "M/D/Y h:m:s CET"),
        ("time", "h:m:s D/M/Y"),
        ("time", "Y-M-D_h-m-s"),
        ("timestamp", "YMDhms"),
        ("time", "h:m:s"),
        ("utc", "hms.00"),
        ("date,time", "Y-M-D,hms"),
        ("GPS date (ddmmyy),GPS time", "DM24,hms"),
        ("Date (MM/DD/YYYY),Time (HH:mm:ss),Time (Fract. Sec)", "M/D/Y,h:m:s,0"),
        ("Year,Month,Day,Hour,Minute,Second", "Y,M,D,h,m,s"),
    ] {
        let line = |reading: &Reading| format!("{},{}", reading.time(form), reading.cells()[1..].join(","));
        assert_rows(&read(log(&format!("{names},lat,lon,chl"), line)), [1.0; 2], |_| true);
    }
    for (name, start, per_second) in [
        ("TimeUS", 0.0, 1e6),
        ("epoch_ms", 1.7e12, 1e3),
        ("Elapsed (min)", 0.0, 1.0 / 60.0),
        ("DOY", 31.0, 1.0 / 86_400.0),
        ("date", 45_000.0, 1.0 / 86_400.0),
    ] {
        let line = |reading: &Reading| {
            format!("{},{}", start + per_second * reading.seconds as f64, reading.cells()[1..].join(","))
        };
        assert_rows(&read(log(&format!("{name},lat,lon,chl"), line)), [1.0; 2], |_| true);
    }
}

#[test]
fn two_times_are_an_interval_apart_or_are_refused() {
    let text = |name, [first, second]: [&str; 2]| format!("{name},x,y,chl\n{first},0,0,1\n{second},1,1,2\n");
    for (name, cells, expected) in [
        ("time", ["3", "7.5"], 4.5),
        ("time", ["2024-01-31T23:00:00Z", "2024-02-01 01:30:00.5+01:30"], 3600.5),
        ("time", ["31/01/2024 10:00", "01/02/2024 10:00"], 86_400.0),
        ("time", ["1/31/24 11:00 PM", "2/1/24 12:00 AM"], 3600.0),
        ("time", ["01/02/2024 10:00", "01/02/2024 10:01"], 60.0),
        ("time", ["31.01.2024", "1 Feb 2024"], 86_400.0),
        ("time", ["Wed Jan 31 23:59:00 2024", "Thu Feb 1 00:01:00 2024"], 120.0),
        ("time", ["23:59:50", "00:00:10"], 20.0),
        ("date (DD/MM/YYYY)", ["01/02/2024", "02/02/2024"], 86_400.0),
        ("date (MM/DD/YYYY)", ["01/02/2024", "02/02/2024"], 31.0 * 86_400.0),
    ] {
        let times = read(text(name, cells)).times.unwrap();
        assert_eq!(times[1] - times[0], expected, "{cells:?}");
    }
    assert_mentions(&refused(text("date", ["01/02/2024", "02/02/2024"])), &["day or the month first"]);
    assert_eq!(read(text("sample", ["ST010203", "ST020203"])).times, None);
    for cells in [["5", "2024-01-01"], ["noon", "5"]] {
        assert_eq!(read(text("time", cells)).skipped, 1, "{cells:?}");
    }
}

#[test]
fn inspect_gives_the_dates() {
    let folder = folder_with(&[("log.csv", &log(HEADER, Reading::line))]);
    let dates = &summary(folder.path(), "inspect log.csv")["time"]["dates"];
    assert_eq!(*dates, serde_json::json!(["2024-01-31 23:50:00", "2024-02-01 00:16:36"]));
}

#[test]
fn positions_are_read_however_they_are_written() {
    fn nmea(angle: f64) -> String {
        format!("{:.5}", 100.0 * angle.trunc() + 60.0 * angle.fract())
    }
    type Spelling = fn(f64, f64) -> String;
    let plain: Spelling = |lat, lon| format!("{lat},{lon}");
    let cases: [(&str, Spelling, [f64; 2]); 11] = [
        ("Latitude (°N),Longitude (°W)", plain, [-1.0, 1.0]),
        ("lat_degrees_south,lon_degrees_east", plain, [1.0, -1.0]),
        ("Lat °N,Lon °W", |lat, lon| format!("{lat},-{lon}"), [-1.0, 1.0]),
        ("GPSLat,GPSLon", plain, [1.0, 1.0]),
        ("lat,NS,lon,EW", |lat, lon| format!("{lat},S,{lon},W"), [-1.0, -1.0]),
        ("lat,lat_dir,lon,lon_dir", |lat, lon| format!("{},N,{},W", nmea(lat), nmea(lon)), [-1.0, 1.0]),
        ("lat,lon", |lat, lon| format!("{}S,0{}E", nmea(lat), nmea(lon)), [1.0, -1.0]),
        (
            "lat,lon",
            |lat, lon| format!("N 55 {:.5},W 20 {:.5}", 60.0 * lat.fract(), 60.0 * lon.fract()),
            [-1.0, 1.0],
        ),
        ("lat,lon", |lat, lon| format!("{:.0},{:.0}", lat * 1e7, lon * 1e7), [1.0, 1.0]),
        ("lat_1e6,lon_1e6", |lat, lon| format!("{:.0},{:.0}", lat * 1e6, lon * 1e6), [1.0, 1.0]),
        ("lat (rad),lon (rad)", |lat, lon| format!("{},{}", lat.to_radians(), lon.to_radians()), [1.0, 1.0]),
    ];
    for (names, spelling, signs) in cases {
        let line = |at: &Reading| format!("{},{},{}", at.cells()[0], spelling(at.lat, at.lon), at.chl);
        assert_rows(&read(log(&format!("time,{names},chl"), line)), signs, |_| true);
    }
    assert_rows(&read(log(&format!("{HEADER}\nUTC,deg S,deg W,ug/L"), Reading::line)), [-1.0; 2], |_| true);
    assert_mentions(&refused("lat,lon,chl\n55100000,20100000,1\n"), &["10^7 or 10^6"]);
}

#[test]
fn degrees_and_minutes_may_have_columns_of_their_own() {
    type Spelling = fn(f64) -> String;
    let minutes: Spelling = |angle| format!("{},{:.5}", angle.trunc(), 60.0 * angle.fract());
    let seconds: Spelling = |angle| {
        let minutes = 60.0 * angle.fract();
        format!("{},{},{:.4}", angle.trunc(), minutes.trunc(), 60.0 * minutes.fract())
    };
    for (names, spelling, [before, after], signs) in [
        ("lat_deg,lat_min,lon_deg,lon_min", minutes, ["", ""], [1.0, 1.0]),
        ("Lat,Lat (min),Long,Long (min)", minutes, ["-", ""], [-1.0, 1.0]),
        ("Latitude,Minutes,NS,Longitude,Minutes,EW", minutes, ["", ",N|,W"], [-1.0, 1.0]),
        ("lat deg,lat min (S),lon deg,lon min (E)", minutes, ["", ""], [1.0, -1.0]),
        ("LatD,LatM,LatS,LonD,LonM,LonS", seconds, ["", ""], [1.0, 1.0]),
    ] {
        let (north, east) = after.split_once('|').unwrap_or_default();
        let line = |at: &Reading| {
            let [lat, lon] = [at.lat, at.lon].map(spelling);
            format!("{},{lat}{north},{before}{lon}{east},{}", at.cells()[0], at.chl)
        };
        assert_rows(&read(log(&format!("time,{names},chl"), line)), signs, |_| true);
    }
    let near_zero = read("lat_deg,lat_min,lon_deg,lon_min,chl\n51,30,-0,30,1\n51,30,0,-15,2\n51,75,0,15,3\n");
    assert_eq!(near_zero.positions, [[-0.5, 51.5], [-0.25, 51.5]].map(peakflock_core::Vec2::from));
    let with_least = log(&format!("{HEADER},lat_min,lon_min"), |at| at.line() + ",55,20");
    assert_rows(&read(with_least), [1.0; 2], |_| true);
}

#[test]
fn scale_factors_above_the_header_apply_to_what_is_not_a_marker() {
    let preamble = "14, 1001\nName\nInstitute\nSonde\nMission\n1, 1\n2024, 01, 31, 2024, 02, 01\n1\nUTC, s\n3\n\
                    0.5, 1, 0.25\n-9999, -9999, -9999\n0";
    let samples = read(format!(
        "{preamble}\nUTC, lat, lon, chl\n1, 110, 10, 8\n2, 110, 10.001, -9999\n3, 110.002, 10, 12\n"
    ));
    assert_eq!(samples.values, [2.0, 3.0]);
    assert_eq!(samples.positions[0].y, 55.0);
}

#[test]
fn numbers_above_the_header_are_not_data() {
    for preamble in [
        "Sonde,,,\nMEAN:,55.0,10.0,9.1\nSD:,0.1,0.1,5.1\n,,,",
        "36, 1001\nLake\n1, 1, 1\n2024, 01, 31, 2024, 02, 01",
    ] {
        assert_rows(&read(log(&format!("{preamble}\n{HEADER}"), Reading::line)), [1.0; 2], |_| true);
    }
    assert_eq!(read("Sonde,,\nMEAN:,5,5\nEasting,Northing,chl\n1,2,3\n4,5,6\n").values, [3.0, 6.0]);
    let sea_bird = "* Data File:\n* Latitude = 55 06.0 N\n# name 0 = timeS: Time, Elapsed [seconds]\n\
                    # name 1 = latitude: Latitude [deg]\n# name 2 = longitude: Longitude [deg]\n\
                    # name 3 = chl: Fluorescence [mg/m^3]\n*END*";
    let line = |at: &Reading| format!("  {}  {}", at.seconds, at.cells()[1..].join("   "));
    assert_rows(&read(log(sea_bird, line)), [1.0; 2], |_| true);
}
