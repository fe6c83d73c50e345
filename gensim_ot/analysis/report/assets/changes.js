// Spikes, dips, steps, trends and new themes; and a chosen period against what came before.

const CHARTED_CHANGES = 6;

function verbOf({ change, before, after, all_before, all_after }) {
  const way = after > before ? "rose" : "fell";
  const spike = 2 * all_after > all_before ? "was high" : "spiked";
  return { spike, dip: "dipped", trend: `${way} steadily`, "new theme": "is new" }[change] ?? way;
}

const between = (first, last) => (first === last ? `in ${first}` : `from ${first} to ${last}`);

/** Show one side of a change, "before" or "after", with any count that its share was worked out from. */
function sideOf(row, side, dates) {
  const share = percent(row[side], Math.min(row.all_before, row.all_after));
  const count = outOfTexts({ count: row[`documents_${side}`], all: row[`all_${side}`] });
  return toTexts({ topic: row.topic, ...dates }, data.hasMainTopics ? `${share} (${count})` : share);
}

/** Say which dates each of the two figures is of. */
function changeSentence(row) {
  const [start, end, until, from] = row.when;
  const opening = [topicLink(topics[row.topic]), ` ${verbOf(row)}`];
  if (row.after_from) {
    const before = sideOf(row, "before", { to: row.before_until });
    const after = sideOf(row, "after", { from: row.after_from });
    return [opening, ": ", before, ` ${between(start, until)}, and `, after, ` ${between(from, end)}.`];
  }
  const during = sideOf(row, "after", { from: row.start, to: row.end });
  if (["spike", "dip"].includes(row.change)) {
    const otherwise = sideOf(row, "before", { outside: [row.start, row.end] });
    return [opening, ` ${between(start, end)}: `, during, ", against ", otherwise, " at other times."];
  }
  const before = sideOf(row, "before", { before: row.start });
  return [opening, ` ${row.change === "step" ? "around" : "since"} ${start}: `, during, " from then on, against ", before, " before."];
}

const quotationsOf = (row) => row.examples.map((own) => quotation(asDocument(own)));
const changeCard = (row) => make("article.card.change", make("p", changeSentence(row)), trend(topics[row.topic], row), quotationsOf(row));

/** Say how many texts the comparisons over time rest on, if those are not all. */
function datedTexts() {
  const { used, undated, oddDates } = data.counts;
  return undated + oddDates > 0 && `Only ${number(used - undated - oddDates)} of the ${counted(used, "text")} have a usable date. `;
}

function sinceSection() {
  const title = `Since ${data.sinceLabel}`;
  const { all_before: numBefore, all_after: numSince } = data.since[0];
  const none = `No topic is clearly up or down, in ${counted(numSince, "text")} against ${number(numBefore)} before.`;
  const words = (row) => row.new_words.length > 0 && make("bdi", row.new_words.join(", ").replaceAll("_", " "));
  const isEarlierSpike = (own, row) => own.topic === row.topic && own.change === "spike" && own.start < row.start;
  const hadSpiked = (row) => row.change === "down" && data.changes.some((own) => isEarlierSpike(own, row));
  const way = (row) => row.change + (hadSpiked(row) ? " after an earlier high" : "");
  const before = (row) => sideOf(row, "before", { before: row.start });
  const after = (row) => sideOf(row, "after", { from: row.start, to: row.end });
  const line = (row) => [topicLink(topics[row.topic]), before(row), after(row), way(row), words(row)];
  const table = (rows) => figureTable("", ["Topic", "Before", "Since", "Change", "New words in it"], rows.map(line));
  const clear = data.since.filter((row) => row.change !== "unclear" || words(row));
  const rest = data.since.filter((row) => !clear.includes(row));
  const sentence = (row) => [
    topicLink(topics[row.topic]),
    joined([
      row.change !== "unclear" && [` is ${way(row)}: `, after(row), " since, against ", before(row), " before"],
      words(row) && [" has new words: ", words(row)],
    ], ", and"),
    ".",
  ];
  const quoted = clear.filter((row) => row.examples.length).map((row) => make("article.card", make("p", sentence(row)), quotationsOf(row)));
  summarise(title, "changes", clear.map(sentence), 3, none, datedTexts());
  return make(
    "div.since",
    make("h3", title),
    clear.length ? table(clear) : make("p", none),
    quoted.length > 0 && make("div.cards.pairs", firstFew(quoted, 2, "topic", "div.cards.pairs")),
    rest.length > 0 && make("details.rest", make("summary", `${counted(rest.length, "topic")} with no clear change`), table(rest)),
    make("h3", "Over the whole time"),
  );
}

function showChanges() {
  if (!data.changes) return removeSection("changes");
  const none = "Every topic was tested, and none has changed by more than chance could explain.";
  const some = "Every topic was tested. These changed by more than chance could explain, the clearest first.";
  fill(
    byId("changes"),
    datedTexts() && make("p.basis", datedTexts()),
    data.since && sinceSection(),
    make("p.intro", data.changes.length ? some : none),
    make("div.cards.pairs", firstFew(data.changes.map(changeCard), CHARTED_CHANGES, "change", "div.cards.pairs")),
  );
  summarise("What changed", "changes", data.changes.map(changeSentence), 3, none, datedTexts());
}
