// The findings, and the elements that show them. Users' text enters the page only as text nodes.
"use strict";

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("findings").textContent);
const topics = data.topics;
const bySize = [...topics].sort((a, b) => b.share - a.share);
const asDocument = ([citation, topic, date, group, text]) => ({ citation, topic, date, group, text });
const examples = data.examples.map(asDocument);

/** Make an element from a name such as "p.quiet", and elements or strings to put in it. */
function make(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  element.append(...children.flat().filter(Boolean));
  return element;
}

function styled(element, properties) {
  for (const [name, value] of Object.entries(properties)) element.style.setProperty(name, value);
  return element;
}

const sum = (values) => values.reduce((total, value) => total + value, 0);
const number = (count) => count.toLocaleString("en");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const percent = (share) => `${(100 * share).toFixed(1)}%`;

const COLOURS = [
  "#2a6fb0", "#d0691c", "#23876b", "#b5447c", "#7459b8",
  "#a08209", "#1a8ca3", "#c4433c", "#66842a", "#6b7280",
];
const topicsOf = (branch) => branch.topics ?? [branch];
data.tree.forEach((branch, place) => {
  for (const topic of topicsOf(branch)) topics[topic].colour = COLOURS[place % COLOURS.length];
});

const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]/u;
const literal = (text) => text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");

/** Match whole words. A word may be a lemma, so a longer one may take a short ending. */
function wordPattern(words) {
  const patterns = words.filter(Boolean).sort((a, b) => b.length - a.length).map((word) => {
    if (UNSPACED.test(word)) return literal(word).replaceAll(" ", " ?");
    const ending = word.length > 3 ? "(?:e?s|e?d|ing)?" : "s?";
    const letter = "[\\p{L}\\p{N}\\p{M}]";
    return `(?<!${letter})${literal(word).replaceAll(" ", "[\\s_-]+")}${ending}(?!${letter})`;
  });
  return patterns.length ? new RegExp(`(${patterns.join("|")})`, "iu") : null;
}

const groupWords = (topic) => data.groups?.words?.[topic.number] ?? [];
const topicPattern = (topic) => (topic.pattern ??= wordPattern([...topic.words, ...groupWords(topic).flat()]));

function shortened(text, longest) {
  const letters = [...text];
  if (letters.length <= longest) return text;
  return `${letters.slice(0, longest - 1).join("").replace(/ \S{0,15}$/u, "")}…`;
}

function marked(text, pattern) {
  return pattern ? text.split(pattern).map((part, i) => (i % 2 ? make("mark", part) : part)) : [text];
}

function topicLink(topic) {
  const link = make("a.topic-link", make("bdi", topic.name));
  link.href = `#topic-${topic.number}`;
  return styled(link, { "--colour": topic.colour });
}

/** Show a text, and under it where it is from. */
function quotation(source, pattern, withTopic = false) {
  const text = make("blockquote", marked(source.text, pattern));
  text.dir = "auto";
  const facts = [
    withTopic && topicLink(topics[source.topic]),
    source.date,
    source.group && make("bdi", source.group),
    make("bdi", source.citation),
  ].filter(Boolean);
  const caption = make("figcaption", facts.flatMap((fact, i) => (i ? [" · ", fact] : [fact])));
  return make("figure.quotation", source.text && text, caption);
}

const examplesOf = (topic) => examples.filter((example) => example.topic === topic.number);

/** Return the first few elements, and the rest behind a line that opens. */
function firstFew(elements, count, describe, container = "div") {
  const rest = elements.slice(count);
  const fold = make("details.rest", make("summary", describe(rest.length)), make(container, rest));
  return rest.length > 1 ? [...elements.slice(0, count), fold] : elements;
}

function removeSection(id) {
  byId(id).remove();
  document.querySelector(`nav a[href="#${id}"]`).remove();
}
