//! Results for GIS tools and browsers. Everything comes in the local frame, and is written in the field's own
//! coordinates.

use std::io::Write;

use peakflock_core::{Maps, Peak, Region, Result};
use peakflock_geo::{Frame, Sheet, write_peaks};
use peakflock_goal::GoalSettings;
use peakflock_view::{Backdrop, Page};

use crate::{Folder, folder::names::*};

pub(crate) fn maps(
    folder: &Folder,
    frame: &Frame,
    region: &Region,
    goal: GoalSettings,
    maps: &Maps,
) -> Result<()> {
    let sheet = Sheet::new(frame, region, maps);
    for (name, values) in [(MEAN, &sheet.mean), (SD, &sheet.sd)] {
        folder.write(name, |file| sheet.write_geotiff(values, file))?;
    }
    if let Some(chances) = &sheet.p_above {
        folder.write(P_ABOVE, |file| sheet.write_geotiff(chances, file))?;
        folder.write(ABOVE, |file| sheet.write_outline(chances, goal.threshold, file))?;
    }
    folder.write(MAP, |file| sheet.write_csv(file))
}

pub(crate) fn peaks(folder: &Folder, frame: &Frame, peaks: &[(&str, Peak)]) -> Result<()> {
    folder.write(PEAKS, |file| write_peaks(frame, peaks, file))
}

pub(crate) fn report(folder: &Folder, page: &Page) -> Result<()> {
    folder.write(REPORT, |file| file.write_all(page.to_html().as_bytes()))
}

pub(crate) fn backdrop(title: &str, quantity: &str, region: &Region, frame: &Frame) -> Backdrop {
    Backdrop::new(title, quantity, region)
        .located(frame.is_lon_lat(), |point| frame.to_file(point))
        .in_units_of(frame.crs().metres_per_unit())
}
