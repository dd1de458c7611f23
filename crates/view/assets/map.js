// A map with real coordinates, its obstacles and a colour bar.
import { FAINT_INK, INK, NO_DATA } from "./colour.js";
import { element, Panel } from "./dom.js";
import { bilinear, picture, surfaceOf } from "./image.js";
import {
  axisBelow,
  axisLeft,
  clipped,
  formatNumber,
  labelRoom,
  levelTicks,
  spiked,
  ticksOf,
  write,
} from "./plot.js";

/** Steps across the region in a stored position. */
export const STEPS = 10000;
const TALLEST_MAP = 560;

/** @param {Pen} pen @param {number[]} at */
export function markEstimate(pen, at) {
  spiked(pen, at, [6, 6, 6, 6], "#ff4fa3", INK);
}

/** A row that explains marks. @param {[string, (pen: Pen, at: number[]) => void][]} items */
export function legend(items) {
  const item = (/** @type {typeof items[0]} */ [name, mark]) => {
    const canvas = element("canvas", { width: "60", height: "60", "aria-hidden": "true" });
    const pen = /** @type {Pen} */ (canvas.getContext("2d"));
    pen.scale(3, 3);
    mark(pen, [10, 10]);
    return element("li", {}, canvas, name);
  };
  return element("ul", { class: "legend" }, ...items.map(item));
}

export class MapPanel extends Panel {
  /** @param {string} title @param {Setting} setting @param {[string, string] | null} labels */
  constructor(title, setting, labels = null) {
    super(title);
    this.setting = setting;
    this.labels = labels ?? (setting.geographic ? ["longitude", "latitude"] : ["x", "y"]);
    // Named axes are not lengths, so they need no common scale.
    this.aspect = labels ? 1.25 : aspectOf(setting);
    this.coordinates = coordinatesOf(setting);
    this.formats = setting.geographic ? [degrees("E", "W"), degrees("N", "S")] : [formatNumber, formatNumber];
    this.gaps = setting.gaps && surfaceOf(setting.gaps);
    this.box = { left: 0, top: 0, width: 1, height: 1 };
    /** @type {Layer | undefined} */
    this.layer = undefined;
    this.cached = { key: "", picture: element("canvas") };
    this.readout = element("output", { class: "readout", "aria-hidden": "true" });
    this.element.append(this.readout);
    this.canvas.onpointermove = (event) => this.readout.replaceChildren(this.describe(event));
    this.canvas.onpointerleave = () => this.readout.replaceChildren();
  }

  /** @param {Layer} layer @param {(pen: Pen, project: Projection) => void} overlay */
  draw(layer, overlay) {
    const { gaps } = this;
    const surface = /** @type {Surface} */ (u, v) => gaps && gaps(u, v) > 0.5 ? NaN : layer.surface(u, v);
    const masked = this.layer = { ...layer, surface };
    this.show(() => {
      const [x, y] = this.coordinates;
      /** @type {Span[]} */
      const [across, up] = [[x(0, 0), x(1, 0)], [y(0, 0), y(0, 1)]];
      const room = labelRoom(ticksOf(up, 5, this.formats[1])) + 26;
      const width = Math.max(Math.min(this.width - room - 10, TALLEST_MAP * this.aspect), 1);
      const left = Math.round(room + (this.width - room - 10 - width) / 2);
      const box = this.box = { left, top: 8, width, height: Math.max(Math.round(width / this.aspect), 1) };
      const pen = this.pen(box.height + 90);
      const key = `${layer.key} ${layer.span} ${width}`;
      if (key !== this.cached.key) this.cached = { key, picture: picture(masked, width, box.height) };
      pen.drawImage(this.cached.picture, left, box.top, width, box.height);
      clipped(pen, box, () => this.drawZones(pen));
      Object.assign(pen, { strokeStyle: FAINT_INK, lineWidth: 1 }).strokeRect(
        left,
        box.top,
        width,
        box.height,
      );
      axisBelow(pen, box, along(levelTicks(across, width, this.formats[0]), (u) => x(u, 0)), this.labels[0]);
      axisLeft(
        pen,
        box,
        along(ticksOf(up, Math.min(box.height / 50, 5), this.formats[1]), (v) => y(0, v)),
        this.labels[1],
      );
      const bar = width > 200 ? box : { left: room, width: this.width - room - 10 };
      colourBar(pen, { ...bar, top: box.height + 48, height: 8 }, layer);
      // The margin keeps a mark on the region's edge whole.
      const grown = { left: left - 7, top: 1, width: width + 14, height: box.height + 14 };
      clipped(pen, grown, () => overlay(pen, (spot) => this.project(spot)));
    });
  }

