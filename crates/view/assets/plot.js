// Axes, numbers and marks that maps and charts share.
import { FAINT_INK, INK, RULE } from "./colour.js";

/** The least and greatest finite value, moved apart if they are equal. @param {(number | null)[]} values */
export function spanOf(values) {
  let low = Infinity, high = -Infinity;
  for (const value of values) {
    if (value === null || !Number.isFinite(value)) continue;
    low = Math.min(low, value);
    high = Math.max(high, value);
  }
  if (low > high) low = high = 0;
  return /** @type {Span} */ ([low, high > low ? high : low + (Math.abs(low) || 1)]);
}

/** The round number that cuts a length into about `count` parts. @param {number} length @param {number} count */
function roundStep(length, count) {
  const power = 10 ** Math.floor(Math.log10(length / count));
  return power * ([1, 2, 5].find((factor) => factor * power * 1.3 >= length / count) ?? 10);
}

/** The span, widened to round numbers. @param {Span} span @returns {Span} */
export function roundSpan([low, high]) {
  const step = roundStep(high - low, 4);
  return [Math.floor(low / step + 1e-6) * step, Math.ceil(high / step - 1e-6) * step];
}

/** Enough digits to tell apart numbers that differ by `step`. @param {number} value @param {number} step */
export function formatNumber(value, step) {
  const last = Math.floor(Math.log10(step) + 1e-9);
  if (Math.abs(value) < 10 ** last / 2) return "0";
  const digits = Math.floor(Math.log10(Math.abs(value))) - last;
  const plain = last >= -5 && last < 6 || digits > 3 && last > -12 && last < 12;
  const text = plain
    ? value.toFixed(Math.max(-last, 0))
    : value.toExponential(Math.min(Math.max(digits, 0), 15));
  return text.replace("e+", "e").replaceAll("-", "−");
}

/**
 * About `count` round values in the span.
 * @param {Span} span @param {number} count @param {typeof formatNumber} format @returns {Tick[]}
 */
export function ticksOf([start, end], count, format = formatNumber) {
  const low = Math.min(start, end), high = Math.max(start, end);
  const step = roundStep(high - low, Math.max(count, 2));
  const first = Math.ceil(low / step - 1e-6);
  return Array.from({ length: Math.floor(high / step + 1e-6) - first + 1 }, (_, index) => {
    const value = (first + index) * step;
    return [(value - start) / (end - start), format(value, step)];
  });
}

/** Ticks that have room for their labels along a level axis. @param {Span} span @param {number} width */
export function levelTicks(span, width, format = formatNumber) {
  const ticks = ticksOf(span, width / (labelRoom(ticksOf(span, 5, format)) + 32), format);
  // Finer ticks can have a digit more than was allowed for.
  const crowded = ticks.length > 2 && Math.abs(ticks[1][0] - ticks[0][0]) * width < labelRoom(ticks) + 10;
  return crowded ? ticksOf(span, ticks.length / 2, format) : ticks;
}

/** The width that the longest label needs, near enough. @param {Tick[]} ticks */
export function labelRoom(ticks) {
  return 6.6 * Math.max(0, ...ticks.map(([, label]) => label.length));
}

/**
 * @param {Pen} pen @param {string} text @param {number} x @param {number} y
 * @param {CanvasTextAlign} align @param {string} colour @param {number} [widest]
 */
export function write(pen, text, x, y, align = "center", colour = FAINT_INK, widest) {
  Object.assign(pen, { fillStyle: colour, textAlign: align, textBaseline: "middle" });
  pen.fillText(text, x, y, widest);
}

/** Starts a path through the points. @param {Pen} pen @param {number[][]} points */
export function trace(pen, points) {
  pen.beginPath();
  for (const [x, y] of points) pen.lineTo(x, y);
}

/** @param {Pen} pen @param {number[][]} points @param {string} colour */
export function line(pen, points, colour, lineWidth = 1) {
  trace(pen, points);
  Object.assign(pen, { strokeStyle: colour, lineWidth }).stroke();
}

/** Fills the current path, and outlines it. @param {Pen} pen @param {string} fill @param {string} edge */
function finishMark(pen, fill, edge, lineWidth = 1) {
  Object.assign(pen, { fillStyle: fill, strokeStyle: edge, lineWidth }).fill();
  pen.stroke();
}

/** @param {Pen} pen @param {number[]} centre @param {number} radius @param {string} fill */
export function dot(pen, [x, y], radius, fill, edge = "transparent", lineWidth = 1) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  finishMark(pen, fill, edge, lineWidth);
}

/**
 * A polygon whose corners lie at these distances from the centre, in turn.
 * @param {Pen} pen @param {number[]} centre @param {number[]} radii @param {string} fill @param {string} edge
 */
export function spiked(pen, [x, y], radii, fill, edge) {
  const turn = 2 * Math.PI / radii.length;
  trace(pen, radii.map((radius, at) => [x + radius * Math.sin(at * turn), y - radius * Math.cos(at * turn)]));
  pen.closePath();
  finishMark(pen, fill, edge);
}

/** Ticks and a label under a box. @param {Pen} pen @param {Box} box @param {Tick[]} ticks */
export function axisBelow(pen, { left, top, width, height }, ticks, label = "") {
  const bottom = top + height, limit = pen.canvas.width / pen.getTransform().a;
  for (const [share, text] of ticks) {
    const x = left + share * width, half = pen.measureText(text).width / 2;
    line(pen, [[x, bottom], [x, bottom + 3]], FAINT_INK);
    write(pen, text, Math.min(x, limit - half), bottom + 11);
  }
  // A long label moves left, and then narrows, so that none of it is lost.
  const middle = Math.min(left + width / 2, limit - Math.min(pen.measureText(label).width, limit) / 2);
  write(pen, label, middle, bottom + 25, "center", INK, limit);
}

/** Ticks and a label to the left of a box. @param {Pen} pen @param {Box} box @param {Tick[]} ticks */
export function axisLeft(pen, { left, top, width, height }, ticks, label = "", rules = false) {
  for (const [share, text] of ticks) {
    const y = top + (1 - share) * height;
    if (rules) line(pen, [[left, y], [left + width, y]], RULE);
    else line(pen, [[left - 3, y], [left, y]], FAINT_INK);
    write(pen, text, left - 6, y, "right");
  }
  pen.save();
  pen.rotate(-Math.PI / 2);
  write(pen, label, -(top + height / 2), left - labelRoom(ticks) - 15, "center", INK);
  pen.restore();
}

/** Draws only inside the box. @param {Pen} pen @param {Box} box @param {() => void} draw */
export function clipped(pen, { left, top, width, height }, draw) {
  pen.save();
  pen.beginPath();
  pen.rect(left, top, width, height);
  pen.clip();
  draw();
  pen.restore();
}
