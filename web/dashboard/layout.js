// Where each node is drawn: a box for each domain of the narrowest level, under a heading for the wider ones.

/** @typedef {import("./types.js").MappedNode} MappedNode */
/** @typedef {import("./types.js").Plan} Plan */

const SCALES = [
  { upTo: 256, pitch: 25, gap: 3, height: 32, named: true },
  { upTo: 2048, pitch: 14, gap: 2, height: 18, named: true },
  { upTo: Infinity, pitch: 8, gap: 1, height: 12, named: false },
];
const BOX_PADDING = 10;
const TITLE_HEIGHT = 22;
const NAME_HEIGHT = 17;
const NARROWEST_NAME = 96;
const ROWS_IN_A_BOX = 4;
const inNaturalOrder = new Intl.Collator("en", { numeric: true }).compare;

/** @param {MappedNode[]} nodes @param {string[]} levels */
function byDomain(nodes, levels) {
  /** @type {Map<string, MappedNode[]>} */
  const domains = new Map();
  for (const node of nodes) {
    const title = levels
      .map((level) => (Object.hasOwn(node.labels, level) ? `${level} ${node.labels[level]}` : `no ${level}`))
      .join(" › ");
    if (!domains.has(title)) domains.set(title, []);
    domains.get(title)?.push(node);
  }
  return [...domains].sort(([one], [other]) => inNaturalOrder(one, other));
}

/** @param {MappedNode[]} nodes */
const mostGpus = (nodes) => nodes.reduce((most, node) => Math.max(most, node.held.length), 1);

/** @param {MappedNode[]} nodes @param {string[]} levels Widest first. @param {number} width @returns {Plan} */
export function planMap(nodes, levels, width) {
  const gpus = nodes.reduce((sum, node) => sum + node.held.length, 0);
  const scale = SCALES.find(({ upTo }) => gpus <= upTo) ?? SCALES[0];
  const pitch = Math.max(4, Math.min(scale.pitch, Math.floor((width - 2 * BOX_PADDING) / mostGpus(nodes))));
  const cell = { pitch, width: pitch - Math.min(scale.gap, pitch >> 2), height: scale.height };
  /** @type {Plan} */
  const plan = { cell, named: scale.named, height: 0, seats: [], boxes: [], headings: [] };
  const above = scale.named ? NAME_HEIGHT : 0;
  const between = scale.named ? 12 : 5;
  const rowHeight = above + cell.height + between - 2;

  for (const [heading, section] of byDomain(nodes, levels.slice(0, -1))) {
    if (heading) plan.headings.push({ title: heading, y: plan.height });
    if (heading) plan.height += TITLE_HEIGHT;
    const domains = byDomain(section, levels.slice(-1));
    let [x, y] = [0, plan.height];
    for (const [title, members] of domains) {
      const slot = Math.max(mostGpus(members) * pitch, scale.named ? NARROWEST_NAME : 0) + between;
      const fitting = Math.max(1, Math.floor((width - 2 * BOX_PADDING + between) / slot));
      const rows = domains.length === 1 ? 1 : ROWS_IN_A_BOX;
      const columns = Math.min(fitting, Math.ceil(members.length / rows));
      const top = BOX_PADDING + (title ? TITLE_HEIGHT - 2 : 0);
      const box = {
        title,
        width: columns * slot - between - (pitch - cell.width) + 2 * BOX_PADDING,
        height: top + Math.ceil(members.length / columns) * rowHeight - between + 2 + BOX_PADDING,
      };
      if (x > 0 && x + box.width > width) [x, y] = [0, plan.height];
      plan.boxes.push({ ...box, x, y });
      members.forEach((node, place) => {
        const [column, row] = [place % columns, Math.floor(place / columns)];
        plan.seats.push({ node, x: x + BOX_PADDING + column * slot, y: y + top + above + row * rowHeight });
      });
      x += box.width + BOX_PADDING;
      plan.height = Math.max(plan.height, y + box.height + BOX_PADDING);
    }
  }
  return plan;
}
