// The field's own coordinates: their names, their ticks, and lengths on the ground.
import { bilinear } from "./image.js";
import { formatNumber, labelRoom, levelTicks, ticksOf } from "./plot.js";
import { DEEPEST_ZOOM } from "./viewport.js";

const EARTH_RADIUS = 6371009;
/** Units of length, with the metres in each. @type {[string, number][]} */
const LENGTHS = [["m", 1], ["km", 1000], ["ft", 0.3048]];

export class Coordinates {
  /** @param {Setting} setting */
  constructor({ lattice, geographic, metres }) {
    const side = Math.round(Math.sqrt(lattice.length));
    const middle = lattice[lattice.length >> 1][0];
    // Longitudes run on past the date line, so that they can be interpolated.
    const xs = lattice.map(([x]) => geographic ? x - 360 * Math.round((x - middle) / 360) : x);
    this.surfaces = [xs, lattice.map(([, y]) => y)].map((values) => bilinear([side, side], values));
    this.geographic = geographic;
    this.metres = metres;
    this.formats = geographic ? [degrees("E", "W"), degrees("N", "S")] : [formatNumber, formatNumber];
    const unit = LENGTHS.find(([, length]) => Math.abs((metres ?? 0) / length - 1) < 1e-4)?.[0];
    this.names = geographic ? ["longitude", "latitude"] : unit ? [`x (${unit})`, `y (${unit})`] : ["x", "y"];
  }

  /** A place's x and y, to about a pixel at this zoom. @param {number[]} place @param {number} zoom */
  format([u, v], zoom) {
    return this.surfaces.map((at, axis) => {
      const extent = Math.hypot(at(1, 0.5) - at(0, 0.5), at(0.5, 1) - at(0.5, 0));
      return this.formats[axis](at(u, v), extent / 300 / zoom);
    });
  }

  /**
   * The pixels that the labels of y need at any zoom, so that zooming never moves a map's frame.
   * @param {import("./viewport.js").Viewport} viewport
   */
  room({ whole: [, height] }) {
    const [, y] = this.surfaces;
    const least = height / DEEPEST_ZOOM;
    const ends = [[(1 - height) / 2, (1 + height) / 2], [0, least], [1 - least, 1]];
    return labelRoom(ends.flatMap(([from, to]) => ticksOf([y(0, from), y(0, to)], 5, this.formats[1])));
  }

  /** Ticks for the lower and the left edge. @param {import("./viewport.js").Viewport} viewport @param {Box} box */
  ticks(viewport, { width, height }) {
    const x = (/** @type {number} */ share) => this.at(viewport.toRegion([share, 0]))[0];
    const y = (/** @type {number} */ share) => this.at(viewport.toRegion([0, share]))[1];
    return [
      along(levelTicks([x(0), x(1)], width, this.formats[0]), x),
      along(ticksOf([y(0), y(1)], Math.min(height / 50, 5), this.formats[1]), y),
    ];
  }

  /**
   * A round length, and its share of the view's width, which is at most `most`. It holds at the view's centre.
   * @param {import("./viewport.js").Viewport} viewport @param {number} most @returns {Tick}
   */
  ruler(viewport, most) {
    const [from, to] = [0.495, 0.505].map((share) => this.at(viewport.toRegion([share, 0.5])));
    const across = 100 * (this.geographic ? arc(from, to) : Math.abs(to[0] - from[0]) * (this.metres ?? 1));
    const power = 10 ** Math.floor(Math.log10(most * across));
    const length = power * ([5, 2].find((factor) => factor * power <= most * across) ?? 1);
    const named = (/** @type {number} */ count, /** @type {string} */ unit) =>
      `${formatNumber(count, count)} ${unit}`;
    if (!this.geographic && !this.metres) {
      return [length / across, named(length, length === 1 ? "unit" : "units")];
    }
    return [length / across, length < 1000 ? named(length, "m") : named(length / 1000, "km")];
  }

  /** @param {number[]} place */
  at([u, v]) {
    return this.surfaces.map((surface) => surface(u, v));
  }
}

/** Metres along a great circle, by the haversine formula. @param {number[]} from @param {number[]} to */
function arc(from, to) {
  const [[lonA, latA], [lonB, latB]] = [from, to].map((place) => place.map((angle) => angle * Math.PI / 180));
  const eastward = Math.cos(latA) * Math.cos(latB) * Math.sin((lonB - lonA) / 2) ** 2;
  return 2 * EARTH_RADIUS * Math.asin(Math.sqrt(Math.sin((latB - latA) / 2) ** 2 + eastward));
}

/** @param {string} positive @param {string} negative @returns {typeof formatNumber} */
function degrees(positive, negative) {
  return (value, step) => {
    const wrapped = value - 360 * Math.round(value / 360);
    const size = formatNumber(Math.abs(wrapped), step);
    return `${size}°${size === "0" ? "" : wrapped > 0 ? positive : negative}`;
  };
}

/**
 * Moves evenly placed ticks to where a coordinate, which a projection may bend, takes their values.
 * @param {Tick[]} ticks @param {(share: number) => number} coordinate @returns {Tick[]}
 */
function along(ticks, coordinate) {
  const start = coordinate(0), length = coordinate(1) - start;
  return ticks.map(([share, label]) => {
    let low = 0, high = 1;
    while (high - low > 1e-4) {
      const middle = (low + high) / 2;
      if ((coordinate(middle) - start) / length < share) low = middle;
      else high = middle;
    }
    return [low, label];
  });
}
