//! Shapes that fence agents in or keep them out.

use serde::{Deserialize, Serialize};

use crate::Vec2;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Zone {
    Circle {
        centre: Vec2,
        radius: f64,
    },
    /// An outline and then its holes. A ring need not repeat its first point.
    Polygon(Vec<Vec<Vec2>>),
}

impl Zone {
    pub fn contains(&self, point: Vec2) -> bool {
        match self {
            Self::Circle { centre, radius } => (point - centre).norm() < *radius,
            Self::Polygon(rings) => {
                let crosses_ray = |&(a, b): &(Vec2, Vec2)| {
                    (a.y > point.y) != (b.y > point.y)
                        && point.x < a.x + (point.y - a.y) / (b.y - a.y) * (b.x - a.x)
                };
                edges(rings).filter(crosses_ray).count() % 2 == 1
            }
        }
    }

    /// Whether the straight path passes between the inside and the outside.
    pub fn is_crossed_by(&self, from: Vec2, to: Vec2) -> bool {
        let path = to - from;
        match self {
            Self::Circle { centre, .. } => {
                let along =
                    ((centre - from).dot(&path) / path.norm_squared().max(f64::MIN_POSITIVE)).clamp(0.0, 1.0);
                self.contains(from + along * path) && !(self.contains(from) && self.contains(to))
            }
            Self::Polygon(rings) => edges(rings).any(|(a, b)| {
                (path.perp(&(a - from)) > 0.0) != (path.perp(&(b - from)) > 0.0)
                    && (b - a).perp(&(from - a)) * (b - a).perp(&(to - a)) <= 0.0
            }),
        }
    }
}

fn edges(rings: &[Vec<Vec2>]) -> impl Iterator<Item = (Vec2, Vec2)> {
    rings.iter().flat_map(|ring| ring.iter().copied().zip(ring.iter().copied().cycle().skip(1)))
}
