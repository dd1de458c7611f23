// One moment of a run: the true field beside one agent's maps, and the charts under them.
import { drawLines } from "./charts.js";
import { moment, timeAxis } from "./clock.js";
import { INK } from "./colour.js";
import { element, Panel } from "./dom.js";
import { drawSources, goalLegend, markEstimate, placeName } from "./goals.js";
import { surfaceOf } from "./image.js";
import { legend } from "./legend.js";
import { aspectOf, MapPanel, STEPS } from "./map.js";
import { dot, line, roundSpan, spanOf, spiked } from "./plot.js";

/** The place of the mean among the maps. */
const MEAN = 1;
const CHOSEN = "#ff7a1a";
const LINK = "#5fd4ff";
/** Above this many agents, marks shrink, and only the chosen agent's links and target are drawn. */
const CROWD = 40;
/** Frames in the trail of an agent that is not chosen. */
const TRAIL_FRAMES = 40;

/** @type {Record<string, (pen: Pen, at: number[], size?: number) => void>} */
const MARKS = {
  agent: (pen, at, size = 3.4) => dot(pen, at, size, "#fff", INK),
  chosen: (pen, at) => dot(pen, at, 4.6, CHOSEN, INK, 1.2),
  dead: (pen, at) => {
    const cross = [[-3, -3], [3, 3], [0, 0], [-3, 3], [3, -3]].map(([x, y]) => [at[0] + x, at[1] + y]);
    line(pen, cross, "#fff", 3.6);
    line(pen, cross, "#c1121f", 1.8);
  },
  target: (pen, at) => {
    dot(pen, at, 2.6, "transparent", INK, 2.4);
    dot(pen, at, 2.6, "transparent", "#fff", 1);
  },
  truth: (pen, at) => spiked(pen, at, [8, 3.3, 8, 3.3, 8, 3.3, 8, 3.3, 8, 3.3], "#fff", INK),
};

/** @typedef {{trails: boolean, links: boolean, targets: boolean}} Shown */

export class SwarmView {
  /**
   * @param {Recording} recording @param {import("./history.js").RunHistory} history
   * @param {import("./controls.js").MapControls} controls @param {(agent: number) => void} choose
   */
  constructor(recording, history, controls, choose) {
    const { setting } = recording;
    this.recording = recording;
    this.history = history;
    this.maps = ["True field", "Mean", "Uncertainty", "Error"].map((title) =>
      new MapPanel(title, setting, controls)
    );
    this.charts = {
      regret: new Panel("Regret"),
      error: new Panel("Map error (RMS)"),
      variance: new Panel("Largest variance"),
      loss: new Panel("Packets lost (%)"),
    };
    /** @type {Marker[]} */
    this.markers = [];
    for (const map of this.maps) {
      map.canvas.onclick = ({ offsetX, offsetY }) => {
        const distance = (/** @type {Marker} */ [, spot]) => {
          const [x, y] = map.project(spot);
          return Math.hypot(x - offsetX, y - offsetY);
        };
        const [nearest] = this.markers.toSorted((a, b) => distance(a) - distance(b));
        if (map.gestures.clicked && nearest && distance(nearest) < 16) choose(nearest[0]);
      };
    }
    this.answer = element("div", { id: "answer" });
    const row = (/** @type {string} */ name, /** @type {Panel[]} */ panels) =>
      element("section", { class: name }, ...panels.map((panel) => panel.element));
    this.elements = [
      row(aspectOf(setting) > 1.7 ? "maps wide" : "maps", this.maps),
      swarmLegend(setting),
      this.answer,
      row("charts", Object.values(this.charts)),
    ];
  }

  /** @param {number} index of the frame @param {number} agent @param {Shown} shown */
  draw(index, agent, shown) {
    const frames = this.history.frames.slice(0, index + 1), frame = frames[index];
    this.markers = frame.agents;
    const scene = new Scene(this.recording, frames, agent);
    const layers = this.layers(frame.tick, agent);
    const estimates = placeName(this.recording.setting) ? [frame.estimate, scene.chosen?.[2]?.[1]] : [];
    const sources = this.history.beliefAt(agent, frame.tick)?.sources ?? [];
    /** What each map shows beside the agents: the whole swarm on the truth, and then what bears on each map. */
    const extras = [
      { ...shown, everyone: true, estimate: estimates[0] },
      { trails: shown.trails, estimate: estimates[1] },
      { links: shown.links, targets: shown.targets, everyone: true },
      { estimate: estimates[1] },
    ];
    this.maps.forEach((map, at) =>
      map.draw(layers[at], (pen, project) => {
        scene.draw(pen, project, extras[at]);
        if (at === MEAN) drawSources(pen, project, sources, map.box);
      })
    );

    const { series } = this.history, { label, perTick } = timeAxis(this.recording.setting);
    for (const name of /** @type {(keyof typeof series)[]} */ (Object.keys(series))) {
      const panel = this.charts[name];
      const across = /** @type {Span} */ ([0, this.recording.ticks * perTick]);
      const chart = {
        labels: [label, ""],
        height: 160,
        across,
        fromZero: true,
        cursor: frame.tick * perTick,
      };
      const points = series[name].map(([tick, value]) => [Number(tick) * perTick, value]);
      panel.show(() => drawLines(panel, { ...chart, curves: [{ points }] }));
    }
  }

