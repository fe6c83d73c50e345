// How the report was made, and what it left out.

function showMethod() {
  const { all, used, blank, passages } = data.counts;
  const lacking = (comparison) => (comparison ? used - sum(comparison.texts) : 0);
  const rows = [
    ["Texts given", all],
    ["Left out: empty", blank],
    [`Left out: ${data.hasTexts ? "" : "empty, or "}no word that the topics know`, all - used - blank],
    ["Texts in this report", used],
    lacking(data.periods) > 0 && ["Of those, without a date", lacking(data.periods)],
    lacking(data.groups) > 0 && ["Of those, without a group", lacking(data.groups)],
  ];
  for (const [name, count] of rows.filter(Boolean)) {
    byId("counts").tBodies[0].append(make("tr", make("th", name), make("td", number(count))));
  }
  const ranges = data.periods || data.groups;
  const notes = [
    ...data.notes,
    `A program found the topics: ${data.model}, of gensim-ot. Unless someone renamed a topic, ` +
      "a program named it too. Read a topic’s examples before you rely on it.",
    data.unit === "passage" && `The texts were read in ${counted(passages, "passage")}. A text’s percentages are ` +
      "those of its passages, weighted by their length.",
    data.shaky && "The topics were found again several times, each from four fifths of the texts. " +
      (data.shaky.length ? "Those that did not come back well are marked as shaky." : "All of them came back."),
    ranges && "A likely range is a 95% confidence interval. It allows for the luck of which texts were " +
      "collected, but not for mistakes in the topics. " + (data.sharesDates
      ? "Texts with the same date may have one source, as the paragraphs of a speech do, so the ranges treat them as related."
      : "It takes the texts as unrelated, and is too narrow if many have one source."),
    data.periods && "On a chart over time, a hollow dot has too few dates or texts behind it to have a range.",
    data.halves && "A topic rose or fell only if its earlier and later ranges do not overlap. The more topics " +
      "there are, the clearer a change must be, since some would otherwise pass by luck.",
    data.groups && data.groups.labels.length < data.counts.groups && "The smallest groups are shown as one.",
    sample.length < passages && `All percentages count every text, but the search covers a random ${number(sample.length)}.`,
    data.hasTexts && `The search sees only the start of a long ${data.unit}.`,
  ];
  byId("notes").append(...notes.filter(Boolean).map((note) => make("li", note)));
}
