//! What must hold for any table and any fence, tried on seeded random ones.

use std::f64::consts::TAU;

use geo::{Contains, Distance, Euclidean, Line, LinesIter, Point, Polygon};
use peakflock_core::{
    Region, Vec2, Zone, Zones, polygon_of,
    random::{Stream, stream},
};
use peakflock_geo::{Frame, Limits, Table};
use rand::{RngExt, seq::IndexedRandom};
use serde_json::json;

/// One way of saving a table.
#[derive(Debug)]
struct Dialect {
    separator: &'static str,
    has_decimal_comma: bool,
    is_quoted: bool,
    line_end: &'static str,
    preamble: &'static str,
    missing: &'static str,
}

impl Dialect {
    fn any(random: &mut Stream) -> Self {
        let separator = *[",", ", ", ";", "\t", " ", "   "].choose(random).unwrap();
        let is_spaced = separator.starts_with(' ');
        Self {
            separator,
            has_decimal_comma: [";", "\t"].contains(&separator) && random.random(),
            is_quoted: !is_spaced && random.random_bool(0.2),
            line_end: ["\n", "\r\n", "\r"].choose(random).unwrap(),
            preamble: ["", "", "# logger 7\n", "Lake survey\n\n", "\u{feff}"].choose(random).unwrap(),
            missing: ["NaN", "NA", if is_spaced { "nan" } else { "" }].choose(random).unwrap(),
        }
    }

    fn cell(&self, number: f64, random: &mut Stream) -> String {
        let text = match number {
            _ if number.is_nan() => self.missing.to_owned(),
            _ if random.random_bool(0.1) => format!("{number:e}"),
            _ => number.to_string(),
        };
        if self.has_decimal_comma { text.replace('.', ",") } else { text }
    }

    fn line(&self, cells: impl Iterator<Item = String>) -> String {
        let cells: Vec<_> =
            cells.map(|cell| if self.is_quoted { format!("\"{cell}\"") } else { cell }).collect();
        cells.join(self.separator) + "\n"
    }
}

#[test]
fn any_table_reads_back_exactly_however_it_was_saved() {
    for seed in 0..2000 {
        let random = &mut stream(seed, "table", &[]);
        let dialect = Dialect::any(random);
        let width = random.random_range(3..7);
        let mut text =
            dialect.preamble.to_owned() + &dialect.line((0..width).map(|column| format!("c{column}")));
        let mut columns = vec![Vec::new(); width];
        let mut lines = Vec::new();
        for _ in 0..random.random_range(2..60) {
            text += if random.random_bool(0.05) { "\n" } else { "" };
            let mut row: Vec<f64> = Vec::new();
            for (index, column) in columns.iter_mut().enumerate() {
                let number = random.random_range(-1.0..1.0) * 10_f64.powi(random.random_range(-6..9));
                let is_missing = index > 1 && random.random_bool(0.05);
                row.push(if is_missing { f64::NAN } else { number });
                column.push(row[index].to_bits());
            }
            text += &dialect.line(row.iter().map(|&number| dialect.cell(number, random)));
            lines.push(text.lines().count() as u64);
        }
        let text = text[..text.len() - random.random_range(0..2)].replace('\n', dialect.line_end);

        let table = Table::new(text.as_bytes()).unwrap();
        let wanted: Option<Vec<_>> = (0..width).map(|column| table.find(&format!("c{column}"))).collect();
        let rows = wanted.map(|wanted| table.numbers(&wanted));
        let Some(Ok(rows)) = rows else { panic!("seed {seed}, {dialect:?}: {rows:?}\n{text}") };
        let bits = |column: &Vec<f64>| column.iter().map(|number| number.to_bits()).collect::<Vec<_>>();
        assert!(rows.columns.iter().map(bits).eq(columns), "seed {seed}, {dialect:?}\n{text}");
        assert_eq!(rows.lines, lines, "seed {seed}, {dialect:?}\n{text}");
    }
}

/// A ring that cannot cross itself, since its corners go once round a point, at between `radius` and twice that.
fn star(centre: Vec2, radius: f64, random: &mut Stream) -> Vec<Vec2> {
    let corners = random.random_range(8..60);
    let turn = if random.random() { TAU } else { -TAU };
    let corner = |index: u32| {
        let angle = turn * (f64::from(index) + random.random_range(0.0..0.9)) / f64::from(corners);
        centre + radius * random.random_range(1.0..2.0) * Vec2::new(angle.cos(), angle.sin())
    };
    let mut ring: Vec<_> = (0..corners).map(corner).collect();
    ring.push(ring[0]);
    ring
}

