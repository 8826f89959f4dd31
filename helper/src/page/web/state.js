// What the whole page shares. A module that is the only one to need something keeps it itself.

import { en } from "./words/en.js";
import { zh } from "./words/zh.js";

/** @import { Child } from "./dom.js" */

const TOAST_MS = 6000;

export const ui = {
  /** @type {"en" | "zh"} */
  language: localStorage.language ?? (navigator.language.startsWith("zh") ? "zh" : "en"),
  /** @type {"live" | "silent" | "offline" | "expired"} */
  connection: "live",
  /** @type {Overview | null} */
  overview: null,
  /** Draws the dialog that is open. @type {(() => Child) | null} */
  dialog: null,
  /** @type {string | null} */
  toast: null,
};

/** The page's own words. What is said of a run comes from tao, in the same language. */
export let t = ui.language === "zh" ? zh : en;

/** Changes the state, and has `main.js` draw the page again. @param {Partial<typeof ui>} [news] */
export function change(news) {
  Object.assign(ui, news);
  t = ui.language === "zh" ? zh : en;
  dispatchEvent(new Event("tao:draw"));
}

/** Has `main.js` ask for everything on the page again. */
export function refreshNow() {
  dispatchEvent(new Event("tao:refresh"));
}

/** @param {string} toast */
export function tell(toast) {
  change({ toast });
  setTimeout(() => ui.toast === toast && change({ toast: null }), TOAST_MS);
}

/** @param {string} key */
export function findRun(key) {
  return ui.overview?.runs.find((run) => run.key === key);
}
