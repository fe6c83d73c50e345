// Trends are drawn by Plotly. Bars are plain elements, so that their labels wrap and stay text.

const LISTED_GROUPS = 6;
const QUIET = "#5b6472";
const CHART_OPTIONS = { displayModeBar: false, responsive: true };

/** Plotly reads tags and entities in its labels. */
const plainLabel = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

function chartLayout(settings) {
  const font = { family: getComputedStyle(document.body).fontFamily, size: 12, color: QUIET };
  const clear = "rgba(0,0,0,0)";
  return { font, paper_bgcolor: clear, plot_bgcolor: clear, showlegend: false, dragmode: false, ...settings };
}

/** Return a topic's share and interval in each period or group that has texts. */
function estimates(comparison, topic) {
  const [share, low, high] = ["share", "low", "high"].map((key) => comparison[key][topic.number]);
  return comparison.labels
    .map((label, i) => ({ i, label, texts: comparison.texts[i], share: share[i], low: low[i], high: high[i] }))
    .map((row) => ({ ...row, reason: comparison.reasons[row.i].replace("document", "text").replace("cluster", "date") }))
    .filter((row) => row.texts);
}

/** A few texts, or a few dates, say too little of how far another might differ. */
const hasRange = (row) => row.low !== null;
const rangeOf = (row) => (hasRange(row) ? `${(100 * row.low).toFixed(1)}–${percent(row.high)}` : `no range: ${row.reason}`);

/** One very wide interval should not flatten all the rest. */
function ceiling(rows) {
  const most = (key) => Math.max(...rows.map((row) => row[key]), 0.001);
  return Math.min(Math.max(most("high"), most("share")), 1.5 * most("share"));
}

/** Add a chart to an element that is already on the page. */
function drawTrend(parent, topic) {
  const rows = estimates(data.periods, topic);
  const chart = parent.appendChild(make("div.trend"));
  chart.setAttribute("role", "img");
  chart.setAttribute("aria-label", rows.map((row) => `${row.label}: ${percent(row.share)}`).join(", "));
  const x = rows.map((row) => data.periods.starts[row.i]);
  const ranged = rows.filter(hasRange);
  const edge = (key) => ({
    x: ranged.map((row) => data.periods.starts[row.i]),
    y: ranged.map((row) => row[key]),
    mode: "lines",
    line: { width: 0 },
    hoverinfo: "skip",
  });
  const line = {
    x,
    y: rows.map((row) => row.share),
    mode: "lines+markers",
    line: { color: topic.colour, width: 2 },
    marker: { size: 4, color: rows.map((row) => (hasRange(row) ? topic.colour : "#fff")), line: { color: topic.colour, width: 1 } },
    text: rows.map((row) => `${row.label}, ${counted(row.texts, "text")}<br>${percent(row.share)} (${rangeOf(row)})`),
    hoverinfo: "text",
  };
  const band = { ...edge("high"), fill: "tonexty", fillcolor: `${topic.colour}29` };
  const ticks = rows.length <= 4 ? { tickvals: x, ticktext: rows.map((row) => row.label) } : { nticks: 7 };
  const layout = chartLayout({
    margin: { l: 40, r: 12, t: 8, b: 24 },
    hovermode: "x",
    hoverlabel: { bgcolor: "#fff", font: { color: "#1c2330" } },
    xaxis: { type: "date", fixedrange: true, showgrid: false, automargin: true, ...ticks },
    yaxis: { range: [0, 1.05 * ceiling(rows)], tickformat: ".1~%", nticks: 5, fixedrange: true, gridcolor: "#e9e7e1", zerolinecolor: "#c9c6bd" },
  });
  Plotly.newPlot(chart, [edge("low"), band, line], layout, CHART_OPTIONS);
}

function groupBars(topic) {
  const rows = estimates(data.groups, topic).sort((a, b) => b.share - a.share);
  const top = ceiling(rows);
  const along = (share) => `${100 * Math.min(share / top, 1)}%`;
  const bars = rows.map((row) => {
    const bar = make("span.bar", hasRange(row) && make("span.range"));
    styled(bar, { "--size": along(row.share), "--low": along(row.low), "--high": along(row.high) });
    const range = make("span.quiet", rangeOf(row));
    const own = groupWords(topic)[row.i] ?? [];
    const words = own.length > 0 && make("span.quiet.own-words", "Its words: ", make("bdi", own.join(", ")));
    return make("div.group-bar", make("bdi", row.label), bar, make("b", percent(row.share)), range, words);
  });
  return make("div.group-bars", firstFew(bars, LISTED_GROUPS, (count) => `${count} more`));
}