  /** The four maps' layers. Also notes on each which tick it is from. @param {number} tick @param {number} agent */
  layers(tick, agent) {
    const { history } = this, { quantity, goal } = this.recording.setting;
    const truth = history.truthAt(tick), belief = history.beliefAt(agent, tick);
    const at = (/** @type {number} */ when) => moment(this.recording.setting, when);
    const from = belief ? `agent ${agent}, ${at(belief.tick)}` : `no map from agent ${agent} yet`;
    const notes = [truth && history.truths.length > 1 ? at(truth.tick) : "", from, from, from];
    this.maps.forEach((map, at) => map.note.textContent = notes[at]);
    const span = spanOf(truth ? [truth.field.low, truth.field.high] : []);
    const bend = truth?.field.bend;
    const blank = () => NaN, reach = (span[1] - span[0]) / 2;
    const [field, mean] = [truth?.field, belief?.mean].map((image) => image ? surfaceOf(image) : blank);
    const outline = (/** @type {Surface} */ surface) =>
      goal?.kind === "threshold" ? { surface, level: goal.threshold } : undefined;
    return /** @type {Layer[]} */ ([
      {
        key: `${truth?.tick}`,
        surface: field,
        outline: outline(field),
        palette: "value",
        span,
        bend,
        label: quantity,
      },
      {
        key: from,
        surface: mean,
        outline: outline(mean),
        palette: "value",
        span,
        bend,
        label: quantity,
      },
      {
        key: from,
        surface: belief ? surfaceOf(belief.deviation) : blank,
        palette: "doubt",
        span: roundSpan(spanOf([0, belief?.deviation.high ?? 0])),
        bend: belief?.deviation.bend,
        label: `standard deviation of ${quantity}`,
      },
      {
        key: from,
        surface: belief ? history.errorSurface(belief) : blank,
        palette: "error",
        span: [-reach, reach],
        bend: bend && { centre: 0, width: bend.width },
        label: `mean − true ${quantity}`,
      },
    ]);
  }
}

/** The marks over the maps at the last of some frames. */
class Scene {
  /** @param {Recording} recording @param {Frame[]} frames @param {number} agent */
  constructor({ setting: { bounds }, range }, frames, agent) {
    this.frame = frames[frames.length - 1];
    this.agent = agent;
    this.chosen = this.frame.agents.find(([id]) => id === agent);
    this.alive = this.frame.agents.filter(([, , mind]) => mind);
    this.crowded = this.frame.agents.length > CROWD;
    this.speakers = this.alive.filter(([id]) => !this.crowded || id === agent);
    const [xScale, yScale] = [0, 1].map((axis) => (bounds[axis + 2] - bounds[axis]) / STEPS);
    this.links = this.speakers.flatMap(([id, a]) =>
      this.alive
        .filter(([other]) => this.crowded || other > id)
        .filter(([, b]) => Math.hypot((a[0] - b[0]) * xScale, (a[1] - b[1]) * yScale) <= range)
        .map(([, b]) => [a, b])
    );
    /** @type {Map<number, Spot[]>} */
    this.trails = new Map(this.frame.agents.map(([id]) => [id, []]));
    const recent = frames.length - (this.crowded ? 3 : TRAIL_FRAMES);
    frames.forEach(({ agents }, index) => {
      for (const [id, spot] of agents) if (id === agent || index >= recent) this.trails.get(id)?.push(spot);
    });
  }

  /**
   * @param {Pen} pen @param {Projection} project
   * @param {Partial<Shown> & {everyone?: boolean, estimate?: Spot | null}} extras
   */
  draw(pen, project, { trails, links, targets, everyone, estimate }) {
    for (const [id, trail] of trails ? this.trails : []) {
      if (id !== this.agent && everyone) line(pen, trail.map(project), "#ffffff73", 0.9);
    }
    if (trails) line(pen, this.trails.get(this.agent)?.map(project) ?? [], CHOSEN, 1.2);
    for (const link of links ? this.links : []) line(pen, link.map(project), LINK, 0.8);
    for (const [, spot, mind] of targets ? this.speakers : []) {
      if (!mind) continue;
      pen.setLineDash([1.5, 3]);
      line(pen, [spot, mind[0]].map(project), "#b9bec5");
      pen.setLineDash([]);
      MARKS.target(pen, project(mind[0]));
    }
    for (const [, spot, mind] of everyone ? this.frame.agents : []) {
      MARKS[mind ? "agent" : "dead"](pen, project(spot), this.crowded ? 2.2 : undefined);
    }
    if (this.chosen) MARKS[this.chosen[2] ? "chosen" : "dead"](pen, project(this.chosen[1]));
    if (estimate === undefined) return;
    MARKS.truth(pen, project(this.frame.truth));
    if (estimate) markEstimate(pen, project(estimate));
  }
}

/** @param {Setting} setting */
function swarmLegend(setting) {
  const place = placeName(setting);
  const stroke = (/** @type {string} */ colour) => (/** @type {Pen} */ pen) =>
    line(pen, [[2, 10], [18, 10]], colour, 1.6);
  /** @type {LegendItem[]} */
  const items = [
    ["agent", MARKS.agent],
    ["chosen agent", MARKS.chosen],
    ["dead or silent", MARKS.dead],
    ["trail", stroke(CHOSEN)],
    ["in radio range", stroke(LINK)],
    ["target", MARKS.target],
  ];
  if (place) items.push([`true ${place}`, MARKS.truth]);
  items.push(...goalLegend(setting, `where the map crosses ${setting.goal?.threshold}`));
  if (setting.obstacles.length > 0) items.push(["obstacle", (pen, at) => dot(pen, at, 6, "#8b929b", INK)]);
  return legend(items);
}
