//! GeoJSON, KML, shapefiles and QGroundControl plans, told apart by their content.

use std::{fs::File, io::Cursor, path::Path};

use geojson::{GeoJson, Geometry, GeometryValue, Position};
use peakflock_core::Vec2;
use serde::Deserialize;
use serde_json::Value;
use shapefile::{Shape, ShapeReader, record::traits::HasXY};

use super::drawing::{Drawing, Rings, no_area};
use crate::{
    Crs, Input, Result, Sidecars, because, circle_ring,
    input::{ZIP, text_of},
    refuse, whole,
};

const MAX_BYTES: u64 = 64 << 20;
const MAX_DEPTH: usize = 40;
const SHAPEFILE: &[u8] = b"\0\0\x27\x0a";

pub(super) fn read(path: &Path) -> Result<Drawing> {
    let bytes = whole(Input::new(File::open(path)?)?.stream(), MAX_BYTES)?;
    if bytes.starts_with(ZIP) {
        return archive(&bytes);
    }
    if bytes.starts_with(SHAPEFILE) {
        return shapefile(&bytes, Sidecars(Some(path)).crs()?);
    }
    let text = text_of(&bytes[..], MAX_BYTES)?;
    if text.trim_start().starts_with('<') {
        return kml(text.trim_start());
    }
    let document: Value = serde_json::from_str(&text)
        .map_err(because("this is not valid GeoJSON, KML, a shapefile or a plan"))?;
    if document["fileType"] == "Plan" { plan(&document["geoFence"]) } else { geojson(document) }
}

/// A KMZ file, or a zipped shapefile.
fn archive(bytes: &[u8]) -> Result<Drawing> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).map_err(because("cannot read the archive"))?;
    let names: Vec<_> =
        archive.file_names().flatten().filter(|name| !name.contains("__MACOSX")).map(String::from).collect();
    let ending = |any: &[&str]| -> Vec<_> {
        names.iter().filter(|name| any.iter().any(|ending| name.to_lowercase().ends_with(ending))).collect()
    };
    let mut text_or_bytes =
        |name: &str| whole(archive.by_name(name).map_err(because("cannot read the archive"))?, MAX_BYTES);
    let [name] = ending(&[".kml", ".shp"])[..] else {
        refuse!(
            "an archive must hold exactly one KML file or shapefile; unpack it, and name the one that you mean"
        )
    };
    let bytes = text_or_bytes(name)?;
    if !bytes.starts_with(SHAPEFILE) {
        return kml(text_of(&bytes[..], MAX_BYTES)?.trim_start());
    }
    let prj = ending(&[".prj"]).first().map(|name| text_of(&text_or_bytes(name)?[..], MAX_BYTES)?.parse());
    shapefile(&bytes, prj.transpose()?)
}

fn geojson(document: Value) -> Result<Drawing> {
    let stated = &document["crs"]["properties"];
    let name = stated["name"].as_str().map(String::from).or(stated.get("code").map(Value::to_string));
    let mut drawing = Drawing { crs: name.map(|name| name.parse()).transpose()?, ..Drawing::default() };
    let geometries = match serde_json::from_value(document).map_err(because("this is not valid GeoJSON"))? {
        GeoJson::Geometry(geometry) => vec![geometry],
        GeoJson::Feature(feature) => Vec::from_iter(feature.geometry),
        GeoJson::FeatureCollection(all) => all.features.into_iter().filter_map(|one| one.geometry).collect(),
    };
    add_geometries(&mut drawing, geometries).map(|()| drawing)
}

fn add_geometries(drawing: &mut Drawing, geometries: Vec<Geometry>) -> Result<()> {
    let point = |at: &Position| if at.len() < 2 { Vec2::repeat(f64::NAN) } else { Vec2::new(at[0], at[1]) };
    let ring = |ring: &Vec<Position>| ring.iter().map(point).collect();
    let rings = |rings: &Vec<Vec<Position>>| rings.iter().map(ring).collect();
    for geometry in geometries {
        match geometry.value {
            GeometryValue::Polygon { coordinates } => drawing.polygons.push(rings(&coordinates)),
            GeometryValue::MultiPolygon { coordinates } => {
                drawing.polygons.extend(coordinates.iter().map(rings))
            }
            GeometryValue::LineString { coordinates } => drawing.add_lines(vec![ring(&coordinates)])?,
            GeometryValue::MultiLineString { coordinates } => drawing.add_lines(rings(&coordinates))?,
            GeometryValue::GeometryCollection { geometries } => add_geometries(drawing, geometries)?,
            other => return no_area(other.type_name()),
        }
    }
    Ok(())
}

