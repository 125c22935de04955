// Asks the tracker for the fleet's figures every two seconds, and shows one title's.
import {
  EVENTS, SOURCES, combine, downloaded, failsVerification, failures, fallsBack, mostFirst, oftenFails, reports, share,
  sightings, successRate, sum,
} from "./figures.js";
import { count, size } from "./format.js";
import { byId, fillRow, part, setText, showList, showState, showTexts } from "./page.js";

const REFRESH_MS = 2000;
const MOST_ROWS = 50;
const NO_TITLE = { name: "", releases: [], devices: [], mirrors: [], files: [] };
const CAUSES = {
  bug: "an unexpected failure",
  untrusted: "a signature was refused, or the channel is stale or expired",
  unavailable: "no source could supply the data",
  disk: "no space, or no permission",
  damaged: "downloaded or installed bytes differ from the release",
  no_release: "no release fits the host",
};

const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

function showRows(id, items, weightOf, keyOf, textsOf) {
  showList(byId(id), "row", mostFirst(items, weightOf).slice(0, MOST_ROWS), keyOf, (row, item) => fillRow(row, ...textsOf(item)));
}

function showFigures(all) {
  const failed = ({ reports, failures }) => `${count(failures)} of ${count(reports)} failed`;
  showTexts({
    "report-count": counted(reports(all), "report"),
    "download-rate": successRate(all.download),
    "download-count": failed(all.download),
    "verification-rate": successRate(all.verification),
    "verification-count": failed(all.verification),
    "load-rate": successRate(all.load),
    "load-count": `${failed(all.load)} · ${counted(all.fallback.reports, "fallback")}`,
    "peer-share": share(all.bytes.peers, downloaded(all)),
    "peer-bytes": `${size(all.bytes.peers)} of ${size(downloaded(all))}`,
    downloaded: size(downloaded(all)),
  });
  for (const [source, bytes] of Object.entries(all.bytes)) setText(byId(`bytes-${source}`), size(bytes));
  for (const source of SOURCES) byId(`gauge-${source}`).style.width = `${(100 * all.bytes[source]) / Math.max(1, downloaded(all))}%`;
}

function fillRelease(row, release, all) {
  setText(part(row, "version"), (part(row, "version").title = release.version));
  setText(part(row, "adoption"), share(sightings(release), sightings(all)));
  part(row, "fill").style.width = `${(100 * sightings(release)) / Math.max(1, sightings(all))}%`;
  for (const event of ["download", "verification", "load"]) {
    setText(part(row, event), successRate(release[event]));
    part(row, event).title = counted(release[event].reports, "report");
  }
  setText(part(row, "fallback"), count(release.fallback.reports));
  setText(part(row, "peers"), share(release.bytes.peers, downloaded(release)));
  part(row, "verification").dataset.tone = failsVerification(release) ? "bad" : "";
  part(row, "fallback").dataset.tone = fallsBack(release) ? "bad" : "";
}

function showErrors(releases) {
  const errors = releases.flatMap((release) => EVENTS.flatMap((event) =>
    Object.entries(release[event].errors).map(([error, times]) => ({ version: release.version, event, error, times }))));
  showRows("errors", errors, (it) => it.times, (it) => `${it.event} ${it.error} ${it.version}`, (it) => [
    it.event === "load" ? "The game could not load" : `${it.event === "download" ? "Download" : "Verification"}: ${CAUSES[it.error] ?? it.error}`,
    `×${count(it.times)}`,
    `Version ${it.version}`,
    it.error,
  ]);
}

function showVerdict(releases) {
  const troubles = [
    ...releases.filter(fallsBack).map((it) => `Version ${it.version} fell back on more than 0.5% of its loads.`),
    ...releases.filter(failsVerification).map((it) => `Version ${it.version} passed less than 99.9% of its verifications.`),
  ];
  const worries = ["download", "load"].flatMap((event) =>
    releases.filter((it) => oftenFails(it[event])).map((it) => `Version ${it.version} failed more than 5% of its ${event}s.`));
  const explanation = [...troubles, ...worries].slice(0, 5).join("\n");
  if (troubles.length > 0) showState("Failing", "bad", explanation);
  else if (worries.length > 0) showState("Troubled", "warning", explanation);
  else if (releases.length > 0) showState("Healthy", "good", "");
  else showState("No reports", "idle", "");
}

function showTitle({ releases, devices, mirrors, files }) {
  const all = combine(releases);
  showVerdict(releases);
  showFigures(all);
  showList(byId("releases"), "release", mostFirst(releases, sightings), (it) => it.version, (row, it) => fillRelease(row, it, all));
  showErrors(releases);
  showRows("files", files, (it) => it.failures, (it) => `${it.version}\n${it.path}`, (it) =>
    [it.path, `×${count(it.failures)}`, `Version ${it.version}`]);
  showRows("mirrors", mirrors, (it) => it.bytes, (it) => it.host, (it) =>
    [it.host, share(it.bytes, sum(mirrors, (mirror) => mirror.bytes)), size(it.bytes)]);
  showRows("devices", devices, reports, (it) => `${it.platform} ${it.network}`, (it) =>
    [`${it.platform} · ${it.network}`, share(reports(it), sum(devices, reports)), counted(failures(it), "failure")]);
}

// The address holds the choices, so that a link shows a colleague the same.
const choices = () => new URLSearchParams(location.hash.slice(1));

function show(titles) {
  const wanted = choices().get("title");
  const busiest = mostFirst(titles, (title) => sum(title.releases, reports))[0];
  const shown = wanted ? (titles.find((title) => title.name === wanted) ?? { ...NO_TITLE, name: wanted }) : busiest;
  const listed = !shown || titles.includes(shown) ? titles : [...titles, shown];
  showList(byId("title"), "option", listed, (title) => title.name, (option, title) => setText(option, (option.value = title.name)));
  byId("title").value = shown?.name;
  byId("title").hidden = !shown;
  showTitle(shown ?? NO_TITLE);
}

let timer;
let newestRefresh = 0;

async function refresh() {
  clearTimeout(timer);
  const thisRefresh = ++newestRefresh;
  const spans = [...byId("span").options].map((option) => option.value);
  byId("span").value = spans.find((span) => span === choices().get("span")) ?? "1h";
  const answer = await fetch(`api/fleet?span=${byId("span").value}`, { signal: AbortSignal.timeout(5000) })
    .then(async (reply) => (reply.ok ? reply.json() : { refusal: reply.status === 403 && (await reply.text()) }))
    .catch(() => ({}));
  if (thisRefresh !== newestRefresh) return;
  if (!document.hidden) timer = setTimeout(refresh, REFRESH_MS);
  document.body.classList.toggle("stale", !answer.ok);
  if (answer.ok) show(answer.titles);
  else if (answer.refusal) showState("Locked", "warning", answer.refusal.trim());
  else showState("Offline", "bad", "These figures are old: the tracker does not answer. Trying again.");
}

for (const id of ["title", "span"]) {
  byId(id).onchange = () => (location.hash = new URLSearchParams({ ...Object.fromEntries(choices()), [id]: byId(id).value }));
}
setText(byId("report-flag"), `--report ${new URL(".", location).href.slice(0, -1)}`);
addEventListener("hashchange", refresh);
document.addEventListener("visibilitychange", refresh);
refresh();
