// A task's whole change: the list of its files, and each file, whose lines are fetched when they are wanted.

import { ask, messageOf, Refusal } from "../api.js";
import { findAll, h, memo } from "../dom.js";
import { bytes } from "../format.js";
import { change, t, ui } from "../state.js";
import { lineCounts, prose } from "./parts.js";
import { patchLines } from "./patch.js";

/**
 * @typedef {object} FileView
 * @property {string} id That of its element.
 * @property {string} run
 * @property {DiffPart} part
 * @property {DiffFile} file
 * @property {"unasked" | "loading" | "loaded"} stage
 * @property {boolean} whole With its unchanged lines too.
 * @property {number} mostLines
 * @property {Patch} [patch]
 * @property {string} [error]
 */

/** A file with more changed lines waits for a click. */
const LARGE_LINES = 1500;
/** So many files are fetched at once, for the browser's own search. The others come as they are scrolled to. */
const FIRST_FILES = 12;
const LINES_AT_A_TIME = 3000;
const LINE_PX = 20;

/** @type {{ key: string, version: string, parts: DiffPart[], files: FileView[], error?: string }} */
let shown = { key: "", version: "", parts: [], files: [] };

const nearby = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) {
      const view = isIntersecting && shown.files.find(({ id }) => id === target.id);
      if (view && view.stage === "unasked" && !waitsForClick(view.file)) loadFile(view);
    }
  },
  { rootMargin: "1000px" },
);

/** @param {DiffFile} file */
const waitsForClick = (file) => file.is_generated || file.added + file.removed > LARGE_LINES;

/** @param {string} run @param {string} task @param {unknown} commits What the change is made of. It is fetched again only when that differs. */
export async function loadDiff(run, task, commits) {
  const [key, version] = [`${run} ${task}`, JSON.stringify(commits)];
  if (shown.key !== key || shown.version !== version) {
    /** @type {typeof shown} */
    const next = { key, version, parts: [], files: [] };
    shown = next;
    try {
      next.parts = await ask("diff", { run, task });
    } catch (error) {
      next.error = messageOf(error);
      if (!(error instanceof Refusal)) next.version = "";
    }
    for (const part of next.parts) {
      for (const file of part.files) {
        next.files.push({
          id: `file-${next.files.length}`,
          run,
          part,
          file,
          stage: "unasked",
          whole: false,
          mostLines: LINES_AT_A_TIME,
        });
      }
    }
    change();
    next.files
      .filter(({ file }) => !waitsForClick(file))
      .slice(0, FIRST_FILES)
      .forEach(loadFile);
  }
  // Coming back to a task makes its elements anew.
  nearby.disconnect();
  for (const element of findAll(".file.unasked")) nearby.observe(element);
}

/** @param {FileView} view */
async function loadFile(view) {
  const { run, part, file, whole } = view;
  view.stage = "loading";
  try {
    const { before, after } = part;
    view.patch = await ask("patch", { run, file: { before, after, path: file.path, old_path: file.old_path, whole } });
    view.error = undefined;
  } catch (error) {
    view.error = messageOf(error);
  }
  view.stage = "loaded";
  change();
}

/** @param {FileView} view */
async function showFile(view) {
  const element = /** @type {HTMLDetailsElement} */ (document.getElementById(view.id));
  element.open = true;
  element.scrollIntoView();
  element.querySelector("summary")?.focus({ preventScroll: true });
  if (view.stage === "unasked" && !waitsForClick(view.file)) await loadFile(view);
}

/** @param {LineNote} note */
export async function showLine({ commit, path, line }) {
  const view = shown.files.find(({ part, file }) => part.after === commit && file.path === path);
  if (!view) return;
  if (!view.patch) await loadFile(view);
  await showFile(view);
  document.querySelector(`#${view.id} .note[data-line="${line}"]`)?.scrollIntoView({ block: "center" });
}

/** @param {string} run @param {string} task @param {LineNote[]} notes */
export function diff(run, task, notes) {
  if (shown.key !== `${run} ${task}`) return null;
  if (shown.error) return h("section.diff", h("h2", t.changes), h("p.refusal", prose(shown.error)));
  return shown.parts.map((part) => {
    const files = shown.files.filter((view) => view.part === part);
    /** @param {FileView} view */
    const notesOn = ({ file }) => notes.filter(({ commit, path }) => part.after === commit && path === file.path);
    return h(
      "section.diff",
      { key: part.source + part.after },
      h(
        "h2",
        t.sources[part.source],
        " ",
        h("span.id", part.source === "commit" && part.after.slice(0, 8)),
        h("small", t.files(files.length)),
      ),
      h(
        "div.panes",
        memo(h("nav.file-list", { "aria-label": t.fileList }), [part, ui.language], () => fileList(files)),
        h(
          "div.files",
          files.map((view) => fileBox(view, notesOn(view))),
        ),
      ),
    );
  });
}

