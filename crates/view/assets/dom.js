// Builds elements. Text only ever becomes text nodes, so names from users' files cannot become markup.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {(Node | string)[]} children
 */
export function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

/** @param {Facts} facts */
export function showFacts(facts) {
  const items = facts.map(([label, text]) =>
    element("div", {}, element("dt", {}, label), element("dd", {}, text))
  );
  document.querySelector("dl")?.replaceChildren(...items);
}

/** @param {string[]} header @param {(Node | string)[][]} rows */
export function table(header, rows) {
  const head = element("tr", {}, ...header.map((text) => element("th", { scope: "col" }, text)));
  const body = rows.map((row) => element("tr", {}, ...row.map((cell) => element("td", {}, cell))));
  const whole = element("table", {}, element("thead", {}, head), element("tbody", {}, ...body));
  return element("div", { class: "table", tabindex: "0" }, whole);
}

/** A canvas under a caption, which draws itself again when its width changes. */
export class Panel {
  /** @param {string} title */
  constructor(title) {
    this.canvas = element("canvas", { role: "img", "aria-label": title });
    this.note = element("span", { class: "note" });
    this.title = element("span", { class: "title" }, title);
    this.element = element("figure", {}, element("figcaption", {}, this.title, this.note), this.canvas);
    this.width = 0;
    this.paint = () => {};
    this.frame = 0;
    new ResizeObserver(([{ contentRect }]) => {
      if (Math.floor(contentRect.width) === this.width) return;
      this.width = Math.floor(contentRect.width);
      // Painting sets the height, which an observer may not do while it is being called.
      this.repaint();
    }).observe(this.element);
  }

  /** Paints now, and after each change of width. @param {() => void} paint */
  show(paint) {
    this.paint = paint;
    if (this.width > 0) paint();
  }

  /** Paints again before the screen is next drawn, and only once however often it is asked. */
  repaint() {
    cancelAnimationFrame(this.frame);
    this.frame = requestAnimationFrame(() => this.show(this.paint));
  }

  /** Clears the canvas, and gives a pen that works in CSS pixels. @param {number} height */
  pen(height) {
    const density = Math.max(devicePixelRatio, 1);
    this.canvas.width = Math.round(this.width * density);
    this.canvas.height = Math.round(height * density);
    const pen = /** @type {Pen} */ (this.canvas.getContext("2d"));
    pen.scale(density, density);
    pen.font = `11px ${getComputedStyle(document.body).fontFamily}`;
    pen.lineJoin = pen.lineCap = "round";
    return pen;
  }
}
