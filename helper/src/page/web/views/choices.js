// The buttons for one task, and what became of the last one pressed. tao says which there are, and which is first.

import { ask, messageOf } from "../api.js";
import { findAll, h } from "../dom.js";
import { change, refreshNow, t } from "../state.js";
import { confirm, icon, prose } from "./parts.js";

/**
 * @typedef {object} Exchange What the user is doing, or has just done, about one task.
 * @property {string} draft What they have typed.
 * @property {Action} [writingFor] The action whose box is open.
 * @property {Action} [action] The last that was sent.
 * @property {boolean} [isBusy]
 * @property {Answered} [answered]
 * @property {string} [refusal]
 */

/** These throw work away, so the page asks first. */
const ASKS_FIRST = ["drop", "revert"];

/** @type {Map<string, Exchange>} */
const exchanges = new Map();

/** @param {string} run @param {string} id */
export function exchangeAbout(run, id) {
  const exchange = exchanges.get(`${run} ${id}`) ?? { draft: "" };
  exchanges.set(`${run} ${id}`, exchange);
  return exchange;
}

/**
 * @param {string} run @param {Choices} task
 * @param {{ hasAdvice: boolean, isOver?: boolean }} options `isOver` hides the buttons and keeps their room.
 */
export function choices(run, task, { hasAdvice, isOver = false }) {
  const exchange = exchangeAbout(run, task.id);
  const { answered, isBusy, writingFor, refusal } = exchange;
  const isBehind = task.revision < (answered?.revision ?? 0);
  const isHidden = isBusy || isBehind || isOver;
  const buttons = task.actions.map((action, index) => {
    const look = hasAdvice && index === 0 && !writingFor ? "primary" : "plain";
    const props = {
      key: action.label,
      title: action.label,
      "data-kind": action.kind,
      onclick: () => choose(run, task, action),
    };
    return h(`button.choice.${look}`, props, h("span", prose(action.label), action.needs && "…"));
  });
  return h(
    "div.choices",
    { tabindex: -1, "data-task": `${run} ${task.id}` },
    h(
      `div.stack.${isHidden ? "covered" : "open"}`,
      h("div.buttons", { inert: isHidden }, buttons),
      receipt(run, task, exchange, isOver),
    ),
    writingFor && answerBox(run, task, writingFor),
    refusal && h("p.refusal", { role: "alert" }, prose(refusal)),
  );
}

/** @param {string} run @param {Choices} task @param {Exchange} exchange @param {boolean} isOver */
function receipt(run, task, { action, answered, isBusy }, isOver) {
  if (isBusy)
    return h("p.receipt.running", { role: "status" }, h("i.spinner"), t.underWay[action?.kind ?? ""] ?? t.working);
  if (!answered || !action || (!isOver && task.revision > answered.revision)) {
    return isOver && h("p.receipt.queued", t.decidedElsewhere);
  }
  // Where the buttons are still shown, the one that undoes it is among them.
  const undo = isOver && answered.actions.find(({ kind }) => kind === "undo");
  const afterwards = { ...task, revision: answered.revision };
  return h(
    `p.receipt.${answered.status}`,
    { role: "status" },
    icon("tick"),
    h("span", t.answered(action.kind, t.statuses[answered.status], answered.queued)),
    undo && h("button.ghost.undo", { onclick: () => send(run, afterwards, undo) }, t.undo),
  );
}

/** @param {string} run @param {Choices} task @param {Action} action */
function answerBox(run, task, action) {
  const exchange = exchangeAbout(run, task.id);
  const field = action.needs ?? "word";
  /** @param {Event} event */
  const submit = (event) => {
    event.preventDefault();
    if (exchange.draft.trim()) send(run, task, { ...action, [field]: exchange.draft.trim() });
  };
  const close = () => {
    exchange.writingFor = undefined;
    change();
    panelOf(run, task)?.focus();
  };
  return h(
    "form.answer",
    { onsubmit: submit },
    h("textarea", {
      value: exchange.draft,
      rows: 2,
      required: true,
      placeholder: t.placeholders[field],
      "aria-label": action.label,
      oninput: (/** @type {any} */ event) => {
        exchange.draft = event.target.value;
        change();
      },
      onkeydown: (/** @type {KeyboardEvent} */ event) => {
        if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) submit(event);
        if (event.key === "Escape" && !event.isComposing) close();
      },
    }),
    h("button.ghost", { type: "button", onclick: close }, t.cancel),
    h("button.primary.send", { disabled: exchange.isBusy }, t.send),
  );
}

/** @param {string} run @param {Choices} task */
function panelOf(run, task) {
  return findAll(".choices").find((panel) => panel.dataset.task === `${run} ${task.id}`);
}

/** `task` is as the user saw it when they chose, however long a dialog then stays open. @param {string} run @param {Choices} task @param {Action} action */
function choose(run, task, action) {
  if (action.needs) {
    exchangeAbout(run, task.id).writingFor = action;
    change();
    panelOf(run, task)?.querySelector("textarea")?.focus();
  } else if (ASKS_FIRST.includes(action.kind)) {
    const body = [h("p", h("span.id", task.id), " ", prose(task.title)), h("p.faint", t.givingUp[action.kind])];
    confirm(t.askFirst(action.label), body, action.label, () => send(run, task, action));
  } else {
    send(run, task, action);
  }
}

/** @param {string} run @param {Choices} task @param {Action} action */
async function send(run, task, action) {
  const exchange = exchangeAbout(run, task.id);
  if (exchange.isBusy) return;
  Object.assign(exchange, { action, isBusy: true, answered: undefined, refusal: undefined });
  // The button is about to go, and the keyboard would lose its place.
  panelOf(run, task)?.focus({ preventScroll: true });
  change();
  try {
    exchange.answered = await ask("decide", { run, task: task.id, revision: task.revision, ruling: action });
    exchange.writingFor = undefined;
    if (action.needs) exchange.draft = "";
  } catch (error) {
    exchange.refusal = messageOf(error);
  }
  exchange.isBusy = false;
  change();
  refreshNow();
}
