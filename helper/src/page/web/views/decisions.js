// What waits for the user: stopped runs, decisions and inboxes.
//
// A decision's card keeps its place for as long as the user is on the screen. New ones go to the end, and one that is
// answered stays a while, so that nothing moves under the pointer or away from a box that is being typed in.

import { act } from "../api.js";
import { h } from "../dom.js";
import { href } from "../route.js";
import { change, t, ui } from "../state.js";
import { choices, exchangeAbout } from "./choices.js";
import { command, prose, section, stateBadge, statusBadge } from "./parts.js";

/** @typedef {{ run: Run, decision: Decision, overSince?: number }} Card */

const SHOWN_AT_FIRST = 4;
const SHOWN_PER_CLICK = 20;
const ANSWERED_STAYS_MS = 30_000;

/** In the order shown. @type {Map<string, Card>} */
const cards = new Map();
let mostShown = SHOWN_AT_FIRST;

/** Brings the cards up to date with the overview. */
export function noteDecisions() {
  const waiting = (ui.overview?.runs ?? []).flatMap((run) =>
    run.summary.decisions.map((decision) => ({ run, decision })),
  );
  waiting.sort((one, other) => other.decision.unblocks - one.decision.unblocks);
  const current = new Map(waiting.map((card) => [`${card.run.key} ${card.decision.id}`, card]));
  for (const [key, card] of current) cards.set(key, card);

  const isInUse = document.querySelector(".needs:hover, .needs:focus-within, dialog[open]");
  for (const [key, card] of cards) {
    if (current.has(key)) continue;
    card.overSince ??= Date.now();
    const isTypedIn = exchangeAbout(card.run.key, card.decision.id).writingFor;
    if (!isInUse && !isTypedIn && Date.now() - card.overSince > ANSWERED_STAYS_MS) cards.delete(key);
  }
}

/** For a new screen, on which nothing has a place to keep. */
export function forgetDecided() {
  cards.clear();
  mostShown = SHOWN_AT_FIRST;
  noteDecisions();
}

/** @param {Run[]} runs @param {{ withNames: boolean }} options */
export function needs(runs, { withNames }) {
  const keys = new Set(runs.map((run) => run.key));
  const own = [...cards.values()].filter((card) => keys.has(card.run.key));
  const waiting = own.filter((card) => !card.overSince);
  const shown = waiting.length > mostShown ? own.slice(0, own.indexOf(waiting[mostShown])) : own;
  const showMore = () => {
    mostShown += SHOWN_PER_CLICK;
    change();
  };
  return section(
    "needs",
    t.needsYou,
    stops(runs, withNames),
    shown.map((card) => decisionCard(card, withNames)),
    shown.length < own.length &&
      h("button.more.ghost", { onclick: showMore }, t.moreDecisions(waiting.length - mostShown)),
    runs.filter((run) => run.inbox.length > 0).map(inbox),
  );
}

/** One expired login stops every repository, so the loop's that stopped for one reason share a card. @param {Run[]} runs @param {boolean} withNames */
function stops(runs, withNames) {
  /** @type {Map<string, Run[]>} */
  const groups = new Map();
  for (const run of runs.filter((run) => run.state === "trouble")) {
    const key = run.workflow === "loop" ? `loop ${run.reason}` : run.key;
    groups.set(key, [...(groups.get(key) ?? []), run]);
  }
  return [...groups].map(([key, group]) =>
    h(
      "article.stop.card",
      { key, tabindex: -1, "data-stop": "" },
      h("p.meta", stateBadge("trouble"), withNames && group.map(runLink)),
      h("p", prose(group[0].reason ?? "")),
      wayBack(group),
    ),
  );
}

/** What gets stopped runs going again. @param {Run[]} group */
export function wayBack(group) {
  const [{ can_resume, command: line, workflow }] = group;
  const resume = async () => {
    for (const { key, repository } of group) {
      if (workflow === "night") await act("resume_night", { run: key }, t.resumed);
      else await act("pause", { repo: repository, paused: false }, t.resumed);
    }
  };
  return [
    can_resume &&
      h("div.buttons", h("button.plain.resume", { onclick: resume }, workflow === "night" ? t.resumeNight : t.resume)),
    line && command(line),
  ];
}

/** @param {Run} run */
function runLink(run) {
  return h("a.quiet", { href: href(run.key) }, h("b", run.repository), " ", run.summary.branch);
}

/** @param {Card} card @param {boolean} withNames */
function decisionCard({ run, decision, overSince }, withNames) {
  const { id, outcome, unblocks } = decision;
  return h(
    `article.decision.card.${overSince ? "over" : "waiting"}`,
    { key: `${run.key} ${id}`, tabindex: -1, "data-stop": "", "data-id": id },
    h(
      "header",
      statusBadge(outcome === "untouched" ? "held" : outcome),
      h("h3", h("a", { href: href(run.key, id) }, h("span.id", id), " ", prose(decision.title))),
      h("p.meta", unblocks > 0 && h("span", t.unblocks(unblocks)), withNames && runLink(run)),
    ),
    h(
      "div.question",
      decision.question.split(" · ").map((point) => h("p", prose(point))),
    ),
    choices(run.key, decision, { hasAdvice: true, isOver: Boolean(overSince) }),
  );
}

/** @param {Run} run */
function inbox(run) {
  return h(
    "article.inbox.card",
    { key: run.key, tabindex: -1, "data-stop": "" },
    h("p.meta", h("span.badge.confirm", t.inbox), runLink(run)),
    h(
      "ul",
      run.inbox.map((item) => h("li", prose(item))),
    ),
    h("p.faint", prose(t.inboxHint)),
  );
}
