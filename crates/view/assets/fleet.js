// A real mission as its base hears it: the vehicles, over the map that they are making.
import { INK } from "./colour.js";
import { MapControls } from "./controls.js";
import { element, showFacts, table } from "./dom.js";
import { figureElements } from "./figures.js";
import { dot, write } from "./plot.js";

const NEWS_MILLISECONDS = 500;

export class FleetView {
  /** @param {FleetData} fleet */
  constructor(fleet) {
    this.controls = new MapControls();
    /** @type {Map<string, import("./map.js").MapPanel>} */
    this.panels = new Map();
    this.status = element("span", { id: "status", role: "status" }, fleet.live ? "live" : "");
    this.vehicles = element("section", { id: "vehicles" });
    this.figures = element("section", { class: "figures rows" });
    const bar = element("div", { class: "controls" }, ...this.controls.elements, this.status);
    this.elements = [this.vehicles, bar, this.figures];
    this.show(fleet);
    if (fleet.live) this.follow();
  }

  /** @param {FleetData} fleet */
  show({ vehicles, markers, figures }) {
    this.vehicles.replaceChildren(table(vehicles.header, vehicles.rows));
    /** @param {Pen} pen @param {Projection} project */
    const overlay = (pen, project) => {
      for (const [id, spot, heard] of markers) {
        const [x, y] = project(spot);
        dot(pen, [x, y], 8, heard ? "#fff" : "#8b929b", heard ? INK : "#c1121f", 1.4);
        write(pen, `${id}`, x, y + 0.5, "center", INK);
      }
    };
    const shown = figureElements(figures, this.controls, { panels: this.panels, overlay });
    // A map that was moved in the page would drop the pointer that is dragging it.
    for (const old of [...this.figures.children]) if (!shown.some((kept) => kept === old)) old.remove();
    shown.forEach((figure, index) => {
      if (!figure.isConnected) this.figures.insertBefore(figure, this.figures.children[index] ?? null);
    });
  }

  /** Asks until the mission is over. A base that is restarted at the same address is found again. */
  async follow() {
    for (let live = true, last = ""; live;) {
      await new Promise((resume) => setTimeout(resume, NEWS_MILLISECONDS));
      const text = await fetch("news").then((answer) => answer.text()).catch(() => "");
      this.status.textContent = text ? "live" : "connection lost";
      document.body.classList.toggle("stale", !text);
      if (!text || text === last) continue;
      const news = /** @type {FleetData & {facts: Facts}} */ (JSON.parse(last = text));
      showFacts(news.facts);
      this.show(news);
      live = news.live;
    }
    this.status.textContent = "finished";
  }
}
