// One text among the search's results: the places that match, and then all of it.

const EXCERPT = 300; // characters
const LEAD_IN = 80; // characters before a match
const SHORT = 500; // characters of a text that is shown whole at once
const MOST_LINES = 20; // of such a text
const PART = 100000; // characters; a longer text opens a part at a time, since a book is slow to lay out

/** Return where a text's passages are. One that was not cut is its own only passage. */
function passagesOf(source) {
  if (!source.cuts.length) return [{ topic: source.topic, start: 0, stop: source.text.length }];
  let stop = 0;
  return source.cuts.map(([topic, length]) => ({ topic, start: stop, stop: (stop += length) }));
}

const passageAt = (source, place) => passagesOf(source).findLast((passage) => passage.start <= place);

/** Return the places to show, in order: those of the search's words, or else of a passage on the topic. */
function placesIn(source, patterns, topic) {
  const passages = passagesOf(source);
  const textOf = (passage) => source.text.slice(passage.start, passage.stop);
  const topicWords = topicPattern(topics[topic]);
  const merit = (passage) => (patterns.length
    ? 2 * patterns.filter((pattern) => pattern.test(textOf(passage))).length + (passage.topic === topic)
    : passage.topic === topic && textOf(passage).split(topicWords).length);
  const merits = passages.map(merit);
  const best = passages[merits.reduce((most, own, i) => (own > merits[most] ? i : most), 0)];
  if (!patterns.length) return topic === null ? [] : [best.start];
  const placeOf = (pattern) => {
    const within = textOf(best).search(pattern);
    return within >= 0 ? best.start + within : source.text.search(pattern);
  };
  return patterns.map(placeOf).filter((place) => place >= 0).sort((a, b) => a - b);
}

/** Quote a text around each place, from the start of its passage if that is near. */
function excerptAt(source, places) {
  const pieces = [];
  let shownUntil = -1;
  for (const place of places.length ? places : [0]) {
    if (place + LEAD_IN / 2 < shownUntil) continue;
    const passage = passageAt(source, place);
    const leadIn = source.text.slice(place - LEAD_IN, place).replace(/^\S*\s|^[\udc00-\udfff]/, "");
    const start = place - passage.start > 2 * LEAD_IN ? place - leadIn.length : passage.start;
    const line = source.text.slice(start, start + 10 * EXCERPT).replace(/\s+/g, " ").trim();
    pieces.push((start > 0 && !pieces.length ? "… " : "") + shortened(line, EXCERPT));
    shownUntil = start + EXCERPT;
  }
  return pieces.join("\n… ");
}

function plainButton(label, onClick) {
  const button = make("button.plain", label);
  button.addEventListener("click", onClick);
  return button;
}

/** Fill a result with one part of its whole text, in which the passages at some places are marked. */
function showPart(figure, source, places, pattern, part) {
  const numParts = Math.ceil(source.text.length / PART);
  const edge = (i) => i && i * PART + Math.max(source.text.slice(i * PART, i * PART + LEAD_IN).search(/\s/), 0);
  const [first, last] = [edge(part), edge(part + 1)];
  const shown = ({ start, stop }) => {
    const words = marked(source.text.slice(Math.max(start, first), Math.min(stop, last)), pattern);
    const matches = source.cuts.length > 0 && places.some((place) => start <= place && place < stop);
    return matches ? make("span.passage", words) : words;
  };
  const quote = Object.assign(figure.querySelector("blockquote"), { tabIndex: 0, className: "whole" });
  quote.replaceChildren();
  for (const passage of passagesOf(source)) {
    if (passage.start < last && passage.stop > first) fill(quote, shown(passage));
  }
  const turn = (label, to) =>
    to >= 0 && to < numParts && plainButton(label, () => showPart(figure, source, places, pattern, to));
  const turns = figure.querySelector(".turns");
  turns.replaceChildren();
  if (numParts > 1) {
    fill(turns, ` · part ${part + 1} of ${numParts} `, turn("previous part", part - 1), turn("next part", part + 1));
  }
  quote.scrollTop = 0;
  quote.focus({ preventScroll: true });
}

/** Show a short text as written, and a long one where it matches, with a button for all of it. */
function result(source, terms, topic) {
  const pattern = anyOf(terms) ?? topicPattern(topics[topic ?? source.topic]);
  const isShort = source.text.length <= SHORT && source.text.trim().split("\n").length <= MOST_LINES;
  const places = placesIn(source, terms.map((term) => anyOf([term])), topic);
  const text = isShort ? source.text.trim() : excerptAt(source, places);
  // A text without a main topic is captioned with the topic of the passage that is shown.
  const shownTopic = data.hasMainTopics || !places.length ? source.topic : passageAt(source, places[0]).topic;
  const figure = Object.assign(quotation({ ...source, topic: shownTopic, text }, pattern, true), { tabIndex: -1 });
  if (isShort && !source.cuts.length) return figure;
  const open = () => {
    showPart(figure, source, places, pattern, Math.floor((places[0] ?? 0) / PART));
    const quote = figure.querySelector("blockquote");
    const match = quote.querySelector(".passage") ?? (terms.length > 0 && quote.querySelector("mark"));
    if (match) quote.scrollTop = match.offsetTop - quote.clientHeight / 4;
  };
  const button = plainButton(source.isShortened ? "read on" : "whole text", open);
  const shortening = source.isShortened && " · the page holds only its beginning";
  fill(figure.querySelector("figcaption"), shortening, make("span.turns", " ", button));
  return figure;
}
