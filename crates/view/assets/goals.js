// How each goal's answer is named and marked.
import { INK } from "./colour.js";
import { strokeOutline } from "./outline.js";
import { dot, spiked, write } from "./plot.js";

/** A hot spot is claimed from this probability on. */
export const LIKELY = 0.5;
/** The pixels that a ring and its rank need around them. */
const SOURCE_ROOM = 36;

/** The name of the one place that a goal asks for, if it asks for one. @param {Setting} setting */
export function placeName({ goal }) {
  const kind = goal?.kind ?? "peak";
  return kind === "peak" ? "peak" : kind === "minimum" ? "lowest place" : undefined;
}

/** @param {Pen} pen @param {number[]} at */
export function markEstimate(pen, at) {
  spiked(pen, at, [6, 6, 6, 6], "#ff4fa3", INK);
}

/** A ring, which leaves the top itself in view. @param {Pen} pen @param {number[]} at @param {boolean} likely */
function markSource(pen, at, likely) {
  pen.setLineDash(likely ? [] : [1.5, 4]);
  dot(pen, at, 8, "transparent", "#fff", likely ? 3.6 : 3);
  dot(pen, at, 8, "transparent", "#d6006e", likely ? 2 : 1.6);
  pen.setLineDash([]);
}

/** Each source with its rank, the likely ones first. @param {Source[]} sources */
export function likelyFirst(sources) {
  return sources
    .map(([spot, value, probability], index) => ({
      rank: index + 1,
      spot,
      value,
      probability,
      likely: probability >= LIKELY,
    }))
    .sort((a, b) => Number(b.likely) - Number(a.likely));
}

/**
 * Rings, each with its rank. An unlikely source waits until zooming makes room for it.
 * @param {Pen} pen @param {Projection} project @param {Source[]} sources @param {Box} box
 */
export function drawSources(pen, project, sources, { left, top, width }) {
  /** @type {{rank: number, likely: boolean, x: number, y: number}[]} */
  const marks = [];
  for (const { rank, spot, likely } of likelyFirst(sources)) {
    const [x, y] = project(spot);
    if (likely || marks.every((mark) => Math.hypot(mark.x - x, mark.y - y) > SOURCE_ROOM)) {
      marks.push({ rank, likely, x, y });
    }
  }
  for (const { rank, likely, x, y } of marks.reverse()) {
    markSource(pen, [x, y], likely);
    // A rank goes up and to the right, unless the map ends there.
    const at = [x + (x > left + width - 22 ? -13 : 13), y + (y < top + 18 ? 11 : -11)];
    dot(pen, at, rank < 100 ? 7.5 : 10.5, "#fff", INK, 0.6);
    write(pen, `${rank}`, at[0], at[1] + 0.5, "center", INK);
  }
}

/** The marks of a setting's goal. @param {Setting} setting @param {string} outline its name @returns {LegendItem[]} */
export function goalLegend(setting, outline) {
  const place = placeName(setting);
  if (place) return [[`estimated ${place}`, markEstimate]];
  if (setting.goal?.kind === "threshold") return [outlineItem(outline)];
  if (setting.goal?.kind !== "hot-spots") return [];
  return [
    ["hot spot, by rank", (pen, at) => markSource(pen, at, true)],
    ["less likely than not", (pen, at) => markSource(pen, at, false)],
  ];
}

/** @param {string} name @returns {LegendItem} */
function outlineItem(name) {
  return [name, (pen) => strokeOutline(pen, new Path2D("M2 13Q10 3 18 11"))];
}
