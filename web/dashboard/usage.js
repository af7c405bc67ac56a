import { element, keepDrawn, themeColour } from "../shared/dom.js";
import { amount } from "../shared/format.js";

/** @typedef {import("./types.js").UsePoint} UsePoint */

/** @param {number} seconds */
const clockText = (seconds) => new Date(seconds * 1000).toTimeString().slice(0, 8);

/** @param {string} label @param {string} colour @param {number[]} dash @returns {import("uplot").Series} */
function useLine(label, colour, dash) {
  const value = (/** @type {unknown} */ _, /** @type {number | null} */ used) =>
    used === null ? "" : amount(used);
  return { label, stroke: themeColour(colour), dash, width: 2, points: { show: false }, value };
}

/** @param {number} width @param {boolean} withAllocated @returns {import("uplot").Options} */
function useChartOptions(width, withAllocated) {
  const line = { stroke: themeColour("line"), width: 1 };
  const axis = { stroke: themeColour("muted"), font: "12px system-ui, sans-serif", grid: line, ticks: line };
  const incrs = [1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 21600, 86400];
  return {
    width,
    height: 180,
    padding: [10, 28, 0, 0],
    cursor: { drag: { x: false } },
    scales: { x: { time: false }, y: { range: (_, __, most) => [0, Math.max(1, most * 1.05)] } },
    axes: [
      { ...axis, size: 32, space: 80, incrs, values: (_, ticks) => ticks.map(clockText) },
      { ...axis, size: 44 },
    ],
    legend: { markers: { dash: (_, place) => (place === 1 ? "solid" : "dashed") } },
    series: [
      {},
      useLine("used", "series-0", []),
      ...(withAllocated ? [useLine("allocated", "muted", [6, 4])] : []),
    ],
  };
}

/** @param {string} title @param {(point: UsePoint) => number | null} valueOf @param {boolean} withAllocated */
function useChart(title, valueOf, withAllocated) {
  const holder = element("div", {});
  const figure = element("figure", { hidden: "" }, element("h3", {}, title), holder);
  /** @type {import("uplot") | undefined} */
  let chart;
  /** @type {import("uplot").AlignedData} */
  let columns = [[]];
  keepDrawn(holder, (width) => {
    chart?.destroy();
    chart = new uPlot(useChartOptions(width, withAllocated), columns, holder);
  });
  /** @param {UsePoint[]} points @param {number} allocated */
  const show = (points, allocated) => {
    const values = points.map(valueOf);
    columns = [
      points.map(({ time }) => time),
      values,
      ...(withAllocated ? [points.map(() => allocated)] : []),
    ];
    figure.hidden = values.filter((value) => value !== null).length < 2;
    chart?.setData(columns);
  };
  return { figure, show };
}

export function usageCharts() {
  const charts = [
    useChart("GPUs", (point) => point.gpus_used, true),
    useChart("GPU memory, GiB", (point) => point.gpu_memory_used && point.gpu_memory_used / 2 ** 30, false),
    useChart("CPUs", (point) => point.cpus_used, false),
  ];
  const none = element("p", { class: "muted" }, "There are no readings. They are kept while a job runs.");
  return {
    parts: [none, element("div", { class: "charts" }, ...charts.map(({ figure }) => figure))],
    /** @param {UsePoint[]} points @param {number} allocated */
    show(points, allocated) {
      for (const chart of charts) chart.show(points, allocated);
      none.hidden = charts.some(({ figure }) => !figure.hidden);
    },
  };
}
