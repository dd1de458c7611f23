// What the page knows of a run, whether it was stored whole or is still arriving.
import { quantile } from "./charts.js";
import { surfaceOf } from "./image.js";

/** Points along each axis at which maps are compared with the truth. */
const ERROR_SIDE = 40;
/** Packet loss is averaged over this many frames, since one tick has few packets. */
const LOSS_WINDOW = 5;

/** @template {{tick: number}} Item @param {(Item | undefined)[]} items @param {number} tick */
function latest(items, tick) {
  /** @type {Item | undefined} */
  let best;
  for (const item of items) if (item && item.tick <= tick && item.tick >= (best?.tick ?? 0)) best = item;
  return best;
}

export class RunHistory {
  /** @param {Setting} setting */
  constructor(setting) {
    this.gaps = setting.gaps && surfaceOf(setting.gaps);
    /** How many kept entries have arrived. */
    this.count = 0;
    /** @type {Frame[]} */
    this.kept = [];
    /** @type {Truth[]} */
    this.truths = [];
    /** @type {Map<number, Belief[]>} */
    this.beliefs = new Map();
    /** The error of each agent's map, by tick. @type {Map<number, number[]>} */
    this.errors = new Map();
    /** The newest entries that are not kept. @type {{frame?: Frame, truth?: Truth, belief?: Belief}} */
    this.passing = {};
    /** @type {Set<number>} */
    this.agents = new Set();
  }

  /** @param {Entry[]} entries */
  keep(entries) {
    this.count += entries.length;
    for (const entry of entries) {
      if (entry.is === "truth") this.truths.push(entry);
      if (entry.is === "frame") {
        this.kept.push(entry);
        for (const [id] of entry.agents) this.agents.add(id);
      }
      if (entry.is === "belief") {
        this.beliefs.set(entry.agent, [...this.beliefs.get(entry.agent) ?? [], entry]);
        this.errors.set(entry.tick, [...this.errors.get(entry.tick) ?? [], this.errorOf(entry)]);
      }
    }
  }

  /** @param {Entry[]} entries @param {number} agent */
  glimpse(entries, agent) {
    for (const entry of entries) {
      if (entry.is !== "belief" || entry.agent === agent) Object.assign(this.passing, { [entry.is]: entry });
    }
  }

  get frames() {
    const { frame } = this.passing;
    return frame && frame.tick > (this.kept.at(-1)?.tick ?? -1) ? [...this.kept, frame] : this.kept;
  }

  /** @param {number} tick */
  truthAt(tick) {
    return latest([...this.truths, this.passing.truth], tick);
  }

  /** @param {number} agent @param {number} tick */
  beliefAt(agent, tick) {
    const { belief } = this.passing;
    return latest([...this.beliefs.get(agent) ?? [], belief?.agent === agent ? belief : undefined], tick);
  }

  /** An agent's mean less the truth of the same tick. @param {Belief} belief @returns {Surface} */
  errorSurface(belief) {
    const truth = this.truthAt(belief.tick), mean = surfaceOf(belief.mean);
    const field = truth ? surfaceOf(truth.field) : () => NaN;
    return (u, v) => mean(u, v) - field(u, v);
  }

  /** The root mean square error of a map. @param {Belief} belief */
  errorOf(belief) {
    const surface = this.errorSurface(belief);
    let sum = 0, count = 0;
    for (let index = 0; index < ERROR_SIDE ** 2; index++) {
      const u = index % ERROR_SIDE / (ERROR_SIDE - 1), v = Math.floor(index / ERROR_SIDE) / (ERROR_SIDE - 1);
      const error = surface(u, v);
      if (Number.isNaN(error) || (this.gaps?.(u, v) ?? 0) > 0.5) continue;
      sum += error ** 2;
      count++;
    }
    return Math.sqrt(sum / count);
  }

  /** Each chart's points. */
  get series() {
    const { frames } = this;
    const loss = frames.map(({ tick, packets: [offered, lost] }, index) => {
      const [offeredBefore, lostBefore] = frames[index - LOSS_WINDOW]?.packets ?? [0, 0];
      return [tick, 100 * (lost - lostBefore) / (offered - offeredBefore)];
    });
    return {
      regret: frames.map(({ tick, regret }) => [tick, regret]),
      error: [...this.errors].map(([tick, errors]) => [tick, quantile(errors.sort((a, b) => a - b), 0.5)]),
      variance: frames.map(({ tick, variance }) => [tick, variance]),
      loss,
    };
  }
}
