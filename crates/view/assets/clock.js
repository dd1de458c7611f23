// A run's time: in minutes where the length of a tick is known, and otherwise in ticks.

/** @param {Setting} setting @param {number} tick */
export function moment({ seconds }, tick) {
  return seconds ? `${(tick * seconds / 60).toFixed(1)} min` : `tick ${tick}`;
}

/** The name of a chart's time axis, and the length of a tick on it. @param {Setting} setting */
export function timeAxis({ seconds }) {
  return seconds ? { label: "minutes", perTick: seconds / 60 } : { label: "tick", perTick: 1 };
}
