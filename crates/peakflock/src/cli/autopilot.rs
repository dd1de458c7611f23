//! The flags of `vehicle` that put an autopilot in place of a driver.

use peakflock_core::{Result, bad_input};

use crate::vehicle::{Address, Autopilot, Channel, Driver, Job};

#[derive(clap::Args)]
pub(super) struct Options {
    /// The autopilot: udpin:HOST:PORT, udpout:HOST:PORT, tcpout:HOST:PORT or serial:DEVICE:BAUD
    #[arg(long, value_name = "ADDRESS")]
    mavlink: Option<Address>,
    /// The autopilot's readings: a NAMED_VALUE_FLOAT's name, or a field such as WATER_DEPTH.distance
    #[arg(long, value_name = "NAME", requires = "mavlink", conflicts_with = "driver")]
    sensor: Option<Channel>,
    /// The autopilot's system id, if there are several on the link
    #[arg(long, value_name = "ID", requires = "mavlink", value_parser = clap::value_parser!(u8).range(1..255))]
    system: Option<u8>,
}

impl Options {
    /// What opens the link, given any driver, if an autopilot is named.
    pub(super) fn opener(
        &self,
        job: &Job,
        has_driver: bool,
    ) -> Result<Option<impl FnOnce(Option<Driver>) -> Result<Autopilot> + use<>>> {
        let Some(address) = self.mavlink.clone() else { return Ok(None) };
        if self.sensor.is_none() && !has_driver {
            return Err(bad_input(
                "--mavlink needs readings: name them with --sensor, or give a program that prints them after --",
            ));
        }
        let wiring = job.wiring(self.sensor.clone(), self.system)?;
        Ok(Some(move |driver| Autopilot::open(address, wiring, driver)))
    }
}
