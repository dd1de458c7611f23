// What explains a map: its row of marks, its colour bar and its scale bar.
import { FAINT_INK, INK } from "./colour.js";
import { element } from "./dom.js";
import { picture } from "./image.js";
import { axisBelow, line, write } from "./plot.js";
import { scaleTicks } from "./scale.js";

/** A row that explains marks. @param {LegendItem[]} items */
export function legend(items) {
  const item = (/** @type {LegendItem} */ [name, mark]) => {
    const canvas = element("canvas", { width: "60", height: "60", "aria-hidden": "true" });
    const pen = /** @type {Pen} */ (canvas.getContext("2d"));
    pen.scale(3, 3);
    mark(pen, [10, 10]);
    return element("li", {}, canvas, name);
  };
  return element("ul", { class: "legend" }, ...items.map(item));
}

/** @param {Pen} pen @param {Box} box @param {Layer} layer */
export function colourBar(pen, box, layer) {
  const { left, top, width, height } = box;
  const colours = picture({ palette: layer.palette, span: [0, 1], surface: (u) => u }, 256, 1);
  pen.drawImage(colours, left, top, width, height);
  Object.assign(pen, { strokeStyle: FAINT_INK, lineWidth: 0.5 }).strokeRect(left, top, width, height);
  axisBelow(pen, box, scaleTicks(layer, width), layer.bend ? `${layer.label}, stretched scale` : layer.label);
}

/** A length, ending under the right corner of a map. @param {Pen} pen @param {Box} box @param {Tick} ruler */
export function scaleBar(pen, { left, top, width, height }, [share, label]) {
  const end = left + width;
  const start = end - share * width;
  const y = top + height + 27;
  line(pen, [[start, y - 4], [start, y], [end, y], [end, y - 4]], INK, 1.2);
  write(pen, label, end, y + 9, "right", INK);
}
