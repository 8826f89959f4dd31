// What is around every screen: where one is, whether tao is there, and the switches.

import { h } from "../dom.js";
import { href, route } from "../route.js";
import { change, findRun, refreshNow, t, ui } from "../state.js";
import { closeDialog, dialogBox, dot, icon, prose, tool } from "./parts.js";

/** @import { Child } from "../dom.js" */

/** How many things wait for the user. @param {Run[]} runs */
export function countNeeds(runs) {
  let count = 0;
  for (const run of runs) {
    count += run.summary.decisions.length + Number(run.state === "trouble") + Number(run.inbox.length > 0);
  }
  return count;
}

export function title() {
  const { run, task } = route();
  const needs = countNeeds(ui.overview?.runs ?? []);
  const place = [task, run && findRun(run)?.repository, "tao"].filter(Boolean).join(" · ");
  return needs ? `(${needs}) ${place}` : place;
}

/** @param {Child} screen @param {string} [error] */
export function frame(screen, error) {
  const { connection } = ui;
  return [
    h(
      "header.top",
      crumbs(),
      h(
        `span.pulse.${connection === "live" ? "verified" : "blocked"}`,
        { role: "status" },
        dot(null),
        h("span", t.connections[connection]),
      ),
      h("button.ghost.language", { onclick: switchLanguage }, t.otherLanguage),
      tool("theme", t.theme, { onclick: switchTheme }),
      tool("keys", t.keyboard, { onclick: () => change({ dialog: keyboardHelp }), "data-key": "?" }),
    ),
    connection !== "live" && h("p.banner.trouble", { role: "alert" }, prose(t.connectionHints[connection])),
    error && h("p.banner.trouble", { key: "error" }, prose(error)),
    h(`main.${connection}`, { key: location.hash, tabindex: -1 }, screen),
    h("div.toasts", { role: "status" }, ui.toast && h("p.toast", prose(ui.toast))),
  ];
}

function crumbs() {
  const { run: key, task } = route();
  const run = key && findRun(key);
  return h(
    "nav.crumbs",
    h("a.brand", { href: href(), "data-key": !task && "u" }, icon("logo"), "tao"),
    run &&
      h("a.crumb", { href: href(key), "data-key": task && "u" }, run.repository, " ", h("small", run.summary.branch)),
    task && h("span.crumb", task),
  );
}

function keyboardHelp() {
  const rows = t.keys.map(([keys, meaning]) => [
    h(
      "dt",
      keys.split(" ").map((key) => h("kbd", key)),
    ),
    h("dd", meaning),
  ]);
  return dialogBox(t.keyboard, h("dl.keyboard", rows), h("button.plain", { onclick: closeDialog }, t.close));
}

function switchLanguage() {
  localStorage.language = ui.language === "zh" ? "en" : "zh";
  change({ language: localStorage.language });
  refreshNow();
}

/** A choice that agrees with the system is not kept, so that the page follows the system again. */
function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const wanted = (localStorage.theme ?? system) === "dark" ? "light" : "dark";
  if (wanted === system) localStorage.removeItem("theme");
  else localStorage.theme = wanted;
  change();
}
