// A night's time line: one axis, and on it a track for each task.

import { h } from "../dom.js";
import { bounds, clock, duration } from "../format.js";
import { t } from "../state.js";

/** A longer time in which nothing went on, as before a night is resumed, is cut out of the axis. */
const LONGEST_GAP_MS = 30 * 60_000;
const TICK_MINUTES = [1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720];
const MOST_TICKS = 6;
/** Of the axis, for each gap that is cut out. */
const GAP_SHARE = 0.03;

export class TimeLine {
  /** The times at which something went on. @type {{ start: number, end: number }[]} */
  #sittings = [];
  #busyMs = 0;

  /** @param {Stretch[]} stretches In the order in which they began. */
  constructor(stretches) {
    for (const { start, end } of stretches.map(bounds)) {
      const last = this.#sittings.at(-1);
      if (last && start - last.end < LONGEST_GAP_MS) last.end = Math.max(last.end, end);
      else this.#sittings.push({ start, end });
    }
    for (const { start, end } of this.#sittings) this.#busyMs += end - start;
  }

  get took() {
    return duration(this.#busyMs);
  }

  /** How far along the axis a time is, in per cent. @param {number} time */
  #position(time) {
    const gap = this.#busyMs * GAP_SHARE;
    let before = 0;
    for (const { start, end } of this.#sittings) {
      before += Math.min(time, end) - start;
      if (time <= end) break;
      before += gap;
    }
    return (100 * before) / (this.#busyMs + gap * (this.#sittings.length - 1) || 1);
  }

  axis() {
    const minutes = TICK_MINUTES.find((step) => this.#busyMs / (step * 60_000) < MOST_TICKS) ?? 1440;
    const step = minutes * 60_000;
    const ticks = [];
    for (const { start, end } of this.#sittings) {
      // Round times are round on the reader's clock.
      const offset = new Date(start).getTimezoneOffset() * 60_000;
      for (let time = Math.ceil((start - offset) / step) * step + offset; time <= end; time += step) ticks.push(time);
    }
    if (ticks.length === 0) ticks.push(this.#sittings[0].start);
    return h(
      "span.axis",
      ticks.map((time) => h("time", { style: `left: ${this.#position(time)}%` }, clock(time))),
    );
  }

  /** @param {Stretch[]} stretches */
  track(stretches) {
    const bars = stretches.map((stretch) => {
      const { start, end } = bounds(stretch);
      const left = this.#position(start);
      const title = `${clock(start)}–${clock(end)} ${stretch.text ?? t.statuses.running}`;
      return h(`i.${toneOf(stretch)}`, { title, style: `left: ${left}%; width: ${this.#position(end) - left}%` });
    });
    return h("span.track", bars);
  }
}

/** @param {Stretch} stretch */
export function toneOf({ task, end, outcome }) {
  if (!task) return "wait";
  return outcome ?? (end ? "retried" : "running");
}
