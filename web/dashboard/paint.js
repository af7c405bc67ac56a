// Each state of a GPU has a shape of its own, so the map reads without colour.
import { element, keepDrawn, themeColour } from "../shared/dom.js";

/** @typedef {{held: number, used: number, mark: string}} GpuLook Its mark is `o` if its node is out. */

/** Strokes as x1, y1, x2, y2, in parts of a cell. @type {Record<string, number[][]>} */
// prettier-ignore
const STROKES = {
  g: [[0, 0, 1, 1], [1, 0, 0, 1]],
  o: [[1, 0, 0, 1]],
  s: [[0.15, 0.5, 0.85, 0.5]],
  p: [[0.15, 0.5, 0.85, 0.5], [0.5, 0.25, 0.5, 0.75]],
  f: [[0.15, 0.65, 0.5, 0.3], [0.5, 0.3, 0.85, 0.65]],
};

/** @type {[string, GpuLook][]} */
const LEGEND = [
  ["Free", { held: 0, used: 0, mark: "." }],
  ["Allocated, unused", { held: 100, used: 0, mark: "." }],
  ["Filled as far as it is used", { held: 100, used: 65, mark: "." }],
  ["No reading", { held: 100, used: -1, mark: "." }],
  ["Foreign process", { held: 0, used: 0, mark: "f" }],
  ["Probing", { held: 0, used: 0, mark: "p" }],
  ["Gated", { held: 0, used: 0, mark: "g" }],
  ["Skipped", { held: 0, used: 0, mark: "s" }],
  ["Node out", { held: 0, used: 0, mark: "o" }],
];

/** Sizes and clears the canvas. @param {HTMLCanvasElement} canvas @param {number} width @param {number} height */
function brushFor(canvas, width, height) {
  const density = Math.min(devicePixelRatio, 16_000 / Math.max(1, height)); // Browsers refuse a taller one.
  [canvas.width, canvas.height] = [width * density, height * density];
  Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.scale(density, density);
  pen.textBaseline = "top";
  const names = ["ink", "muted", "line", "faint", "card", "bad", "series-0"];
  return { pen, colours: Object.fromEntries(names.map((name) => [name, themeColour(name)])) };
}

/** @param {ReturnType<typeof brushFor>} brush @param {GpuLook} gpu @param {number[]} frame */
function paintGpu({ pen, colours }, { held, used, mark }, [x, y, width, height]) {
  /** @param {string} colour @param {number} percent @param {number} inset */
  const fill = (colour, percent, inset = 0) => {
    const tall = Math.ceil((height * percent) / 100);
    pen.fillStyle = colours[colour];
    pen.fillRect(x + inset, y + height - tall + inset, width - 2 * inset, Math.max(0, tall - 2 * inset));
  };
  fill("line", 100);
  fill("faint", 100, 1);
  if (held > 0) {
    fill("series-0", held);
    fill("card", held, width > 15 ? 2 : 1);
  }
  if (used > 0) fill(mark === "." ? "series-0" : "line", used); // A mark must stand out.
  if (held > 0 && used < 0) {
    const dot = width > 15 ? 4 : 3;
    pen.fillStyle = colours["series-0"];
    pen.fillRect(x + (width - dot) / 2, y + height - (height * held) / 200 - dot / 2, dot, dot);
  }
  if (!STROKES[mark]) return;
  pen.beginPath();
  for (const [x1, y1, x2, y2] of STROKES[mark]) {
    pen.moveTo(x + x1 * width, y + y1 * height);
    pen.lineTo(x + x2 * width, y + y2 * height);
  }
  pen.lineWidth = width > 15 ? 2 : 1.5;
  pen.strokeStyle = mark === "g" || mark === "o" ? colours.bad : colours.ink;
  pen.stroke();
}

/** @param {CanvasRenderingContext2D} pen @param {string} text @param {number[]} place */
function writeWithin(pen, text, [x, y, width]) {
  let kept = text.slice(0, 200);
  while (kept && pen.measureText(kept === text ? kept : `${kept}…`).width > width) kept = kept.slice(0, -1);
  pen.fillText(kept === text ? text : `${kept}…`, x, y);
}

/** @param {HTMLCanvasElement} canvas @param {import("./types.js").Plan} plan @param {number} width */
export function paintMap(canvas, plan, width) {
  const brush = brushFor(canvas, width, plan.height);
  const { pen, colours } = brush;
  pen.fillStyle = colours.ink;
  pen.font = "600 14px system-ui, sans-serif";
  for (const { title, y } of plan.headings) writeWithin(pen, title, [0, y + 2, width]);
  pen.font = "600 12px system-ui, sans-serif";
  pen.strokeStyle = colours.line;
  for (const box of plan.boxes.filter(({ title }) => title)) {
    pen.beginPath();
    pen.roundRect(box.x + 0.5, box.y + 0.5, box.width - 1, box.height - 1, 6);
    pen.stroke();
    writeWithin(pen, box.title, [box.x + 10, box.y + 10, box.width - 16]);
  }
  pen.font = "12px system-ui, sans-serif";
  const { cell } = plan;
  for (const { node, x, y } of plan.seats) {
    const out = node.state !== "ready";
    pen.fillStyle = out ? colours.bad : colours.muted;
    const place = [x, y - 15, Math.max(96, node.held.length * cell.pitch)];
    if (plan.named) writeWithin(pen, out ? `${node.name} (${node.state})` : node.name, place);
    node.held.forEach((held, gpu) => {
      const mark = out && node.marks[gpu] === "." ? "o" : node.marks[gpu];
      paintGpu(brush, { held, used: node.used[gpu], mark }, [
        x + gpu * cell.pitch,
        y,
        cell.width,
        cell.height,
      ]);
    });
  }
}

export function legendEntries() {
  return LEGEND.map(([words, look]) => {
    const sample = element("canvas", { "aria-hidden": "true", width: "13", height: "18" });
    keepDrawn(sample, () => paintGpu(brushFor(sample, 13, 18), look, [0, 0, 13, 18]));
    return element("span", {}, sample, words);
  });
}
