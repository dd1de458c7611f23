// Builds the page from the data inside it.
import { element, showFacts } from "./dom.js";
import { figuresPage } from "./figures.js";
import { FleetView } from "./fleet.js";
import { Player } from "./player.js";

/** @type {PageData} */
const data = JSON.parse(document.getElementById("data")?.textContent ?? "");
const content = data.kind === "figures"
  ? figuresPage(data.figures)
  : (data.kind === "run" ? new Player(data) : new FleetView(data)).elements;
document.title = `${data.title} · peakflock`;
document.body.append(
  element("header", {}, element("h1", {}, data.title), element("dl")),
  element("main", {}, ...content),
);
showFacts(data.facts);