fn kml(text: &str) -> Result<Drawing> {
    let document = roxmltree::Document::parse(text).map_err(because("this is not valid KML"))?;
    let rings = |shape: roxmltree::Node| -> Vec<Vec<Vec2>> {
        let point = |tuple: &str| {
            let mut numbers = tuple.split(',').map(|number| number.parse().unwrap_or(f64::NAN));
            Vec2::from_fn(|_, _| numbers.next().unwrap_or(f64::NAN))
        };
        let lists = shape.descendants().filter(|node| node.has_tag_name("coordinates"));
        let texts = lists.map(|list| list.text().unwrap_or_default().replace(", ", ","));
        texts.map(|text| text.split_whitespace().map(point).collect()).collect()
    };
    if document.descendants().any(|node| node.ancestors().nth(MAX_DEPTH).is_some()) {
        refuse!("the KML is nested deeper than the limit of {MAX_DEPTH}");
    }
    let mut drawing = Drawing { crs: Some(Crs::LonLat), ..Drawing::default() };
    for node in document.descendants() {
        let parent = node.parent().map_or("", |parent| parent.tag_name().name());
        let mut siblings = node.parent().into_iter().flat_map(|parent| parent.children());
        match node.tag_name().name() {
            "Polygon" => drawing.polygons.push(rings(node)),
            "LinearRing" if !parent.ends_with("BoundaryIs") => drawing.polygons.push(rings(node)),
            "LineString" => drawing.add_lines(vec![rings(node).concat()])?,
            // A point that is grouped with a polygon carries its label.
            "Point" if siblings.any(|other| other.has_tag_name("Polygon")) => {}
            kind @ ("Point" | "Track" | "NetworkLink") => return no_area(kind),
            _ => {}
        }
    }
    Ok(drawing)
}

fn shapefile(bytes: &[u8], crs: Option<Crs>) -> Result<Drawing> {
    let shapes = ShapeReader::new(Cursor::new(bytes)).and_then(ShapeReader::read);
    let mut drawing = Drawing { crs, ..Drawing::default() };
    for shape in shapes.map_err(because("cannot read the shapefile, which may be truncated or damaged"))? {
        match shape {
            Shape::NullShape => {}
            Shape::Polygon(shape) => drawing.polygons.push(flat(shape.rings())),
            Shape::PolygonM(shape) => drawing.polygons.push(flat(shape.rings())),
            Shape::PolygonZ(shape) => drawing.polygons.push(flat(shape.rings())),
            Shape::Polyline(shape) => drawing.add_lines(flat(shape.parts()))?,
            Shape::PolylineZ(shape) => drawing.add_lines(flat(shape.parts()))?,
            other => return no_area(other.shapetype()),
        }
    }
    Ok(drawing)
}

/// The parts of a shape, without any heights or measures.
fn flat<P: HasXY>(parts: &[impl AsRef<[P]>]) -> Rings {
    parts.iter().map(|part| part.as_ref().iter().map(|at| Vec2::new(at.x(), at.y())).collect()).collect()
}

/// A plan writes the latitude first.
fn plan(fence: &Value) -> Result<Drawing> {
    #[derive(Deserialize)]
    struct Zone {
        inclusion: bool,
        #[serde(default)]
        polygon: Vec<Vec2>,
        circle: Option<Circle>,
    }
    #[derive(Deserialize)]
    struct Circle {
        center: Vec2,
        radius: f64,
    }
    let mut kinds = [Vec::new(), Vec::new()];
    for zone in ["polygons", "circles"].iter().filter_map(|list| fence[list].as_array()).flatten() {
        let zone = Zone::deserialize(zone).map_err(because("the plan's fence is not valid"))?;
        let mut ring: Vec<_> = zone.polygon.iter().map(|at| at.yx()).collect();
        if let Some(Circle { center, radius }) = zone.circle {
            ring = circle_ring(center.yx(), radius, zone.inclusion);
        }
        kinds[usize::from(zone.inclusion)].push(vec![ring]);
    }
    let [exclusions, polygons] = kinds;
    Ok(Drawing { crs: Some(Crs::LonLat), polygons, exclusions: Some(exclusions) })
}
