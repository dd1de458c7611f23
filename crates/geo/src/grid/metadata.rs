//! What GDAL notes of a raster: in a tag of a GeoTIFF, and in an `.aux.xml` file, which overrides it.

use std::collections::BTreeMap;

use crate::{Crs, Result, Sidecars, because};

/// Texts by their band, if they have one, and their name in lower case.
#[derive(Default)]
pub(super) struct Metadata(BTreeMap<(Option<usize>, String), String>);

impl Metadata {
    pub(super) fn read(tag: Option<&str>, sidecars: Sidecars) -> Result<Self> {
        let mut metadata = Self::default();
        tag.map(|xml| metadata.add(xml)).transpose()?;
        sidecars.read("aux.xml", |xml| metadata.add(xml))?;
        Ok(metadata)
    }

    fn add(&mut self, xml: &str) -> Result<()> {
        let document =
            roxmltree::Document::parse(xml.trim()).map_err(because("GDAL's metadata is damaged"))?;
        for node in document.descendants().filter(roxmltree::Node::is_element) {
            let from_one = || node.parent()?.attribute("band")?.parse::<usize>().ok()?.checked_sub(1);
            let band = node.attribute("sample").and_then(|band| band.parse().ok()).or_else(from_one);
            let name = node.attribute("role").unwrap_or(node.tag_name().name()).to_lowercase();
            self.0.extend(node.text().map(|text| ((band, name), text.trim().to_owned())));
        }
        Ok(())
    }

    pub(super) fn text(&self, band: Option<usize>, name: &str) -> Option<&str> {
        self.0.get(&(band, name.to_owned())).map(String::as_str).filter(|text| !text.is_empty())
    }

    pub(super) fn crs(&self) -> Result<Option<Crs>> {
        // The second is where ArcGIS keeps it.
        self.text(None, "srs").or(self.text(None, "wkt")).map(str::parse).transpose()
    }

    /// Makes a band's stored numbers its values, with NaN for the marker that is noted here or else is the file's
    /// `own`. Says whether there is a marker.
    pub(super) fn unpack(&self, band: usize, own: Option<f64>, values: &mut [f64]) -> bool {
        let number = |name| self.text(Some(band), name)?.parse().ok();
        let marker = number("nodatavalue").or(own);
        let scale = number("scale").unwrap_or(1.0);
        let offset = number("offset").unwrap_or(0.0);
        for value in values {
            let is_blank = value.is_infinite() || marker.is_some_and(|marker| is_marker(*value, marker));
            *value = if is_blank { f64::NAN } else { *value * scale + offset };
        }
        marker.is_some()
    }
}

/// Writers round a marker such as -3.4e38 to single precision in the cells, but not always in the header.
fn is_marker(value: f64, marker: f64) -> bool {
    value == marker
        || value == f64::from(marker as f32)
        || (marker.abs() > 1e19 && (value / marker - 1.0).abs() < 1e-4)
}
