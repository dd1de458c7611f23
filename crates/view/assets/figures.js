// The page of a map, a comparison or a learnt response: figures that stand still.
import { drawBars, drawLines, drawStrips } from "./charts.js";
import { colourOf, INK, seriesColour } from "./colour.js";
import { element, Panel } from "./dom.js";
import { surfaceOf } from "./image.js";
import { legend, MapPanel, markEstimate } from "./map.js";
import { dot, line, spanOf } from "./plot.js";

/** Above this many, outlines would hide the dots' colours. */
const MOST_OUTLINED_DOTS = 600;

/** @param {Figure[]} figures */
export function figuresPage(figures) {
  return [element("section", { class: "figures" }, ...figures.map(figureElement))];
}

/** @param {Figure} figure */
function figureElement(figure) {
  if (figure.is === "table") return tableElement(figure.header, figure.rows);
  if (figure.is === "map") return mapElement(figure);
  const panel = new Panel(figure.title);
  if (figure.is === "strips") panel.show(() => drawStrips(panel, figure.rows));
  if (figure.is === "bars") panel.show(() => drawBars(panel, figure.rows));
  if (figure.is === "lines") {
    panel.show(() => drawLines(panel, { ...figure, height: Math.min(panel.width * 0.65, 320) }));
    if (figure.curves.length > 1) panel.element.append(curveLegend(figure.curves));
  }
  return panel.element;
}

/** @param {Curve[]} curves */
function curveLegend(curves) {
  return legend(curves.map(({ name, dots }, index) => [name ?? "", (pen, [x, y]) => {
    if (dots) dot(pen, [x, y], 2.5, seriesColour(index));
    else line(pen, [[x - 8, y], [x + 8, y]], seriesColour(index), 2);
  }]));
}

/** @param {string[]} header @param {string[][]} rows */
function tableElement(header, rows) {
  const head = element("tr", {}, ...header.map((text) => element("th", { scope: "col" }, text)));
  const body = rows.map((row) => element("tr", {}, ...row.map((text) => element("td", {}, text))));
  const table = element("table", {}, element("thead", {}, head), element("tbody", {}, ...body));
  return element("div", { class: "table", tabindex: "0" }, table);
}

/** @param {MapFigure} figure */
function mapElement({ title, setting, labels, palette, image, samples, peak }) {
  const panel = new MapPanel(title, setting, labels);
  const doubt = palette === "doubt";
  const span = spanOf([doubt ? 0 : image.low, image.high, ...samples.map(([, value]) => value)]);
  // The highest readings go on top, since a track passes over itself.
  samples.sort(([, a], [, b]) => (a ?? 0) - (b ?? 0));
  const label = doubt ? `standard deviation of ${setting.quantity}` : setting.quantity;
  const layer = { key: title, surface: surfaceOf(image), palette, span, label };
  const few = samples.length <= MOST_OUTLINED_DOTS;
  panel.draw(layer, (pen, project) => {
    for (const [spot, value] of samples) {
      if (value === null) dot(pen, project(spot), few ? 1.6 : 0.8, INK, few ? "#fff" : "transparent", 0.6);
      else if (few) dot(pen, project(spot), 3, `rgb(${colourOf(layer, value)})`, "#fff", 0.7);
      else dot(pen, project(spot), 1.8, "#fff5");
    }
    for (const [spot, value] of few ? [] : samples) {
      if (value !== null) dot(pen, project(spot), 1.2, `rgb(${colourOf(layer, value)})`);
    }
    if (peak) markEstimate(pen, project(peak));
  });
  if (peak && !doubt) {
    panel.element.append(legend([
      ["reading, coloured by its value", (pen, at) => dot(pen, at, 3, "#21918c", INK, 0.7)],
      ["estimated peak", markEstimate],
    ]));
  }
  return panel.element;
}
