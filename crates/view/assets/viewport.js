// The part of the region that the maps show. Positions are fractions of its width and height, from the lower left.

/** Beyond this, the steps of stored positions would show. */
export const DEEPEST_ZOOM = 32;
/** What one press of a key or a button multiplies the zoom by. */
export const ZOOM_STEP = 2;

/** Sends "change" whenever it moves. */
export class Viewport extends EventTarget {
  zoom = 1;
  corner = [0, 0];

  /** From fractions of the view to fractions of the region. @param {number[]} seen */
  toRegion(seen) {
    return seen.map((share, axis) => this.corner[axis] + share / this.zoom);
  }

  /** The inverse of `toRegion`. @param {number[]} place */
  toView(place) {
    return place.map((share, axis) => (share - this.corner[axis]) * this.zoom);
  }

  /**
   * Brings a place to a point of the view, as nearly as the region's edges allow. Tells whether anything moved.
   * @param {number[]} place @param {number[]} seen @param {number} zoom
   */
  put(place, seen, zoom) {
    const before = this.key;
    this.zoom = Math.min(Math.max(zoom, 1), DEEPEST_ZOOM);
    this.corner = place.map((share, axis) =>
      Math.min(Math.max(share - seen[axis] / this.zoom, 0), 1 - 1 / this.zoom)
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

  reset() {
    return this.magnify(0);
  }

  /** Equal keys mean equal views. */
  get key() {
    return [this.zoom, ...this.corner].map((number) => number.toFixed(9)).join();
  }
}
