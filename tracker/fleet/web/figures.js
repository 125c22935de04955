// Sums and rates of the tracker's counts.

export const EVENTS = ["check", "download", "verification", "load", "fallback"];
export const SOURCES = ["origin", "node", "peers"];

// As in the alert rules.
const MOST_FALLBACKS = 0.005;
const LEAST_VERIFIED = 0.999;

// A few downloads and loads always fail, on full disks and bad networks.
const MOST_FAILURES = 0.05;

export const sum = (items, valueOf) => items.reduce((total, item) => total + valueOf(item), 0);
export const mostFirst = (items, valueOf) => [...items].sort((a, b) => valueOf(b) - valueOf(a));

// One row that stands for all of `rows`.
export function combine(rows) {
  const events = EVENTS.map((event) => [
    event,
    { reports: sum(rows, (row) => row[event].reports), failures: sum(rows, (row) => row[event].failures) },
  ]);
  const bytes = [...SOURCES, "reused"].map((source) => [source, sum(rows, (row) => row.bytes[source])]);
  return { ...Object.fromEntries(events), bytes: Object.fromEntries(bytes) };
}

export const reports = (row) => sum(EVENTS, (event) => row[event].reports);
export const failures = (row) => sum(EVENTS, (event) => row[event].failures);
export const downloaded = (row) => sum(SOURCES, (source) => row.bytes[source]);
export const sightings = (row) => row.check.reports + row.load.reports;

// Rounded down, so that only the whole is 100%.
export const share = (some, all, digits = 1) =>
  all === 0 ? "–" : `${Math.floor((100 * 10 ** digits * some) / all) / 10 ** digits}%`;
export const successRate = ({ reports, failures }) => share(reports - failures, reports, 2);

export const fallsBack = (row) => row.fallback.reports / Math.max(1, row.load.reports) > MOST_FALLBACKS;
export const failsVerification = ({ verification: { reports, failures } }) => (reports - failures) / reports < LEAST_VERIFIED;
export const oftenFails = ({ reports, failures }) => failures / reports > MOST_FAILURES;
