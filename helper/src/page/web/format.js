// Numbers and times, as people read them.

import { t, ui } from "./state.js";

const CLOCK = new Intl.DateTimeFormat([], { hour: "2-digit", minute: "2-digit", hourCycle: "h23" });

/** @param {number} usd */
export const dollars = (usd) => `$${usd.toFixed(2)}`;

/** @param {string | number} time */
export const clock = (time) => CLOCK.format(new Date(time));

/** @param {string | number} time */
export const day = (time) => new Date(time).toLocaleDateString(ui.language, { month: "long", day: "numeric" });

/** @param {number} millis */
export function duration(millis) {
  const seconds = Math.max(0, Math.round(millis / 1000));
  const minutes = Math.round(seconds / 60);
  if (seconds < 90) return t.seconds(seconds);
  if (minutes < 60) return t.minutes(minutes);
  return t.hours(Math.floor(minutes / 60), minutes % 60);
}

/** A stretch that has not ended lasts until now. @param {Stretch} stretch */
export function bounds({ start, end }) {
  return { start: Date.parse(start), end: Math.min(end ? Date.parse(end) : Infinity, Date.now()) };
}

/** @param {Stretch[]} stretches */
export function timeTaken(stretches) {
  return duration(stretches.map(bounds).reduce((sum, { start, end }) => sum + end - start, 0));
}

/** @param {number} count */
export function bytes(count) {
  if (count < 1000) return `${count} B`;
  return count < 1e6 ? `${(count / 1e3).toFixed(1)} kB` : `${(count / 1e6).toFixed(1)} MB`;
}

/** Whether `text` has every word of `query`. @param {string} text @param {string} query */
export function matches(text, query) {
  const words = query.toLowerCase().split(/\s+/);
  return words.every((word) => text.toLowerCase().includes(word));
}
