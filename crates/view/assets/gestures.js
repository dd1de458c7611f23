// Moves a viewport by wheel, drag, pinch and keys. What would not move it is left to the page, which can then scroll.
import { ZOOM_STEP } from "./viewport.js";

/** Pixels of a wheel's travel that double the zoom, and the pixels in each of its units: a pixel, a line and a page. */
const WHEEL_DOUBLING = 240;
const WHEEL_UNITS = [1, 40, 240];
/** A touchpad's pinch comes as a wheel with Ctrl held, in much smaller steps. */
const TOUCHPAD_DOUBLING = 70;
/** A pointer that travels fewer pixels than this has clicked. */
const CLICK_TRAVEL = 5;
/** @type {Record<string, number[]>} */
const ARROWS = { ArrowLeft: [-0.2, 0], ArrowRight: [0.2, 0], ArrowDown: [0, -0.2], ArrowUp: [0, 0.2] };
/** @type {Record<string, number>} */
const ZOOM_KEYS = { "+": ZOOM_STEP, "=": ZOOM_STEP, "-": 1 / ZOOM_STEP, "0": 0 };

export class Gestures {
  /** The pixel under each pointer that is down. @type {Map<number, number[]>} */
  pointers = new Map();
  travel = 0;

  /**
   * @param {HTMLElement} canvas @param {import("./viewport.js").Viewport} viewport
   * @param {(pixel: number[]) => number[]} seenAt gives the fractions of the view at a pixel of the canvas
   */
  constructor(canvas, viewport, seenAt) {
    this.viewport = viewport;
    this.seenAt = seenAt;
    canvas.tabIndex = 0;
    canvas.addEventListener("wheel", (event) => this.roll(event), { passive: false });
    canvas.addEventListener("keydown", (event) => this.press(event));
    canvas.addEventListener("pointermove", (event) => this.drag(event));
    canvas.addEventListener("lostpointercapture", (event) => this.pointers.delete(event.pointerId));
    canvas.addEventListener("pointerdown", (event) => {
      if (event.button !== 0) return;
      canvas.setPointerCapture(event.pointerId);
      this.pointers.set(event.pointerId, [event.offsetX, event.offsetY]);
      this.travel = 0;
    });
    viewport.addEventListener("change", () => canvas.classList.toggle("zoomed", viewport.zoom > 1));
    canvas.classList.toggle("zoomed", viewport.zoom > 1);
  }

  /** Whether the last press was a click, and not the start of a drag. */
  get clicked() {
    return this.travel < CLICK_TRAVEL;
  }

  /** @param {WheelEvent} event */
  roll(event) {
    const seen = this.seenAt([event.offsetX, event.offsetY]);
    if (seen.some((share) => share < 0 || share > 1)) return;
    const pixels = event.deltaY * WHEEL_UNITS[event.deltaMode];
    this.viewport.magnify(2 ** (-pixels / (event.ctrlKey ? TOUCHPAD_DOUBLING : WHEEL_DOUBLING)), seen);
    if (this.viewport.zoom > 1 || event.ctrlKey) event.preventDefault();
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.key in ZOOM_KEYS) this.viewport.magnify(ZOOM_KEYS[event.key]);
    else if (event.key in ARROWS && this.viewport.zoom > 1) this.viewport.pan(ARROWS[event.key]);
    else return;
    event.preventDefault();
  }

  /** Keeps the place between the pointers between them. @param {PointerEvent} event */
  drag({ pointerId, offsetX, offsetY }) {
    const last = this.pointers.get(pointerId);
    if (!last) return;
    this.travel += Math.hypot(offsetX - last[0], offsetY - last[1]);
    const before = this.grip();
    this.pointers.set(pointerId, [offsetX, offsetY]);
    const after = this.grip();
    const { viewport } = this;
    viewport.put(viewport.toRegion(before.seen), after.seen, viewport.zoom * after.spread / before.spread);
  }

  /** The middle of the first two pointers, and how far apart they are. */
  grip() {
    const [first, second = first] = this.pointers.values();
    return {
      seen: this.seenAt([(first[0] + second[0]) / 2, (first[1] + second[1]) / 2]),
      spread: Math.max(Math.hypot(first[0] - second[0], first[1] - second[1]), 1),
    };
  }
}
