import { card, element, keepDrawn, themeColour } from "../shared/dom.js";
import { moment } from "../shared/format.js";
import { featured, report, seriesOf } from "./data.js";

const LABEL_WIDTH = 96;

/** @typedef {{x: number, y: number, width: number, height: number, colour: string, strength: number, about: string, label?: string}} Patch Placed in shares of the map. */

/** @param {NodeMap["rows"][number]} row */
function rowName(row) {
  return row.first === row.last ? row.first : `${row.first} to ${row.last}`;
}

/** The top of each row, and the bottom of the last. @param {NodeMap} map */
function rowEdges({ rows, pods }) {
  const edges = [0];
  for (const row of rows) edges.push(edges[edges.length - 1] + (pods ? row.gpus : 1));
  return edges.map((edge) => edge / edges[rows.length]);
}

/** @param {PolicyRun} run @param {NodeMap} map @returns {Patch[]} */
function patchesOf(run, { rows, pods }) {
  const length = report.end - report.begin;
  if (pods) {
    return pods.flatMap((pod) =>
      pod.gpus.flatMap((gpu, place) => {
        if (pod.gpus[place - 1] === gpu - 1) return [];
        let adjacent = 1;
        while (pod.gpus[place + adjacent] === gpu + adjacent) ++adjacent;
        return {
          x: (pod.start - report.begin) / length,
          y: gpu / run.gpus,
          width: (pod.end - pod.start) / length,
          height: adjacent / run.gpus,
          colour: `series-${pod.job % 6}`,
          strength: 0.5,
          about: `${pod.name}: from ${moment(pod.start)} to ${moment(pod.end)}`,
          label: pod.name,
        };
      }),
    );
  }
  return rows.flatMap((row, line) =>
    row.percents.map((full, step) => ({
      x: step / row.percents.length,
      y: line / rows.length,
      width: 1 / row.percents.length,
      height: 1 / rows.length,
      colour: `series-${seriesOf(run)}`,
      strength: full / 100,
      about: `${rowName(row)}: ${full}% allocated at ${moment(report.begin + (length * step) / row.percents.length)}`,
    })),
  );
}

/** @param {HTMLCanvasElement} canvas @param {NodeMap} map @param {Patch[]} patches @param {number} full @param {number} height */
function paintMap(canvas, map, patches, full, height) {
  const scale = Math.ceil(devicePixelRatio);
  Object.assign(canvas, { width: full * scale, height: height * scale });
  const pen = canvas.getContext("2d");
  if (!pen) return;
  const width = full - LABEL_WIDTH;
  const names = new Set(["ink", "faint", "muted", ...patches.map((patch) => patch.colour)]);
  const colours = Object.fromEntries([...names].map((name) => [name, themeColour(name)]));
  pen.scale(scale, scale);
  Object.assign(pen, { font: "11px system-ui, sans-serif", textBaseline: "top", fillStyle: colours.faint });
  pen.fillRect(LABEL_WIDTH, 0, width, height);
  const gap = map.pods ? 1 : 0;
  for (const patch of patches) {
    const [left, right] = [patch.x, patch.x + patch.width].map((x) => LABEL_WIDTH + Math.round(x * width));
    const [top, bottom] = [patch.y, patch.y + patch.height].map((y) => Math.round(y * height));
    Object.assign(pen, { globalAlpha: patch.strength, fillStyle: colours[patch.colour] });
    pen.fillRect(left, top, Math.max(1, right - left - gap), bottom - top - gap);
    if (patch.label && bottom - top >= 14 && pen.measureText(patch.label).width + 8 < right - left) {
      Object.assign(pen, { globalAlpha: 1, fillStyle: colours.ink });
      pen.fillText(patch.label, left + 3, top + 2);
    }
  }
  Object.assign(pen, { globalAlpha: 1, fillStyle: colours.muted });
  const edges = rowEdges(map);
  let free = 0;
  map.rows.forEach((row, line) => {
    const top = edges[line] * height;
    if (top < free || top + 11 > height) return;
    pen.fillText(row.first.length > 15 ? `…${row.first.slice(-14)}` : row.first, 0, top + 1, LABEL_WIDTH - 6);
    free = top + 24;
  });
}

/** @param {PolicyRun} run @param {NodeMap} map */
function mapFigure(run, map) {
  const height = Math.min(384, Math.max(48, map.pods ? run.gpus * 16 : map.rows.length * 12));
  const patches = patchesOf(run, map);
  const canvas = element("canvas", { role: "img", "aria-label": `Jobs on nodes under ${run.name}` });
  canvas.addEventListener("pointermove", ({ offsetX, offsetY }) => {
    const [x, y] = [
      (offsetX - LABEL_WIDTH) / (canvas.clientWidth - LABEL_WIDTH),
      offsetY / canvas.clientHeight,
    ];
    const under = patches.filter(
      (one) => x >= one.x && x < one.x + one.width && y >= one.y && y < one.y + one.height,
    );
    canvas.title = under.map((patch) => patch.about).join("\n");
  });
  const ends = [report.begin, report.end].map((time) => element("span", {}, moment(time)));
  const key = map.pods
    ? "Each box is a job, on the GPUs that it held."
    : "The stronger the shade, the more of a row's GPUs were allocated.";
  const figure = element(
    "figure",
    { class: "map" },
    element("h3", {}, run.name, element("span", { class: "muted small key" }, key)),
    canvas,
    element("div", { class: "ends muted small" }, ...ends),
  );
  keepDrawn(figure, (width) => paintMap(canvas, map, patches, width, height));
  return figure;
}

export function mapCard() {
  const figures = featured.flatMap((one) => (one.map?.rows.length ? [mapFigure(one, one.map)] : []));
  const lead = "Nodes run down the page, and time across it. Point at a spot for its details.";
  return figures.length > 0 && card("Jobs on nodes", lead, ...figures);
}
