// How far a run has come, and what it is doing now.

import { h } from "../dom.js";
import { duration } from "../format.js";
import { href } from "../route.js";
import { t, ui } from "../state.js";
import { prose } from "./parts.js";

/** @type {Status[]} */
const STATUSES = [
  "verified",
  "reviewed",
  "accepted",
  "confirm",
  "done_by_user",
  "blocked",
  "running",
  "queued",
  "held",
  "skipped",
  "cancelled",
];

/** The statuses that a run's tasks have, done ones first, each with its count. @param {Run} run @returns {[Status, number][]} */
export function totals(run) {
  return STATUSES.flatMap((status) => {
    const count = run.summary.totals[status];
    return count ? [[status, count]] : [];
  });
}

/** @param {Run} run */
export function progressBar(run) {
  const { done, task_count } = run.summary;
  const shares = totals(run).filter(([status]) => status !== "cancelled");
  return h(
    "span.progress",
    h(
      "span.bar",
      { "aria-hidden": "true" },
      shares.map(([status, count]) => h(`i.${status}`, { style: `flex-grow: ${count}` })),
    ),
    h("small", task_count > 0 && `${done}/${task_count}`),
  );
}

/** @param {Run} run */
export function liveTasks(run) {
  return run.running.map(({ id, title, since, last_line }) =>
    h(
      "a.live",
      { key: id, href: href(run.key, id) },
      h("span.task", h("span.id", id), " ", prose(title)),
      h("span.tail", last_line ?? t.noOutputYet),
      since && h("time", duration(Date.now() - Date.parse(since))),
    ),
  );
}

/** Says so when the loop is not doing the work that these runs have for it. @param {Run[]} runs */
export function loopBanner(runs) {
  const loop = ui.overview?.loop;
  const own = runs.filter((run) => run.workflow === "loop");
  if (!loop || own.length === 0) return null;
  if (loop.error) return h("p.banner.loop.trouble", prose(loop.error));
  if (loop.is_frozen) return h("p.banner.loop.trouble", prose(t.loopIsFrozen));
  return !loop.is_up && own.some((run) => run.state === "waiting") && h("p.banner.loop.needs_you", prose(t.loopIsDown));
}
