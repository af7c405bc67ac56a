import { isDate, moment } from "../shared/format.js";

/** @type {ReportData} */
export const report = JSON.parse(document.getElementById("data")?.textContent ?? "");

export const subject = report.contenders[report.subject];
export const rival = report.verdict && report.contenders[report.verdict.rival];

/** The contenders that the verdict is about. */
export const featured = rival ? [rival, subject] : report.contenders;

/** When work is counted up to. */
export const cutoffText = isDate(report.cutoff) ? moment(report.cutoff).slice(0, 10) : moment(report.cutoff);

/** The subject has the theme's first colour, and its rival the second. @param {Contender} contender */
export function seriesOf(contender) {
  return [...new Set([subject, rival ?? subject, ...report.contenders])].indexOf(contender);
}
