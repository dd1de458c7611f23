// Readings, as dots over a map.
import { quantile } from "./charts.js";
import { colourAt, INK } from "./colour.js";
import { dot } from "./plot.js";
import { sharesOf } from "./scale.js";

/** Above this many, dots shrink so as not to hide the map. */
const MOST_LARGE_DOTS = 600;
/** A reading is unusual this many times the span of the middle 80% from their median: 7.7 deviations, if normal. */
const UNUSUAL = 3;
/** The radius of an unusual reading, and what it gains over the length of the colour bar. */
const UNUSUAL_DOT = [3.5, 6];

export class Readings {
  /** @param {MapFigure["samples"]} samples @param {Scale} scale @param {boolean} lowest whether low values matter most */
  constructor(samples, scale, lowest) {
    const shareOf = sharesOf(scale);
    const values = samples.flatMap(([, value]) => value ?? []).sort((a, b) => a - b);
    const [low, median, high] = [0.1, 0.5, 0.9].map((share) => quantile(values, share));
    const usual = scale.bend ? shareOf(median) : Number(lowest);
    // The oddest go on top, since a track passes over itself.
    const dots = samples
      .map(([spot, value]) => ({
        spot,
        value,
        oddness: value === null ? 0 : Math.abs(shareOf(value) - usual),
      }))
      .sort((a, b) => a.oddness - b.oddness);
    // Where most readings are equal, one step of the sensor is not enough to stand out.
    const least = scale.bend ? Math.max(UNUSUAL * (high - low), scale.bend.width) : Infinity;
    const standsOut = (/** @type {typeof dots[0]} */ { value }) =>
      Math.abs((value ?? median) - median) > least;
    this.ordinary = dots.filter((reading) => !standsOut(reading));
    this.outstanding = dots.filter(standsOut);
    this.coloured = values.length > 0;
  }

  /** @param {Pen} pen @param {Projection} project @param {Layer} layer @param {number} zoom */
  draw(pen, project, layer, zoom) {
    const shareOf = sharesOf(layer);
    const colour = (/** @type {number} */ value) => `rgb(${colourAt(layer.palette, shareOf(value))})`;
    // Zooming spreads the dots out, and leaves room for larger ones.
    const few = this.ordinary.length / zoom <= MOST_LARGE_DOTS;
    const ordinary = this.ordinary.map(({ spot, value }) => ({ at: project(spot), value }));
    // All the rims go first, so that none hides a neighbour's colour.
    for (const { at, value } of ordinary) {
      if (value !== null) dot(pen, at, few ? 3.3 : 1.8, few ? "#fff" : "#fff5");
      else if (few) dot(pen, at, 1.9, "#fff");
    }
    for (const { at, value } of ordinary) {
      if (value !== null) dot(pen, at, few ? 2.7 : 1.2, colour(value));
      else dot(pen, at, few ? 1.3 : 0.8, INK);
    }
    for (const { spot, value, oddness } of this.outstanding) {
      dot(pen, project(spot), UNUSUAL_DOT[0] + UNUSUAL_DOT[1] * oddness, colour(value ?? NaN), "#fff");
    }
  }

  /** @returns {LegendItem[]} */
  get legendItems() {
    if (!this.coloured) return [];
    /** @type {LegendItem[]} */
    const items = [["reading, coloured by its value", (pen, at) => dot(pen, at, 3, "#21918c", INK, 0.7)]];
    if (this.outstanding.length > 0) {
      items.push(["larger if unusual", (pen, at) => dot(pen, at, 7, "#fde725", INK, 0.7)]);
    }
    return items;
  }
}