/// Up to four polygons that may overlap, some with a hole, in a square of side 100 that may be far from the origin.
fn lakes(origin: Vec2, random: &mut Stream) -> Vec<Vec<Vec<Vec2>>> {
    let count = random.random_range(1..5);
    let lake = |_| {
        let centre = origin + Vec2::from_fn(|_, _| random.random_range(30.0..70.0));
        let radius = random.random_range(5.0..15.0);
        let outline = star(centre, radius, random);
        [outline]
            .into_iter()
            .chain(random.random_bool(0.5).then(|| star(centre, radius / 4.0, random)))
            .collect()
    };
    (0..count).map(lake).collect()
}

fn through_a_file(lakes: &[Vec<Vec<Vec2>>]) -> Vec<Zone> {
    let file = tempfile::NamedTempFile::new().unwrap();
    serde_json::to_writer(&file, &json!({"type": "MultiPolygon", "coordinates": lakes})).unwrap();
    let plain = Frame::default();
    Limits::open(Some(file.path()), None, Some(plain.crs())).unwrap().fence(&plain).unwrap()
}

fn anywhere(random: &mut Stream) -> Vec2 {
    *[Vec2::zeros(), Vec2::new(5e5, 6e6), Vec2::repeat(-50.0)].choose(random).unwrap()
}

fn edges(polygons: &[Polygon]) -> impl Iterator<Item = Line> {
    polygons.iter().flat_map(LinesIter::lines_iter)
}

#[test]
fn a_fence_holds_what_any_of_its_polygons_does() {
    let mut inside = 0;
    for seed in 0..200 {
        let random = &mut stream(seed, "fence", &[]);
        let origin = anywhere(random);
        let lakes = lakes(origin, random);
        let polygons: Vec<_> = lakes.iter().map(|rings| polygon_of(rings)).collect();
        let bounds = [origin.x, origin.y, origin.x + 100.0, origin.y + 100.0].into();
        let region = Region { fence: through_a_file(&lakes).into(), ..Region::open(bounds) };
        for _ in 0..200 {
            let point = bounds.at(Vec2::new(random.random(), random.random()));
            let probe = Point::new(point.x, point.y);
            // The union closes hairline gaps.
            if edges(&polygons).all(|edge| Euclidean.distance(&probe, &edge) > 1e-3) {
                let is_inside = polygons.iter().any(|polygon| polygon.contains(&probe));
                assert_eq!(region.is_free(point), is_inside, "seed {seed}, {point:?}");
                inside += usize::from(is_inside);
            }
        }
    }
    assert!(inside > 4000, "{inside}");
}

#[test]
fn the_index_answers_as_a_look_at_every_edge_does() {
    let mut free = 0;
    for seed in 0..200 {
        let random = &mut stream(seed, "paths", &[]);
        let origin = anywhere(random);
        let islands = lakes(origin, random);
        let polygons: Vec<_> = islands.iter().map(|rings| polygon_of(rings)).collect();
        let bounds = [origin.x - 1e3, origin.y - 1e3, origin.x + 1e3, origin.y + 1e3].into();
        let region =
            Region { obstacles: islands.into_iter().map(Zone::Polygon).collect(), ..Region::open(bounds) };
        let shore = region.shore();
        for _ in 0..200 {
            let from = origin + Vec2::from_fn(|_, _| random.random_range(0.0..100.0));
            // Paths along an axis, and those of no length, are the usual ones.
            let to = from
                + Vec2::from_fn(|_, _| random.random_range(-30.0..30.0) * f64::from(random.random_bool(0.7)));
            let path = Line::new((from.x, from.y), (to.x, to.y));
            let clearance =
                edges(&polygons).map(|edge| Euclidean.distance(&path, &edge)).fold(f64::MAX, f64::min);
            let is_free = clearance > 0.0 && !polygons.iter().any(|polygon| polygon.contains(&path.start));
            assert_eq!(region.path_is_free(from, to), is_free, "seed {seed}, {path:?}");
            assert!(shore.is_near(from, to, clearance + 1e-6), "seed {seed}, {path:?}");
            assert!(!shore.is_near(from, to, (clearance - 1e-6).max(0.0)), "seed {seed}, {path:?}");
            assert!(from != to || ((shore.nearest(from) - from).norm() - clearance).abs() < 1e-6);
            free += usize::from(is_free);
        }
    }
    assert!((4000..36_000).contains(&free), "{free}");
}

#[test]
fn no_path_leaves_a_fence_through_a_corner() {
    for seed in 0..200 {
        let random = &mut stream(seed, "corners", &[]);
        let centre = anywhere(random);
        let ring = star(centre, 10.0, random);
        let fence = Zones::from(vec![Zone::Polygon(vec![ring.clone()])]);
        for corner in ring {
            assert!(fence.holds_path(centre, centre.lerp(&corner, 0.999)), "seed {seed}, {corner:?}");
            assert!(!fence.holds_path(centre, centre.lerp(&corner, 2.0)), "seed {seed}, {corner:?}");
        }
    }
}
