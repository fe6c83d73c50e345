// Spikes, dips, steps, trends and new themes; and a chosen period against what came before.

const CHARTED_CHANGES = 6;

function verbOf({ change, before, after, all_before, all_after }) {
  const way = after > before ? "rose" : "fell";
  const spike = 2 * all_after > all_before ? "was high" : "spiked";
  return { spike, dip: "dipped", trend: `${way} steadily`, "new theme": "is new" }[change] ?? way;
}

function changeSentence(row) {
  const [start, end, until, from] = row.when;
  const [before, after] = [percent(row.before), percent(row.after)];
  const passing = `${start === end ? `in ${start}` : `from ${start} to ${end}`}, to ${after} of the texts, against ${before} at other times`;
  const rest = {
    spike: passing,
    dip: passing,
    step: `around ${start}, from ${before} of the texts to ${after}`,
    "new theme": `since ${start}, with ${after} of the texts`,
  }[row.change] ?? `from ${before} of the texts up to ${until}, to ${after} from ${from} on`;
  return [topicLink(topics[row.topic]), ` ${verbOf(row)} ${rest}.`];
}

function changeCard(row) {
  const after = outOf(row.documents_after, row.all_after);
  const before = outOf(row.documents_before, row.all_before);
  const counts = row.after_from
    ? [`It was the main topic of ${before} texts up to ${row.when[2]}, and of ${after} from ${row.when[3]} on. `, toTexts({ topic: row.topic }, data.hasTexts && "Read them")]
    : ["It was the main topic of ", toTexts({ topic: row.topic, from: row.start, to: row.end }, after), ` texts then, and ${before} ${["spike", "dip"].includes(row.change) ? "at other times" : "before"}.`];
  return make("article.card.change", make("p", changeSentence(row)), trend(topics[row.topic], row), make("p.quiet", counts));
}

function sinceSection() {
  const title = `Since ${data.since[0].when[0]}`;
  const words = (row) => row.new_words.length > 0 && make("bdi", row.new_words.join(", ").replaceAll("_", " "));
  const hadSpiked = (row) => row.change === "down" && data.changes.some((own) => own.topic === row.topic && own.change === "spike" && own.start < row.start);
  const way = (row) => row.change + (hadSpiked(row) ? " after an earlier high" : "");
  const side = (row, name, filters) => [percent(row[name]), make("div.quiet", toTexts({ topic: row.topic, ...filters }, counted(row[`documents_${name}`], "text")))];
  const line = (row) => [topicLink(topics[row.topic]), side(row, "before", { before: row.start }), side(row, "after", { from: row.start }), way(row), words(row)];
  const table = (rows) => figureTable("", ["Topic", "Before", "Since", "Change", "New words in it"], rows.map(line));
  const clear = data.since.filter((row) => row.change !== "unclear" || words(row));
  const rest = data.since.filter((row) => !clear.includes(row));
  const sentence = (row) => [
    topicLink(topics[row.topic]),
    joined([row.change !== "unclear" && ` is ${way(row)}, from ${percent(row.before)} to ${percent(row.after)}`, words(row) && [" has new words: ", words(row)]], ", and"),
    ".",
  ];
  summarise(title, "changes", clear.map(sentence), 3, "No topic is clearly up or down.");
  return make(
    "div.since",
    make("h3", title),
    clear.length ? table(clear) : make("p", "No topic is clearly up or down, and none has new words."),
    rest.length > 0 && make("details.rest", make("summary", `${counted(rest.length, "topic")} with no clear change`), table(rest)),
    make("h3", "Over the whole time"),
  );
}

function showChanges() {
  if (!data.changes) return removeSection("changes");
  const none = "Every topic was tested, and none has changed by more than chance could explain.";
  fill(
    byId("changes"),
    data.since && sinceSection(),
    make("p.intro", data.changes.length ? "Every topic was tested. These changed by more than chance could explain, the clearest first." : none),
    make("div.cards.pairs", firstFew(data.changes.map(changeCard), CHARTED_CHANGES, "change", "div.cards.pairs")),
  );
  summarise("What changed", "changes", data.changes.map(changeSentence), 3, none);
}
