//! A map in the file's own coordinates, and its GeoTIFF and CSV forms.

use std::io::{self, Seek, Write};

use peakflock_core::{Grid, Maps, Region};
use tiff::{
    encoder::{TiffEncoder, colortype::Gray64Float},
    tags::Tag,
};

use crate::{Frame, crs::keys};

/// A mean and a standard deviation at the centres of cells. Both are NaN where agents cannot go.
pub struct Sheet<'a> {
    frame: &'a Frame,
    /// In the file's coordinates.
    grid: Grid,
    pub mean: Vec<f64>,
    pub sd: Vec<f64>,
}

impl<'a> Sheet<'a> {
    /// From maps and a region in the local frame.
    pub fn new(frame: &'a Frame, region: &Region, maps: &Maps) -> Self {
        let counts = maps.grid.counts.map(|count| if frame.keeps_grids() { count } else { 2 * count });
        let mut grid = Grid { bounds: frame.file_bounds(maps.grid.bounds), counts };
        // The last column of a belt round the Earth would be the first one again.
        let columns =
            counts[0] - usize::from(frame.is_lon_lat() && grid.bounds.size().x > 359.999 && counts[0] > 2);
        let (mean, sd) = (0..grid.point_count())
            .filter(|index| index % counts[0] < columns)
            .map(|index| {
                let local = if frame.keeps_grids() {
                    maps.grid.point(index)
                } else {
                    frame.to_local(grid.point(index))
                };
                let at = |values: &[f64]| {
                    if frame.keeps_grids() { values[index] } else { maps.grid.interpolate(values, local).0 }
                };
                if region.is_free(local) {
                    (at(&maps.mean), at(&maps.variance).max(0.0).sqrt())
                } else {
                    (f64::NAN, f64::NAN)
                }
            })
            .unzip();
        (grid.bounds.max.x, grid.counts[0]) = (grid.point(columns - 1).x, columns);
        Self { frame, grid, mean, sd }
    }

    /// Writes [`Sheet::mean`] or [`Sheet::sd`] as one band, north up.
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

    /// Writes `x,y,mean,sd` for each cell that has a value.
    pub fn write_csv(&self, file: impl Write) -> io::Result<()> {
        let mut table = csv::Writer::from_writer(file);
        table.write_record(["x", "y", "mean", "sd"])?;
        for (index, point) in self.grid.points().enumerate().filter(|(index, _)| !self.mean[*index].is_nan())
        {
            let point = self.frame.as_written(point);
            table.serialize((point.x, point.y, self.mean[index], self.sd[index]))?;
        }
        table.flush()
    }
}
