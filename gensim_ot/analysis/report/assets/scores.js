// The topics whose texts score lower or higher than a typical topic's.

/** Return a function that writes numbers of up to this size with two digits. */
function formatFor(values) {
  const largest = Math.max(...values.map(Math.abs), 1e-6);
  const digits = Math.min(Math.max(1 - Math.floor(Math.log10(largest)), 0), 4);
  return (value) => value.toLocaleString("en", { maximumFractionDigits: digits, minimumFractionDigits: digits });
}

function showScores() {
  if (!data.scores) return removeSection("scores");
  const name = () => make("bdi", data.scoreName);
  const { overall, typical } = data.scores[0];
  const plain = formatFor(data.scores.map((row) => row.gap ?? 0).filter(Boolean).concat(typical === null ? [overall] : []));
  const finer = formatFor(data.scores.map((row) => row.pull ?? 0));
  const signed = (value, format = plain) => (value < 0 ? "−" : "+") + format(Math.abs(value));
  const sentence = (row) => [
    topicLink(topics[row.topic]),
    `: its texts average ${plain(row.mean)}, which is ${plain(Math.abs(row.gap))} ${row.gap < 0 ? "below" : "above"} a typical topic’s.`,
  ];
  const quotes = data.scored.map(asDocument);
  const card = (row) => make("article.card", make("p", sentence(row)), quotes.filter((own) => own.topic === row.topic).map((own) => quotation(own)));
  const down = data.scores.filter((row) => row.isClear && row.gap < 0);
  const up = data.scores.filter((row) => row.isClear && row.gap > 0).reverse();
  const line = (row) => [
    topicLink(topics[row.topic]),
    toTexts({ topic: row.topic, scored: row.gap > 0 ? "highest" : "lowest" }, number(row.documents)),
    row.mean === null ? "–" : plain(row.mean),
    row.reason ? "not compared" : row.isClear ? make("b", signed(row.gap)) : signed(row.gap),
    row.reason ? "too few texts" : `${signed(row.gap_low)} to ${signed(row.gap_high)}`,
    row.reason ? "–" : signed(row.pull, finer),
  ];
  fill(byId("scores").querySelector("h2"), "What moves ", name(), "?");
  fill(
    byId("scores"),
    make("p.intro", `All texts average ${plain(overall)}. `,
      typical !== null && `Those of a typical topic average ${plain(typical)}, and a topic’s gap is its distance from that. `,
      "Gaps in bold are more than chance could explain. A topic’s pull is how far its texts move the average of all. Neither proves a cause."),
    figureTable("", ["Topic", "Texts", "Their average", "Gap", "Likely range", "Pull"], data.scores.map(line)),
    make("div.cards.pairs", firstFew([...down, ...up].map(card), 4, "topic", "div.cards.pairs")),
  );
  summarise(["Average ", name(), `: ${plain(overall)}`], "scores", [...down, ...up].map(sentence), 3, "No topic is clearly lower or higher than the others.");
}
