// The part of the region that the maps show. Positions are fractions of its width and height, from the lower left.

/** Beyond this, the steps of stored positions would show. */
export const DEEPEST_ZOOM = 32;
/** What one press of a key or a button multiplies the zoom by. */
export const ZOOM_STEP = 2;

/** Sends "change" whenever it moves. */
export class Viewport extends EventTarget {
  zoom = 1;
  corner = [0, 0];
  /** The view's width and height before any zoom. One is over 1 if a thin region has margins. */
  whole = [1, 1];

  get size() {
    return this.whole.map((length) => length / this.zoom);
  }

  /** From fractions of the view to fractions of the region. @param {number[]} seen */
  toRegion(seen) {
    return seen.map((share, axis) => this.corner[axis] + share * this.size[axis]);
  }

  /** The inverse of `toRegion`. @param {number[]} place */
  toView(place) {
    return place.map((share, axis) => (share - this.corner[axis]) / this.size[axis]);
  }

  /**
   * Brings a place to a point of the view, as nearly as the region's edges allow. Tells whether anything moved.
   * @param {number[]} place @param {number[]} seen @param {number} zoom
   */
  put(place, seen, zoom) {
    const before = this.key;
    this.zoom = Math.min(Math.max(zoom, 1), DEEPEST_ZOOM);
    this.corner = this.size.map((size, axis) =>
      size > 1 ? (1 - size) / 2 : Math.min(Math.max(place[axis] - seen[axis] * size, 0), 1 - size)
    );
    return this.key !== before && this.dispatchEvent(new Event("change"));
  }

  /** Zooms about a point of the view. @param {number} factor */
  magnify(factor, seen = [0.5, 0.5]) {
    return this.put(this.toRegion(seen), seen, this.zoom * factor);
  }

  /** Moves by fractions of the view. @param {number[]} offset */
  pan(offset) {
    return this.put(this.toRegion(offset), [0, 0], this.zoom);
  }

  /** @param {number[]} whole */
  fit(whole) {
    this.whole = whole;
    this.pan([0, 0]);
  }

  reset() {
    return this.magnify(0);
  }

  /** Equal keys mean equal views. */
  get key() {
    return [this.zoom, ...this.corner].map((number) => number.toFixed(9)).join();
  }
}
