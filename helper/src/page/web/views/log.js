// A task's log. Text is only ever added at its end, so a selection or a place scrolled to stays as it is.

import { ask } from "../api.js";
import { h } from "../dom.js";
import { change, t } from "../state.js";

/** While the reader follows the end, the oldest pieces beyond this many are let go. */
const MOST_PIECES = 2000;
const NEAR_THE_END_PX = 24;

class LogView {
  element = Object.assign(document.createElement("pre"), { className: "log", tabIndex: 0 });
  /** How far the file has been read. @type {number | null} */
  end = null;
  isCut = false;
  isUnfolded = false;
  isLoading = false;
  followsTheEnd = true;

  /** @param {string} run @param {string} task */
  constructor(run, task) {
    this.run = run;
    this.task = task;
    const { element } = this;
    element.onscroll = () => {
      this.followsTheEnd = element.scrollHeight - element.scrollTop - element.clientHeight < NEAR_THE_END_PX;
    };
    // It has no height to scroll until it is on the page.
    new ResizeObserver(() => this.follow()).observe(element);
  }

  get mayMove() {
    const selection = getSelection();
    const isSelected = selection?.isCollapsed === false && selection.containsNode(this.element, true);
    return this.followsTheEnd && !isSelected;
  }

  follow() {
    if (this.mayMove) this.element.scrollTop = this.element.scrollHeight;
  }

  async load() {
    if (this.isLoading) return;
    this.isLoading = true;
    const piece = await ask("log", { run: this.run, task: this.task, from: this.end }).catch(() => null);
    this.isLoading = false;
    if (!piece) return;
    if (this.end === null) this.isCut = piece.start > 0;
    this.end = piece.end;
    if (!piece.text) return;
    this.element.append(piece.text);
    while (this.mayMove && this.element.childNodes.length > MOST_PIECES) {
      this.element.firstChild?.remove();
      this.isCut = true;
    }
    this.follow();
  }
}

/** @type {LogView | undefined} */
let open;

/** @param {string} run @param {string} task */
function logOf(run, task) {
  if (open?.run !== run || open.task !== task) open = new LogView(run, task);
  return open;
}

/** @param {string} run @param {string} task */
export const loadLog = (run, task) => logOf(run, task).load();

/** @param {string} run @param {string} task @param {boolean} isLive */
export function log(run, task, isLive) {
  const view = logOf(run, task);
  // It does not close on its reader when the task ends.
  view.isUnfolded ||= isLive;
  const showAll = async () => {
    const whole = Object.assign(new LogView(run, task), { end: 0, followsTheEnd: false, isUnfolded: true });
    await whole.load();
    open = whole;
    change();
  };
  if (!view.element.hasChildNodes()) return null;
  return h(
    "details.logs",
    { open: view.isUnfolded },
    h("summary", h("h2", t.log), h("small", t.logHint)),
    view.isCut && h("p.cut.faint", t.logIsCut, " ", h("button.link", { onclick: showAll }, t.showAll)),
    view.element,
  );
}
