// The controls of a run's page: time, the chosen agent, and news from a run that is still going.
import { moment } from "./clock.js";
import { MapControls } from "./controls.js";
import { element, showFacts } from "./dom.js";
import { figuresSection } from "./figures.js";
import { RunHistory } from "./history.js";
import { SwarmView } from "./swarm.js";

const FRAME_MILLISECONDS = 50;

export class Player {
  /** @param {Recording} recording */
  constructor(recording) {
    this.recording = recording;
    this.history = new RunHistory(recording.setting);
    this.history.keep(recording.entries);
    this.mapControls = new MapControls();
    this.view = new SwarmView(recording, this.history, this.mapControls, (agent) => this.choose(agent));
    this.live = recording.live;
    this.playing = recording.live;
    this.index = Math.max(this.history.frames.length - 1, 0);
    this.agent = [...this.history.agents][0] ?? 0;
    this.drawn = "";

    this.button = element("button", { id: "play", type: "button" });
    this.slider = element("input", { id: "time", type: "range", min: "0", "aria-label": "Time" });
    this.clock = element("span", { id: "clock" });
    this.picker = element("select", { id: "agent" });
    this.mode = element("span", { id: "mode" });
    this.status = element("span", { id: "status", role: "status" }, this.live ? "live" : "");
    const box = () => element("input", { type: "checkbox", checked: "" });
    this.boxes = { trails: box(), links: box(), targets: box() };
    const controls = element(
      "div",
      { class: "controls" },
      element("div", { class: "time" }, this.button, this.slider, this.clock, this.status),
      element("label", {}, "Agent", this.picker, this.mode),
      ...Object.entries(this.boxes).map(([name, input]) => element("label", {}, input, name)),
      ...this.mapControls.elements,
    );
    this.elements = [controls, ...this.view.elements];

    this.button.onclick = () => this.toggle();
    this.slider.oninput = () => this.seek(this.slider.valueAsNumber);
    this.picker.onchange = () => this.choose(Number(this.picker.value));
    for (const input of Object.values(this.boxes)) input.onchange = () => this.draw();
    document.onkeydown = (event) => this.press(event);
    setInterval(() => this.step(), FRAME_MILLISECONDS);
    this.showAnswer(recording.answer ?? []);
    if (this.live) this.follow();
    this.draw();
  }

  get last() {
    return Math.max(this.history.frames.length - 1, 0);
  }

  /** @param {Figure[]} figures */
  showAnswer(figures) {
    if (figures.length === 0) return;
    const heading = element("h2", {}, "The swarm's answer at the end");
    this.view.answer.replaceChildren(heading, figuresSection(figures, this.mapControls));
  }

  toggle() {
    this.playing = !this.playing;
    if (this.playing && !this.live && this.index === this.last) this.index = 0;
    this.draw();
  }

  /** @param {number} index */
  seek(index) {
    this.playing = false;
    this.index = Math.min(Math.max(index, 0), this.last);
    this.draw();
  }

  /** @param {number} agent */
  choose(agent) {
    this.agent = agent;
    this.draw();
  }

  step() {
    if (!this.playing) return;
    this.index = Math.min(this.index + 1, this.last);
    this.playing = this.live || this.index < this.last;
    this.draw();
  }

  /** Keys that work while no control has the focus, unless a map has used them. @param {KeyboardEvent} event */
  press(event) {
    const free = event.target === document.body || event.target instanceof HTMLCanvasElement;
    if (!free || event.defaultPrevented || event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.key === " ") this.toggle();
    else if (event.key === "ArrowLeft") this.seek(this.index - 1);
    else if (event.key === "ArrowRight") this.seek(this.index + 1);
    else return;
    event.preventDefault();
  }

  /** Asks the server for news until the run ends. */
  async follow() {
    while (this.live) {
      const { agent, history } = this;
      const asked = fetch(`news?from=${history.count}&agent=${agent}`).then((answer) => answer.json());
      const news = /** @type {News | undefined} */ (await asked.catch(() => undefined));
      const atFront = this.playing && this.index >= this.last;
      history.keep(news?.kept ?? []);
      history.glimpse(news?.passing ?? [], agent);
      if (atFront) this.index = this.last;
      if (news?.outcome) {
        showFacts(news.outcome);
        this.showAnswer(news.answer);
      }
      this.live = news?.outcome === null;
      if (!this.live) this.status.textContent = news ? "finished" : "connection lost";
      this.draw();
      await new Promise((resume) => setTimeout(resume, FRAME_MILLISECONDS));
    }
  }

  draw() {
    const { history, index, agent } = this, frame = history.frames[index];
    this.button.textContent = this.playing ? "Pause" : "Play";
    if (!frame) return this.clock.replaceChildren("waiting for agents");
    const { trails, links, targets } = this.boxes;
    const shown = { trails: trails.checked, links: links.checked, targets: targets.checked };
    const state = JSON.stringify([
      frame.tick,
      agent,
      shown,
      this.last,
      history.count,
      history.passing.belief?.tick,
    ]);
    if (state === this.drawn) return;
    this.drawn = state;

    if (this.picker.length !== history.agents.size) {
      const agents = [...history.agents].sort((a, b) => a - b);
      this.picker.replaceChildren(...agents.map((id) => element("option", {}, `${id}`)));
    }
    this.picker.value = `${agent}`;
    this.mode.textContent = frame.agents.find(([id]) => id === agent)?.[2]?.[2] ?? "silent";
    this.clock.textContent = moment(this.recording.setting, frame.tick);
    Object.assign(this.slider, { max: this.last, value: index, ariaValueText: this.clock.textContent });
    this.view.draw(index, agent, shown);
  }
}
