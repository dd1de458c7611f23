// Figures that stand still: the page of a map, a comparison or a learnt response, and the answer of a run.
import { drawBars, drawLines, drawStrips } from "./charts.js";
import { seriesColour } from "./colour.js";
import { MapControls } from "./controls.js";
import { element, Panel, table } from "./dom.js";
import { drawSources, goalLegend, LIKELY, markEstimate, placeName } from "./goals.js";
import { surfaceOf } from "./image.js";
import { legend } from "./legend.js";
import { MapPanel } from "./map.js";
import { dot, line, spanOf } from "./plot.js";
import { Readings } from "./readings.js";
import { sourcesElement } from "./sources.js";

/** @param {Figure[]} figures */
export function figuresPage(figures) {
  const controls = new MapControls();
  const section = figuresSection(figures, controls);
  if (!figures.some((figure) => figure.is === "map")) return [section];
  return [element("div", { class: "controls" }, ...controls.elements), section];
}

/**
 * @typedef {object} Living What a page that is drawn again and again keeps, and draws over its maps.
 * @property {Map<string, MapPanel>} panels by title
 * @property {(pen: Pen, project: Projection) => void} overlay
 */

/** @param {Figure[]} figures @param {MapControls} controls */
export function figuresSection(figures, controls) {
  const kind = figures[0]?.is === "map" ? "figures rows" : "figures";
  return element("section", { class: kind }, ...figureElements(figures, controls));
}

/** @param {Figure[]} figures @param {MapControls} controls @param {Living} [living] */
export function figureElements(figures, controls, living) {
  const maps = figures.filter((figure) => figure.is === "map");
  const chance = maps.find(({ palette }) => palette === "chance");
  const outlined = chance?.setting.goal?.kind === "threshold";
  const marks = {
    sources: figures.find((figure) => figure.is === "sources")?.sources ?? [],
    outline: outlined ? { surface: surfaceOf(chance.image), level: LIKELY } : undefined,
  };
  const draw = (/** @type {Figure} */ figure) => {
    if (figure.is === "table") return table(figure.header, figure.rows);
    if (figure.is === "map") return mapElement(figure, marks, controls, living);
    if (figure.is !== "sources") return chartElement(figure);
    return sourcesElement(figure, maps[0].setting, layerOf(maps[0]), controls.viewport);
  };
  return figures.map(draw);
}

/** @param {ChartFigure} figure */
function chartElement(figure) {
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

/** @param {MapFigure} figure @returns {Layer} */
function layerOf({ title, setting: { quantity, goal }, palette, image, samples }) {
  const ends = { value: [image.low, image.high], doubt: [0, image.high], chance: [0, 1] }[palette];
  const label = {
    value: quantity,
    doubt: `standard deviation of ${quantity}`,
    chance: `chance that ${quantity} exceeds ${goal?.threshold}`,
  }[palette];
  const span = spanOf([...ends, ...samples.map(([, value]) => value)]);
  return {
    key: `${title} ${span} ${image.bytes}`,
    surface: surfaceOf(image),
    palette,
    span,
    bend: image.bend,
    label,
  };
}

/**
 * @param {MapFigure} figure @param {Pick<Layer, "outline"> & {sources: Source[]}} marks
 * @param {MapControls} controls @param {Living} [living]
 */
function mapElement(figure, { sources, outline }, controls, living) {
  const { title, setting, labels, palette, samples, peak, caption } = figure;
  const panel = living?.panels.get(title) ?? new MapPanel(title, setting, controls, labels);
  living?.panels.set(title, panel);
  for (const old of panel.element.querySelectorAll(".legend, .caption")) old.remove();
  const layer = { ...layerOf(figure), outline };
  const readings = new Readings(samples, layer, setting.goal?.kind === "minimum");
  panel.draw(layer, (pen, project, styled) => {
    readings.draw(pen, project, styled, controls.viewport.zoom);
    if (palette !== "doubt") drawSources(pen, project, sources, panel.box);
    if (peak && placeName(setting)) markEstimate(pen, project(peak));
    living?.overlay(pen, project);
  });
  if (!labels && palette !== "doubt") {
    panel.element.append(legend([...readings.legendItems, ...goalLegend(setting, "chance of one half")]));
  }
  if (caption) panel.element.append(element("p", { class: "caption" }, caption));
  return panel.element;
}
