// Ties it together: which screen the address means, when it is asked for again, and when it is drawn.

import { Loader } from "./api.js";
import { patch } from "./dom.js";
import { onKey } from "./keys.js";
import { route } from "./route.js";
import { change, ui } from "./state.js";
import { forgetDecided, noteDecisions } from "./views/decisions.js";
import { frame, title } from "./views/frame.js";
import { home, loadHome } from "./views/home.js";
import { loadRun, runPage } from "./views/run.js";
import { loadTask, taskPage } from "./views/task.js";

const REFRESH_MS = 1000;
const HIDDEN_REFRESH_MS = 15_000;
const SILENT_AFTER_MS = 5000;

const page = /** @type {HTMLElement} */ (document.getElementById("page"));
const dialog = /** @type {HTMLDialogElement} */ (document.getElementById("dialog"));
const overviews = new Loader("overview");
/** How far down each address was left. @type {Map<string, number>} */
const scrolled = new Map();

function screen() {
  const { run, task } = route();
  if (run && task) return { view: () => taskPage(run, task), load: () => loadTask(run, task) };
  if (run) return { view: () => runPage(run), load: () => loadRun(run) };
  return { view: home, load: loadHome };
}

function draw() {
  document.documentElement.lang = ui.language === "zh" ? "zh-Hans" : "en";
  document.documentElement.dataset.theme = localStorage.theme ?? "";
  document.title = title();
  patch(page, frame(screen().view(), overviews.get({}).error));
  patch(dialog, ui.dialog?.());
  if (ui.dialog && !dialog.open) dialog.showModal();
  if (!ui.dialog && dialog.open) dialog.close();
}

async function loadOverview() {
  await overviews.load({});
  ui.overview = overviews.get({}).data ?? ui.overview;
  noteDecisions();
}

async function refresh() {
  // A frozen server accepts a request and never answers it.
  const watchdog = setTimeout(() => change({ connection: "silent" }), SILENT_AFTER_MS);
  await Promise.all([loadOverview().then(() => clearTimeout(watchdog)), screen().load()]);
  draw();
}

/** @param {HashChangeEvent} event */
function navigate(event) {
  scrolled.set(event.oldURL, scrollY);
  forgetDecided();
  change({ dialog: null });
  scrollTo(0, scrolled.get(event.newURL) ?? 0);
  page.querySelector("main")?.focus({ preventScroll: true });
  refresh();
}

/** The second click of a double click would land on whatever the first has put there. @param {MouseEvent} event */
function dropSecondClick(event) {
  if (event.detail > 1 && /** @type {Element} */ (event.target).closest("button:not(.repeats)")) {
    event.preventDefault();
    event.stopPropagation();
  }
}

history.scrollRestoration = "manual";
addEventListener("tao:draw", draw);
addEventListener("tao:refresh", refresh);
addEventListener("hashchange", navigate);
addEventListener("keydown", onKey);
addEventListener("click", dropSecondClick, { capture: true });
document.addEventListener("visibilitychange", refresh);
dialog.addEventListener("cancel", () => change({ dialog: null }));

draw();
for (;;) {
  await refresh();
  await new Promise((resolve) => setTimeout(resolve, document.hidden ? HIDDEN_REFRESH_MS : REFRESH_MS));
}
