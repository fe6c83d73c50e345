// The texts that the page holds: searched, or narrowed to those behind a figure.

const PAGE = 20;
const held = data.held.map(asDocument);
let filters = {};
let results = [];
let typingPause;

/** Words and quoted phrases must all be there. A star stands for any ending. */
function termsOf(query) {
  const matches = [...query.normalize("NFC").matchAll(/["“”„«]([^"“”„«»]+)["“”»]?|[^\s"“”„«»]+/g)];
  const typed = matches.map(([word, quoted]) => (quoted ?? word.replace(/[,;]$/, "")).trim());
  const asPattern = (term) => phrase(term.replace(/\*+$/, ""), term.endsWith("*") ? `(?:${LETTER})*` : "");
  return typed.filter((term) => /[^*]/.test(term)).map(asPattern);
}

/** "17" finds the text cited as "ticket 17", but not the one that is merely in row 17. */
function isCitedAs(source, id) {
  const citation = source.citation.normalize("NFC").toLowerCase();
  return citation === id || (citation.endsWith(` ${id}`) && !/(^|, )(text|row|page) [\d,]+$/.test(citation));
}

/** Return the texts that have a query as their id, and then those that have its words. */
function matching(sources, query) {
  const patterns = termsOf(query).map((term) => anyOf([term]));
  if (!patterns.length) return sources;
  const id = query.normalize("NFC").trim().toLowerCase();
  const cited = sources.filter((source) => isCitedAs(source, id));
  const worded = sources.filter((source) => patterns.every((pattern) => pattern.test(source.text)));
  return [...new Set([...cited, ...worded])];
}

/** Say whether a text is behind the figure that was followed. Topics' figures skip texts with no topic. */
function passes(source) {
  const { from, to, before, outside, column, group, code, odd, scored } = filters;
  const day = data.days?.[source.day]?.[0];
  const isDated = day >= data.search.first && day <= data.search.last;
  const isByDate = from || to || before || outside;
  if ((isByDate || group || scored) && !code && source.topic < 0) return false;
  if (isByDate && !isDated) return false;
  if (outside && day >= outside.split(",")[0] && day <= outside.split(",")[1]) return false;
  if ((from && day < from) || (to && day > to) || (before && day >= before)) return false;
  if (group && source.groups[column] !== Number(group)) return false;
  if (code && !code.split(",").every((own) => source.codes.includes(Number(own)))) return false;
  return (!odd || source.isOdd) && (!scored || source.score !== null);
}

const chosenTopic = () => (filters.topic ? Number(filters.topic) : null);
const isByPassage = () => !data.hasMainTopics && Boolean(topics[chosenTopic()]);

/** A text is listed under its main topic or, where texts are too long to have one, under those of its passages. */
function isListed(source) {
  const topic = chosenTopic();
  if (isByPassage()) return passagesOf(source).some((passage) => passage.topic === topic);
  return topic === null || source.topic === topic;
}

function sortResults() {
  if (filters.scored) {
    results.sort((a, b) => (filters.scored === "lowest" ? a.score - b.score : b.score - a.score));
  } else if (isByPassage()) {
    const add = (total, { topic, start, stop }) => total + (topic === chosenTopic() ? stop - start : 0);
    const shares = new Map(results.map((own) => [own, passagesOf(own).reduce(add, 0) / (own.text.length || 1)]));
    results.sort((a, b) => shares.get(b) - shares.get(a));
  }
}

function narrowedTo() {
  const { from, to, before, outside, column, group, code, odd, scored } = filters;
  const parts = [
    from && `from ${from}`,
    to && `to ${to}`,
    before && `before ${before}`,
    outside && `outside ${outside.replace(",", " to ")}`,
    group && ["in ", make("bdi", data.columns[column]?.labels[group])],
    code && codedAs(code.split(","), " and "),
    odd && "that fit their topic poorly",
    isByPassage() && `that touch on the topic${scored ? "," : ", those most taken up with it first"}`,
    scored && [`with the ${scored} `, make("bdi", data.scoreName), " first"],
  ];
  return parts.some(Boolean) && [joined(parts, " "), ". ", link("#texts", "Show all")];
}