  /** @param {Spot} spot @returns {[number, number]} */
  project([x, y]) {
    const { left, top, width, height } = this.box;
    return [left + x / STEPS * width, top + (1 - y / STEPS) * height];
  }

  /** @param {Pen} pen */
  drawZones(pen) {
    const outline = (/** @type {Spot[][]} */ rings) => {
      const corners = (/** @type {Spot[]} */ ring) => ring.map((spot) => this.project(spot).join(" "));
      return new Path2D(rings.map((ring) => `M${corners(ring).join("L")}Z`).join(""));
    };
    const { fence, obstacles } = this.setting;
    if (fence.length > 0) {
      pen.save();
      const everything = /** @type {Spot[]} */ ([[0, 0], [STEPS, 0], [STEPS, STEPS], [0, STEPS]]);
      for (const zone of fence) pen.clip(outline([everything, ...zone]), "evenodd");
      pen.fillStyle = `rgb(${NO_DATA})`;
      pen.fill(outline([everything]));
      pen.restore();
    }
    Object.assign(pen, { fillStyle: "#8b929b", strokeStyle: INK, lineWidth: 1 });
    for (const zone of obstacles) pen.fill(outline(zone), "evenodd");
    for (const zone of [...fence, ...obstacles]) pen.stroke(outline(zone));
  }

  /** The position and value under the pointer. @param {PointerEvent} event */
  describe({ offsetX, offsetY }) {
    const { left, top, width, height } = this.box;
    const u = (offsetX - left) / width, v = 1 - (offsetY - top) / height;
    if (!this.layer || Math.min(u, v) < 0 || Math.max(u, v) > 1) return "";
    const position = this.coordinates.map((at, axis) =>
      this.formats[axis](at(u, v), Math.abs(at(1, 1) - at(0, 0)) / 300)
    );
    const value = this.layer.surface(u, v), [low, high] = this.layer.span;
    return `${position.join(", ")}: ${
      Number.isNaN(value) ? "no data" : formatNumber(value, (high - low) / 100)
    }`;
  }
}

/** Width over height. @param {Setting} setting */
export function aspectOf({ bounds: [xmin, ymin, xmax, ymax] }) {
  return (xmax - xmin) / (ymax - ymin);
}

/** The field's own x and y, as surfaces. @param {Setting} setting */
function coordinatesOf({ lattice, geographic }) {
  const side = Math.round(Math.sqrt(lattice.length));
  const middle = lattice[lattice.length >> 1][0];
  // Longitudes run on past the date line, so that they can be interpolated.
  const xs = lattice.map(([x]) => geographic ? x - 360 * Math.round((x - middle) / 360) : x);
  return [xs, lattice.map(([, y]) => y)].map((values) => bilinear([side, side], values));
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

/** @param {Pen} pen @param {Box} box @param {Layer} layer */
function colourBar(pen, box, { palette, span, label }) {
  const bar = picture({ palette, span: [0, 1], surface: (u) => u }, 256, 1);
  pen.drawImage(bar, box.left, box.top, box.width, box.height);
  Object.assign(pen, { strokeStyle: FAINT_INK, lineWidth: 0.5 }).strokeRect(
    box.left,
    box.top,
    box.width,
    box.height,
  );
  axisBelow(pen, box, levelTicks(span, Math.min(box.width, 400)));
  write(pen, label, box.left + box.width / 2, box.top + box.height + 25, "center", INK);
}
