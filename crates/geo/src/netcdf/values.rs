//! A variable's numbers, unpacked, with NaN wherever the file says that there are none.

use netcdf_reader::{
    NcAttrValue::{Doubles, Floats},
    NcDimension, NcFile, NcSliceInfo, NcSliceInfoElem, NcType, NcVariable,
    masked::MaskParams,
    unpack::{SignParams, UnpackParams},
};

use crate::{Error, Result, grid::stack::MAX_CELLS, quoted, refuse};

/// HDF5's registered numbers for the compressions that the library lacks.
const FILTERS: [(u16, &str); 6] =
    [(4, "szip"), (307, "bzip2"), (32000, "LZF"), (32001, "Blosc"), (32013, "ZFP"), (32015, "zstd")];

pub(super) fn unreadable(error: netcdf_reader::Error) -> Error {
    let cause = error.to_string();
    Error(match cause.split_once("unsupported filter: ") {
        Some((_, filter)) => {
            let known = FILTERS.iter().find(|(id, _)| filter.ends_with(&format!(" {id}")));
            let name = known.map_or(filter, |(_, name)| name);
            format!(
                "unsupported compression: {name}; save the file with deflate, as nccopy -F none -d 1 does"
            )
        }
        None => format!("cannot read the NetCDF file, which may be truncated or damaged: {cause}"),
    })
}

/// What the NetCDF library leaves in cells that were never written. Bytes have no value to spare for that.
fn default_fill(variable: &NcVariable) -> f64 {
    match variable.dtype {
        NcType::Short => -32_767.0,
        NcType::UShort => u16::MAX.into(),
        NcType::Int => -2_147_483_647.0,
        NcType::UInt => u32::MAX.into(),
        NcType::Int64 => i64::MIN as f64,
        NcType::UInt64 => u64::MAX as f64,
        _ => 9.969_209_968_386_869e36,
    }
}

fn mask_of<'a>(variable: &NcVariable, stored: impl Iterator<Item = &'a f64> + Clone) -> MaskParams {
    let none = MaskParams { fill_value: None, missing_values: Vec::new(), valid_min: None, valid_max: None };
    let mut mask = MaskParams::from_variable(variable).unwrap_or(none);
    let is_integer = !matches!(variable.dtype, NcType::Float | NcType::Double);
    // No measurement is as large as the fill of floating point, whatever other fill the file names.
    if mask.fill_value.is_none() || !is_integer {
        mask.missing_values.push(default_fill(variable));
    }
    // The range should be of the stored values, but some give it unpacked. Then it holds few of them as it stands.
    let ends = [mask.valid_min, mask.valid_max];
    if let Some(packing) = UnpackParams::from_variable(variable).filter(|_| ends != [None; 2]) {
        let mut packed = ends.map(|end| end.map(|end| (end - packing.add_offset) / packing.scale_factor));
        packed.rotate_left(usize::from(packing.scale_factor < 0.0));
        let held = |[least, most]: [Option<f64>; 2]| {
            stored
                .clone()
                .filter(|value| (least.unwrap_or(f64::MIN)..=most.unwrap_or(f64::MAX)).contains(value))
                .count()
        };
        let is_real =
            |name| matches!(variable.attribute(name).map(|found| &found.value), Some(Floats(_) | Doubles(_)));
        if ["valid_range", "valid_min", "valid_max"].into_iter().any(is_real) && held(packed) > 2 * held(ends)
        {
            [mask.valid_min, mask.valid_max] =
                packed.map(|end| end.map(|end| if is_integer { end.round() } else { end }));
        }
    }
    mask
}

pub(super) fn is_same(a: &NcDimension, b: &NcDimension) -> bool {
    a.name == b.name && a.size == b.size
}

/// One value for each cell of the dimensions `over`, the last of them running fastest. The variable is repeated
/// along those that it lacks, and is read at `index` on its others.
pub(super) fn spread(
    file: &NcFile,
    variable: &NcVariable,
    over: &[&NcDimension],
    index: impl Fn(usize) -> usize,
) -> Result<Vec<f64>> {
    let shape: Vec<_> = over.iter().map(|dimension| dimension.size as usize).collect();
    if shape.iter().fold(1, |count: usize, &size| count.saturating_mul(size)) > MAX_CELLS {
        refuse!("{} has more than the limit of {MAX_CELLS} values", quoted(&variable.name));
    }
    let mut slice = NcSliceInfo::all(variable.dimensions.len());
    // For each dimension that is read, its slot in `over`.
    let mut slots = Vec::new();
    for (at, dimension) in variable.dimensions.iter().enumerate() {
        match (0..over.len()).find(|slot| is_same(over[*slot], dimension) && !slots.contains(slot)) {
            Some(slot) => slots.push(slot),
            None => slice.selections[at] = NcSliceInfoElem::Index(index(at) as u64),
        }
    }
    let mut values = file.read_variable_slice_as_f64(&variable.name, &slice).map_err(unreadable)?;
    if !values.shape().iter().eq(slots.iter().map(|&slot| &shape[slot])) {
        refuse!("the file is truncated: {} lacks some of its values", quoted(&variable.name));
    }
    SignParams::from_variable(variable).inspect(|sign| sign.apply(&mut values));
    mask_of(variable, values.iter()).apply(&mut values);
    UnpackParams::from_variable(variable).inspect(|packing| packing.apply(&mut values));
    values.mapv_inplace(|value| if value.is_infinite() { f64::NAN } else { value });
    if slots.iter().copied().eq(0..over.len()) && values.is_standard_layout() {
        return Ok(values.into_raw_vec_and_offset().0);
    }
    let lacking: Vec<_> = (0..over.len()).filter(|slot| !slots.contains(slot)).collect();
    let sizes: Vec<_> = values.shape().iter().copied().chain(lacking.iter().map(|_| 1)).collect();
    slots.extend(lacking);
    let mut order: Vec<_> = (0..over.len()).collect();
    order.sort_by_key(|&axis| slots[axis]);
    let turned = values.to_shape(sizes).expect("only axes of length one are added").permuted_axes(order);
    Ok(turned.broadcast(shape).expect("each axis has its own length or one").iter().copied().collect())
}
