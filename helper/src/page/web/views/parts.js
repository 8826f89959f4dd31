// The small pieces that every screen is made of.

import { h } from "../dom.js";
import { dollars } from "../format.js";
import { change, t, tell } from "../state.js";

/** @import { Child, Props } from "../dom.js" */

const ICONS = {
  logo: "M17 4.5A9 9 0 1 0 21 12",
  previous: "M14 6l-6 6 6 6",
  next: "M10 6l6 6-6 6",
  copy: "M9 9h10v11H9zM15 5.5V4H5v11h1",
  theme: "M20 14.5A8.5 8.5 0 0 1 9.5 4 8.5 8.5 0 1 0 20 14.5z",
  keys: "M3 7h18v11H3zM7 11h.01M12 11h.01M17 11h.01M8 14.5h8",
  tick: "M5 12.5l4.5 4.5L19 7.5",
};

/** @param {keyof typeof ICONS} name */
export const icon = (name) => h("svg", { viewBox: "0 0 24 24", "aria-hidden": "true" }, h("path", { d: ICONS[name] }));

/** A button that is only an icon. @param {keyof typeof ICONS} name @param {string} label @param {Props} props */
export const tool = (name, label, props) =>
  h(`${props.href ? "a" : "button"}.tool.${name}`, { title: label, "aria-label": label, ...props }, icon(name));

/** @param {string | null} tone */
export const dot = (tone) => h(`i.dot.${tone ?? "plain"}`);

/** @param {Status} status */
export const statusBadge = (status) => h(`span.badge.${status}`, t.statuses[status]);

/** @param {RunState} state */
export const stateBadge = (state) => h(`span.badge.${state}`, t.states[state]);

/** @param {number | null} usd */
export const cost = (usd) => h("span.cost", usd != null && dollars(usd));

/** @param {{ added: number, removed: number }} counts */
export const lineCounts = ({ added, removed }) =>
  h(
    "span.counts",
    added > 0 && h("ins", `+${added.toLocaleString("en")}`),
    removed > 0 && h("del", `−${removed.toLocaleString("en")}`),
  );

/** One of tao's sentences, or a title: plain text whose code spans are set as code. @param {string} text */
export function prose(text) {
  const parts = text.split(/(?<!`)(`+)(?!`)(.+?)(?<!`)\1(?!`)/);
  return parts.map((part, index) => [part, null, h("code", part.trim())][index % 3]);
}

/** tao has parsed it, and sends only elements that can neither run nor load anything. @param {Markdown[]} nodes @returns {Child} */
export function markdown(nodes) {
  return nodes.map((node) => {
    if (typeof node === "string") return node;
    const link = node.href && { href: node.href, target: "_blank", rel: "noopener noreferrer" };
    return h(node.tag, { start: node.start, ...link }, markdown(node.children));
  });
}

/** @param {Remark} remark */
export const remark = ({ text, detail }) => h("div.remark", h("p", prose(text)), detail && h("pre.output", detail));

/** A command for the user to run. @param {string} line */
export function command(line) {
  const copy = () =>
    navigator.clipboard.writeText(line).then(
      () => tell(t.copied),
      () => tell(t.notCopied),
    );
  return h("div.command", h("pre", line), tool("copy", t.copy, { onclick: copy }));
}

/** @param {Left} left */
export const leftCommand = ({ task, command: line, why }) =>
  h("div.remark", h("p.faint", task && t.fromTask(task), why), command(line));

/** A titled part of a screen, left out when it has nothing in it. @param {string} name @param {string} title @param {Child[]} body */
export function section(name, title, ...body) {
  const isEmpty = !(/** @type {unknown[]} */ (body).flat(Infinity).some(Boolean));
  return !isEmpty && h(`section.${name}`, h("h2", title), body);
}

/** @param {string} label @param {Child[]} value */
export const figure = (label, ...value) => h("div", h("dt", label), h("dd", value));

/** @param {string} value @param {string} label @param {(value: string) => void} onSearch */
export const searchBox = (value, label, onSearch) =>
  h("input.search", {
    type: "search",
    value,
    placeholder: label,
    "aria-label": label,
    "data-key": "/",
    oninput: (/** @type {any} */ event) => onSearch(event.target.value),
  });

/** @param {string} name @param {Child} label @param {boolean} isOn @param {() => void} onclick */
export const chip = (name, label, isOn, onclick) =>
  h("button.chip", { key: name, "data-filter": name, "aria-pressed": String(isOn), onclick }, label);

export const closeDialog = () => change({ dialog: null });

/** @param {string} title @param {Child} body @param {Child} buttons */
export const dialogBox = (title, body, buttons) => [h("h2", { id: "dialog-title" }, title), body, h("footer", buttons)];

/** Asks before something is given up. @param {string} title @param {Child} body @param {string} verb @param {() => void} onYes */
export function confirm(title, body, verb, onYes) {
  const onclick = () => {
    closeDialog();
    onYes();
  };
  const buttons = [
    h("button.plain", { onclick: closeDialog, autofocus: true }, t.cancel),
    h("button.danger", { onclick }, verb),
  ];
  change({ dialog: () => dialogBox(title, body, buttons) });
}
