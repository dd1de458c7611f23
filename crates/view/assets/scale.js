// From values to shares of a colour bar. A scale with a bend is even near its centre, and logarithmic far from it.
import { formatNumber, labelRoom, levelTicks } from "./plot.js";

/** The share of the bar at which a value lies. @param {Scale} scale @returns {(value: number) => number} */
export function sharesOf({ span: [low, high], bend }) {
  if (!bend) return (value) => (value - low) / (high - low);
  const [start, end] = [low, high].map((value) => bent(bend, value));
  return (value) => (bent(bend, value) - start) / (end - start);
}

/** The inverse of `sharesOf`. @param {Scale} scale @param {number} share */
export function valueAt({ span: [low, high], bend }, share) {
  if (!bend) return low + share * (high - low);
  return bend.centre + bend.width * Math.sinh((1 - share) * bent(bend, low) + share * bent(bend, high));
}

/** @param {Bend} bend @param {number} value */
function bent({ centre, width }, value) {
  return Math.asinh((value - centre) / width);
}

/** A value, with the digits that this share of the bar tells apart. @param {Scale} scale @param {number} value */
export function formatOnScale(scale, value, step = 0.01) {
  const share = sharesOf(scale)(value);
  return formatNumber(value, valueAt(scale, share + step / 2) - valueAt(scale, share - step / 2));
}

/** Round values for a bar of this many pixels. @param {Scale} scale @param {number} width @returns {Tick[]} */
export function scaleTicks(scale, width) {
  if (!scale.bend) return levelTicks(scale.span, Math.min(width, 400));
  const shareOf = sharesOf(scale);
  /** @param {number} from @param {number} to @returns {Tick[]} */
  const between = (from, to) => {
    if (!((to - from) * width > 8)) return [];
    const [value, label] = roundest(valueAt(scale, from), valueAt(scale, to));
    const share = shareOf(value);
    const gap = (labelRoom([[share, label]]) + 26) / width;
    return [...between(from, share - gap), [share, label], ...between(share + gap, to)];
  };
  return between(0, 1);
}

/** The number with the fewest digits in a span. @param {number} low @param {number} high @returns {[number, string]} */
function roundest(low, high) {
  const first = Math.ceil(Math.log10(Math.max(-low, high)));
  for (let power = first; power > first - 16; power--) {
    for (const step of [10 ** power, 10 ** power / 2]) {
      const value = Math.ceil(low / step) * step;
      if (value <= high) return [value, formatNumber(value, step)];
    }
  }
  return [low, ""];
}
