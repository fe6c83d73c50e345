// Bars are plain elements, so that they print, wrap, and keep their labels as text.

const LISTED_GROUPS = 8;

/** Return a topic's figures in each period or group that has texts. */
function estimates(comparison, topic) {
  const own = (key, i) => comparison[key][topic.number][i];
  return comparison.labels
    .map((label, i) => ({
      i,
      label,
      all: comparison.all[i],
      share: own("share", i),
      low: own("low", i),
      high: own("high", i),
      count: own("documents", i),
    }))
    .filter((row) => row.all);
}

const hasRange = (row) => row.low !== null;
const rangeOf = (row) => (hasRange(row) ? `${percent(row.low, row.all)} to ${percent(row.high, row.all)}` : "no range");
const outOf = (count, all) => `${number(count)} of ${number(all)}`;
const outOfTexts = (row) => `${number(row.count)} of ${counted(row.all, "text")}`;

/** Return a percentage and its count, which leads to the texts. Long texts have no count, so the percentage does. */
function shareAndCount(row, filter) {
  const share = percent(row.share, row.all);
  return data.hasMainTopics ? [share, toTexts(filter, outOfTexts(row))] : [toTexts(filter, share), null];
}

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

function periodFilter(topic, i) {
  return { topic: topic.number, from: data.periods.starts[i], before: data.periods.starts[i + 1] ?? "" };
}

/** Name up to so many periods, evenly along a chart. Each name has a box of its own, so none can overlap. */
function dateAxis(most) {
  const { places, labels } = data.periods;
  const width = 0.75 / most; // of a box; this and the other lengths are parts of the chart's
  const boxes = places.map((place, i) => {
    const middle = (place + 0.5) / (places.at(-1) + 1);
    const left = Math.min(Math.max(middle - width / 2, 0), 1 - width);
    return { middle, left, label: labels[i].replace(/^.* (of|from) /, "") };
  });
  const nearest = (left) => boxes.reduce((a, b) => (Math.abs(b.left - left) < Math.abs(a.left - left) ? b : a));
  const last = boxes.at(-1);
  const shown = [boxes[0]];
  for (let step = 1; step < most - 1; step++) {
    const box = nearest(((1 - width) * step) / (most - 1));
    if (box.left >= shown.at(-1).left + width && box.left + width <= last.left) shown.push(box);
  }
  if (boxes.length > 1) shown.push(last);
  const dates = shown.map(({ middle, left, label }) =>
    styled(make("span", label), { "--left": left, "--tick": (middle - left) / width }));
  return styled(make("div.dates", dates), { "--width": width });
}

/** A period without texts leaves a gap. */
function columns(topic, name, wrap) {
  const rows = estimates(data.periods, topic);
  const along = scaleFor(rows);
  const cells = rows.map((row) =>
    styled(wrap(row, bar(row, along, "up")), { "grid-column": data.periods.places[row.i] + 1 }));
  return [styled(make(name, cells), { "--count": data.periods.places.at(-1) + 1 }), rows, along.top];
}

function smallTrend(topic) {
  const [chart] = columns(topic, "span.bars.small", (_, element) => element);
  return Object.assign(make("div", chart, make("div.paper", dateAxis(3))), { ariaHidden: "true" });
}

/** Draw a topic over time, with the periods of any change picked out. */
function trend(topic, change) {
  const { starts } = data.periods;
  const isWithin = (i) => !change || (starts[i] <= change.end && !(starts[i + 1] <= change.start));
  const [chart, rows, top] = columns(topic, "div.bars", (row, element) => {
    const count = data.hasMainTopics ? `; ${outOfTexts(row)}` : "";
    const title = `${row.label}: ${percent(row.share, row.all)} (${rangeOf(row)})${count}`;
    const cell = make(isWithin(row.i) ? "span" : "span.faint", toTexts(periodFilter(topic, row.i), element));
    cell.querySelector("a")?.setAttribute("tabindex", -1); // the table below has the same links
    return Object.assign(cell, { title });
  });
  chart.ariaHidden = "true";
  const line = (row) => [row.label, ...shareAndCount(row, periodFilter(topic, row.i)).filter(Boolean), rangeOf(row)];
  const headings = ["Period", "Share", data.hasMainTopics && "Mainly about it", "95% range"].filter(Boolean);
  const figures = make("details.rest.screen", make("summary", "The figures"), figureTable("", headings, rows.map(line)));
  return make("div.trend", make("div.top.quiet", "The scale ends at ", percent(top, data.counts.used)), chart, dateAxis(5), figures);
}

/** Groups go by what they surely have, so that a single text cannot lead. */
function groupBars(topic, column, place) {
  const rows = estimates(column, topic);
  if (!column.isNumbered) rows.sort((a, b) => (b.low ?? -1) - (a.low ?? -1) || b.count - a.count);
  const along = scaleFor(rows);
  const bars = rows.map((row) => {
    const own = column.words?.[topic.number][row.i] ?? [];
    const [share, count] = shareAndCount(row, { topic: topic.number, column: place, group: row.i });
    const words = own.length > 0 && make("span.quiet.own-words", "Its words: ", make("bdi", own.join(", ")));
    const figures = [bar(row, along, "across"), make("b", share), count && make("span.quiet.base", count)];
    return Object.assign(make("div.group-bar", make("bdi", row.label), figures, words), { title: rangeOf(row) });
  });
  const title = make("h3", "By ", make("bdi", column.title || "group"));
  return make("div.group-bars", title, firstFew(bars, column.isNumbered ? 12 : LISTED_GROUPS, "group"));
}
