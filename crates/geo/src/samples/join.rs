//! Several logs as one.

use crate::{Result, Samples, Sensors, quoted, refuse, words};

impl Samples {
    /// Says whose the readings are, unless a column has.
    pub fn attribute_to(&mut self, name: &str) {
        let count = self.values.len();
        self.sensors.get_or_insert_with(|| Sensors { names: vec![name.into()], of_row: vec![0; count] });
    }

    /// Adds another log of the same quantity, in this one's coordinates. Sensors of one name are one sensor.
    pub fn join(mut self, mut other: Self) -> Result<Self> {
        if words(&self.name) != words(&other.name) {
            let [own, others] = [&other.name, &self.name].map(|name| quoted(name));
            refuse!("it holds {own}, but the first log holds {others}; give the columns one name");
        }
        if self.units.as_ref().zip(other.units.as_ref()).is_some_and(|(a, b)| a != b) {
            refuse!("its values are not in the units of the first log's");
        }
        let clock = |log: &Self| log.times.is_some().then_some((log.time_unit, log.is_dated));
        if clock(&self) != clock(&other) {
            refuse!("it does not keep time as the first log does; --columns X,Y leaves times out");
        }
        if other.crs != self.crs {
            other.crs.convert(&self.crs, &mut other.positions)?;
        }
        self.attribute_to("first");
        other.attribute_to("second");
        if let (Some(all), Some(added)) = (&mut self.sensors, other.sensors) {
            let indices: Vec<_> =
                added.names.iter().map(|name| Sensors::index_of(&mut all.names, name)).collect();
            all.of_row.extend(added.of_row.iter().map(|&sensor| indices[sensor as usize] as u32));
        }
        self.positions.append(&mut other.positions);
        self.values.append(&mut other.values);
        self.times.iter_mut().zip(&mut other.times).for_each(|(all, added)| all.append(added));
        self.skipped += other.skipped;
        Ok(self)
    }
}
