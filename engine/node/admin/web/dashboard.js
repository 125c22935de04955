// Asks the node for its status each second, and shows it.
import { addTitle, requireToken } from "./actions.js";
import { ask, hasToken, signOut } from "./api.js";
import { showChart } from "./chart.js";
import { ago, count, duration, percent, rate, size } from "./format.js";
import { byId, fillRow, setText, showList, showState, showTexts } from "./page.js";
import { showTitles } from "./titles.js";

const REFRESH_MS = 1000;

function showFigures({ traffic, clients, now, started_at }) {
  showTexts({
    uptime: `Up ${duration(now - started_at)}`,
    "lan-rate": rate(traffic.lan_rate),
    "lan-total": `${size(traffic.lan_bytes)} in all`,
    "uplink-rate": rate(traffic.uplink_rate),
    "uplink-total": `${size(traffic.uplink_bytes)} in all`,
    saved: size(traffic.saved_bytes),
    "saved-share": `${percent(traffic.saved_bytes, traffic.lan_bytes)}% of all served`,
    "active-clients": count(clients.active),
    "seen-clients": `${count(clients.seen)} since the start`,
  });
}

function showDisk(disk) {
  const evictable = Math.max(0, disk.used - disk.pinned);
  const share = (bytes) => `${(100 * bytes) / Math.max(1, disk.budget, disk.used)}%`;
  byId("gauge-pinned").style.width = share(disk.pinned);
  byId("gauge-cached").style.width = share(evictable);
  showTexts({
    "disk-use": `${size(disk.used)} of ${size(disk.budget)}`,
    "disk-pinned": size(disk.pinned),
    "disk-cached": size(evictable),
    "disk-free": size(disk.free),
    "disk-objects": count(disk.objects),
    "disk-evicted": count(disk.evicted_objects),
    "disk-damaged": count(disk.damaged_objects),
  });
}

function showClients({ clients, now }) {
  // By address, or busy ones would swap places each second.
  const latest = [...(clients.latest ?? [])].sort((a, b) => a.address.localeCompare(b.address, "en", { numeric: true }));
  showList(byId("clients"), "row", latest, (client) => client.address, (row, client) =>
    fillRow(row, client.address, size(client.bytes), client.title, ago(now - client.seen_at)));
  setText(byId("no-clients"), clients.seen === 0 ? "None yet." : "Sign in to see their addresses.");
}

function showErrors({ errors, error_count, now }) {
  showList(byId("errors"), "row", errors ?? [], (error) => `${error.title}\n${error.message}`, (row, error) =>
    fillRow(row, error.message, error.count > 1 ? `×${count(error.count)}` : "", error.title, ago(now - error.at)));
  setText(byId("no-errors"), error_count === 0 ? "None since the node started." : "Sign in to see them.");
  setText(byId("error-count"), error_count ? `${count(error_count)} in all` : "");
}

function showStatus(status) {
  if (status.warnings.length === 0) showState("Serving", "good", "");
  else showState("Degraded", "warning", status.warnings.join("\n"));
  showFigures(status);
  showChart(status.history);
  showTitles(status);
  showDisk(status.disk);
  showClients(status);
  showErrors(status);
}

let timer;
let newestRefresh = 0;

async function refresh() {
  clearTimeout(timer);
  const thisRefresh = ++newestRefresh;
  const status = await ask("status").catch((error) => error);
  if (thisRefresh !== newestRefresh) return;
  if (!document.hidden) timer = setTimeout(refresh, REFRESH_MS);
  document.body.classList.toggle("stale", !status.ok);
  byId("sign-in").hidden = hasToken();
  byId("sign-out").hidden = !hasToken();
  if (status.ok) showStatus(status);
  else if (status.needsToken) showState("Locked", "warning", "Sign in to see this node under this name.");
  else showState("Offline", "bad", `These figures are old: ${status.message}. Trying again.`);
}

setText(byId("node-flag"), `--node ${new URL(".", location).href.slice(0, -1)}`);
byId("add").onclick = addTitle;
byId("sign-in").onclick = requireToken;
byId("sign-out").onclick = () => {
  signOut();
  refresh();
};
document.addEventListener("changed", refresh);
document.addEventListener("visibilitychange", refresh);
refresh();
