//! Readings in nested squares, each square with their mean. A place is predicted from the readings beside it one
//! by one, and from those farther off by the square, as in the Barnes–Hut method.
//!
//! Lengths are in sides of the region.

use crate::kernel::Kernel;

/// The weighted mean of some readings.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Cluster {
    pub(super) place: [f32; 2],
    pub(super) tick: f32,
    pub(super) value: f32,
    /// How many readings it is as good as, and the noise variance of one.
    pub(super) count: f32,
    pub(super) noise: f32,
    /// The corners of the box around the readings.
    pub(super) low: [f32; 2],
    pub(super) high: [f32; 2],
}

impl Cluster {
    /// The older of the two counts for less by as much as the field has changed since.
    fn absorb(&mut self, other: &Self, kernel: &Kernel) {
        let later = other.tick - self.tick;
        let changed = 2.0 * kernel.change(later.abs()).min(1.0);
        let aged = |old: &Self| old.count * old.noise / (old.noise + old.count * changed);
        let [own, added] = if later > 0.0 { [aged(self), other.count] } else { [self.count, aged(other)] };
        self.count = own + added;
        let blend = |own: &mut f32, other: f32| *own += added / self.count * (other - *own);
        for axis in [0, 1] {
            blend(&mut self.place[axis], other.place[axis]);
            self.low[axis] = self.low[axis].min(other.low[axis]);
            self.high[axis] = self.high[axis].max(other.high[axis]);
        }
        blend(&mut self.tick, other.tick);
        blend(&mut self.value, other.value);
        blend(&mut self.noise, other.noise);
    }

    #[inline(always)]
    pub(super) fn squared_diagonal(&self) -> f32 {
        (self.high[0] - self.low[0]).powi(2) + (self.high[1] - self.low[1]).powi(2)
    }

    #[inline(always)]
    fn squared_distance(&self, point: [f32; 2]) -> f32 {
        let gap = |axis: usize| (self.low[axis] - point[axis]).max(point[axis] - self.high[axis]).max(0.0);
        gap(0).powi(2) + gap(1).powi(2)
    }
}

#[derive(Clone, Copy, Debug)]
struct Node {
    cluster: Cluster,
    /// Zero, which is the root, marks an empty quarter.
    children: [u32; 4],
}

/// A disc in which readings are wanted one by one.
#[derive(Clone, Copy, Debug)]
pub(super) struct Focus {
    pub(super) centre: [f32; 2],
    pub(super) radius: f32,
}

#[derive(Clone, Debug)]
pub(super) struct Quadtree {
    nodes: Vec<Node>,
    /// The side of the whole, and that under which a square is not split.
    side: f32,
    least_side: f32,
    /// Away from the second focus, a cluster with a shorter squared diagonal than this is as good as its parts.
    fine_enough: f32,
}

impl Quadtree {
    pub(super) fn new(side: f32, least_side: f32) -> Self {
        Self { nodes: Vec::new(), side, least_side: least_side.max(1e-6 * side), fine_enough: 0.0 }
    }

    pub(super) fn clear(&mut self, fine_enough: f32) {
        self.fine_enough = fine_enough;
        self.nodes.clear();
    }

    pub(super) fn insert(&mut self, reading: &Cluster, kernel: &Kernel) {
        let mut index = 0;
        let mut half = 0.5 * self.side;
        let mut centre = [half; 2];
        while index < self.nodes.len() {
            let held = self.nodes[index];
            self.nodes[index].cluster.absorb(reading, kernel);
            if half < self.least_side {
                return;
            }
            let quarter =
                |place: [f32; 2]| usize::from(place[0] > centre[0]) + 2 * usize::from(place[1] > centre[1]);
            if held.children == [0; 4] {
                self.nodes[index].children[quarter(held.cluster.place)] = self.nodes.len() as u32;
                self.nodes.push(held);
            }
            let unused = self.nodes.len() as u32;
            let child = &mut self.nodes[index].children[quarter(reading.place)];
            if *child == 0 {
                *child = unused;
            }
            index = *child as usize;
            half *= 0.5;
            centre = [0, 1]
                .map(|axis| centre[axis] + if reading.place[axis] > centre[axis] { half } else { -half });
        }
        self.nodes.push(Node { cluster: *reading, children: [0; 4] });
    }

    /// Divides all the readings among at most `most` clusters, which are smallest near the foci and `now`, and keeps
    /// the nearest `kept` of them. Broader ones tend to come first.
    #[inline(always)]
    pub(super) fn gather(
        &self,
        foci: [Focus; 2],
        now: f32,
        kernel: &Kernel,
        [most, kept]: [usize; 2],
        out: &mut Vec<Cluster>,
    ) {
        const SLOTS: usize = 256;
        let remoteness = |cluster: &Cluster| {
            let stale = 2.0 * kernel.length.powi(2) * kernel.change((now - cluster.tick).abs());
            foci.map(|focus| cluster.squared_distance(focus.centre) + focus.radius.powi(2) + stale)
        };
        let urgency = |node: &Node| {
            let [first, second] = remoteness(&node.cluster);
            let size = node.cluster.squared_diagonal();
            let is_enough = size < self.fine_enough && second > 2.0 * foci[1].radius.powi(2);
            if is_enough || node.children == [0; 4] { 0.0 } else { size / (first.min(second) * first) }
        };
        // Each key is an urgency with its slot in the low bits, so that one maximum finds both.
        let mut keys = [0_u32; SLOTS];
        let mut members = [u32::MAX; SLOTS];
        let mut used = 0;
        let mut count = 0;
        let mut entering = [if self.nodes.is_empty() { u32::MAX } else { 0 }, u32::MAX, u32::MAX, u32::MAX];
        loop {
            for index in entering.into_iter().filter(|&index| index != u32::MAX) {
                keys[used] = urgency(&self.nodes[index as usize]).to_bits() / SLOTS as u32 * SLOTS as u32
                    + used as u32;
                members[used] = index;
                used += 1;
                count += 1;
            }
            let key = keys[..used.next_multiple_of(32)].iter().fold(0, |best, &key| best.max(key)) as usize;
            if key < SLOTS || used + 4 > SLOTS {
                break;
            }
            keys[key % SLOTS] = 0;
            entering = self.nodes[members[key % SLOTS] as usize]
                .children
                .map(|child| if child == 0 { u32::MAX } else { child });
            if count - 1 + entering.iter().filter(|&&child| child != u32::MAX).count() > most {
                break;
            }
            members[key % SLOTS] = u32::MAX;
            count -= 1;
        }
        out.clear();
        out.extend(members[..used].iter().filter_map(|&index| Some(self.nodes.get(index as usize)?.cluster)));
        if out.len() > kept {
            // The middle of a broad cluster may be far off though its box is near.
            let key = |slot: usize, cluster: &Cluster| {
                let middle = Cluster { low: cluster.place, high: cluster.place, ..*cluster };
                remoteness(&middle)[0].to_bits() / SLOTS as u32 * SLOTS as u32 + slot as u32
            };
            out.iter().enumerate().for_each(|(slot, cluster)| keys[slot] = key(slot, cluster));
            let mut ranked = keys;
            let farthest = *ranked[..out.len()].select_nth_unstable(kept - 1).1;
            let mut keys = keys.into_iter();
            out.retain(|_| keys.next().is_some_and(|key| key <= farthest));
        }
    }
}
