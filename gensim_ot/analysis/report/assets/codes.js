// The user's own codes: their shares, how well they were given, and what they leave out.

function codePairs(pairs, rows) {
  if (!pairs.length) return make("p", "No two codes clearly go together in the texts that were coded by hand.");
  const cells = ({ code, other, documents, all, share, otherwise }) => [
    rows[code].code,
    make("bdi", rows[other].code),
    toTexts({ code: [code, other] }, `${percent(share, all)} (${number(documents)} of ${number(all)})`),
    percent(otherwise, data.codes.all - all),
  ];
  return [
    figureTable("Codes that go together", ["Texts coded", "Are also coded", "How often", "Other texts"], pairs.map(cells)),
    make("p.quiet", "These figures are counted, and not corrected. " +
      "A pair is listed only if the texts that were coded by hand show it too."),
  ];
}

/** Say who gave the codes, and how far anyone has checked them. */
function codesBasis() {
  const { rows, all, labelled, checked, skipped, pairs } = data.codes;
  const total = (key) => rows.reduce((sum, row) => sum + row[key], 0);
  const outOfAll = (key) => `${number(total("right"))} of the ${number(total(key))}`;
  const texts = counted(all, "text") + (all > data.counts.used ? " (also those with no topic)" : "");
  if (labelled === all) return `All ${texts} were coded by hand.`;
  const source = labelled
    ? `Of ${texts}, ${number(labelled)} have codes given by hand, and a program coded the rest. `
    : `A program guessed the codes of ${texts} from a codebook alone. `;
  if (rows[0].share === null) {
    return `${source}${checked ? `Only ${number(checked)} were` : "None were"} checked at random, so these counts may be far off.`;
  }
  const accuracy = pairs
    ? `${outOfAll("given")} codes that it gave were right, and it found ${outOfAll("due")} that applied`
    : `it was right for ${number(total("right"))} (${percent(total("right") / checked, checked)})`;
  const corrected = `In a random check of ${number(checked)}, ${accuracy}. The shares are corrected for that, with 95% ranges.`;
  if (!skipped) return source + corrected;
  const gaps = `${counted(skipped, "more text")} drawn for the check stayed unchecked.`;
  return `${source}${corrected} ${gaps} If those are the hard ones, the shares are biased.`;
}

function showCodes() {
  if (!data.codes) return removeSection("codes");
  const { rows, all, labelled, checked, uncoded, uncovered, pairs, groups, periods } = data.codes;
  const ranked = rows.map((row, place) => ({ ...row, place })).sort((a, b) => (b.share ?? b.counted) - (a.share ?? a.counted));
  const isCorrected = rows[0].share !== null && labelled < all;
  const basis = codesBasis() + (pairs ? " A text can have several codes, or none, so the shares need not add up to 100%." : "");
  const caution = (row) => row.isUnreliable && [" ", make("span.badge.shaky", "unreliably coded")];
  const count = (row) => toTexts({ code: row.place }, `${percent(row.counted, all)}, ${counted(row.documents, "text")}`);
  const range = (row) => `${percent(row.low, checked)} to ${percent(row.high, checked)}`;
  const outOfChecked = (row, key) => (row[key] ? `${number(row.right)} of ${number(row[key])}` : "–");

  const headings = isCorrected
    ? ["Code", "Share", "95% range", "As coded", "Right where given", "Found where it applies"]
    : ["Code", "As coded"];
  const cells = (row) => {
    const name = [make("bdi", row.code), caution(row)];
    if (!isCorrected) return [name, count(row)];
    const share = make("b", percent(row.share, checked));
    return [name, share, range(row), count(row), outOfChecked(row, "given"), outOfChecked(row, "due")];
  };
  const quotes = data.codes.examples.map((own) => own.map(asDocument));
  const card = (row) => make("article.card", make("h3", make("bdi", row.code)), quotes[row.place]?.map((own) => quotation(own, null)));
  const figure = (row) => (isCorrected ? `about ${percent(row.share, checked)} (${range(row)})` : count(row));
  summarise("By code", "codes", ranked.map((row) => [make("bdi", row.code), ": ", figure(row), caution(row)]), 4, "", basis);
  byId("codes-intro").append(basis);
  fill(
    byId("codes"),
    figureTable("All texts", headings, ranked.map(cells)),
    isCorrected && make("p.quiet", "Quote the share, and not the count as coded, which has the program’s mistakes in it. " +
      "“Unreliably coded” means mostly wrong where given, or mostly missed. " +
      "The check corrects such a code’s share, but not its list of texts."),
    uncoded > 0 && make("p", `${counted(uncoded, "text")} got no code.`),
    uncovered.length > 0 && make("p", "No code covers these topics: ", joined(uncovered.map((topic) => topicLink(topics[topic])), " · ")),
    pairs && codePairs(pairs, rows),
    groups.map((own, place) => codesBy(make("bdi", `By ${data.columns[place].title || "group"}`), own, ranked)),
    codesBy("Over time", periods, ranked),
    quotes.length > 0 && make("details.rest", make("summary", "Examples of each code"), make("div.cards", ranked.map(card))),
  );
}
