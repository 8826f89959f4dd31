// One run: what needs the user, its tasks, and getting its work home.

import { act, ask, Loader, messageOf } from "../api.js";
import { h } from "../dom.js";
import { dollars, matches, timeTaken } from "../format.js";
import { href } from "../route.js";
import { change, findRun, t, tell, ui } from "../state.js";
import { offerToApply } from "./apply.js";
import { needs, wayBack } from "./decisions.js";
import {
  chip,
  confirm,
  cost,
  dot,
  figure,
  leftCommand,
  lineCounts,
  prose,
  remark,
  searchBox,
  section,
  stateBadge,
  statusBadge,
} from "./parts.js";
import { liveTasks, loopBanner, totals } from "./progress.js";
import { TimeLine } from "./timeline.js";

const details = new Loader("run");
/** What narrows the list of tasks, and on which run. @type {{ run: string, query: string, status: Status | null }} */
let narrowed = { run: "", query: "", status: null };

/** @param {string} run */
export const loadRun = (run) => details.load({ run });

/** @param {string} key */
export function runPage(key) {
  const run = findRun(key);
  if (!run) return ui.overview && h("section.welcome", h("h1", t.runIsGone), h("a", { href: href() }, t.allRuns));
  const { data } = details.get({ run: key });
  const timeLine = run.workflow === "night" && data?.stretches.length ? new TimeLine(data.stretches) : null;
  return [
    loopBanner([run]),
    headline(run, timeLine),
    run.running.length > 0 && h("div.list.now", liveTasks(run)),
    !["trouble", "needs_you"].includes(run.state) &&
      (run.reason || run.can_resume) &&
      h("div.card.resting", run.reason && h("p", prose(run.reason)), wayBack([run])),
    needs([run], { withNames: false }),
    data && [
      taskList(run, data, timeLine),
      section("left", t.left, data.left.map(leftCommand)),
      section("notices", t.notices, data.notices.map(remark)),
    ],
    run.workflow === "loop" && loopControls(run),
  ];
}

/** @param {Run} run @param {TimeLine | null} timeLine */
function headline(run, timeLine) {
  const { done, task_count, cost_usd, unapplied, branch } = run.summary;
  return h(
    "section.headline",
    h(
      "div",
      h("h1", t.done(done, task_count)),
      h("p.meta", stateBadge(run.state), h("span", run.path), h("span.id", branch)),
    ),
    h("dl", timeLine && figure(t.took, timeLine.took), cost_usd != null && figure(t.cost, dollars(cost_usd))),
    unapplied > 0 &&
      h(
        "button.primary.large.apply",
        { onclick: () => offerToApply(run), "data-key": "a" },
        t.applyCount(unapplied),
        "…",
      ),
  );
}

/** @param {Run} run @param {RunDetails} data @param {TimeLine | null} timeLine */
function taskList(run, { tasks, stretches }, timeLine) {
  if (narrowed.run !== run.key) narrowed = { run: run.key, query: "", status: null };
  const { query, status } = narrowed;
  /** @param {Partial<typeof narrowed>} news */
  const narrow = (news) => {
    Object.assign(narrowed, news);
    change();
  };
  /** @param {string | null} id */
  const track = (id) => {
    const own = stretches.filter((stretch) => stretch.task === id);
    return timeLine && [timeLine.track(own), h("time.took", own.length > 0 && timeTaken(own))];
  };
  const shown = tasks.filter(
    (task) => (!status || task.status === status) && matches(`${task.id} ${task.title}`, query),
  );
  const rows = shown.map((task) =>
    h(
      "a.row",
      { key: task.id, href: href(run.key, task.id), "data-stop": "", "data-id": task.id },
      h("span.state", statusBadge(task.status)),
      h("span.name", h("span.id", task.id), " ", prose(task.title)),
      h("span.size", task.size && [h("small", t.files(task.size.files)), lineCounts(task.size)]),
      cost(task.cost_usd),
      track(task.id),
    ),
  );
  const hasWaits = timeLine && stretches.some((stretch) => !stretch.task);
  return section(
    "tasks",
    t.tasks,
    tasks.length > 0 &&
      h(
        "div.toolbar",
        searchBox(query, t.searchTasks, (text) => narrow({ query: text })),
        totals(run).map(([own, count]) =>
          chip(own, [dot(own), t.statuses[own], h("small", count)], own === status, () =>
            narrow({ status: own === status ? null : own }),
          ),
        ),
      ),
    rows.length > 0 &&
      h(
        `div.list.${timeLine ? "timed" : "untimed"}`,
        timeLine && h("div.row.ruler", timeLine.axis()),
        rows,
        hasWaits && h("div.row.waits", h("span.name", t.waitingForApi), track(null)),
      ),
    tasks.length > 0 && rows.length === 0 && h("p.empty", t.nothingMatches),
  );
}

/** @param {Run} run */
function loopControls(run) {
  const pause = () => act("pause", { repo: run.repository, paused: true }, t.paused);
  return h(
    "footer.controls",
    run.state !== "paused" && h("button.plain.pause", { onclick: pause }, t.pause),
    h("button.plain.remove", { onclick: () => offerRemoval(run) }, t.remove, "…"),
  );
}

/** @param {Run} run */
async function offerRemoval(run) {
  /** @param {string} title @param {string[]} items */
  const list = (title, items) => [
    h("h3", title),
    h(
      "ul",
      items.map((item) => h("li", prose(item))),
    ),
  ];
  try {
    const { repo, goes, stays, token } = await ask("offer_removal", { repo: run.repository });
    confirm(t.removeTitle(repo), [list(t.goes, goes), list(t.stays, stays)], t.remove, async () => {
      await act("remove", { repo, token }, t.removed(repo));
      location.hash = href();
    });
  } catch (error) {
    tell(messageOf(error));
  }
}
