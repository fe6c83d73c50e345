// Users' texts as the page quotes them, with the words that matter marked.

/** Name a citation's fields. If a text was cut, `cuts` has each passage's topic and length. */
const asDocument = ([citation, topic, day, groups, score, codes, isOdd, isShortened, cuts, text]) =>
  ({ citation, topic, day, groups, score, codes, isOdd, isShortened, cuts, text });

const UNSPACED = "[\\p{sc=Han}\\p{scx=Hiragana}\\p{scx=Katakana}\\p{sc=Hangul}\\p{sc=Thai}\\p{sc=Lao}\\p{sc=Khmer}\\p{sc=Myanmar}]";
const LETTER = `(?!${UNSPACED})[\\p{L}\\p{N}\\p{M}]`;
const isLetter = (character) => new RegExp(LETTER, "u").test(character);
const HYPHEN_IN_WORD = new RegExp(`(?<=${LETTER})[_‐‑-](?=${LETTER})`, "gu");

/** Match words in a row, and no part of a word, unless its script has no spaces to tell by. */
function phrase(text, ending = "") {
  const letters = [...text];
  const gap = letters.some(isLetter) ? "[\\s_‐‑-]+" : "\\s*";
  const escaped = text.replace(HYPHEN_IN_WORD, " ").replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
  const body = escaped.replace(/['’‘`´]/g, "['’‘`´]").replace(/\s+/g, gap);
  const start = isLetter(letters[0]) ? `(?<!${LETTER})` : "";
  const end = isLetter(letters.at(-1)) ? `${ending}(?!${LETTER})` : "";
  return start + body + end;
}

const anyOf = (patterns) => (patterns.length ? new RegExp(`(${patterns.join("|")})`, "iu") : null);

/** A topic's word may be a lemma, so it may take a short ending. */
function topicPattern(topic) {
  const words = () => [...topic.words, ...data.columns.flatMap((column) => column.words?.[topic.number].flat() ?? [])];
  const longestFirst = () => words().filter(Boolean).sort((a, b) => b.length - a.length);
  return topic && (topic.pattern ??= anyOf(longestFirst().map((word) => phrase(word, word.length > 3 ? "(?:e?s|e?d|ing)?" : "s?"))));
}

function shortened(text, longest) {
  const letters = [...text.slice(0, 2 * longest + 2)];
  if (letters.length <= longest) return text;
  return `${letters.slice(0, longest - 1).join("").replace(/ \S{0,15}$/u, "")}…`;
}

const marked = (text, pattern) => (pattern ? text.split(pattern).map((part, i) => (i % 2 ? make("mark", part) : part)) : [text]);

const codedAs = (codes, separator) =>
  make("span", "coded as ", joined(codes.map((code) => make("bdi", data.codes?.rows[code]?.code)), separator));

/** Show a text, and under it where it is from. */
function quotation(source, pattern = topicPattern(topics[source.topic]), withTopic = false) {
  const facts = [
    withTopic && (source.topic < 0 ? "no topic" : topicLink(topics[source.topic])),
    source.score !== null && make("bdi", `${data.scoreName} ${number(source.score)}`),
    data.days?.[source.day]?.[1],
    ...source.groups.map((group, place) => group >= 0 && make("bdi", data.columns[place].labels[group])),
    source.codes.length > 0 && codedAs(source.codes, ", "),
    make("bdi", source.citation),
  ];
  const text = Object.assign(make("blockquote", marked(source.text, pattern)), { dir: "auto" });
  return make("figure.quotation", text, make("figcaption", joined(facts, " · ")));
}
