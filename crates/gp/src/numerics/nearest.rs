//! Finding a sample's nearest predecessors.

use crate::numerics::simd::vectorised;

/// The `NEIGHBOURS` places before `target` that are nearest to it. `distances` is working space.
pub(crate) fn nearest_before<const NEIGHBOURS: usize>(
    target: usize,
    [xs, ys]: &[Vec<f32>; 2],
    distances: &mut Vec<f32>,
) -> [Option<usize>; NEIGHBOURS] {
    distances.resize(target, 0.0);
    let x = xs[target];
    let y = ys[target];
    let mut nearest = [(f32::INFINITY, None); NEIGHBOURS];
    vectorised(
        #[inline(always)]
        || {
            for (distance, (other_x, other_y)) in distances.iter_mut().zip(xs.iter().zip(ys)) {
                *distance = (other_x - x) * (other_x - x) + (other_y - y) * (other_y - y);
            }
            for (first, chunk) in (0..).step_by(32).zip(distances.chunks(32)) {
                let limit = nearest[NEIGHBOURS - 1].0;
                let mut closer = 0_u32;
                for (bit, &distance) in chunk.iter().enumerate() {
                    closer |= u32::from(distance < limit) << bit;
                }
                while closer != 0 {
                    let offset = closer.trailing_zeros() as usize;
                    closer &= closer - 1;
                    let rank = nearest.iter().filter(|(other, _)| *other <= chunk[offset]).count();
                    if rank < NEIGHBOURS {
                        nearest.copy_within(rank..NEIGHBOURS - 1, rank + 1);
                        nearest[rank] = (chunk[offset], Some(first + offset));
                    }
                }
            }
        },
    );
    nearest.map(|(_, index)| index)
}
