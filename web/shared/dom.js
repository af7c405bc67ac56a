/** @typedef {Node | string | false | undefined} Child A string is always text, never markup. */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {Child[]} children
 */
export function element(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.filter((child) => child !== false && child !== undefined));
  return node;
}

/** @param {string} title @param {string} lead @param {Child[]} children */
export function card(title, lead, ...children) {
  const intro = lead !== "" && element("p", { class: "muted" }, lead);
  return element("section", { class: "card" }, element("h2", {}, title), intro, ...children);
}

/** Each row's first cell heads it. @param {Child[]} titles @param {Child[][]} rows */
export function table(titles, rows) {
  const head = element("tr", {}, ...titles.map((title) => element("th", { scope: "col" }, title)));
  const body = rows.map(([first, ...cells]) =>
    element(
      "tr",
      {},
      element("th", { scope: "row" }, first),
      ...cells.map((cell) => element("td", {}, cell)),
    ),
  );
  const whole = element("table", {}, element("thead", {}, head), element("tbody", {}, ...body));
  return element("div", { class: "scrolls", tabindex: "0" }, whole);
}

/** For a canvas, which cannot read the theme. @param {string} name */
export function themeColour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/**
 * Calls `draw` once `node` has a width, and whenever that or the theme changes.
 * @param {HTMLElement} node
 * @param {(width: number) => void} draw
 */
export function keepDrawn(node, draw) {
  let width = 0;
  const redraw = () => {
    width = node.clientWidth;
    if (width > 0) draw(width);
  };
  new ResizeObserver(() => node.clientWidth !== width && requestAnimationFrame(redraw)).observe(node);
  for (const query of ["(prefers-color-scheme: dark)", "print"])
    matchMedia(query).addEventListener("change", redraw);
  queueMicrotask(redraw);
}
