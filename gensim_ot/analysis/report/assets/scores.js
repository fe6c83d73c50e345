// The topics whose texts score lower or higher than a typical topic's.

const UNFOLDED_SCORES = 12;

/** Return a function that writes scores about as finely as the usual topic's is known. */
function scoreFormat() {
  const widths = data.scores.filter((row) => !row.reason).map((row) => row.gap_high - row.gap_low).sort((a, b) => a - b);
  const steps = [widths[widths.length >> 1] / 3, Math.abs(data.scores[0].overall) / 10].filter((step) => step > 0);
  const digits = Math.min(Math.max(...steps.map((step) => -Math.floor(Math.log10(step))), 0), 6);
  return (value) => plainNumber(value, digits).replace("-", "−");
}

function showScores() {
  if (!data.scores) return removeSection("scores");
  const name = () => make("bdi", data.scoreName);
  const { overall, typical } = data.scores[0];
  const { used, scored } = data.counts;
  const plain = scoreFormat();
  const signOf = (value) => (plain(Math.abs(value)) === plain(0) ? "" : value < 0 ? "−" : "+");
  const signed = (value) => signOf(value) + plain(Math.abs(value));
  const ofAll = `Only ${number(scored)} of the ${counted(used, "text")} have a value for `;
  const basis = () => scored < used && [ofAll, name(), ". These figures are of those alone."];
  const toScored = (row, label) => toTexts({ topic: row.topic, scored: row.gap > 0 ? "highest" : "lowest" }, label);
  const textsOf = (row) => toScored(row, data.hasMainTopics ? counted(row.documents, "text") : "texts");
  const sentence = (row) => [
    [topicLink(topics[row.topic]), ": its ", textsOf(row), scored < used && " with a value", ` average ${plain(row.mean)}, `],
    `which is ${plain(Math.abs(row.gap))} ${row.gap < 0 ? "below" : "above"} a typical topic’s.`,
  ];
  const quotes = data.scored.map(asDocument);
  const quotesOf = (row) => quotes.filter((own) => own.topic === row.topic).map((own) => quotation(own));
  const card = (row) => make("article.card", make("p", sentence(row)), quotesOf(row));
  const down = data.scores.filter((row) => row.isClear && row.gap < 0);
  const up = data.scores.filter((row) => row.isClear && row.gap > 0).reverse();
  const line = (row) => [
    topicLink(topics[row.topic]),
    textsOf(row),
    row.mean === null ? "–" : plain(row.mean),
    row.reason ? "not compared" : row.isClear ? make("b", signed(row.gap)) : signed(row.gap),
    row.reason ? "too few texts" : `${signed(row.gap_low)} to ${signed(row.gap_high)}`,
  ];
  const table = (rows) => rows.length > 0 && figureTable("", ["Topic", "Of", "Average", "Gap", "95% range"], rows.map(line));
  const isListed = (row) => row.isClear || data.scores.length <= UNFOLDED_SCORES;
  const rest = data.scores.filter((row) => !isListed(row));
  const restTitle = `${counted(rest.length, "topic")} with no clear gap, or too few texts`;
  fill(byId("scores").querySelector("h2"), "What goes with high or low ", name(), "?");
  fill(
    byId("scores"),
    basis() && make("p.basis", basis()),
    make(
      "p.intro",
      `The average is ${plain(overall)}. `,
      typical !== null && `That of a typical topic is ${plain(typical)}, and a topic’s gap is its distance from that. `,
      "Gaps in bold are more than chance could explain, but prove no cause. The topics that lower the average most come first.",
    ),
    make("div.cards.pairs", firstFew([...down, ...up].map(card), 4, "topic", "div.cards.pairs")),
    table(data.scores.filter(isListed)),
    rest.length > 0 && make("details.rest", make("summary", restTitle), table(rest)),
  );
  const numUntested = data.scores.filter((row) => row.reason).length;
  const untested = numUntested ? ` ${number(numUntested)} of the ${number(data.scores.length)} have too few texts to tell.` : "";
  const none = `No topic is clearly lower or higher than the others.${untested}`;
  summarise(["Average ", name(), `: ${plain(overall)}`], "scores", [...down, ...up].map(sentence), 3, none, basis());
}
