// Colours. Each map changes lightness evenly, so equal steps in value look equal, in grey print too.

export const INK = "#1b1f24";
export const FAINT_INK = "#59616b";
export const RULE = "#e4e7eb";
export const NO_DATA = [208, 211, 216];

/** Okabe and Ito's set, which survives colour blindness, and four more. */
const SERIES = "0072b2 d55e00 009e73 cc79a7 e69f00 56b4e9 1b1f24 8c6d31 7b3294 999999 a6a600".split(" ");

/** Viridis and magma, by van der Walt, Smith and Firing, two even ramps that meet at white, and one from white. */
const PALETTES = {
  value: ramp("440154 482475 414487 355f8d 2a788e 21918c 22a884 44bf70 7ad151 bddf26 fde725"),
  doubt: ramp("fcfdbf fecf92 fe9f6d f7705c de4968 b5367a 8c2981 641a80 3b0f70 140e36 000004"),
  error: ramp("0d3f7c 2b6cb0 6b9bd1 b0c9e8 f7f7f7 ecbbb0 d77f6d b24232 771510"),
  chance: ramp("f7f7f7 f6dcc0 f0b583 e3884f c95b2e a03420 6b1616"),
};

/** @param {number} index */
export function seriesColour(index) {
  return `#${SERIES[index % SERIES.length]}`;
}

/** Red, green and blue at a share of a colour bar. @param {Layer["palette"]} palette @param {number} share */
export function colourAt(palette, share) {
  return PALETTES[palette][Math.min(Math.max(Math.round(share * 255), 0), 255)] ?? NO_DATA;
}

/** 256 colours through evenly spaced stops. @param {string} text */
function ramp(text) {
  const stops = text.split(" ").map((hex) => [0, 2, 4].map((at) => parseInt(hex.slice(at, at + 2), 16)));
  return Array.from({ length: 256 }, (_, level) => {
    const position = level / 255 * (stops.length - 1);
    const below = Math.min(Math.floor(position), stops.length - 2);
    return stops[below].map((low, channel) => low + (position - below) * (stops[below + 1][channel] - low));
  });
}
