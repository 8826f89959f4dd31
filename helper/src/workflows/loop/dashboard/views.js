// What the page looks like, given `ui` and the words `t`.

const ICONS = {
  loop: "M17 4.5A9 9 0 1 0 21 12",
  pause: "M9 6v12M15 6v12",
  play: "M8 5.5v13l10.5-6.5z",
  close: "M6 6l12 12M18 6L6 18",
  back: "M14 6l-6 6 6 6",
  bin: "M5 7h14M10 7V4.5h4V7M7 7l.8 12.5h8.4L17 7",
  copy: "M9 9h10v11H9zM15 5.5V4H5v11h1",
  theme: "M20 14.5A8.5 8.5 0 0 1 9.5 4 8.5 8.5 0 1 0 20 14.5z",
};
const STANDINGS = ["verified", "reviewed", "accepted", "confirm", "done_by_user", "blocked", "running", "queued", "held", "skipped"];
const DECISIONS_SHOWN = 4;
const MOST_TICKS = 40;

const icon = (name) => h("svg", { viewBox: "0 0 24 24", "aria-hidden": "true" }, h("path", { d: ICONS[name] }));
const tool = (name, label, onclick) => h(`button.tool.${name}`, { title: label, "aria-label": label, onclick }, icon(name));
const dot = (standing) => h(`i.dot.${standing ?? "plain"}`);
const dollars = (usd) => `$${usd.toFixed(2)}`;
const clock = (time) => new Date(time).toLocaleTimeString([], { hour: "2-digit", minute: "2-digit", hourCycle: "h23" });
const day = (time) => new Date(time).toLocaleDateString(ui.language, { month: "long", day: "numeric" });
const withoutColours = (log) => log.replace(/\x1b\[[0-9;?]*[A-Za-z]/g, "").trimEnd();
/** Text whose code spans are set as code. */
const prose = (text) => text.split(/`([^`\n]+)`/).map((part, index) => (index % 2 ? h("code", part) : part));

function elapsed(since) {
  const seconds = Math.max(0, Math.floor((Date.now() - new Date(since)) / 1000));
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
}

function page() {
  const status = ui.fleet?.status;
  const allPaused = status?.repos.every((repo) => repo.state === "paused");
  return [
    h("header.top",
      h("span.brand", icon("loop"), h("b", "tao"), "loop"),
      h(`span.pulse.${ui.gone ? "blocked" : "verified"}`, { role: "status" }, dot(), ui.gone ? t.gone : t.live),
      status?.repos.length > 0 &&
        h("button.ghost", { onclick: () => act("pause", { paused: !allPaused }) }, allPaused ? t.resumeAll : t.pauseAll),
      h("button.ghost.language", { onclick: switchLanguage }, t.other),
      tool("theme", t.theme, switchTheme)),
    ui.gone && h("p.banner", prose(t.goneHint)),
    status && [summary(status), h("div.columns", h("main", decisions(status.repos), repos(status.repos)), timeline())],
    toast(),
  ];
}

const toast = () => ui.toast && h("p.toast", { role: "alert" }, prose(ui.toast));

function summary(status) {
  const working = status.repos.filter((repo) => repo.state === "working").length;
  const figure = (label, ...value) => h("div", h("dt", label), h("dd", value));
  const budget = status.daily_budget_usd;
  return h("section.summary",
    h("div", h("h1", t.headline(status.done, status.tasks)), h("p", t.subline(working, status.repos.length))),
    h("dl",
      figure(t.toDecide, status.decisions),
      figure(t.toApply, status.unapplied),
      (budget != null || status.spent_today_usd > 0) &&
        figure(t.today, dollars(status.spent_today_usd), budget != null && h("small", ` / $${budget}`))));
}

function decisions(repos) {
  const all = repos.flatMap((repo) => repo.decisions.map((decision) => ({ ...decision, repo: repo.name })));
  all.sort((a, b) => b.unblocks - a.unblocks);
  const shown = ui.allDecisions ? all : all.slice(0, DECISIONS_SHOWN);
  return all.length > 0 && h("section.decisions",
    h("h2", t.decisions),
    h("div.grid",
      shown.map((decision) => h("article.decision.panel", { key: `${decision.repo} ${decision.id}` },
        h("p.meta", badge(decision.outcome === "untouched" ? "held" : decision.outcome), decision.repo, h("span.id", decision.id),
          decision.unblocks > 0 && h("span.aside", t.unblocks(decision.unblocks))),
        h("h3", h("button.link", { onclick: () => open(decision.repo, decision.id) }, prose(decision.title))),
        h("p.question", prose(decision.question)),
        answer(decision)))),
    shown.length < all.length &&
      h("button.more.ghost", { onclick: () => change({ allDecisions: true }) }, t.showAll(all.length)));
}

function answer({ repo, id, outcome, options }) {
  const name = `${repo} ${id}`;
  const word = ui.drafts[name] ?? "";
  const type = (text) => change({ drafts: { ...ui.drafts, [name]: text } });
  const hasLanded = outcome === "confirm";
  const onsubmit = async (event) => {
    event.preventDefault();
    if (await act("redo", { repo, id, word: word.trim() || t.again })) type("");
  };
  const giveUp = hasLanded ? t.revert : t.drop;
  const ask = () => change({ question: { title: t.revertTitle(id), body: h("p", t.revertHint), verb: giveUp, call: ["drop", { repo, id }] } });
  return [
    outcome === "blocked" &&
      h("div.options", options.map((option) => h("button.chip", { onclick: () => type(option) }, prose(option)))),
    h("form.answer", { onsubmit },
      h("input", { value: word, placeholder: t.word, "aria-label": t.word, required: outcome !== "blocked", oninput: (event) => type(event.target.value) }),
      h(`button.redo.${hasLanded && !word ? "plain" : "primary"}`, { blocked: t.retry, confirm: t.redo, untouched: t.start }[outcome]),
      h(`button.accept.${hasLanded && !word ? "primary" : "plain"}`, { type: "button", title: !hasLanded && t.skipHint, onclick: () => act("accept", { repo, id }) }, hasLanded ? t.keep : t.skip),
      h("button.ghost.drop", { type: "button", onclick: ask }, giveUp)),
  ];
}

const badge = (standing) => h(`span.badge.${standing}`, t.standings[standing]);

function repos(all) {
  const isAtRest = (repo) => repo.state === "done" || repo.state === "no_plan";
  const cards = all.toSorted((a, b) => isAtRest(a) - isAtRest(b)).map(card);
  return h("section.repos", h("h2", t.repos), all.length ? h("div.grid", cards) : h("p.empty", prose(t.noRepos)));
}

function card(repo) {
  const { name, state } = repo;
  const path = repo.path.startsWith(`${ui.fleet.home}/`) ? `~${repo.path.slice(ui.fleet.home.length)}` : repo.path;
  const isStopped = state === "paused" || state === "trouble";
  return h("article.card", { key: name, "aria-label": name },
    h("header",
      h("div", h("h3", h("button.link", { onclick: () => open(name), disabled: !repo.branch }, name)), h("p.path", { title: repo.path }, path)),
      h(`span.badge.${state}`, t.states[state])),
    repo.tasks > 0 && progress(repo),
    now(repo),
    repo.notices.map((notice) => h("p.notice", prose(notice))),
    h("footer",
      repo.branch && h("button.ghost.tasks", { onclick: () => open(name) }, t.tasks),
      repo.apply && h("button.ghost.apply", { title: `${t.copyApply}: ${repo.apply}`, onclick: () => copy(repo.apply) }, t.unapplied(repo.unapplied), icon("copy")),
      h("span.cost", repo.cost_usd != null && dollars(repo.cost_usd)),
      tool(isStopped ? "play" : "pause", isStopped ? t.resume : t.pause, () => act("pause", { repo: name, paused: !isStopped })),
      tool("bin", t.remove, () => offerRemoval(name))));
}

function progress({ name, totals, tasks, done }) {
  const present = STANDINGS.filter((standing) => totals[standing]);
  const ticks = (standing) =>
    tasks > MOST_TICKS
      ? h(`i.${standing}`, { style: `flex-grow: ${totals[standing]}` })
      : Array.from({ length: totals[standing] }, () => h(`i.${standing}`));
  return h("div.progress",
    h("div.bar", { role: "img", "aria-label": t.headline(done, tasks), onclick: () => open(name) }, present.map(ticks)),
    h("span.count", h("b", done), ` / ${tasks}`),
    h("p.legend", present.filter((standing) => standing !== "running").map((standing) =>
      h("span", dot(standing), `${totals[standing]} ${t.standings[standing]}`))));
}

/** The running task and its log, or why there is none. */
function now({ name, state, running, waiting }) {
  if (!running) {
    const hint = waiting ?? { working: t.checking, paused: t.pausedHint, done: t.doneHint }[state];
    return h(`p.rest.${state}`, hint && prose(hint));
  }
  const lines = withoutColours(ui.fleet.logs[name] ?? "").split("\n").filter((line) => line.trim());
  return h("button.now", { onclick: () => open(name, running.id) },
    h("span.task", h("span.id", running.id), h("span.title", prose(running.title)), running.since && h("time", elapsed(running.since))),
    h("span.tail", (lines.length ? lines.slice(-4) : [t.starting]).map((line) => h("span", line))));
}

function timeline() {
  const moments = ui.fleet.timeline;
  const row = ([repo, { at, task, title, text, standing }], index) => [
    day(at) !== day(moments[index - 1]?.[1].at ?? Date.now()) && h("li.day", day(at)),
    h("li.moment", { key: `${repo} ${at} ${text}` },
      h("time", clock(at)),
      dot(standing),
      h("button", { onclick: () => open(repo, task) },
        h("span.what", h("b", repo), " ", prose(text)),
        task && h("span.which", h("span.id", task), " ", title))),
  ];
  return h("aside", h("h2", t.timeline), moments.length ? h("ol", moments.map(row)) : h("p.empty", t.quiet));
}

function sheet() {
  const { repo, id, data } = ui.sheet;
  return [
    h("header",
      id && tool("back", t.tasks, () => open(repo)),
      h("h2", { id: "sheet-title" }, repo, id && h("span.id", id)),
      tool("close", t.close, () => change({ sheet: null }))),
    h("div.body", { key: `${repo} ${id}` }, data && (id ? task(repo, data) : taskList(repo, data))),
    toast(),
  ];
}

function taskList(repo, tasks) {
  const phases = [...new Set(tasks.map((task) => task.phase))];
  return phases.map((phase, index) => h("section",
    phases.length > 1 && h("h4", t.phase(index + 1)),
    h("div.panel", tasks.filter((task) => task.phase === phase).map((task) =>
      h("button.row", { key: task.id, onclick: () => open(repo, task.id) },
        h("span.id", task.id), h("span.title", prose(task.title)), h("span.role", t.roles[task.role]), badge(task.standing))))));
}

function task(repo, { spec, entry, standing, account, reasons, receipts, log }) {
  const part = (title, body) => [body].flat().some(Boolean) && h("section", { key: title }, h("h4", title), body);
  const text = (words) => words && h("p.text", prose(words));
  const decision = ui.fleet.status.repos.find(({ name }) => name === repo)?.decisions.find(({ id }) => id === spec.id);
  const isUnderWay = standing === "running";
  const logPart = part(t.log, log && h("div.log", h("pre", withoutColours(log))));
  return [
    h("h3", prose(spec.title)),
    h("p.meta", badge(standing), t.roles[spec.role], entry.commit && h("span.id", entry.commit.slice(0, 8)), entry.cost_usd != null && h("span", dollars(entry.cost_usd))),
    part(t.acceptance, [spec.check && h("p.text", h("code", spec.check)), text(spec.acceptance), text(spec.details)]),
    isUnderWay && logPart,
    !isUnderWay && part(t.why, [...reasons.flatMap((reason) => [text(reason.text), reason.detail && h("pre.output", reason.detail)]), text(entry.cause)]),
    part(entry.findings ? t.findings : t.account, [text(account), ...entry.notes.map(text)]),
    decision && h("section.ruling", answer({ ...decision, repo })),
    part(t.proof, text(entry.proof)),
    part(t.left, entry.left.map(({ command }) => h("pre.output", command))),
    part(t.receipts, receipts.map(receipt)),
    part(t.diff, ui.sheet.diff && diff(ui.sheet.diff)),
    !isUnderWay && logPart,
  ];
}

const receipt = ({ receipt: { command, tree, millis, output }, passed, summary }) =>
  h("details.panel.receipt", { open: !passed },
    h("summary", dot(passed ? "verified" : "blocked"), h("code", command),
      h("span.aside", `${summary} · ${(millis / 1000).toFixed(1)} s · ${t.tree} ${tree.slice(0, 8)}`)),
    output && h("pre", withoutColours(output)));

function diff(patch) {
  return patch.split(/^diff --git /m).slice(1).map((file) => {
    const [head, ...hunks] = file.trimEnd().split(/^(?=@@)/m);
    const lines = hunks.length ? hunks.join("").split("\n") : head.split("\n").slice(1);
    const count = (sign) => lines.filter((line) => line[0] === sign).length;
    const name = head.split("\n")[0].replace(/^.* "?b\//, "");
    return h("details.panel.file", { open: lines.length < 400 },
      h("summary", h("code", name), h("span.aside", h("ins", `+${count("+")}`), " ", h("del", `−${count("-")}`))),
      h("pre", h("div", lines.map((line) => h(`span.${{ "+": "added", "-": "removed", "@": "hunk" }[line[0]] ?? "same"}`, `${line}\n`)))));
  });
}

function question({ title, body, verb, call }) {
  const close = () => change({ question: null });
  return [
    h("h2", { id: "question-title" }, title),
    body,
    h("footer",
      h("button.plain", { onclick: close, autofocus: true }, t.cancel),
      h("button.danger", { onclick: () => (close(), act(...call)) }, verb)),
  ];
}

function removal({ repo, goes, stays, token }) {
  const list = (title, items) => [h("h4", title), h("ul", items.map((item) => h("li", prose(item))))];
  return { title: t.removeTitle(repo), body: [list(t.goes, goes), list(t.stays, stays)], verb: t.remove, call: ["remove", { repo, token }] };
}
