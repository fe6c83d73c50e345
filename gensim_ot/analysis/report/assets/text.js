// The findings, and the elements that show them. Users' text enters the page only as text nodes.
"use strict";

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("findings").textContent);
const topics = data.topics;
const bySize = [...topics].sort((a, b) => b.share - a.share);

/** Make an element from a name such as "p.quiet", and elements or strings to put in it. */
function make(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  return fill(element, children);
}

function fill(element, ...children) {
  element.append(...children.flat(Infinity).filter(Boolean));
  return element;
}

function styled(element, properties) {
  for (const [name, value] of Object.entries(properties)) element.style.setProperty(name, value);
  return element;
}

const number = (count) => count.toLocaleString("en");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const plainNumber = (value, digits) => value.toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits });
const joined = (parts, separator) => parts.filter(Boolean).map((part, i) => [i ? separator : "", part]);
const link = (hash, ...children) => Object.assign(make("a", children), { href: hash });
const topicLink = (topic) => link(`#topic-${topic.number}`, make("bdi.name", topic.name));

/** A share of under a thousand texts has no decimal, unless it is within 1% of none or of all. */
function percent(share, base = data.counts.used) {
  const fromAnEnd = Math.min(share, 1 - share);
  const hasDecimal = base >= 1000 || (base > 100 && fromAnEnd > 0 && fromAnEnd < 0.01);
  const step = hasDecimal ? 0.1 : 1;
  if (fromAnEnd > 0 && 100 * fromAnEnd < step / 2) return share < 0.5 ? `<${step}%` : `>${100 - step}%`;
  return `${plainNumber(100 * share, hasDecimal ? 1 : 0)}%`;
}

/** Lead from a figure to the texts behind it. */
const toTexts = (filters, ...children) => (data.hasTexts ? link(`#texts?${new URLSearchParams(filters)}`, children) : children);

/** Return the first few elements, and the rest behind a line that opens. */
function firstFew(elements, count, noun, container = "div") {
  const rest = elements.slice(count);
  if (rest.length < 2) return elements;
  return [...elements.slice(0, count), make("details.rest", make("summary", counted(rest.length, `more ${noun}`)), make(container, rest))];
}

/** Put a section's first findings on the opening page, under what they rest on. */
function summarise(title, section, lines, shown, otherwise, basis) {
  const rest = lines.length - shown;
  const list = lines.length ? make("ul", lines.slice(0, shown).map((line) => make("li", line))) : make("p", otherwise);
  const more = rest > 0 && make("p.quiet", link(`#${section}`, `and ${rest} more`));
  byId("summary").append(make("article.card", make("h2", title), basis && make("p.basis", basis), list, more));
}

function removeSection(id) {
  byId(id).remove();
  document.querySelector(`nav a[href="#${id}"]`).remove();
}
