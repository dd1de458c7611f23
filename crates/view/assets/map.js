// A map with real coordinates, its obstacles and a colour bar.
import { FAINT_INK, INK, NO_DATA } from "./colour.js";
import { Coordinates } from "./coordinates.js";
import { element, Panel } from "./dom.js";
import { Gestures } from "./gestures.js";
import { picture, surfaceOf } from "./image.js";
import { colourBar, scaleBar } from "./legend.js";
import { outlineOf, strokeOutline } from "./outline.js";
import { axisBelow, axisLeft, clipped } from "./plot.js";
import { formatOnScale } from "./scale.js";

/** Steps across the region in a stored position. */
export const STEPS = 10000;
const TALLEST_MAP = 560;
/** No frame is longer than this many times its breadth. A thinner region gets margins, which zooming fills. */
const THINNEST_MAP = 4;

export class MapPanel extends Panel {
  /**
   * @param {string} title @param {Setting} setting @param {import("./controls.js").MapControls} controls
   * @param {[string, string] | null} labels name axes that are not lengths, and so have no common scale
   */
  constructor(title, setting, controls, labels = null) {
    super(title);
    this.setting = setting;
    this.controls = controls;
    this.viewport = controls.viewport;
    this.labels = labels;
    const own = labels ? 1.25 : aspectOf(setting);
    this.aspect = Math.min(Math.max(own, 1 / THINNEST_MAP), THINNEST_MAP);
    this.viewport.fit([Math.max(this.aspect / own, 1), Math.max(own / this.aspect, 1)]);
    this.coordinates = new Coordinates(setting);
    this.gaps = setting.gaps && surfaceOf(setting.gaps);
    this.box = { left: 0, top: 0, width: 1, height: 1 };
    /** @type {Layer | undefined} */
    this.layer = undefined;
    this.cached = { key: "", picture: element("canvas"), outline: new Path2D() };
    this.readout = element("output", { class: "readout", "aria-hidden": "true" });
    this.element.append(this.readout);
    this.canvas.classList.add("map");
    this.gestures = new Gestures(this.canvas, this.viewport, (pixel) => this.seenAt(pixel));
    this.canvas.onpointerdown = this.canvas.onpointermove = (event) =>
      this.readout.replaceChildren(this.describe(event));
    this.canvas.onpointerleave = () => this.readout.replaceChildren();
    controls.onChange(() => this.repaint());
  }

  /** @param {Layer} layer @param {(pen: Pen, project: Projection, layer: Layer) => void} overlay */
  draw(layer, overlay) {
    const { coordinates, viewport } = this;
    this.layer = layer;
    this.show(() => {
      const styled = this.controls.styled(layer);
      const room = coordinates.room(viewport) + 26;
      const box = this.box = this.boxBeside(room);
      const { left, top, width, height } = box;
      const pen = this.pen(height + 98);
      const rendered = this.render(styled);
      pen.drawImage(rendered.picture, left, top, width, height);
      strokeOutline(pen, rendered.outline);
      clipped(pen, box, () => this.drawZones(pen));
      Object.assign(pen, { strokeStyle: FAINT_INK, lineWidth: 1 }).strokeRect(left, top, width, height);
      const [across, up] = coordinates.ticks(viewport, box);
      const names = this.labels ?? coordinates.names;
      axisBelow(pen, box, across, width > 150 ? names[0] : "");
      axisLeft(pen, box, up, names[1]);
      if (!this.labels) scaleBar(pen, box, coordinates.ruler(viewport, width > 150 ? 0.3 : 1));
      const bar = width > 200 ? box : { left: room, width: this.width - room - 10 };
      colourBar(pen, { ...bar, top: height + 56, height: 8 }, styled);
      // The margin keeps a mark on the region's edge whole.
      const grown = { left: left - 7, top: 1, width: width + 14, height: height + 14 };
      clipped(pen, viewport.zoom > 1 ? box : grown, () => overlay(pen, (spot) => this.project(spot), styled));
    });
  }

  /** The map's frame, with this much room to its left. @param {number} room @returns {Box} */
  boxBeside(room) {
    const available = this.width - room - 10;
    const width = Math.max(Math.min(available, TALLEST_MAP * this.aspect), 1);
    const left = Math.round(room + (available - width) / 2);
    return { left, top: 8, width, height: Math.max(Math.round(width / this.aspect), 1) };
  }

  /** The colours and the outline of what is in view. @param {Layer} layer */
  render(layer) {
    const { box } = this;
    const key = JSON.stringify([layer.key, layer.span, layer.bend, box, this.viewport.key]);
    if (key === this.cached.key) return this.cached;
    const colours = picture({ ...layer, surface: this.inView(layer.surface) }, box.width, box.height);
    const outline = layer.outline && outlineOf(this.inView(layer.outline.surface), layer.outline.level, box);
    return this.cached = { key, picture: colours, outline: outline ?? new Path2D() };
  }

  /** A surface without its values outside the region, or where the field has none. @param {Surface} surface @returns {Surface} */
  masked(surface) {
    const { gaps } = this;
    return (u, v) => u < 0 || u > 1 || v < 0 || v > 1 || gaps && gaps(u, v) > 0.5 ? NaN : surface(u, v);
  }

  /** A surface over the region, as one over the view. @param {Surface} surface @returns {Surface} */
  inView(surface) {
    const { corner: [west, south], size: [across, up] } = this.viewport;
    const masked = this.masked(surface);
    return (u, v) => masked(west + u * across, south + v * up);
  }

  /** @param {Spot} spot @returns {[number, number]} */
  project([x, y]) {
    const { left, top, width, height } = this.box;
    const [u, v] = this.viewport.toView([x / STEPS, y / STEPS]);
    return [left + u * width, top + (1 - v) * height];
  }

  /** The fractions of the view at a pixel. @param {number[]} pixel */
  seenAt([x, y]) {
    const { left, top, width, height } = this.box;
    return [(x - left) / width, 1 - (y - top) / height];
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
    const seen = this.seenAt([offsetX, offsetY]);
    if (!this.layer || seen.some((share) => share < 0 || share > 1)) return "";
    const [u, v] = this.viewport.toRegion(seen);
    const value = this.masked(this.layer.surface)(u, v);
    const position = this.coordinates.format([u, v], this.viewport.zoom).join(", ");
    return `${position}: ${Number.isNaN(value) ? "no data" : formatOnScale(this.layer, value)}`;
  }
}

/** Width over height. @param {Setting} setting */
export function aspectOf({ bounds: [xmin, ymin, xmax, ymax] }) {
  return (xmax - xmin) / (ymax - ymin);
}
