// Charts of curves, of spreads and of counts.
import { FAINT_INK, INK, RULE, seriesColour } from "./colour.js";
import {
  axisBelow,
  axisLeft,
  clipped,
  dot,
  formatNumber,
  labelRoom,
  levelTicks,
  line,
  roundSpan,
  spanOf,
  ticksOf,
  trace,
  write,
} from "./plot.js";

const ROW_HEIGHT = 26;
const LONGEST_NAME = 24;

/** A quantile of sorted values. @param {number[]} sorted @param {number} share */
export function quantile(sorted, share) {
  const rank = share * (sorted.length - 1), below = sorted[Math.floor(rank)];
  return below + (rank % 1) * (sorted[Math.ceil(rank)] - below);
}

/** @param {(number | null)[][]} points */
function complete(points) {
  return /** @type {number[][]} */ (points.filter((point) => point.every(Number.isFinite)));
}

/**
 * `across` fixes the x axis, `fromZero` starts the y axis at zero, and `cursor` marks one x.
 * @param {import("./dom.js").Panel} panel
 * @param {{curves: Curve[], labels: string[], height: number, across?: Span, fromZero?: boolean, cursor?: number}} chart
 */
export function drawLines(panel, { curves, labels, height, across, fromZero, cursor }) {
  const everything = complete(curves.flatMap((curve) => [...curve.points, ...curve.band ?? []]));
  const xs = across ?? spanOf(everything.map(([x]) => x));
  const ys = roundSpan(spanOf([fromZero ? 0 : null, ...everything.flatMap((point) => point.slice(1))]));
  const upTicks = ticksOf(ys, 4);
  const left = Math.max(labelRoom(upTicks) + (labels[1] ? 26 : 10), 44);
  const box = { left, top: 8, width: panel.width - left - 10, height: height - 42 };
  const pen = panel.pen(height);
  const project = (/** @type {number[]} */ [x, y]) => [
    left + (x - xs[0]) / (xs[1] - xs[0]) * box.width,
    box.top + (ys[1] - y) / (ys[1] - ys[0]) * box.height,
  ];
  axisLeft(pen, box, upTicks, labels[1], true);
  axisBelow(pen, box, levelTicks(xs, Math.min(box.width, 500)), labels[0]);
  line(pen, [project([xs[0], ys[0]]), project([xs[1], ys[0]])], FAINT_INK);
  curves.forEach(({ band }, index) => {
    const edges = complete(band ?? []);
    trace(pen, [...edges, ...edges.map(([x, , high]) => [x, high]).reverse()].map(project));
    pen.fillStyle = `${seriesColour(index)}22`;
    pen.fill();
  });
  curves.forEach(({ points, dots }, index) => {
    const pixels = complete(points).map(project);
    if (dots || pixels.length === 1) pixels.forEach((at) => dot(pen, at, 2.2, seriesColour(index)));
    else line(pen, pixels, seriesColour(index), 1.6);
  });
  if (cursor === undefined) return;
  clipped(pen, box, () => line(pen, ys.map((y) => project([cursor, y])), INK, 0.8));
  const current = complete(curves[0].points).findLast(([x]) => x <= cursor);
  if (current) dot(pen, project(current), 3.2, seriesColour(0), "#fff");
  panel.note.textContent = current ? formatNumber(current[1], Math.abs(current[1]) / 100 || 1) : "";
}

/**
 * Lays out one named row for each item, over a shared axis.
 * @param {import("./dom.js").Panel} panel @param {string[]} names @param {Span} span @param {number} spare
 */
function rowAxes(panel, names, span, spare) {
  const short = names.map((name) =>
    name.length > LONGEST_NAME ? `${name.slice(0, LONGEST_NAME - 1)}…` : name
  );
  const left = labelRoom(short.map((name) => [0, name])) + 14;
  const box = { left, top: 4, width: panel.width - left - 10 - spare, height: names.length * ROW_HEIGHT };
  const pen = panel.pen(box.height + 26), bottom = box.top + box.height;
  const x = (/** @type {number} */ value) => left + (value - span[0]) / (span[1] - span[0]) * box.width;
  const y = (/** @type {number} */ row) => box.top + (row + 0.5) * ROW_HEIGHT;
  const ticks = levelTicks(span, Math.min(box.width, 500));
  for (const [share] of ticks) {
    line(pen, [box.top, bottom].map((end) => [left + share * box.width, end]), RULE);
  }
  line(pen, span.map((end) => [x(end), bottom]), FAINT_INK);
  axisBelow(pen, box, ticks);
  short.forEach((name, row) => write(pen, name, left - 10, y(row), "right", INK));
  return { pen, x, y };
}

/** @param {import("./dom.js").Panel} panel @param {[string, (number | null)[]][]} rows */
export function drawStrips(panel, rows) {
  const everything = rows.flatMap(([, values]) => values);
  const span = roundSpan(spanOf(everything));
  const { pen, x, y } = rowAxes(panel, rows.map(([name]) => name), span, everything.includes(null) ? 56 : 0);
  rows.forEach(([, values], row) => {
    const present = values.filter((value) => value !== null);
    // Steps of the golden ratio spread the dots evenly without chance.
    const offset = (/** @type {number} */ index) => ((index * 0.618 + 0.5) % 1 - 0.5) * ROW_HEIGHT * 0.55;
    present.forEach((value, index) =>
      dot(pen, [x(value), y(row) + offset(index)], 2.2, `${seriesColour(row)}99`)
    );
    // A missing value counts as the worst, so that failures cannot improve a median.
    const sorted = values.map((value) => value ?? Infinity).sort((a, b) => a - b);
    const [low, median, high] = [0.25, 0.5, 0.75].map((share) => x(quantile(sorted, share)));
    line(pen, [[low, y(row)], [Number.isFinite(high) ? high : x(span[1]), y(row)]], INK, 1.5);
    dot(pen, [median, y(row)], 3.6, "#fff", INK, 1.5);
    const missing = values.length - present.length;
    if (missing > 0) write(pen, `${missing} never`, panel.width - 2, y(row), "right");
  });
  panel.note.textContent = "seeds, median, quartiles";
}

/** @param {import("./dom.js").Panel} panel @param {[string, number][]} rows */
export function drawBars(panel, rows) {
  const span = roundSpan(spanOf([0, ...rows.map(([, count]) => count)]));
  const { pen, x, y } = rowAxes(panel, rows.map(([name]) => name), span, 7 * `${span[1]}`.length);
  rows.forEach(([, count], row) => {
    pen.fillStyle = seriesColour(0);
    pen.fillRect(x(0), y(row) - 8, x(count) - x(0), 16);
    write(pen, `${count}`, x(count) + 5, y(row), "left");
  });
}
