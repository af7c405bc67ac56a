import { card, element, keepDrawn } from "../shared/dom.js";
import { planMap } from "./layout.js";
import { legendEntries, paintMap } from "./paint.js";
import { jobLink, refill } from "./parts.js";

/** @typedef {{seat: import("./types.js").Seat, gpu: number}} Spot */

const MAP_HINT = "Point at a GPU, or focus the map and use the arrow keys. A click or Enter opens its job.";
/** @type {Record<string, string>} */
export const MARK_WORDS = { g: "gated", p: "probing", s: "skipped", f: "foreign process" };

/** @param {Spot} spot */
function describeGpu({ seat: { node }, gpu }) {
  const [held, used, job] = [node.held[gpu], node.used[gpu], node.job[gpu]];
  const facts = [
    held > 0 ? `${held}% allocated` : "not allocated",
    used < 0 ? "no reading" : `${used}% used`,
    [MARK_WORDS[node.marks[gpu]], node.notes[gpu]].filter(Boolean).join(": "),
    node.state !== "ready" && [`the node is ${node.state}`, node.reason].filter(Boolean).join(": "),
    [node.emulated && "emulated", node.gpu_model].filter(Boolean).join(" "),
    ...Object.entries(node.labels).map(([label, value]) => `${label} ${value}`),
  ];
  const name = element("strong", {}, `${node.name} GPU ${gpu}`);
  return [name, ` · ${facts.filter(Boolean).join(" · ")}`, job > 0 && " · job ", job > 0 && jobLink(job)];
}

/** Left and right go through the GPUs, up and down through the nodes. @param {Spot[]} spots @param {number} at @param {string} key */
function placeAfter(spots, at, key) {
  const { seat, gpu } = spots[at];
  const [before, after] = [at - gpu - 1, at - gpu + seat.node.held.length];
  /** @type {Record<string, number | undefined>} */
  const places = {
    ArrowLeft: Math.max(0, at - 1),
    ArrowRight: Math.min(spots.length - 1, at + 1),
    ArrowUp: before < 0 ? at : before - Math.max(0, spots[before].gpu - gpu),
    ArrowDown: after === spots.length ? at : after + Math.min(gpu, spots[after].seat.node.held.length - 1),
    Home: 0,
    End: spots.length - 1,
  };
  return places[key];
}

export class ClusterMap {
  /** @type {import("./types.js").Overview | undefined} */
  #overview;
  /** @type {Spot[]} */
  #spots = [];
  #cell = { width: 0, height: 0, pitch: 0 };
  #at = -1;
  #canvas = element("canvas", { id: "map", tabindex: "0", role: "application", "aria-label": MAP_HINT });
  #cursor = element("div", { class: "cursor", hidden: "" });
  #holder = element("div", { class: "map" }, this.#canvas, this.#cursor);
  #detail = element("p", { id: "gpu", class: "small" });
  #grouping = element("select", { id: "grouping" }, new Option("topology", ""));
  #chooser = element("label", { class: "map-chooser small" }, "Group by ", this.#grouping);
  #tools = element("div", { class: "map-tools small" }, ...legendEntries());
  card = card("GPUs", "", this.#tools, this.#holder, this.#detail);

  constructor() {
    this.card.prepend(this.#chooser);
    keepDrawn(this.#holder, () => this.#draw());
    this.#grouping.addEventListener("change", () => this.#draw());
    this.#canvas.addEventListener("focus", () => this.#choose(Math.max(0, this.#at), "polite"));
    this.#canvas.addEventListener("pointermove", (event) => this.#point(event));
    this.#canvas.addEventListener("click", (event) => this.#point(event) && this.#open());
    this.#canvas.addEventListener("keydown", (event) => {
      if (event.key === "Enter") this.#open();
      const next = this.#spots[this.#at] && placeAfter(this.#spots, this.#at, event.key);
      if (next === undefined || event.altKey) return;
      event.preventDefault();
      this.#choose(next, "polite");
      this.#cursor.scrollIntoView({ block: "nearest" });
    });
  }

  /** @param {import("./types.js").Overview} overview */
  show(overview) {
    this.#overview = overview;
    const offered = new Set([...this.#grouping.options].map((option) => option.value));
    for (const label of new Set(overview.nodes.flatMap((node) => Object.keys(node.labels))))
      if (!offered.has(label)) this.#grouping.add(new Option(label, label));
    this.#chooser.hidden = this.#grouping.length === 1;
    this.#draw();
  }

  #draw() {
    const width = this.#holder.clientWidth;
    if (!this.#overview || width === 0) return;
    const nodes = this.#overview.nodes.filter((node) => node.held.length > 0);
    const plan = planMap(nodes, this.#grouping.value ? [this.#grouping.value] : this.#overview.levels, width);
    paintMap(this.#canvas, plan, width);
    this.#cell = plan.cell;
    this.#spots = plan.seats.flatMap((seat) => seat.node.held.map((_, gpu) => ({ seat, gpu })));
    this.#choose(this.#at, "off");
  }

  /** A screen reader is told of a move, but not of each new reading. @param {number} at @param {string} live */
  #choose(at, live) {
    const spot = this.#spots[at];
    this.#at = spot ? at : -1;
    this.#cursor.hidden = !spot;
    this.#detail.setAttribute("aria-live", live);
    refill(this.#detail, ...(spot ? describeGpu(spot) : [element("span", { class: "muted" }, MAP_HINT)]));
    if (!spot) return;
    const { width, height, pitch } = this.#cell;
    const frame = { left: spot.seat.x + spot.gpu * pitch, top: spot.seat.y, width, height };
    for (const [side, pixels] of Object.entries(frame)) this.#cursor.style.setProperty(side, `${pixels}px`);
  }

  /** Whether the pointer is on a GPU. @param {MouseEvent} event */
  #point({ offsetX, offsetY }) {
    const { height, pitch } = this.#cell;
    const at = this.#spots.findIndex(
      ({ seat, gpu }) =>
        Math.floor((offsetX - seat.x) / pitch) === gpu && Math.floor((offsetY - seat.y) / height) === 0,
    );
    if (at >= 0) this.#choose(at, "off");
    return at >= 0;
  }

  #open() {
    const spot = this.#spots[this.#at];
    if (spot?.seat.node.job[spot.gpu]) location.hash = `job=${spot.seat.node.job[spot.gpu]}`;
  }
}
