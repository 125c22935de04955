// The list of titles and their releases.
import { act, showMore } from "./actions.js";
import { ago, percent, size } from "./format.js";
import { byId, part, setText, showList } from "./page.js";

const STATES = {
  complete: ["Complete", "good"],
  preloading: ["Preloading", "busy"],
  partial: ["Partly cached", "idle"],
  absent: ["Not cached", "idle"],
};

function fillRelease(item, release) {
  const share = percent(release.cached_bytes, release.total_bytes);
  const [label, tone] = STATES[release.state];
  const isWholeOrNothing = release.state === "complete" || release.cached_bytes === 0;
  setText(part(item, "version"), release.version);
  setText(part(item, "channel"), release.current ? release.channel : `${release.channel}, older`);
  part(item, "pinned").hidden = !release.pinned;
  setText(part(item, "state"), label);
  setText(
    part(item, "size"),
    release.total_bytes === 0 ? "" : `${isWholeOrNothing ? "" : `${share}% of `}${size(release.total_bytes)}`,
  );
  part(item, "state").dataset.tone = part(item, "gauge").dataset.tone = tone;
  part(item, "fill").style.width = `${share}%`;
  part(item, "gauge").setAttribute("aria-valuenow", share);
  part(item, "gauge").setAttribute("aria-label", `Cached of version ${release.version}`);
}

function fillTitle(item, title, now) {
  const checkedAt = Math.max(0, ...title.channels.map((channel) => channel.checked_at));
  setText(part(item, "name"), title.name);
  part(item, "pinned").hidden = !title.pinned;
  setText(
    part(item, "summary"),
    [
      `${size(title.cached_bytes)} cached`,
      `${size(title.traffic.lan_bytes)} served`,
      checkedAt ? `checked ${ago(now - checkedAt)}` : "not checked yet",
    ].join(" · "),
  );
  const failed = title.channels.filter((channel) => channel.error);
  setText(part(item, "trouble"), failed.map((channel) => `${channel.name}: ${channel.error}`).join("\n"));

  // The title's own tag says it for all.
  const releases = title.releases.map((release) => ({ ...release, pinned: release.pinned && !title.pinned }));
  showList(part(item, "releases"), "release", releases, (it) => `${it.channel}/${it.version}`, fillRelease);

  const pin = item.querySelector('[data-action$="pin"]');
  pin.dataset.action = title.pinned ? "unpin" : "pin";
  setText(pin, title.pinned ? "Unpin" : "Pin");
  for (const button of item.querySelectorAll("[data-action]")) {
    const action = button.dataset.action;
    button.setAttribute("aria-label", `${button.textContent}: ${title.name}`);
    button.onclick = () => (action === "more" ? showMore(title.name) : act(action, { title: title.name }));
  }
}

export function showTitles({ titles, now }) {
  showList(byId("titles"), "title", titles, (title) => title.name, (item, title) => fillTitle(item, title, now));
}
