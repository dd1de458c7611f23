//! A map in the file's own coordinates, and its GeoTIFF, CSV and GeoJSON forms.

use std::io::{self, Seek, Write};

use geo::{LineString, Polygon};
use peakflock_core::{Grid, Maps, Region};
use serde_json::json;
use tiff::{
    encoder::{TiffEncoder, colortype::Gray64Float},
    tags::Tag,
};

use super::{areas::likely_areas, features::write_features};
use crate::{Frame, crs::keys};

/// A belief at the centres of cells. Each layer is NaN where agents cannot go.
pub struct Sheet<'a> {
    frame: &'a Frame,
    /// In the file's coordinates.
    pub grid: Grid,
    pub mean: Vec<f64>,
    pub sd: Vec<f64>,
    /// The low and the high ends of the 95% intervals.
    interval: [Vec<f64>; 2],
    /// The chance of being over a threshold, if there is one.
    pub p_above: Option<Vec<f64>>,
}

impl<'a> Sheet<'a> {
    /// From maps and a region in the local frame.
    pub fn new(frame: &'a Frame, region: &Region, maps: &Maps) -> Self {
        let keeps_grid = frame.keeps_grids();
        let counts = maps.grid.counts.map(|count| if keeps_grid { count } else { 2 * count });
        let mut grid = Grid { bounds: frame.file_bounds(maps.grid.bounds), counts };
        // The last column of a belt round the Earth would be the first one again.
        let columns =
            counts[0] - usize::from(frame.is_lon_lat() && grid.bounds.size().x > 359.999 && counts[0] > 2);
        let free_cell = |index| {
            let local = if keeps_grid { maps.grid.point(index) } else { frame.to_local(grid.point(index)) };
            region.is_free(local).then_some((index, local))
        };
        let cells: Vec<_> =
            (0..grid.point_count()).filter(|index| index % counts[0] < columns).map(free_cell).collect();
        let layer = |values: &[f64]| -> Vec<_> {
            let at = |(index, local)| {
                if keeps_grid { values[index] } else { maps.grid.interpolate(values, local).0 }
            };
            cells.iter().map(|cell| cell.map_or(f64::NAN, at)).collect()
        };
        let ends = |end: usize| -> Vec<_> {
            (0..maps.grid.point_count()).map(|index| maps.interval(index)[end]).collect()
        };
        let deviation = |variance: f64| variance.clamp(0.0, f64::INFINITY).sqrt();
        grid.bounds.max.x = grid.point(columns - 1).x;
        grid.counts[0] = columns;
        Self {
            frame,
            grid,
            mean: layer(&maps.mean),
            sd: layer(&maps.variance).into_iter().map(deviation).collect(),
            interval: [0, 1].map(|end| layer(&ends(end))),
            p_above: maps.findings.p_above.as_deref().map(layer),
        }
    }

    /// Writes one of the layers as one band, north up.
    pub fn write_geotiff(&self, values: &[f64], file: impl Write + Seek) -> io::Result<()> {
        let ([columns, rows], step, bounds) = (self.grid.counts, self.grid.spacing(), self.grid.bounds);
        let north_first: Vec<f64> = values.chunks(columns).rev().flatten().copied().collect();
        let keys = keys::write(self.frame.crs(), bounds.min).map(|keys| keys.serialize()).transpose();
        let keys = keys.map_err(io::Error::other)?;
        let write = || {
            let mut encoder = TiffEncoder::new(file)?;
            let mut image = encoder.new_image::<Gray64Float>(columns as u32, rows as u32)?;
            let tags = image.encoder();
            let corner = [0.0, 0.0, 0.0, bounds.min.x - step.x / 2.0, bounds.max.y + step.y / 2.0, 0.0];
            tags.write_tag(Tag::ModelTiepointTag, &corner[..])?;
            tags.write_tag(Tag::ModelPixelScaleTag, &[step.x, step.y, 0.0][..])?;
            tags.write_tag(Tag::GdalNodata, "nan")?;
            if let Some((directory, _, text)) = &keys {
                tags.write_tag(Tag::GeoKeyDirectoryTag, &directory[..])?;
                if !text.is_empty() {
                    tags.write_tag(Tag::GeoAsciiParamsTag, text.as_str())?;
                }
            }
            image.write_data(&north_first)
        };
        write().map_err(io::Error::other)
    }

    /// `mean`, `sd`, `low`, `high` and any `p_above`.
    pub fn layers(&self) -> Vec<(&'static str, &Vec<f64>)> {
        let [low, high] = &self.interval;
        let mut layers = vec![("mean", &self.mean), ("sd", &self.sd), ("low", low), ("high", high)];
        layers.extend(self.p_above.as_ref().map(|chances| ("p_above", chances)));
        layers
    }

    /// Writes `x`, `y` and the layers, for each cell that has a value.
    pub fn write_csv(&self, file: impl Write) -> io::Result<()> {
        let layers = self.layers();
        let mut table = csv::WriterBuilder::new().has_headers(false).from_writer(file);
        table.write_record(["x", "y"].into_iter().chain(layers.iter().map(|(name, _)| *name)))?;
        let mut row = Vec::new();
        for (index, point) in self.grid.points().enumerate().filter(|(index, _)| !self.mean[*index].is_nan())
        {
            row.clear();
            row.extend(self.frame.as_written(point).iter());
            row.extend(layers.iter().map(|(_, values)| values[index]));
            table.serialize::<&[f64]>(&row)?;
        }
        table.flush()
    }

    /// Writes a GeoJSON polygon for each area in which `chances` of being over `threshold` are a half or more.
    pub fn write_outline(&self, chances: &[f64], threshold: Option<f64>, file: impl Write) -> io::Result<()> {
        let corners = |ring: &LineString| ring.coords().map(|at| [at.x, at.y]).collect::<Vec<_>>();
        let feature = |area: &Polygon| {
            let rings: Vec<_> = [area.exterior()].into_iter().chain(area.interiors()).map(corners).collect();
            (json!({"threshold": threshold}), json!({"type": "Polygon", "coordinates": rings}))
        };
        write_features(likely_areas(self.frame.crs(), self.grid, chances).iter().map(feature), file)
    }
}
