// The ranked list of hot spots. Each rank is a button that brings its spot into view.
import { Coordinates } from "./coordinates.js";
import { element, table } from "./dom.js";
import { likelyFirst } from "./goals.js";
import { STEPS } from "./map.js";
import { formatOnScale } from "./scale.js";

const SOURCE_ZOOM = 8;

/**
 * @param {SourcesFigure} figure @param {Setting} setting @param {Scale} scale of the mean
 * @param {import("./viewport.js").Viewport} viewport
 */
export function sourcesElement({ sources, count }, setting, scale, viewport) {
  const coordinates = new Coordinates(setting);
  const ranked = likelyFirst(sources);
  const rows = ranked.map(({ rank, spot, value, probability }) => {
    const place = spot.map((steps) => steps / STEPS);
    const button = element("button", { type: "button", "aria-label": `Show hot spot ${rank}` }, `${rank}`);
    button.onclick = () => viewport.put(place, [0.5, 0.5], Math.max(viewport.zoom, SOURCE_ZOOM));
    return [
      button,
      ...coordinates.format(place, 2),
      formatOnScale(scale, value, 0.001),
      percent(probability),
    ];
  });
  const likely = ranked.filter((source) => source.likely).length;
  const note = count > rows.length
    ? `the highest ${rows.length} of ${count}`
    : `${likely} likely, of ${count}`;
  const caption = element(
    "figcaption",
    {},
    element("span", { class: "title" }, `Hot spots above ${setting.goal?.threshold}`),
    element("span", { class: "note" }, count > 0 ? note : ""),
  );
  const header = ["rank", ...coordinates.names, setting.quantity, "probability"];
  const list = count > 0 ? table(header, rows) : element("p", {}, "None was found.");
  return element("figure", { class: "sources" }, caption, list);
}

/** Never rounds up to certainty, or to being likely. @param {number} probability */
function percent(probability) {
  return probability > 0.99 ? "> 99%" : `${Math.floor(100 * probability + 1e-4)}%`;
}
