// One task: what to do about it, what was asked, why it can be believed, and its whole change.

import { Loader } from "../api.js";
import { h } from "../dom.js";
import { bounds, clock, dollars, duration, timeTaken } from "../format.js";
import { href } from "../route.js";
import { t } from "../state.js";
import { choices } from "./choices.js";
import { diff, loadDiff, showLine } from "./diff.js";
import { loadLog, log } from "./log.js";
import { dot, icon, leftCommand, lineCounts, markdown, prose, remark, section, statusBadge, tool } from "./parts.js";
import { toneOf } from "./timeline.js";

const details = new Loader("task");

/** @param {string} run @param {string} task */
export async function loadTask(run, task) {
  await Promise.all([details.load({ run, task }), loadLog(run, task)]);
  const { data } = details.get({ run, task });
  if (data) await loadDiff(run, task, data.change);
}

/** @param {string} run @param {string} id */
export function taskPage(run, id) {
  const { data, error } = details.get({ run, task: id });
  if (error) return h("section.welcome", h("h1", prose(error)), h("a", { href: href() }, t.allRuns));
  if (!data) return null;
  const { entry } = data;
  const isRunning = entry.status === "running";
  const account = data.account?.length ? h("div.markdown", markdown(data.account)) : null;
  return [
    heading(run, data),
    h(
      `div.verdict.card.${entry.status}`,
      !isRunning && data.reasons.map(remark),
      entry.cause && h("p", h("b", t.likelyCause), prose(entry.cause)),
      choices(run, entry, { hasAdvice: data.needs_decision }),
    ),
    h(
      "div.facts",
      h("div.asked", request(run, data), section("account", t.account, account, entry.notes.map(sentence))),
      h("div.shown", evidence(data), attempts(data), section("left", t.left, data.left.map(leftCommand))),
    ),
    diff(run, id, data.line_notes),
    log(run, id, isRunning),
    data.next && h("footer.controls", h("a.ghost", { href: href(run, data.next) }, t.next, icon("next"))),
  ];
}

/** @param {string} text */
const sentence = (text) => h("p", prose(text));

/** @param {string} run @param {TaskDetails} data */
function heading(run, { entry, previous, next, attempts, is_unapplied }) {
  const { size, commit, cost_usd } = entry;
  return h(
    "header.heading",
    h(
      "div",
      h("h1", prose(entry.title)),
      h(
        "p.meta",
        statusBadge(entry.status),
        size && h("span", t.files(size.files), " ", lineCounts(size)),
        attempts.length > 0 && h("span", timeTaken(attempts)),
        cost_usd != null && h("span.spent", dollars(cost_usd)),
        commit && h("span.id", commit.slice(0, 8)),
        commit && is_unapplied && h("span", t.notApplied),
      ),
    ),
    tool("previous", t.previous, previous ? { href: href(run, previous), "data-key": "[" } : { disabled: true }),
    tool("next", t.next, next ? { href: href(run, next), "data-key": "]" } : { disabled: true }),
  );
}

/** @param {string} run @param {TaskDetails} data */
function request(run, { entry, details, acceptance, words }) {
  /** @type {[string, import("../dom.js").Child[]][]} */
  const fields = [
    [t.acceptance, acceptance.length ? [h("div.markdown", markdown(acceptance))] : []],
    [t.check, entry.check ? [h("code", entry.check)] : []],
    [t.caveat, entry.caveat ? [prose(entry.caveat)] : []],
    [t.dependsOn, entry.depends.map((id) => h("a.id", { href: href(run, id) }, id))],
    [t.youSaid, words.map((word) => h("p.said", word))],
  ];
  const given = fields.filter(([, values]) => values.length > 0);
  return section(
    "request",
    t.request,
    details.length > 0 && h("div.markdown", markdown(details)),
    given.length > 0 &&
      h(
        "dl.fields",
        given.map(([label, values]) => [h("dt", label), h("dd", values)]),
      ),
  );
}

/** @param {TaskDetails} data */
function evidence({ entry, checks, objections, line_notes }) {
  return section(
    "evidence",
    t.evidence,
    checks.length > 0 && h("div.list", checks.map(check)),
    entry.proof && h("p.point", dot("verified"), h("span", prose(entry.proof))),
    line_notes.map((note) =>
      h(
        "p.point",
        dot("confirm"),
        h("button.link.to-line", { onclick: () => showLine(note) }, t.doubtAt, h("code", `${note.path}:${note.line}`)),
      ),
    ),
    entry.review && h("p.point.review", dot("reviewed"), h("span", prose(entry.review))),
    objections.map((objection) => h("p.point", dot("confirm"), h("span", prose(objection)))),
  );
}

/** @param {Check} check */
function check({ command, tree, passed, summary, millis, failing, output }) {
  return h(
    "details.check",
    { open: !passed },
    h(
      "summary",
      dot(passed ? "verified" : "blocked"),
      h("code", command),
      h("small", `${summary} · ${millis < 10_000 ? t.seconds(Math.ceil(millis / 100) / 10) : duration(millis)}`),
    ),
    failing.length > 0 &&
      h(
        "ul.failing",
        failing.map((test) => h("li", h("code", test))),
      ),
    h("pre", output.trimEnd() || t.noOutput),
    h("p.faint", t.ranOn(tree)),
  );
}

/** @param {TaskDetails} data */
function attempts({ attempts, failures, entry }) {
  const rows = attempts.map((attempt) => {
    const { start, end } = bounds(attempt);
    return h(
      "li.point",
      dot(toneOf(attempt)),
      h("time", clock(start)),
      h("span", attempt.text ?? t.statuses.running),
      h("small", duration(end - start)),
    );
  });
  // A blocked task's failures are its reasons, which are shown above.
  const earlier = entry.status === "blocked" ? [] : failures;
  return section(
    "attempts",
    t.attempts,
    rows.length > 0 && h("ol", rows),
    earlier.map((text) => h("p.faint", t.wentBack, prose(text))),
  );
}
