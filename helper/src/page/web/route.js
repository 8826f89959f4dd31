// The page's addresses: `#/`, `#/PROJECT/RUN` and `#/PROJECT/RUN/TASK`. The key stays in the query.

/** @returns {{ run?: string, task?: string }} */
export function route() {
  try {
    const [, project, name, task] = location.hash.split("/").map(decodeURIComponent);
    return name ? { run: `${project}/${name}`, task: task || undefined } : {};
  } catch {
    return {};
  }
}

/** @param {string} [run] @param {string | null} [task] */
export function href(run, task) {
  const parts = run ? run.split("/") : [];
  if (task) parts.push(task);
  return `#/${parts.map(encodeURIComponent).join("/")}`;
}
