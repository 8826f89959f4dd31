// Drawing. A view is a tree of `h` nodes, and `patch` makes the page match it while keeping focus, scroll and typed text.
// Strings only ever become text nodes or attribute values, so nothing that a user or a worker wrote can become markup.

/** @typedef {Record<string, any>} Props */
/** @typedef {View | Node | string | number | boolean | null | undefined | Children} Child */
/** @typedef {Child[]} Children */

const SVG_TAGS = new Set(["svg", "path"]);
/** These are set as properties: their attributes hold only the first value. */
const LIVE_PROPS = new Set(["value", "checked"]);

class View {
  /** @param {string} tag @param {Props} props @param {Children | (() => Child)} children */
  constructor(tag, { key, ...props }, children) {
    this.tag = tag;
    this.props = props;
    this.children = children;
    /** A view takes over the node that had the same identity. */
    this.identity = `${tag} ${key ?? props.class?.split(" ")[0]}`;
    /** @type {unknown[] | undefined} */
    this.inputs = undefined;
  }
}

/** @type {WeakMap<Node, View>} */
const drawn = new WeakMap();

/**
 * `h("p.note", { onclick }, ...children)`. Children that are null, false or empty are left out.
 * @param {string} selector @param {(Props | Child)[]} rest
 */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const props = rest[0]?.constructor === Object ? /** @type {Props} */ (rest.shift()) : {};
  return new View(tag, { ...props, class: classes.filter(Boolean).join(" ") || null }, /** @type {Children} */ (rest));
}

/**
 * Fills `view` by calling `children`, and again only when one of `inputs` has changed.
 * @param {View} view @param {unknown[]} inputs @param {() => Child} children
 */
export function memo(view, inputs, children) {
  return Object.assign(view, { inputs, children });
}

/** @param {Element} parent @param {Child} children */
export function patch(parent, children) {
  /** @type {Map<string, ChildNode[]>} */
  const spare = new Map();
  for (const node of [...parent.childNodes].reverse()) {
    const identity = drawn.get(node)?.identity ?? node.nodeName;
    if (!spare.get(identity)?.push(node)) spare.set(identity, [node]);
  }
  const nodes = flatten(children).map((child) => {
    if (child instanceof Node) return child;
    if (child instanceof View) return update(/** @type {Element} */ (spare.get(child.identity)?.pop()), child);
    const text = spare.get("#text")?.pop() ?? document.createTextNode("");
    if (text.nodeValue !== String(child)) text.nodeValue = String(child);
    return text;
  });
  const kept = new Set(nodes);
  for (const node of [...parent.childNodes]) {
    if (!kept.has(node)) node.remove();
  }
  arrange(parent, nodes);
}

/** @param {Child} child @returns {Child[]} */
function flatten(child) {
  if (Array.isArray(child)) return child.flatMap(flatten);
  return child || child === 0 ? [child] : [];
}

/**
 * A node that is moved loses the focus, so the others are moved around the one that has it.
 * @param {Element} parent @param {Node[]} nodes
 */
function arrange(parent, nodes) {
  /** @type {Node | null} */
  let next = parent.firstChild;
  for (const node of nodes) {
    if (node === next || node.contains(document.activeElement)) next = node.nextSibling;
    else parent.insertBefore(node, next);
  }
}

/** @param {Element | undefined} existing @param {View} view */
function update(existing, view) {
  const element = existing ?? create(view.tag);
  const old = drawn.get(element);
  drawn.set(element, view);
  for (const name of Object.keys({ ...old?.props, ...view.props })) {
    if (view.props[name] !== old?.props[name]) set(element, name, view.props[name]);
  }
  if (typeof view.children !== "function") patch(element, view.children);
  else if (view.inputs?.some((input, index) => input !== old?.inputs?.[index])) patch(element, view.children());
  return element;
}

/** @param {string} tag */
function create(tag) {
  return SVG_TAGS.has(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
}

/** @param {any} element @param {string} name @param {any} value */
function set(element, name, value) {
  if (name.startsWith("on") || LIVE_PROPS.has(name)) {
    // Setting the text that is there already would break off a Chinese word that is being composed.
    if (element[name] !== value) element[name] = value ?? "";
  } else if (name === "style") element.style.cssText = value ?? "";
  else if (value === false || value == null) element.removeAttribute(name);
  else element.setAttribute(name, value);
}

/** @param {string} selector @param {ParentNode} [within] @returns {HTMLElement[]} */
export function findAll(selector, within = document) {
  return /** @type {HTMLElement[]} */ ([...within.querySelectorAll(selector)]);
}
