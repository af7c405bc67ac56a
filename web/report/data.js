import { isDate, moment } from "../shared/format.js";

/** @type {ReportData} */
export const report = JSON.parse(document.getElementById("data")?.textContent ?? "");

export const subject = report.runs[report.subject];
export const control = report.verdict && report.runs[report.verdict.control];

const candidates = report.runs.filter((one) => one.standing === "candidate");

/** Those that the verdict is about, and the variants if they are few. */
export const featured = control
  ? [control, ...(candidates.length <= 3 ? candidates : [subject])]
  : report.runs;

/** When work is counted up to. */
export const cutoffText = isDate(report.cutoff) ? moment(report.cutoff) : `the ${moment(report.cutoff)} mark`;

/** The subject has the theme's first colour, and its control the second. @param {PolicyRun} run */
export function seriesOf(run) {
  return [...new Set([subject, control ?? subject, ...report.runs])].indexOf(run);
}
