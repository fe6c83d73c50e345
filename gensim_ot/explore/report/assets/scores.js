// The topics that pull a rating down or up.

function showScores() {
  if (!data.scores) return removeSection("scores");
  const name = () => make("bdi", data.scoreName);
  const largest = Math.max(...data.scores.map((row) => Math.abs(row.pull)), 1e-6);
  const digits = Math.min(Math.max(1 - Math.floor(Math.log10(largest)), 0), 4);
  const plain = (value) => value.toLocaleString("en", { maximumFractionDigits: digits, minimumFractionDigits: digits });
  const signed = (value) => (value < 0 ? "−" : "+") + plain(Math.abs(value));
  const sentence = (row) => [topicLink(topics[row.topic]), ` pulls it ${row.pull < 0 ? "down" : "up"} by ${plain(Math.abs(row.pull))}: its texts average ${plain(row.mean)}.`];
  const quotes = data.scored.map(asDocument);
  const card = (row) => make("article.card", make("p", sentence(row)), quotes.filter((own) => own.topic === row.topic).map((own) => quotation(own)));
  const down = data.scores.filter((row) => row.isClear && row.pull < 0);
  const up = data.scores.filter((row) => row.isClear && row.pull > 0).reverse();
  const line = (row) => [
    topicLink(topics[row.topic]),
    toTexts({ topic: row.topic, scored: row.pull > 0 ? "highest" : "lowest" }, number(row.documents)),
    row.mean === null ? "–" : plain(row.mean),
    row.reason ? "not compared" : row.isClear ? make("b", signed(row.pull)) : signed(row.pull),
    row.reason ? "too few texts" : `${signed(row.low)} to ${signed(row.high)}`,
  ];
  const overall = plain(data.scores[0].overall);
  fill(byId("scores").querySelector("h2"), "What moves the ", name(), "?");
  fill(
    byId("scores"),
    make("p.intro", `The average is ${overall}. A topic’s pull is how far that is from what it would be without the topic’s texts. `,
      "Those in bold are more than chance could explain. A pull does not prove a cause."),
    figureTable("", ["Topic", "Texts", "Their average", "Pull", "Likely range"], data.scores.map(line)),
    make("div.cards.pairs", firstFew([...down, ...up].map(card), 4, "topic", "div.cards.pairs")),
  );
  summarise(["The ", name(), ` averages ${overall}`], "scores", [...down, ...up].map(sentence), 3, "No topic clearly pulls it down or up.");
}
