// How the report was made, and what it left out.

function showMethod() {
  const { all, used, blank, nonAnswers, undated, oddDates } = data.counts;
  const ungrouped = (column) => used - column.all.reduce((total, count) => total + count, 0);
  const rows = [
    ["Texts given", all],
    ["Left out: empty", blank],
    nonAnswers > 0 && ["Left out: only declined to answer", nonAnswers],
    [`Left out: ${data.hasTexts ? "" : "empty, or "}no word that the topics know`, all - used - blank - nonAnswers],
    ["Texts in this report", used],
    undated > 0 && ["Of those, without a date", undated],
    oddDates > 0 && ["Of those, dated far from all the rest, and so taken as undated", oddDates],
    ...data.columns.map((column) => ungrouped(column) > 0 && [`Of those, without a ${column.title || "group"}`, ungrouped(column)]),
  ];
  fill(byId("counts").tBodies[0], rows.filter(Boolean).map(([name, count]) => make("tr", make("th", name), make("td", number(count)))));
  const compares = data.periods || data.columns.length > 0 || data.scores;
  const notes = [
    ...data.notes,
    `A program found the topics: ${data.model}, of gensim-ot. Unless someone renamed a topic, ` +
      "a program named it too. Read a topic’s examples before you rely on it.",
    data.areCut && "Long texts were read in passages. A text’s topics are those of its passages, weighted by their length.",
    data.shaky && data.hasThemes && "The topics were found again several times, each from four fifths of the texts. " +
      (data.shaky.length ? "Those that did not come back well are marked as shaky." : "All of them came back."),
    compares && "A range, or the thin line on a bar, is a 95% confidence interval. It allows for the luck of which " +
      "texts were collected, but not for mistakes in the topics. " + (data.sharesDates
      ? "Texts of one date are much alike here, as the paragraphs of a speech are, so ranges and tests treat them as related."
      : "It takes the texts as unrelated, and is too narrow if many have one source."),
    compares && "The tests allow for their own number. Where nothing differs, a section has a finding in at most one " +
      "report of twenty. A small difference can go unnoticed.",
    data.periods && "A hollow bar has too few texts or dates to have a range, and a gap has no texts.",
    data.hasTexts && held.length < data.search.texts && `All figures count every text, but the page has room for only a random ${number(held.length)}.`,
  ];
  fill(byId("notes"), notes.filter(Boolean).map((note) => make("li", note)));
}
