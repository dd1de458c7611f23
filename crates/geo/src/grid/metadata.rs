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

    pub(super) fn number(&self, band: usize, name: &str) -> Option<f64> {
        self.text(Some(band), name)?.parse().ok()
    }

    pub(super) fn crs(&self) -> Result<Option<Crs>> {
        // The second is where ArcGIS keeps it.
        self.text(None, "srs").or(self.text(None, "wkt")).map(str::parse).transpose()
    }

    pub(super) fn unpack(&self, band: usize, values: &mut [f64]) {
        let scale = self.number(band, "scale").unwrap_or(1.0);
        let offset = self.number(band, "offset").unwrap_or(0.0);
        if scale != 1.0 || offset != 0.0 {
            values.iter_mut().for_each(|value| *value = *value * scale + offset);
        }
    }
}
