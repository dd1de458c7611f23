// From stored grids to smooth surfaces, and from surfaces to pixels.
import { colourAt } from "./colour.js";
import { element } from "./dom.js";
import { sharesOf, valueAt } from "./scale.js";

const MISSING = 255;

/** @param {StoredImage} image @returns {Surface} */
export function surfaceOf({ counts, low, high, bend, bytes }) {
  const scale = { span: /** @type {Span} */ ([low, high]), bend };
  const meanings = Array.from({ length: MISSING }, (_, level) => valueAt(scale, level / (MISSING - 1)));
  const levels = atob(bytes);
  const values = new Float64Array(levels.length);
  for (let index = 0; index < values.length; index++) {
    values[index] = meanings[levels.charCodeAt(index)] ?? NaN;
  }
  return bilinear(counts, values);
}

/**
 * Interpolates a grid, and carries its slopes on past its edges. Beside a missing value, it gives one of those that are there.
 * @param {[number, number]} counts @param {ArrayLike<number>} values @returns {Surface}
 */
export function bilinear([columns, rows], values) {
  return (u, v) => {
    const x = u * (columns - 1), y = v * (rows - 1);
    const column = Math.max(Math.min(Math.floor(x), columns - 2), 0);
    const row = Math.max(Math.min(Math.floor(y), rows - 2), 0);
    const corner = row * columns + column, across = x - column;
    const below = values[corner] + across * (values[corner + 1] - values[corner]);
    const above = values[corner + columns] +
      across * (values[corner + columns + 1] - values[corner + columns]);
    const value = below + (y - row) * (above - below);
    if (!Number.isNaN(value)) return value;
    for (const step of [0, 1, columns, columns + 1]) {
      if (!Number.isNaN(values[corner + step])) return values[corner + step];
    }
    return NaN;
  };
}

/** @param {Pick<Layer, "surface" | "palette" | "span" | "bend">} layer @param {number} width @param {number} height */
export function picture(layer, width, height) {
  const pixels = new ImageData(Math.ceil(width), Math.ceil(height));
  const { data, width: columns, height: rows } = pixels;
  const shareOf = sharesOf(layer);
  for (let row = 0, at = 0; row < rows; row++) {
    for (let column = 0; column < columns; column++, at += 4) {
      const value = layer.surface((column + 0.5) / columns, 1 - (row + 0.5) / rows);
      const colour = colourAt(layer.palette, shareOf(value));
      data[at] = colour[0];
      data[at + 1] = colour[1];
      data[at + 2] = colour[2];
      data[at + 3] = 255;
    }
  }
  const canvas = element("canvas", { width: `${columns}`, height: `${rows}` });
  canvas.getContext("2d")?.putImageData(pixels, 0, 0);
  return canvas;
}
