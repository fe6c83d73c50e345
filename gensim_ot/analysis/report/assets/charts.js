// Bars are plain elements, so that they print, wrap, and keep their labels as text.

const LISTED_GROUPS = 8;

/** Return a topic's figures in each period or group that has texts. */
function estimates(comparison, topic) {
  const own = (key, i) => comparison[key][topic.number][i];
  return comparison.labels
    .map((label, i) => ({ i, label, all: comparison.all[i], share: own("share", i), low: own("low", i), high: own("high", i), count: own("documents", i) }))
    .filter((row) => row.all);
}

const hasRange = (row) => row.low !== null;
const rangeOf = (row) => (hasRange(row) ? `${percent(row.low)} to ${percent(row.high)}` : "no range");
const outOf = (count, all) => `${number(count)} of ${number(all)}`;

/** Neither one very wide range nor a group of one should flatten all the rest. */
function scaleFor(rows) {
  const steady = rows.some(hasRange) ? rows.filter(hasRange) : rows;
  const most = (key) => Math.max(...steady.map((row) => row[key]), 0.001);
  const top = Math.min(Math.max(most("high"), most("share")), 1.3 * most("share"));
  return Object.assign((share) => `${100 * Math.min(share / top, 1)}%`, { top });
}

function bar(row, along, direction) {
  const element = make(`span.bar.${direction}`, hasRange(row) && make("span.range"));
  element.classList.toggle("thin", !hasRange(row));
  return styled(element, { "--size": along(row.share), "--low": along(row.low), "--high": along(row.high) });
}

const periodFilter = (topic, i) => ({ topic: topic.number, from: data.periods.starts[i], before: data.periods.starts[i + 1] ?? "" });

/** A period without texts leaves a gap. */
function columns(topic, name, wrap) {
  const rows = estimates(data.periods, topic);
  const along = scaleFor(rows);
  const cells = rows.map((row) => styled(wrap(row, bar(row, along, "up")), { "grid-column": data.periods.places[row.i] + 1 }));
  return [styled(make(name, cells), { "--count": data.periods.places.at(-1) + 1 }), rows, along.top];
}

const smallTrend = (topic) => Object.assign(columns(topic, "span.bars.small", (_, element) => element)[0], { ariaHidden: "true" });

/** Draw a topic over time, with the periods of any change picked out. */
function trend(topic, change) {
  const { starts, labels } = data.periods;
  const isWithin = (i) => !change || (starts[i] <= change.end && !(starts[i + 1] <= change.start));
  const [chart, rows, top] = columns(topic, "div.bars", (row, element) => {
    const title = `${row.label}: ${percent(row.share)} (${rangeOf(row)}); the main topic of ${outOf(row.count, row.all)} texts`;
    const cell = make(isWithin(row.i) ? "span" : "span.faint", toTexts(periodFilter(topic, row.i), element));
    cell.querySelector("a")?.setAttribute("tabindex", -1); // the table below has the same links
    return Object.assign(cell, { title });
  });
  chart.ariaHidden = "true";
  const lines = rows.map((row) => [row.label, toTexts(periodFilter(topic, row.i), outOf(row.count, row.all)), percent(row.share), rangeOf(row)]);
  const figures = make("details.rest.screen", make("summary", "The figures"), figureTable("", ["Period", "Texts mainly about it", "Share", "Likely range"], lines));
  const ends = make("div.ends.quiet", make("span", labels[0]), make("span", labels.at(-1)));
  return make("div.trend", make("div.top.quiet", percent(top)), chart, ends, figures);
}

/** Groups go by what they surely have, so that a single text cannot lead. */
function groupBars(topic, column, place) {
  const rows = estimates(column, topic);
  if (!column.isNumbered) rows.sort((a, b) => (b.low ?? -1) - (a.low ?? -1) || b.count - a.count);
  const along = scaleFor(rows);
  const bars = rows.map((row) => {
    const own = column.words?.[topic.number][row.i] ?? [];
    const count = make("span.quiet", toTexts({ topic: topic.number, column: place, group: row.i }, outOf(row.count, row.all)));
    const words = own.length > 0 && make("span.quiet.own-words", "Its words: ", make("bdi", own.join(", ")));
    return Object.assign(make("div.group-bar", make("bdi", row.label), bar(row, along, "across"), make("b", percent(row.share)), count, words), { title: rangeOf(row) });
  });
  return make("div.group-bars", make("h3", "By ", make("bdi", column.title || "group")), firstFew(bars, column.isNumbered ? 12 : LISTED_GROUPS, "group"));
}
