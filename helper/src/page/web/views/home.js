// The first screen: what needs the user, every run in a line, and the latest news.

import { act, Loader } from "../api.js";
import { h } from "../dom.js";
import { clock, day, dollars, matches } from "../format.js";
import { href } from "../route.js";
import { change, findRun, t, ui } from "../state.js";
import { needs } from "./decisions.js";
import { countNeeds } from "./frame.js";
import { chip, cost, dot, figure, prose, searchBox, stateBadge, statusBadge } from "./parts.js";
import { liveTasks, loopBanner, progressBar } from "./progress.js";

/** @type {Record<keyof typeof t.filters, (run: Run) => boolean>} */
const FILTERS = {
  all: () => true,
  needs: (run) => countNeeds([run]) > 0,
  working: (run) => run.state === "working" || run.state === "waiting",
  unapplied: (run) => run.summary.unapplied > 0,
  night: (run) => run.workflow === "night",
  loop: (run) => run.workflow === "loop",
  todo: (run) => run.workflow === "todo",
  yushio: (run) => run.workflow === "yushio",
};
/** @type {RunState[]} */
const URGENCY = ["trouble", "needs_you", "working", "waiting", "paused", "done", "no_plan"];

const searches = new Loader("search");
let query = "";
/** @type {Found | undefined} */
let found;
/** @type {keyof typeof FILTERS} */
let filter = "all";

export async function loadHome() {
  if (query.trim()) await searches.load({ query });
  // While the next answer is on its way, the last one stays.
  found = query.trim() ? (searches.get({ query }).data ?? found) : undefined;
}

export function home() {
  if (!ui.overview) return null;
  const { runs } = ui.overview;
  if (runs.length === 0) return h("section.welcome", h("h1", t.noRuns), h("p", prose(t.noRunsHint)));
  return [
    loopBanner(runs),
    headline(ui.overview),
    h("div.columns", h("div.wide", needs(runs, { withNames: true }), runList(runs)), news(ui.overview.news)),
  ];
}

/** @param {Overview} overview */
function headline({ runs, loop }) {
  /** @param {(run: Run) => number} count */
  const sum = (count) => runs.reduce((total, run) => total + count(run), 0);
  const stopped = sum((run) => Number(run.state === "trouble"));
  const working = sum((run) => Number(run.state === "working"));
  const { spent_today_usd: spent = 0, daily_budget_usd: budget } = loop ?? {};
  return h(
    "section.headline",
    h("div", h("h1", t.headline(countNeeds(runs))), h("p", t.subline(runs.length, working, stopped))),
    h(
      "dl",
      figure(
        t.tasksDone,
        sum((run) => run.summary.done),
        h("small", ` / ${sum((run) => run.summary.task_count)}`),
      ),
      figure(
        t.toApply,
        sum((run) => run.summary.unapplied),
      ),
      (budget != null || spent > 0) &&
        figure(t.loopToday, dollars(spent), budget != null && h("small", ` / $${budget}`)),
    ),
  );
}

/** @param {Run[]} runs */
function runList(runs) {
  const shown = runs
    .filter(FILTERS[filter])
    .filter((run) => matches(`${run.repository} ${run.path} ${run.summary.branch}`, query));
  shown.sort(
    (one, other) =>
      URGENCY.indexOf(one.state) - URGENCY.indexOf(other.state) ||
      Number(other.summary.unapplied > 0) - Number(one.summary.unapplied > 0) ||
      (other.summary.last_event_at ?? "").localeCompare(one.summary.last_event_at ?? ""),
  );
  /** @param {string} text */
  const search = (text) => {
    query = text;
    change();
    loadHome().then(() => change());
  };
  return h(
    "section.runs",
    h("header", h("h2", t.runs), pauseAll(runs)),
    h("div.toolbar", searchBox(query, t.searchAll, search), filters(runs)),
    shown.length > 0 && h("div.list", shown.map(runRow)),
    foundTasks(),
    shown.length === 0 && !found?.count && h("p.empty", t.nothingMatches),
  );
}

/** A filter that would show all or nothing is left out. @param {Run[]} runs */
function filters(runs) {
  const names = /** @type {(keyof typeof FILTERS)[]} */ (Object.keys(FILTERS));
  return names.map((name) => {
    const count = runs.filter(FILTERS[name]).length;
    const isOfUse = name === "all" || name === filter || (count > 0 && count < runs.length);
    const choose = () => {
      filter = name;
      change();
    };
    return isOfUse && chip(name, [t.filters[name], h("small", count)], name === filter, choose);
  });
}

/** @param {Run[]} runs */
function pauseAll(runs) {
  const own = runs.filter(FILTERS.loop);
  const paused = !own.every((run) => run.state === "paused");
  const onclick = () => act("pause", { paused }, paused ? t.paused : t.resumed);
  return own.length > 0 && h("button.ghost.pause-all", { onclick }, paused ? t.pauseAll : t.resumeAll);
}

/** @param {Run} run */
function runRow(run) {
  const { summary } = run;
  return h(
    "div.run",
    { key: run.key, "data-run": run.repository },
    h(
      "a.row",
      { href: href(run.key), title: run.path, "data-stop": "" },
      h("span.name", h("b", run.repository), " ", h("small", summary.branch ?? run.workflow)),
      h(
        "span.pending",
        summary.decisions.length > 0 && h("span.confirm", t.countToDecide(summary.decisions.length)),
        summary.unapplied > 0 && h("span.verified", t.countToApply(summary.unapplied)),
      ),
      progressBar(run),
      cost(summary.cost_usd),
      h("span.state", stateBadge(run.state)),
    ),
    liveTasks(run),
    ["waiting", "no_plan"].includes(run.state) && run.reason && h("p.reason", prose(run.reason)),
  );
}

function foundTasks() {
  if (!found?.count) return null;
  const rows = found.found.map(({ run, task }) =>
    h(
      "a.row",
      { key: `${run} ${task.id}`, href: href(run, task.id), "data-stop": "" },
      h("span.name", h("span.id", task.id), " ", prose(task.title)),
      h("small", findRun(run)?.repository),
      h("span.state", statusBadge(task.status)),
    ),
  );
  return h("div.found", h("h2", t.foundTasks(rows.length, found.count)), h("div.list", rows));
}

/** @param {Overview["news"]} moments */
function news(moments) {
  const rows = moments.map(([run, { at, task, title, text, outcome }], index) => [
    day(at) !== day(moments[index - 1]?.[1].at ?? Date.now()) && h("li.day", day(at)),
    h(
      "li.moment",
      { key: `${run} ${at} ${task} ${text}` },
      h("time", clock(at)),
      dot(outcome),
      h(
        "a",
        { href: href(run, task) },
        h("span.what", h("b", findRun(run)?.repository), " ", prose(text)),
        task && h("span.which", h("span.id", task), " ", title),
      ),
    ),
  ]);
  return h("aside.news", h("h2", t.news), rows.length ? h("ol", rows) : h("p.faint", t.noNews));
}
