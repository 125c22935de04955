// Throughput over the last minutes, one sample a second.
import { ago, rate } from "./format.js";
import { byId, setText } from "./page.js";

const MARGIN = { left: 66, right: 2, top: 8, bottom: 22 };
const svg = byId("chart");
let history = { lan: [], uplink: [] };
let pointerX = null;

function shape(name, attributes, text = "") {
  const element = document.createElementNS(svg.namespaceURI, name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  element.textContent = text;
  return element;
}

// The least round number that is at least `value` and has a round half.
function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * [1, 2, 3, 4, 6, 8, 10].find((step) => step * power >= value);
}

function draw() {
  const { width, height } = svg.getBoundingClientRect();
  const last = history.lan.length - 1;
  const span = [60, 120, 300].find((seconds) => seconds >= last) ?? last;
  const top = roundUp(Math.max(1e6, ...history.lan, ...history.uplink));
  const [left, right, floor] = [MARGIN.left, width - MARGIN.right, height - MARGIN.bottom];
  const x = (age) => right - (age / span) * (right - left);
  const y = (value) => floor - (value / top) * (floor - MARGIN.top);
  const line = (values) => values.map((value, i) => `${i ? "L" : "M"}${x(last - i)},${y(value)}`).join("");

  svg.querySelector(".axes").replaceChildren(
    ...[0, top / 2, top].flatMap((value) => [
      shape("line", { x1: left, x2: right, y1: y(value), y2: y(value) }),
      shape("text", { x: left - 8, y: y(value) + 4, "text-anchor": "end" }, value ? rate(value) : "0"),
    ]),
    shape("text", { x: left, y: height - 4 }, ago(span)),
    shape("text", { x: right, y: height - 4, "text-anchor": "end" }, "now"),
  );
  svg.querySelector(".line.lan").setAttribute("d", line(history.lan));
  svg.querySelector(".line.uplink").setAttribute("d", line(history.uplink));
  svg.querySelector(".area").setAttribute("d", last < 0 ? "" : `${line(history.lan)}V${floor}H${x(last)}Z`);

  const peaks = `LAN ${rate(Math.max(0, ...history.lan))} · uplink ${rate(Math.max(0, ...history.uplink))}`;
  svg.setAttribute("aria-label", `Throughput since ${ago(span)}. Peaks: ${peaks}`);
  const age = Math.round(((right - pointerX) / (right - left)) * span);
  const isPointing = pointerX !== null && age >= 0 && age <= last;
  const cursor = { x1: x(age), x2: x(age), y1: MARGIN.top, y2: floor, visibility: isPointing ? "visible" : "hidden" };
  svg.querySelector(".cursor").replaceWith(shape("line", { class: "cursor", ...cursor }));
  setText(
    byId("chart-reading"),
    isPointing
      ? `LAN ${rate(history.lan[last - age])} · uplink ${rate(history.uplink[last - age])}`
      : `Peak to the LAN ${rate(Math.max(0, ...history.lan))}`,
  );
}

export function showChart(samples) {
  history = samples;
  draw();
}

svg.addEventListener("pointermove", (event) => {
  pointerX = event.clientX - svg.getBoundingClientRect().left;
  draw();
});
svg.addEventListener("pointerleave", () => {
  pointerX = null;
  draw();
});
addEventListener("resize", draw);
