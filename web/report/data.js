import { isDate, moment } from "../shared/format.js";

/** @type {ReportData} */
export const report = JSON.parse(document.getElementById("data")?.textContent ?? "");

export const subject = report.contenders[report.subject];
export const rival = report.verdict && report.contenders[report.verdict.rival];

const candidates = report.contenders.filter((one) => one.standing === "candidate");

/** Those that the verdict is about, and the variants if they are few. */
export const featured = rival
  ? [rival, ...(candidates.length <= 3 ? candidates : [subject])]
  : report.contenders;

/** When work is counted up to. */
export const cutoffText = isDate(report.cutoff) ? moment(report.cutoff) : `the ${moment(report.cutoff)} mark`;

/** The subject has the theme's first colour, and its rival the second. @param {Contender} contender */
export function seriesOf(contender) {
  return [...new Set([subject, rival ?? subject, ...report.contenders])].indexOf(contender);
}
