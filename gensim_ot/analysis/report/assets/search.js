// The texts that the page holds: searched, or narrowed to those behind a figure.

const PAGE = 20;
const LEAD_IN = 80;
const held = data.held.map(asDocument);
let filters = {};
let results = [];
let searchPattern = null;

/** Words and quoted phrases must all be there. A star stands for any ending. */
function termsOf(query) {
  const terms = [...query.normalize("NFC").matchAll(/["“”„«]([^"“”„«»]+)["“”»]?|[^\s"“”„«»]+/g)];
  const typed = terms.map((term) => (term[1] ?? term[0].replace(/[,;]$/, "")).trim()).filter((term) => /[^*]/.test(term));
  return typed.map((term) => phrase(term.replace(/\*+$/, ""), term.endsWith("*") ? `(?:${LETTER})*` : ""));
}

function passes(source) {
  const day = data.days?.[source.day]?.[0];
  const { from, to, before, column, group, code, odd, scored } = filters;
  return (!(from || to || before) || (day && !(day < from) && !(to && day > to) && !(before && day >= before))) &&
    (!group || source.groups[column] === Number(group)) && (!code || code.split(",").every((own) => source.codes.includes(Number(own)))) &&
    (!odd || source.isOdd) && (!scored || source.score !== null);
}

function narrowedTo() {
  const { from, to, before, column, group, code, odd, scored } = filters;
  const parts = [
    from && `from ${from}`,
    to && `to ${to}`,
    before && `before ${before}`,
    group && ["in ", make("bdi", data.columns[column]?.labels[group])],
    code && ["coded as ", joined(code.split(",").map((own) => make("bdi", data.codes?.rows[own]?.code)), " and ")],
    odd && "that fit their topic poorly",
    scored && [`with the ${scored} `, make("bdi", data.scoreName), " first"],
  ];
  return parts.some(Boolean) && [joined(parts, " "), ". ", link("#texts", "Show all")];
}

/** Show a text from just before what was searched for, with a button for the rest. */
function result(source) {
  const pattern = searchPattern ?? topicPattern(topics[source.topic]);
  const hit = searchPattern ? source.text.search(searchPattern) : 0;
  const start = hit > 2 * LEAD_IN ? Math.max(source.text.indexOf(" ", hit - LEAD_IN) + 1, hit - LEAD_IN) : 0;
  const text = (start ? "… " : "") + shortened(source.text.slice(Math.min(start, hit)), 300);
  const shown = quotation({ ...source, text }, pattern, true);
  if (text === source.text) return shown;
  const button = make("button.plain", "whole text");
  button.addEventListener("click", () => {
    const quote = Object.assign(shown.querySelector("blockquote"), { tabIndex: -1, className: "whole" });
    quote.replaceChildren(...marked(source.text, pattern));
    quote.focus({ preventScroll: true });
    button.remove();
  });
  fill(shown.querySelector("figcaption"), " ", button);
  return shown;
}

function showMoreResults(count = PAGE) {
  const shown = byId("results").childElementCount;
  byId("results").append(...results.slice(shown, shown + count).map(result));
  byId("more").hidden = shown + count >= results.length;
}

function hitsByTopic(hits) {
  const counts = new Map();
  for (const { topic } of hits) counts.set(topic, (counts.get(topic) ?? 0) + 1);
  const links = [...counts].sort((a, b) => b[1] - a[1]).map(([topic, count]) =>
    toTexts({ ...filters, topic }, make("bdi", topics[topic]?.name ?? "No topic"), ` (${number(count)})`));
  return joined(links, " · ");
}

function search(wanted, count = PAGE) {
  filters = wanted;
  if (byId("search").value !== (filters.q ?? "")) byId("search").value = filters.q ?? "";
  byId("filter").value = filters.topic ?? "";
  const terms = termsOf(filters.q ?? "");
  const patterns = terms.map((term) => anyOf([term]));
  const hits = held.filter((source) => passes(source) && patterns.every((pattern) => pattern.test(source.text)));
  searchPattern = anyOf(terms);
  results = hits.filter((source) => !filters.topic || source.topic === Number(filters.topic));
  if (filters.scored) results.sort((a, b) => (filters.scored === "lowest" ? a.score - b.score : b.score - a.score));
  const whole = held.length < data.counts.pieces
    ? `a random sample of ${number(held.length)} of the ${counted(data.counts.pieces, data.unit)}`
    : counted(held.length, data.unit);
  byId("found").textContent = `${number(results.length)} of ${whole}`;
  for (const id of ["narrowed", "hits", "results"]) byId(id).replaceChildren();
  fill(byId("narrowed"), narrowedTo());
  fill(byId("hits"), terms.length > 0 && hitsByTopic(hits));
  showMoreResults(count);
}

function showTexts() {
  if (!data.hasTexts) return removeSection("texts");
  for (const source of held) source.text = source.text.normalize("NFC");
  fill(byId("filter"), bySize.map((topic) => new Option(topic.name, topic.number)), held.some((own) => own.topic < 0) && new Option("No topic", -1));
  const typed = () => {
    search({ ...filters, q: byId("search").value, topic: byId("filter").value });
    history.replaceState(history.state, "", `#texts?${new URLSearchParams(filters)}`);
  };
  let pause;
  byId("search").addEventListener("input", () => {
    clearTimeout(pause);
    pause = setTimeout(typed, 150);
  });
  byId("filter").addEventListener("change", typed);
  byId("more").addEventListener("click", () => showMoreResults());
  search({});
  fill(byId("oddest"), data.oddest.length > 0 && [
    make("h3", "Odd ones out"),
    make("p.intro", "The topics describe ", toTexts({ odd: 1 }, counted(data.counts.odd, data.unit)), " poorly, where up to one in twenty is expected. ",
      "Each still counts towards its nearest topics. These are the furthest: noise, or subjects too rare to have a topic."),
    make("div.columns", data.oddest.map((row) => quotation(asDocument(row), null))),
  ]);
}
