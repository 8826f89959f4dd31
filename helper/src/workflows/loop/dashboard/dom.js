// Drawing. A view is a tree of `h` nodes, and `patch` makes the page match it while keeping focus, scroll and typed text.
// Strings only ever become text nodes or attribute values, so nothing that a user or a worker wrote can become markup.

const SVG_TAGS = new Set(["svg", "path"]);
const drawn = new WeakMap();

/** `h("p.note", { onclick }, ...children)`. Children that are null, false or empty are left out. */
function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const hasProps = children[0]?.constructor === Object && !("tag" in children[0]);
  const { key, ...props } = hasProps ? children.shift() : {};
  return { tag, key, props: { ...props, class: classes.join(" ") || null }, children };
}

function patch(parent, children) {
  const views = [children].flat(Infinity).filter((child) => child || child === 0);
  const spare = new Map();
  for (const node of parent.childNodes) {
    const { kind } = drawn.get(node);
    if (!spare.has(kind)) spare.set(kind, []);
    spare.get(kind).push(node);
  }
  const nodes = views.map((view) => {
    const kind = view.tag ? `${view.tag} ${view.key ?? view.props.class?.split(" ")[0]}` : "text";
    const node = spare.get(kind)?.shift() ?? create(view);
    update(node, view, drawn.get(node)?.props ?? {});
    drawn.set(node, { kind, props: view.props });
    return node;
  });
  for (const node of [...spare.values()].flat()) node.remove();
  let next = parent.firstChild;
  for (const node of nodes) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

function create({ tag }) {
  if (!tag) return document.createTextNode("");
  return SVG_TAGS.has(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
}

function update(node, view, old) {
  if (!view.tag) {
    if (node.data !== String(view)) node.data = view;
    return;
  }
  for (const name of Object.keys({ ...old, ...view.props })) {
    const value = view.props[name];
    if (value === old[name]) continue;
    if (name.startsWith("on") || name === "value") node[name] = value ?? "";
    else if (name === "style") node.style.cssText = value ?? "";
    else if (value === false || value == null) node.removeAttribute(name);
    else node.setAttribute(name, value);
  }
  patch(node, view.children);
}
