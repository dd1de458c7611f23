//! GeoTIFF files, and plain TIFFs that the files beside them place. Each band is a variable.

use std::{fmt::Display, path::Path};

use geotiff_reader::GeoTiffFile;
use tiff_reader::{ExtraSample, Ifd, TiffError, TiffFile};

use super::{
    axis::Axis,
    metadata::Metadata,
    stack::{Stack, check_length, checked_counts},
};
use crate::{Choice, Error, Input, Result, Sidecars, crs::keys, refuse};

const GDAL_METADATA: u16 = 42112;
const GDAL_NO_DATA: u16 = 42113;
const NEW_SUBFILE_TYPE: u16 = 254;
const TRANSPARENCY_MASK: u64 = 4;

pub(crate) struct GeoTiff {
    tiff: TiffFile,
    /// The same file as a GeoTIFF, if it has such tags.
    tags: Option<GeoTiffFile>,
    metadata: Metadata,
}

pub(crate) fn starts(head: &[u8]) -> bool {
    [b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"].iter().any(|magic| head.starts_with(*magic))
}

fn damaged(error: impl Display) -> Error {
    Error(format!("cannot read the GeoTIFF, which may be truncated or damaged: {error}"))
}

fn unreadable(error: TiffError) -> Error {
    match error {
        TiffError::UnsupportedCompression(_) | TiffError::UnsupportedBitsPerSample(_) => {
            let cause = error.to_string().replace("unknown (34925)", "LZMA");
            Error(format!("{cause}; save the GeoTIFF with deflate or LZW, and 32-bit samples"))
        }
        _ => damaged(error),
    }
}

/// The start and the size of each strip or tile.
fn blocks(image: &Ifd) -> Vec<(u64, u64)> {
    let starts = image.strip_offsets().or_else(|| image.tile_offsets()).unwrap_or_default();
    let sizes = image.strip_byte_counts().or_else(|| image.tile_byte_counts()).unwrap_or_default();
    starts.into_iter().zip(sizes).collect()
}

impl GeoTiff {
    /// Reads the file `on_disk`, or else all of its `input`.
    pub(crate) fn open(on_disk: Option<&Path>, input: Input, sidecars: Sidecars) -> Result<Self> {
        let (tiff, tags) = match on_disk {
            Some(path) => (TiffFile::open(path), GeoTiffFile::open(path)),
            None => {
                input.whole().map(|all| (TiffFile::from_bytes(all.clone()), GeoTiffFile::from_bytes(all)))?
            }
        };
        let tiff = tiff.map_err(unreadable)?;
        let tags = match tags {
            Err(geotiff_reader::Error::NotGeoTiff) => None,
            tags => Some(tags.map_err(damaged)?),
        };
        let ends = tiff.ifds().iter().flat_map(blocks).map(|(start, size)| start.saturating_add(size));
        check_length(tiff.source().len(), ends.max().unwrap_or(0))?;
        let mut file = Self { tiff, tags, metadata: Metadata::default() };
        file.tiff.ifd(file.base()).map_err(unreadable)?;
        file.metadata = Metadata::read(file.text(GDAL_METADATA), sidecars)?;
        Ok(file)
    }

    fn base(&self) -> usize {
        self.tags.as_ref().map_or(0, GeoTiffFile::base_ifd_index)
    }

    fn image(&self) -> &Ifd {
        &self.tiff.ifds()[self.base()]
    }

    fn text(&self, tag: u16) -> Option<&str> {
        self.image().tag(tag)?.value.as_str()
    }

    /// The last band, if it says where the others have data.
    fn alpha(&self) -> Option<usize> {
        let last = self.image().extra_samples().ok()?.pop()?;
        matches!(last, ExtraSample::AssociatedAlpha | ExtraSample::UnassociatedAlpha)
            .then(|| usize::from(self.image().samples_per_pixel()).checked_sub(1))?
    }

    pub(crate) fn variables(&self) -> Vec<String> {
        let described = |band| self.metadata.text(Some(band), "description").map(str::to_owned);
        let bands = self.alpha().unwrap_or(self.image().samples_per_pixel().into());
        (0..bands).map(|band| described(band).unwrap_or_else(|| format!("band{}", band + 1))).collect()
    }

    /// GDAL's six numbers: the corner's x, its steps along a row and a column, and the same three for y.
    fn transform(&self, sidecars: Sidecars) -> Result<[f64; 6]> {
        let six = |text: &str| {
            let numbers =
                text.split_whitespace().map(|word| word.trim_matches(',').replace(',', ".").parse());
            let numbers: Option<[f64; 6]> = numbers.flatten().collect::<Vec<_>>().try_into().ok();
            numbers.ok_or_else(|| Error("six numbers are needed to place the image".into()))
        };
        if let Some(noted) = self.metadata.text(None, "geotransform") {
            return six(&noted.replace(',', " "));
        }
        if let Some(at) = self.tags.as_ref().and_then(GeoTiffFile::transform) {
            return Ok([at.origin_x, at.pixel_width, at.skew_x, at.origin_y, at.skew_y, at.pixel_height]);
        }
        // A world file gives the centre of the first cell.
        match ["tfw", "tifw", "tiffw", "wld"].iter().find_map(|ending| sidecars.read(ending, six).transpose())
        {
            Some(world) => world.map(|[a, d, b, e, x, y]| [x - (a + b) / 2.0, a, b, y - (d + e) / 2.0, d, e]),
            None => refuse!(
                "this TIFF is truncated, or has no georeferencing but control points; give it a world file, or \
                 make it north-up, as gdalwarp does"
            ),
        }
    }

    pub(crate) fn stack(self, sidecars: Sidecars, choice: &Choice) -> Result<Stack> {
        let band = choice.variable_among(&self.variables())?;
        let [columns, rows] = checked_counts(self.image().width().into(), self.image().height().into())?;
        let [x, width, 0.0, y, 0.0, height] = self.transform(sidecars)? else {
            refuse!("the image is rotated; make it north-up first, as gdalwarp does")
        };
        let axes = [Axis::even(x, width, columns)?, Axis::even(y, height, rows)?];
        let in_keys = || self.tags.as_ref().and_then(|tags| keys::read(tags.geokeys()).transpose());
        let stated =
            || self.metadata.crs().transpose().or_else(in_keys).or_else(|| sidecars.crs().transpose());
        let crs = choice.crs_or(|| stated().transpose())?.unwrap_or_default();
        let mask = sidecars.find("msk").map(TiffFile::open).transpose().map_err(unreadable)?;
        let name = self.variables().swap_remove(band);
        let units = self.metadata.text(Some(band), "unittype").map(str::to_owned);
        let read = Box::new(move |_, _: &[usize]| self.read(band, mask.as_ref()));
        Ok(Stack { units, ..Stack::flat(name, crs, axes, read) })
    }

    fn read(&self, band: usize, mask_file: Option<&TiffFile>) -> Result<Vec<f64>> {
        let mut values = widened(&self.tiff, self.base(), band)?;
        let marker = self.text(GDAL_NO_DATA).and_then(|text| text.trim().parse().ok());
        // Where there is no marker, GDAL leaves out only the blocks that are all zero.
        if self.metadata.unpack(band, marker, &mut values) {
            self.blank_absent_blocks(band, &mut values);
        }
        let is_whole =
            |image: &Ifd| [image.width(), image.height()] == [self.image().width(), self.image().height()];
        let kind = |image: &Ifd| image.tag(NEW_SUBFILE_TYPE).and_then(|tag| tag.value.as_u64());
        let is_mask = |image: &Ifd| kind(image) == Some(TRANSPARENCY_MASK) && is_whole(image);
        let inside = self.tiff.ifds().iter().position(is_mask).map(|image| (&self.tiff, image, 0));
        let beside = mask_file.and_then(|file| {
            let bands = usize::from(file.ifds().first().filter(|image| is_whole(image))?.samples_per_pixel());
            Some((file, 0, if band < bands { band } else { 0 }))
        });
        let alpha = self.alpha().map(|alpha| (&self.tiff, self.base(), alpha));
        for (file, image, band) in [inside, beside, alpha].into_iter().flatten() {
            each_sample(file, image, band, |cell, valid| {
                values.get_mut(cell).filter(|_| valid == 0.0).into_iter().for_each(|value| *value = f64::NAN);
            })?;
        }
        Ok(values)
    }

    fn blank_absent_blocks(&self, band: usize, values: &mut [f64]) {
        let image = self.image();
        let [columns, rows, width, height] = [
            image.width(),
            image.height(),
            image.tile_width().unwrap_or(image.width()),
            image.tile_height().unwrap_or(image.rows_per_strip()),
        ]
        .map(|count| count.max(1) as usize);
        let across = columns.div_ceil(width);
        let per_band = across * rows.div_ceil(height);
        let first = if image.planar_configuration() == 2 { band * per_band } else { 0 };
        let own = blocks(image).into_iter().skip(first).take(per_band).enumerate();
        for (block, _) in own.filter(|(_, (_, size))| *size == 0) {
            for row in values.chunks_mut(columns).skip(block / across * height).take(height) {
                row.iter_mut().skip(block % across * width).take(width).for_each(|value| *value = f64::NAN);
            }
        }
    }
}

fn widened(file: &TiffFile, image: usize, band: usize) -> Result<Vec<f64>> {
    let layout = file.ifd(image).and_then(Ifd::raster_layout).map_err(unreadable)?;
    if (layout.sample_format, layout.bits_per_sample) == (3, 64) {
        return Ok(file.read_band(image, band).map_err(unreadable)?.into_raw_vec_and_offset().0);
    }
    let mut values = Vec::with_capacity(layout.width * layout.height);
    each_sample(file, image, band, |_, value| values.push(value)).map(|()| values)
}

fn each_sample(file: &TiffFile, image: usize, band: usize, mut visit: impl FnMut(usize, f64)) -> Result<()> {
    let layout = file.ifd(image).and_then(Ifd::raster_layout).map_err(unreadable)?;
    macro_rules! visit {
        ($sample:ty) => {{
            let samples = file.read_band::<$sample>(image, band).map_err(unreadable)?;
            samples.iter().enumerate().for_each(|(cell, &value)| visit(cell, value as f64));
        }};
    }
    match (layout.sample_format, layout.bits_per_sample) {
        (1, ..=8) => visit!(u8),
        (1, ..=16) => visit!(u16),
        (1, 32) => visit!(u32),
        (1, 64) => visit!(u64),
        (2, 8) => visit!(i8),
        (2, 16) => visit!(i16),
        (2, 32) => visit!(i32),
        (2, 64) => visit!(i64),
        (3, 32) => visit!(f32),
        (3, 64) => visit!(f64),
        (format, bits) => refuse!("samples of format {format} with {bits} bits are not supported"),
    }
    Ok(())
}
