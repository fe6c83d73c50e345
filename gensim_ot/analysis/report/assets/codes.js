// The user's own codes: their shares, how well they were given, and what they leave out.

const orDash = (share) => (share === null ? "–" : percent(share));
const rangeIn = ({ low, high }) => (low === null ? "" : `${percent(low)} to ${percent(high)}`);

function codePairs(pairs, rows) {
  if (!pairs.length) return make("p", "No two codes clearly go together in the texts that were coded by hand.");
  const cells = ({ code, other, documents, share, otherwise }) =>
    [rows[code].code, make("bdi", rows[other].code), toTexts({ code: [code, other] }, number(documents)), percent(share), percent(otherwise)];
  return [
    figureTable("Codes that go together", ["Texts coded", "are also coded", "Texts", "Of those texts", "Of the others"], pairs.map(cells)),
    make("p.quiet", "These figures are counted, and not corrected. A pair is listed only if the texts that were coded by hand show it too."),
  ];
}

function showCodes() {
  if (!data.codes) return removeSection("codes");
  const { rows, labelled, uncoded, uncovered, pairs, groups, periods } = data.codes;
  const ranked = rows.map((row, place) => ({ ...row, place })).sort((a, b) => (b.share ?? b.counted) - (a.share ?? a.counted));
  const isCorrected = rows[0].share !== null;
  byId("codes-intro").append(
    `${counted(labelled, "text")} came with ${pairs ? "codes" : "a code"}, and a program coded the rest. `,
    pairs ? "A text can have several codes, or none, so the shares need not add up to 100%. " : "",
    !isCorrected ? "It makes mistakes, so its counts are biased. Check a random sample of its codes to correct them."
      : rows[0].checked ? `A random ${number(rows[0].checked)} of those were checked, and the shares are corrected for the mistakes found. ` +
        "Precision is how often a code was right when given; recall is how often it was given when right." : "",
  );
  const headings = ["Code", "Texts", "Counted", ...(isCorrected ? ["Corrected", "Likely range", "Precision", "Recall"] : [])];
  const cells = (row) => [row.code, toTexts({ code: row.place }, number(row.documents)), percent(row.counted), orDash(row.share), rangeIn(row), orDash(row.precision), orDash(row.recall)];
  const quotes = data.codes.examples.map((own) => own.map(asDocument));
  const cards = ranked.map((row) => make("article.card", make("h3", make("bdi", row.code)), quotes[row.place]?.map((own) => quotation(own, null))));
  const line = (row) => [make("bdi", row.code), `: ${percent(row.share ?? row.counted)}`, isCorrected ? ` (${rangeIn(row)})` : ", as counted"];
  summarise("By code", "codes", ranked.map(line), 4);
  fill(
    byId("codes"),
    figureTable("All texts", headings, ranked.map((row) => cells(row).slice(0, headings.length))),
    uncoded > 0 && make("p", `${counted(uncoded, "text")} got no code.`),
    uncovered.length > 0 && make("p", "No code covers these topics: ", joined(uncovered.map((topic) => topicLink(topics[topic])), " · ")),
    pairs && codePairs(pairs, rows),
    groups.map((own, place) => codesBy(make("bdi", `By ${data.columns[place].title || "group"}`), own, ranked)),
    codesBy("Over time", periods, ranked),
    quotes.length > 0 && make("details.rest", make("summary", "Examples of each code"), make("div.cards", cards)),
  );
}
