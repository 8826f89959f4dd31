// The lines of one file's change.

import { h } from "../dom.js";
import { t } from "../state.js";
import { prose } from "./parts.js";

/** Control characters, and those that hide or reorder text. A reviewer must see them. */
const INVISIBLE = /([^\P{Cc}\t]|[\u200b\u2060\u202a-\u202e\u2066-\u2069\ufeff])/u;
const WORDS = /\w+|./gsu;

/** @param {PatchLine[]} lines @param {LineNote[]} notes */
export function patchLines(lines, notes) {
  const edits = editedParts(lines);
  /** A note is on the new file's line where that is shown, and else on the removed one. @param {LineNote} note */
  const lineOf = ({ line }) =>
    lines.find((it) => it.kind === "added" && it.new === line) ??
    lines.find((it) => it.kind === "removed" && it.old === line) ??
    lines.find((it) => it.new === line) ??
    lines[0];
  const places = notes.map(lineOf);
  return lines.map((line) => [
    h(
      `div.line.${line.kind}`,
      h("i", { "data-old": line.old, "data-new": line.new }),
      h("code", line.kind === "no_newline" ? t.noNewline : pieces(line, edits.get(line))),
    ),
    notes.map((note, index) => places[index] === line && h("p.note", { "data-line": note.line }, prose(note.text))),
  ]);
}

/** @param {PatchLine} line */
const textOf = (line) => line.spans.map(([, text]) => text).join("");

/**
 * Where some lines are replaced by as many, the part of each that differs from its counterpart.
 * @param {PatchLine[]} lines @returns {Map<PatchLine, [start: number, end: number]>}
 */
function editedParts(lines) {
  const parts = new Map();
  const kinds = lines.map(({ kind }) => ({ removed: "-", added: "+" })[/** @type {"added"} */ (kind)] ?? " ").join("");
  for (const { index, 1: removed, 2: added } of kinds.matchAll(/(-+)(\+*)/g)) {
    if (removed.length !== added.length) continue;
    for (let at = index; at < index + removed.length; at++) {
      const pair = [lines[at], lines[at + removed.length]];
      const [before, after] = pair.map(textOf);
      const { start, end } = sharedEnds(before, after);
      // Lines that share only their indent are no edit of each other.
      if (before.slice(0, start).trim().length + end === 0) continue;
      for (const line of pair) parts.set(line, [start, textOf(line).length - end]);
    }
  }
  return parts;
}

/** How much two texts share at their start and at their end, in whole words. @param {string} one @param {string} other */
function sharedEnds(one, other) {
  const [first, second] = [one, other].map((text) => [...(text.match(WORDS) ?? [])]);
  let [start, end] = [0, 0];
  const shorter = Math.min(first.length, second.length);
  let count = 0;
  for (; count < shorter && first[count] === second[count]; count++) start += first[count].length;
  for (let back = 1; count + back <= shorter && first.at(-back) === second.at(-back); back++) {
    end += first[first.length - back].length;
  }
  return { start, end };
}

/** The line in its syntax colours, with its edited part marked. @param {PatchLine} line @param {[number, number]} [edit] */
function pieces(line, [start, end] = [0, 0]) {
  let offset = 0;
  return line.spans.map(([colour, text]) => {
    const [from, to] = [Math.max(start - offset, 0), Math.max(end - offset, 0)];
    offset += text.length;
    const edited = text.slice(from, to);
    const parts = [visible(text.slice(0, from)), edited && h("mark", visible(edited)), visible(text.slice(to))];
    return colour ? h(`span.${colour}`, parts) : parts;
  });
}

/** @param {string} text */
function visible(text) {
  return text.split(INVISIBLE).map((part, index) => {
    if (index % 2 === 0) return part;
    const code = part.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0");
    return h("span.invisible", { "data-name": part === "\r" ? "CR" : `U+${code}` });
  });
}
