//! GeoTIFF files. Each band is a variable.

use geotiff_reader::{GeoTiffFile, crs::ModelType, geokeys};

use super::{Axis, GridFile, Stack, blank, check_length, checked_counts};
use crate::{Crs, Error, Result, error::refuse};

const GDAL_METADATA: u16 = 42112;
const NEW_SUBFILE_TYPE: u16 = 254;
const TRANSPARENCY_MASK: u64 = 4;
const USER_DEFINED: u16 = 32767;

pub(crate) struct GeoTiff(GeoTiffFile);

pub(crate) fn starts(head: &[u8]) -> bool {
    [b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"].iter().any(|magic| head.starts_with(*magic))
}

fn unreadable(error: impl std::fmt::Display) -> Error {
    Error(format!("cannot read the GeoTIFF, which may be truncated or damaged: {error}"))
}

impl GeoTiff {
    pub(crate) fn new(opened: geotiff_reader::Result<GeoTiffFile>, length: u64) -> Result<Self> {
        let file = match opened {
            Err(geotiff_reader::Error::NotGeoTiff) => {
                refuse!("this TIFF has no georeferencing, or is truncated")
            }
            opened => opened.map_err(unreadable)?,
        };
        for image in file.tiff().ifds() {
            let starts = image.strip_offsets().or_else(|| image.tile_offsets()).unwrap_or_default();
            let sizes = image.strip_byte_counts().or_else(|| image.tile_byte_counts()).unwrap_or_default();
            let ends = starts.into_iter().zip(sizes).map(|(start, size)| start.saturating_add(size));
            check_length(length, ends.max().unwrap_or(0))?;
        }
        Ok(Self(file))
    }

    /// What GDAL has noted of a band in a `role`, such as `scale`.
    fn noted(&self, band: usize, role: &str) -> Option<&str> {
        let items = self.0.tiff().ifd(self.0.base_ifd_index()).ok()?.tag(GDAL_METADATA)?.value.as_str()?;
        items.split("<Item ").find_map(|item| {
            let (attributes, rest) = item.split_once('>')?;
            let has = |key: &str, value: &str| attributes.contains(&format!("{key}=\"{value}\""));
            rest.split('<').next().filter(|_| has("sample", &band.to_string()) && has("role", role))
        })
    }

    fn crs(&self) -> Crs {
        let keys = self.0.geokeys();
        match (self.0.crs().model_type_enum(), keys.get_short(geokeys::PROJECTED_CRS_TYPE)) {
            (ModelType::Geographic, _) => Crs::LonLat,
            (_, Some(code)) if code != USER_DEFINED => Crs::Projected(code),
            (ModelType::Projected, _) | (_, Some(_)) => {
                // Results are written as cells with an area, whatever this file's values stand for.
                let mut keys = keys.clone();
                keys.remove(geokeys::GT_RASTER_TYPE);
                // GDAL writes the separator between texts inside them too, which the library will not do.
                for key in &mut keys.keys {
                    if let geokeys::GeoKeyValue::Ascii(text) = &mut key.value {
                        *text = text.replace(|letter: char| letter == '|' || !letter.is_ascii(), " ");
                    }
                }
                let custom = |(directory, doubles, text)| Crs::GeoKeys { directory, doubles, text };
                keys.serialize().map_or(Crs::Plain, custom)
            }
            _ => keys.get_short(geokeys::GEODETIC_CRS_TYPE).map_or(Crs::Plain, |_| Crs::LonLat),
        }
    }

    fn read(&self, band: usize) -> Result<Vec<f64>> {
        let (file, tiff) = (&self.0, self.0.tiff());
        let layout =
            tiff.ifd(file.base_ifd_index()).and_then(|image| image.raster_layout()).map_err(unreadable)?;
        macro_rules! widened {
            ($sample:ty) => {
                file.read_band::<$sample>(band)
                    .map_err(unreadable)?
                    .iter()
                    .map(|&value| value as f64)
                    .collect()
            };
        }
        let mut values: Vec<f64> = match (layout.sample_format, layout.bits_per_sample) {
            (1, ..=8) => widened!(u8),
            (1, ..=16) => widened!(u16),
            (1, 32) => widened!(u32),
            (1, 64) => widened!(u64),
            (2, 8) => widened!(i8),
            (2, 16) => widened!(i16),
            (2, 32) => widened!(i32),
            (2, 64) => widened!(i64),
            (3, 32) => widened!(f32),
            (3, 64) => file.read_band(band).map_err(unreadable)?.into_raw_vec_and_offset().0,
            (format, bits) => refuse!("samples of format {format} with {bits} bits are not supported"),
        };
        blank(&mut values, file.nodata().and_then(|text| text.trim().parse().ok()));
        let mask = tiff.ifds().iter().position(|image| {
            image.tag(NEW_SUBFILE_TYPE).and_then(|tag| tag.value.as_u64()) == Some(TRANSPARENCY_MASK)
                && (image.width(), image.height()) == (file.width(), file.height())
        });
        if let Some(mask) = mask {
            let valid = tiff.read_band::<u8>(mask, 0).map_err(unreadable)?;
            values
                .iter_mut()
                .zip(&valid)
                .filter(|(_, valid)| **valid == 0)
                .for_each(|(value, _)| *value = f64::NAN);
        }
        let noted =
            |role, default| self.noted(band, role).and_then(|text| text.parse().ok()).unwrap_or(default);
        let (scale, offset): (f64, f64) = (noted("scale", 1.0), noted("offset", 0.0));
        values.iter_mut().for_each(|value| *value = *value * scale + offset);
        Ok(values)
    }
}

impl GridFile for GeoTiff {
    fn format(&self) -> &'static str {
        "GeoTIFF"
    }

    fn variables(&self) -> Vec<String> {
        let name =
            |band| self.noted(band, "description").map_or_else(|| format!("band{}", band + 1), str::to_owned);
        (0..self.0.band_count() as usize).map(name).collect()
    }

    fn stack(self: Box<Self>, band: usize) -> Result<Stack> {
        let [columns, rows] = checked_counts(self.0.width().into(), self.0.height().into())?;
        let Some(place) = self.0.transform().filter(|place| place.skew_x == 0.0 && place.skew_y == 0.0)
        else {
            refuse!(
                "the image is rotated or placed by control points; make it north-up first, as gdalwarp does"
            )
        };
        let axes = [
            Axis::even(place.origin_x, place.pixel_width, columns)?,
            Axis::even(place.origin_y, place.pixel_height, rows)?,
        ];
        let (name, crs) = (self.variables().swap_remove(band), self.crs());
        let units = self.noted(band, "unittype").map(str::to_owned);
        Ok(Stack { units, ..Stack::flat(name, crs, axes, Box::new(move |_, _| self.read(band))) })
    }
}
