// The dialog that brings a run's work onto the user's branch, or onto a new one.

import { ask, messageOf, Refusal } from "../api.js";
import { h } from "../dom.js";
import { change, refreshNow, t, tell, ui } from "../state.js";
import { closeDialog, dialogBox, lineCounts, prose } from "./parts.js";

/**
 * It offers the tasks that wait now. One that lands while it is open has not been seen, and is not applied.
 * @param {Run} run
 */
export async function offerToApply(run) {
  try {
    // What is on the screen may be a moment old, as just after a task has been sent back.
    showDialog(run, await ask("run", { run: run.key }));
  } catch (error) {
    tell(messageOf(error));
  }
}

/** @param {Run} run @param {RunDetails} details */
function showDialog(run, { tasks, users_branch }) {
  const waiting = tasks.filter((task) => task.is_unapplied);
  const chosen = new Set(waiting.map((task) => task.id));
  /** The name of a new branch, or null for the user's own. @type {string | null} */
  let branch = null;
  let isBusy = false;
  /** @type {unknown} */
  let refusal = null;

  /** @param {() => Promise<{ title: string, message: string }>} step */
  async function carryOut(step) {
    [isBusy, refusal] = [true, null];
    change();
    try {
      const { title, message } = await step();
      const close = h("button.plain", { onclick: closeDialog }, t.close);
      change({ dialog: () => dialogBox(title, h("pre.output", message), close) });
    } catch (error) {
      [isBusy, refusal] = [false, error];
      if (ui.dialog === view) change();
      else tell(messageOf(error));
    }
    refreshNow();
  }

  /** @param {boolean} skips_checks */
  const apply = (skips_checks) =>
    carryOut(async () => {
      const { count, message } = await ask("apply", {
        run: run.key,
        choice: { tasks: [...chosen], branch, skips_checks },
      });
      return { title: t.applied(count), message };
    });

  const resolve = () => carryOut(async () => ({ title: t.resolving, ...(await ask("resolve", { run: run.key })) }));

  /** @param {Event} event */
  function submit(event) {
    event.preventDefault();
    apply(false);
  }

  /** @param {TaskLine} task */
  function row(task) {
    const onchange = () => {
      if (!chosen.delete(task.id)) chosen.add(task.id);
      change();
    };
    return h(
      "label.row",
      h("input", { type: "checkbox", checked: chosen.has(task.id), onchange }),
      h("span.name", h("span.id", task.id), " ", prose(task.title)),
      task.needs_decision && h("span.badge.confirm", t.undecided),
      task.size && lineCounts(task.size),
    );
  }

  function target() {
    /** @param {string | null} name */
    const choose = (name) => {
      branch = name;
      change();
    };
    /** @param {boolean} checked @param {string | null} name */
    const radio = (checked, name) =>
      h("input", { type: "radio", name: "target", checked, onchange: () => choose(name) });
    const oninput = (/** @type {any} */ event) => choose(event.target.value);
    return h(
      "div.target",
      h("label", radio(branch === null, null), h("span", prose(t.ontoMine(users_branch ?? "HEAD")))),
      h("label.new-branch", radio(branch !== null, ""), t.ontoNew),
      branch !== null &&
        h("input.branch", {
          value: branch,
          required: true,
          placeholder: t.branchName,
          "aria-label": t.branchName,
          oninput,
        }),
    );
  }

  function view() {
    const body = [
      h("fieldset", { disabled: isBusy }, h("div.list", waiting.map(row)), target()),
      refusal != null && h("p.refusal", { role: "alert" }, prose(messageOf(refusal))),
    ];
    const code = refusal instanceof Refusal && refusal.code;
    const buttons = [
      code === "conflict" && h("button.plain.resolve", { type: "button", onclick: resolve }, t.resolve),
      code === "check_failed" && h("button.plain", { type: "button", onclick: () => apply(true) }, t.applyAnyway),
      isBusy && h("p.receipt.running", { role: "status" }, h("i.spinner"), t.applying),
      h("button.plain", { type: "button", onclick: closeDialog }, isBusy ? t.close : t.cancel),
      h("button.primary", { disabled: isBusy || chosen.size === 0, autofocus: true }, t.applyCount(chosen.size)),
    ];
    return h("form", { onsubmit: submit }, dialogBox(t.applyTitle(run.summary.branch ?? ""), body, buttons));
  }

  change({ dialog: view });
}