/** @param {string} path */
function splitPath(path) {
  const end = path.lastIndexOf("/") + 1;
  return { folder: path.slice(0, end), name: path.slice(end) };
}

/** @param {FileView[]} files */
function fileList(files) {
  /** @type {Map<string, FileView[]>} */
  const folders = new Map([["", []]]);
  for (const view of files) {
    const { folder } = splitPath(view.file.path);
    if (!folders.get(folder)?.push(view)) folders.set(folder, [view]);
  }
  return [...folders].map(([folder, views]) => [
    folder && h("p.folder", { title: folder }, folder),
    views.map((view) =>
      h(
        "button.entry",
        { title: view.file.path, onclick: () => showFile(view) },
        h(`i.change.${changeOf(view.file)}`, { "aria-hidden": "true" }),
        h("span.name", splitPath(view.file.path).name),
        lineCounts(view.file),
      ),
    ),
  ]);
}

/** @param {DiffFile} file */
function changeOf({ old_path, old_mode, new_mode }) {
  if (!old_mode) return "new";
  if (!new_mode) return "deleted";
  return old_path ? "renamed" : "edited";
}

/** @param {FileView} view */
function marks({ file, patch }) {
  const kind = changeOf(file);
  const { old_mode, new_mode } = file;
  /** @param {string} mode */
  const name = (mode) => t.modes[mode] ?? mode;
  return [
    kind !== "edited" && h(`span.mark.${kind}`, t.marks[kind]),
    old_mode && new_mode && old_mode !== new_mode && h("span.mark.mode", `${name(old_mode)} → ${name(new_mode)}`),
    !old_mode && new_mode && new_mode !== "100644" && h("span.mark.mode", name(new_mode)),
    (patch ? patch.kind === "binary" : file.is_binary) && h("span.mark.binary", t.marks.binary),
    file.is_generated && h("span.mark.generated", t.marks.generated),
  ];
}

/** @param {FileView} view @param {LineNote[]} notes */
function fileBox(view, notes) {
  const { file, patch, stage, whole, mostLines } = view;
  const { folder, name } = splitPath(file.path);
  const toggleWhole = () => {
    view.whole = !whole;
    loadFile(view);
  };
  const hasMore = patch?.kind === "text" && patch.lines.length > 0 && file.old_mode && file.new_mode;
  const box = h(`details.file.${stage}`, { key: view.id, id: view.id, open: true, "data-path": file.path });
  return memo(box, [view, patch, stage, mostLines, ui.language, JSON.stringify(notes)], () => [
    h(
      "summary",
      { "data-stop": "top" },
      h("code", h("span.faint", file.old_path && `${file.old_path} → `, folder), name),
      marks(view),
      lineCounts(file),
      hasMore && h("button.ghost.whole", { onclick: toggleWhole }, whole ? t.changesOnly : t.wholeFile),
    ),
    fileBody(view, notes),
  ]);
}

/** @param {FileView} view @param {LineNote[]} notes */
function fileBody(view, notes) {
  const { file, patch, error, mostLines } = view;
  const load = h("button.plain.load", { onclick: () => loadFile(view) }, t.showChanges);
  if (error) return h("p.instead", prose(error), load);
  if (!patch) {
    if (waitsForClick(file)) return h("p.instead", file.is_generated ? t.isGenerated : t.isLarge, load);
    // About as tall as it will be, so that the page moves little when it comes.
    return h("p.instead", { style: `height: ${(file.added + file.removed + 4) * LINE_PX}px` });
  }
  if (patch.kind === "binary") {
    const sizes = [patch.old_bytes, patch.new_bytes].flatMap((count) => (count === null ? [] : bytes(count)));
    return h("p.instead", sizes.join(" → "));
  }
  if (patch.lines.length === 0) return h("p.instead", t.noLines);
  const showMore = () => {
    view.mostLines += LINES_AT_A_TIME;
    change();
  };
  const rest = patch.lines.length - mostLines;
  return [
    h("div.lines", patchLines(patch.lines.slice(0, mostLines), notes)),
    rest > 0 && h("p.instead", t.moreLines(rest), h("button.plain.repeats", { onclick: showMore }, t.showMore)),
  ];
}
