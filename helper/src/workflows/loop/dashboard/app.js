// The page's state, and its talk with tao.

const REFRESH_MS = 1000;
const TOAST_MS = 6000;

const ui = {
  language: localStorage.language ?? (navigator.language.startsWith("zh") ? "zh" : "en"),
  fleet: null,
  gone: false,
  /** The open repository or task: `{ repo, id, data, diff }`. */
  sheet: null,
  /** What waits for a yes: `{ title, body, verb, call }`. */
  question: null,
  /** Answers that are being typed. */
  drafts: {},
  allDecisions: false,
  toast: null,
};
let t;

function change(news) {
  Object.assign(ui, news);
  t = WORDS[ui.language];
  document.documentElement.lang = ui.language === "zh" ? "zh-Hans" : "en";
  document.documentElement.dataset.theme = localStorage.theme ?? "";
  const waiting = ui.fleet?.status.decisions;
  document.title = `${waiting ? `(${waiting}) ` : ""}tao loop`;
  patch(document.getElementById("page"), page());
  showDialog("sheet", sheet);
  showDialog("question", question);
}

function showDialog(name, view) {
  const dialog = document.getElementById(name);
  patch(dialog, ui[name] && view(ui[name]));
  if (ui[name] && !dialog.open) dialog.showModal();
  if (!ui[name] && dialog.open) dialog.close();
  dialog.oncancel = () => change({ [name]: null });
  dialog.onmousedown = (event) => void (event.target === dialog && event.offsetX < 0 && change({ [name]: null }));
}

class Refusal extends Error {}

async function ask(call, details) {
  const body = JSON.stringify({ call, language: ui.language, ...details });
  const response = await fetch(`/api${location.search}`, { method: "POST", body });
  const answer = await response.json();
  if (!response.ok) throw new Refusal(answer.error);
  return answer;
}

function tell(toast) {
  change({ toast });
  setTimeout(() => ui.toast === toast && change({ toast: null }), TOAST_MS);
}

/** Does something, and says whether it worked. */
async function act(call, details) {
  const worked = await ask(call, details).then(() => true, (error) => tell(error.message));
  await refresh();
  return worked;
}

let latest = 0;

async function refresh() {
  const [turn, opened] = [++latest, ui.sheet];
  try {
    const [fleet] = await Promise.all([ask("fleet"), opened && fill(opened)]);
    if (turn === latest) change({ fleet, gone: false });
  } catch (error) {
    if (error instanceof Refusal) tell(error.message);
    else change({ gone: true });
  }
}

/** The diff is fetched again only when the task has another commit. */
async function fill(opened) {
  const { repo, id } = opened;
  const commit = (data) => data && `${data.entry.commit} ${data.entry.kept}`;
  try {
    const data = await ask(id ? "task" : "tasks", { repo, id });
    if (id && commit(data) !== commit(opened.data)) opened.diff = await ask("diff", { repo, id });
    opened.data = data;
  } catch (error) {
    if (error instanceof Refusal && ui.sheet === opened) ui.sheet = null;
    throw error;
  }
}

function open(repo, id) {
  change({ sheet: { repo, id } });
  refresh();
}

const offerRemoval = (repo) =>
  ask("offer_removal", { repo }).then((offer) => change({ question: removal(offer) }), (error) => tell(error.message));

const copy = (command) => navigator.clipboard.writeText(command).then(() => tell(t.copied(command)), () => tell(command));

function switchLanguage() {
  change({ language: (localStorage.language = ui.language === "zh" ? "en" : "zh") });
  refresh();
}

function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const wanted = (localStorage.theme ?? system) === "dark" ? "light" : "dark";
  if (wanted === system) localStorage.removeItem("theme");
  else localStorage.theme = wanted;
  change();
}

change();
document.onvisibilitychange = refresh;
for (;;) {
  await refresh();
  await new Promise((resolve) => setTimeout(resolve, REFRESH_MS * (document.hidden ? 15 : 1)));
}