/** Say what the search would find with any endings, and what it cannot find because the page lacks it. */
function hints(sources) {
  const query = filters.q ?? "";
  const starred = query.replace(/["“”„«][^"“”„«»]*["“”»]?|\S+/g, (term) => term.replace(/^\p{L}{3,}$/u, "$&*"));
  const numStarred = starred === query ? 0 : matching(sources.filter(isListed), starred).length;
  const numShortened = held.filter((source) => source.isShortened).length;
  return joined([
    numStarred > results.length && [
      "With any ending, ", toTexts({ ...filters, q: starred }, make("bdi", starred)),
      ` finds ${counted(numStarred, "text")}.`,
    ],
    held.length < data.search.texts &&
      "The page has room for only this sample. Its figures count every text, so they are larger than the counts here.",
    numShortened > 0 && `Only the beginning of ${counted(numShortened, "very long text")} can be searched.`,
  ], " ");
}

function hitsByTopic(hits) {
  const counts = new Map();
  for (const { topic } of hits) counts.set(topic, (counts.get(topic) ?? 0) + 1);
  const links = [...counts].sort((a, b) => b[1] - a[1]).map(([topic, count]) =>
    toTexts({ ...filters, topic }, make("bdi", topics[topic]?.name ?? "No topic"), ` (${number(count)})`));
  return joined(links, " · ");
}

/** Add the next results, and return the first of them. */
function showMoreResults(count = PAGE) {
  const shown = byId("results").childElementCount;
  const terms = termsOf(filters.q ?? "");
  const added = results.slice(shown, shown + count).map((source) => result(source, terms, chosenTopic()));
  fill(byId("results"), added);
  byId("more").hidden = shown + count >= results.length;
  return added[0];
}

function search(wanted, count = PAGE) {
  clearTimeout(typingPause);
  filters = wanted;
  const query = filters.q ?? "";
  if (byId("search").value !== query) byId("search").value = query;
  byId("filter").value = filters.topic ?? "";
  const sources = held.filter(passes);
  const hits = matching(sources, query);
  results = hits.filter(isListed);
  sortResults();
  const sample = held.length < data.search.texts ? `a random sample of ${number(held.length)} of the ` : "";
  byId("found").textContent = `${number(results.length)} of ${sample}${counted(data.search.texts, "text")}`;
  for (const id of ["narrowed", "hint", "hits", "results"]) byId(id).replaceChildren();
  fill(byId("narrowed"), narrowedTo());
  fill(byId("hint"), hints(sources));
  fill(byId("hits"), data.hasMainTopics && termsOf(query).length > 0 && hitsByTopic(hits));
  showMoreResults(count);
}

function searchAsTyped() {
  search({ ...filters, q: byId("search").value, topic: byId("filter").value });
  // The state goes too, or a reload would bring back the search that a link was last followed from.
  history.replaceState(null, "", `#texts?${new URLSearchParams(filters)}`);
}

function showTexts() {
  if (!data.hasTexts) return removeSection("texts");
  fill(byId("filter"), bySize.map((topic) => new Option(topic.name, topic.number)));
  fill(byId("filter"), held.some((source) => source.topic < 0) && new Option("No topic", -1));
  byId("search").addEventListener("input", () => {
    clearTimeout(typingPause);
    typingPause = setTimeout(searchAsTyped, 150);
  });
  byId("filter").addEventListener("change", searchAsTyped);
  byId("more").addEventListener("click", () => showMoreResults().focus());
  search({});
  fill(byId("oddest"), data.oddest.length > 0 && [
    make("h3", "Odd ones out"),
    make("p.intro", "The topics describe ", toTexts({ odd: 1 }, counted(data.counts.odd, "text")),
      " poorly, where up to one in twenty is expected. Each still counts towards its nearest topics. ",
      "These are the furthest: noise, or subjects too rare to have a topic."),
    make("div.columns", data.oddest.map((row) => quotation(asDocument(row), null))),
  ]);
}
