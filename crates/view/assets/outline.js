// The line along which a surface crosses a level, by marching squares over the pixels of a map.
import { INK } from "./colour.js";

/** Pixels between the points at which the surface is taken. */
const OUTLINE_STEP = 2;

/** @param {Surface} surface over the box @param {number} level @param {Box} box */
export function outlineOf(surface, level, { left, top, width, height }) {
  const columns = Math.ceil(width / OUTLINE_STEP);
  const rows = Math.ceil(height / OUTLINE_STEP);
  const excesses = (/** @type {number} */ row) =>
    Float64Array.from({ length: columns + 1 }, (_, column) => surface(column / columns, row / rows) - level);
  const path = new Path2D();
  let upper = excesses(0);
  for (let row = 0; row < rows; row++) {
    const lower = upper;
    upper = excesses(row + 1);
    for (let column = 0; column < columns; column++) {
      const points = crossings([lower[column], lower[column + 1], upper[column + 1], upper[column]]);
      points.forEach(([across, up], index) => {
        const x = left + (column + across) / columns * width;
        const y = top + (1 - (row + up) / rows) * height;
        if (index % 2 === 0) path.moveTo(x, y);
        else path.lineTo(x, y);
      });
    }
  }
  return path;
}

const SQUARE = [[0, 0], [1, 0], [1, 1], [0, 1]];

/** Where the sides of a square pass through zero. @param {number[]} corners in the order of `SQUARE` */
function crossings(corners) {
  if (corners.some(Number.isNaN) || corners.every((value) => value > 0 === corners[0] > 0)) return [];
  return corners.flatMap((from, side) => {
    const next = (side + 1) % 4;
    if (from > 0 === corners[next] > 0) return [];
    const share = from / (from - corners[next]);
    return [SQUARE[side].map((start, axis) => start + share * (SQUARE[next][axis] - start))];
  });
}

/** A dark line with a light edge, which shows on any colour. @param {Pen} pen @param {Path2D} path */
export function strokeOutline(pen, path) {
  Object.assign(pen, { strokeStyle: "#fff", lineWidth: 3 }).stroke(path);
  Object.assign(pen, { strokeStyle: INK, lineWidth: 1.2 }).stroke(path);
}
