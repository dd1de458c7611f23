// The controls that all the maps of a page share: where they look, and whether their colours are stretched.
import { element } from "./dom.js";
import { DEEPEST_ZOOM, Viewport, ZOOM_STEP } from "./viewport.js";

export class MapControls {
  constructor() {
    const viewport = this.viewport = new Viewport();
    const zoomIn = zoomButton("zoom-in", "+", "Zoom in", () => viewport.magnify(ZOOM_STEP));
    const zoomOut = zoomButton("zoom-out", "−", "Zoom out", () => viewport.magnify(1 / ZOOM_STEP));
    const whole = zoomButton("zoom-whole", "All", "Show all of the region", () => viewport.reset());
    const level = element("span", { id: "zoom" });
    const update = () => {
      level.textContent = `${Number(viewport.zoom.toFixed(1))}×`;
      // A disabled button would drop the keyboard's focus.
      zoomIn.ariaDisabled = `${viewport.zoom === DEEPEST_ZOOM}`;
      zoomOut.ariaDisabled = whole.ariaDisabled = `${viewport.zoom === 1}`;
    };
    viewport.addEventListener("change", update);
    update();

    this.stretch = element("input", { id: "stretch", type: "checkbox", checked: "" });
    this.stretchLabel = element("label", { hidden: "" }, this.stretch, "stretched colours");
    this.elements = [
      element("div", { class: "zoom" }, "Zoom", zoomIn, zoomOut, whole, level),
      this.stretchLabel,
    ];
  }

  /** @param {() => void} listener */
  onChange(listener) {
    this.viewport.addEventListener("change", listener);
    this.stretch.addEventListener("change", listener);
  }

  /** The layer as the reader wants it. The choice is offered once a layer has a bend. @param {Layer} layer */
  styled(layer) {
    if (layer.bend) this.stretchLabel.hidden = false;
    return this.stretch.checked ? layer : { ...layer, bend: undefined };
  }
}

/** @param {string} id @param {string} text @param {string} title @param {() => void} onclick */
function zoomButton(id, text, title, onclick) {
  return Object.assign(element("button", { id, type: "button", title, "aria-label": title }, text), {
    onclick,
  });
}
