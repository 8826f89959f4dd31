// The keyboard. A control names its own key in `data-key`, and `data-stop` marks what j and k move between.

import { findAll } from "./dom.js";

/** @param {KeyboardEvent} event */
export function onKey(event) {
  const target = /** @type {HTMLElement} */ (event.target);
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || target.closest("dialog")) return;
  if (target.matches("input, textarea, select")) {
    if (event.key === "Escape") target.blur();
    return;
  }
  if (event.key === "j") move(1);
  else if (event.key === "k") move(-1);
  else if (/^[1-9]$/.test(event.key)) focusChoice(target, Number(event.key));
  else {
    const control = findAll("[data-key]").find((it) => it.dataset.key === event.key);
    if (!control) return;
    if (control.matches("input")) control.focus();
    else control.click();
  }
  event.preventDefault();
}

/** @param {1 | -1} step */
function move(step) {
  const stops = findAll("[data-stop]");
  const current = stops.findLastIndex((stop) => stop.contains(document.activeElement));
  const next = current < 0 ? stops.find((stop) => stop.getBoundingClientRect().top >= 0) : stops[current + step];
  next?.focus({ preventScroll: true });
  next?.scrollIntoView({ block: next.dataset.stop === "top" ? "start" : "nearest" });
}

/**
 * It takes Enter as well, so that one stray key decides nothing.
 * @param {HTMLElement} target @param {number} number
 */
function focusChoice(target, number) {
  findAll(".choice", target.closest(".decision") ?? document)[number - 1]?.focus();
}
