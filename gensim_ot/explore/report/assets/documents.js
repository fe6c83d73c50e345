// The map of the sample, the search over it, and the texts that fit nowhere.

const PAGE = 20;
const LEAD_IN = 60;
const sample = data.sample.map(asDocument);
const mapped = sample.slice(0, data.map.x.length);
const fold = (text) => text.normalize("NFKD").replace(/\p{Diacritic}/gu, "").toLowerCase();
let results = [];
let searchPattern = null;

function mapRanges() {
  const islands = data.map.islands.filter(([, , radius]) => radius);
  return [0, 1].map((axis) => [
    Math.min(...islands.map((island) => island[axis] - island[2])) - 2,
    Math.max(...islands.map((island) => island[axis] + island[2])) + 2,
  ]);
}

/** Label the islands, largest first, wherever there is room. */
function islandLabels(scale, [left, right]) {
  const boxes = [];
  const pen = document.createElement("canvas").getContext("2d");
  pen.font = `11px ${getComputedStyle(document.body).fontFamily}`;
  return bySize.flatMap((topic) => {
    const [centre, y, radius] = data.map.islands[topic.number];
    const parts = topic.name.split(", ");
    const pair = parts.slice(0, 2).join(", ");
    const name = shortened(pen.measureText(pair).width < 2.2 * radius * scale ? pair : parts[0], 24);
    const reach = (pen.measureText(name).width / 2 + 5) / scale;
    const x = Math.min(Math.max(centre, left + reach), right - reach);
    const collides = (box) => Math.abs(box.x - x) < box.reach + reach && Math.abs(box.y - y) * scale < 22;
    if (radius * scale < 14 || boxes.some(collides)) return [];
    boxes.push({ x, y, reach });
    const font = { size: 11, color: "#1c2330" };
    return [{ x, y, text: plainLabel(name), showarrow: false, bgcolor: "rgba(255,255,255,0.88)", font }];
  });
}

function drawMap() {
  const [across, down] = mapRanges();
  const width = byId("map").clientWidth;
  const scale = Math.min(width / (across[1] - across[0]), 600 / (down[1] - down[0]), 14);
  const matches = new Set(results);
  const dots = {
    x: data.map.x,
    y: data.map.y,
    mode: "markers",
    hoverinfo: "none",
    marker: { size: 1.45 * scale, line: { width: 0 }, color: mapped.map((d) => (matches.has(d) ? topics[d.topic].colour : "#dfddd6")) },
  };
  const middle = (across[0] + across[1]) / 2;
  const range = [middle - width / scale / 2, middle + width / scale / 2];
  const layout = chartLayout({
    width,
    height: Math.max(scale * (down[1] - down[0]), 10),
    margin: { l: 0, r: 0, t: 0, b: 0 },
    hovermode: "closest",
    xaxis: { range, visible: false, fixedrange: true },
    yaxis: { range: down, visible: false, fixedrange: true },
    annotations: islandLabels(scale, range),
  });
  return Plotly.react("map", [dots], layout, { displayModeBar: false });
}

/** Show a text from just before what was searched for, with a button for the rest. */
function result(source) {
  const pattern = searchPattern ?? topicPattern(topics[source.topic]);
  const hit = searchPattern ? source.text.search(searchPattern) : 0;
  const start = hit > 2 * LEAD_IN ? source.text.lastIndexOf(" ", hit - LEAD_IN) + 1 || hit : 0;
  const text = (start ? "… " : "") + shortened(source.text.slice(start), 240);
  const shown = quotation({ ...source, text }, pattern, true);
  if (text === source.text) return shown;
  const button = make("button.plain", "more");
  button.addEventListener("click", () => {
    shown.querySelector("blockquote").replaceChildren(...marked(source.text, pattern));
    shown.querySelector("a").focus({ preventScroll: true });
    button.remove();
  });
  shown.querySelector("figcaption").append(" ", button);
  return shown;
}

function showMoreResults() {
  const shown = byId("results").childElementCount;
  byId("results").append(...results.slice(shown, shown + PAGE).map(result));
  byId("more").hidden = shown + PAGE >= results.length;
}

function search() {
  const words = byId("search").value.split(/\s+/).filter(Boolean);
  const [wanted, topic] = [words.map(fold), byId("filter").value];
  searchPattern = words.length ? new RegExp(`(${words.map(literal).join("|")})`, "iu") : null;
  results = sample.filter((source) =>
    (topic === "" || source.topic === Number(topic)) &&
    wanted.every((word) => (source.folded ??= fold(source.text)).includes(word)));
  const whole = counted(sample.length, sample.length < data.counts.passages ? `sampled ${data.unit}` : data.unit);
  byId("found").textContent = results.length === sample.length ? whole : `${number(results.length)} of ${whole}`;
  byId("results").replaceChildren();
  byId("results").scrollTop = 0;
  showMoreResults();
  return drawMap();
}

function browseTopic(topic) {
  byId("search").value = "";
  byId("filter").value = topic.number;
  search();
  byId("filter").focus({ preventScroll: true });
  byId("documents").scrollIntoView();
}

function afterPause(action) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(action, 150);
  };
}

async function showDocuments() {
  byId("unit").textContent = data.unit;
  if (mapped.length < data.counts.passages) {
    byId("sampling").textContent = `The map shows ${counted(mapped.length, data.unit)}, picked at random.`;
  }
  byId("search-field").hidden = !data.hasTexts;
  byId("filter").append(...bySize.map((topic) => new Option(topic.name, topic.number)));
  byId("search").addEventListener("input", afterPause(search));
  byId("filter").addEventListener("change", search);
  byId("more").addEventListener("click", showMoreResults);
  addEventListener("resize", afterPause(drawMap));
  const map = await search();
  const point = (event) => byId("pointed").replaceChildren(result(mapped[event.points[0].pointIndex]));
  map.on("plotly_hover", point);
  map.on("plotly_click", point);
}

function showStrays() {
  if (!data.strays.length) return removeSection("strays");
  byId("strays-intro").append(
    `The topics describe ${counted(data.counts.untypical, "text")} poorly. Up to one text in twenty is `,
    "expected here, and each still counts towards its nearest topics. These are among the furthest from any: ",
    "they may be noise, or a subject too rare to have a topic of its own.",
  );
  for (const stray of data.strays.map(asDocument)) {
    byId("stray-list").append(quotation({ ...stray, text: shortened(stray.text, 300) }, null));
  }
}
