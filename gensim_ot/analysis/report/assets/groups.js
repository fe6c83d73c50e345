// What each group has more or less of than the rest, and which groups could not be compared.

const NAMED_GROUPS = 12;

function groupNames(column, groups) {
  const names = joined(groups.map((group) => [make("bdi", column.labels[group]), ` (${number(column.all[group])})`]), ", ");
  return groups.length > NAMED_GROUPS ? make("details.rest", make("summary", counted(groups.length, "group")), names) : names;
}

function difference(column, place, [group, topic, elsewhere]) {
  const count = toTexts({ topic, column: place, group }, counted(column.documents[topic][group], "text"));
  return [topicLink(topics[topic]), `: ${percent(column.share[topic][group])} against ${percent(elsewhere)} elsewhere (`, count, ")."];
}

function columnSection(column, place) {
  const groups = [...column.labels.keys()].filter((group) => column.all[group]);
  const differences = (group) => column.differences.filter((row) => row[0] === group);
  const marked = column.isNumbered ? groups.filter((group) => differences(group).length) : [...new Set(column.differences.map((row) => row[0]))];
  const card = (group) => make(
    "article.card",
    make("h3", make("bdi", column.labels[group]), " ", make("span.quiet", toTexts({ column: place, group }, counted(column.all[group], "text")))),
    make("ul", differences(group).map((row) => make("li", row[3] === "more" ? "More of " : "Less of ", difference(column, place, row)))),
  );
  const plain = groups.filter((group) => !column.reasons[group] && !marked.includes(group));
  const untested = groups.filter((group) => column.reasons[group]);
  return make(
    "div.column",
    column.title && make("h3", "By ", make("bdi", column.title)),
    make("div.cards", firstFew(marked.map(card), 9, "group", "div.cards")),
    plain.length > 0 && make("div.quiet.plain", "Tested, with no topic clearly unlike the rest: ", groupNames(column, plain)),
    untested.length > 0 && make("div.quiet.untested", `Not compared, for too few texts${data.sharesDates ? " or dates" : ""}: `, groupNames(column, untested)),
  );
}

function showGroups() {
  const shown = [...data.columns.entries()].filter(([, column]) => column.count > 1);
  if (!shown.length) return removeSection("groups");
  fill(
    byId("groups"),
    make("p.intro", "These are all the topics that a group has more or less of than the rest, by more than chance could explain."),
    shown.map(([place, column]) => columnSection(column, place)),
  );
  const line = (place, column, row) => [make("b", make("bdi", column.labels[row[0]])), column.title && [" (", make("bdi", column.title), ")"], ` has ${row[3]} of `, difference(column, place, row)];
  // Each column has its turn, so that the first does not fill the list.
  const lines = shown.flatMap(([place, column]) => column.differences.map((row, rank) => [rank, line(place, column, row)])).sort((a, b) => a[0] - b[0]);
  const isAnyUntested = shown.some(([, column]) => column.reasons.some((reason, group) => reason && column.all[group]));
  const isAnyTested = shown.some(([, column]) => column.reasons.some((reason, group) => !reason && column.all[group]));
  const none = !isAnyTested ? "The groups could not be compared." : `No group clearly differs.${isAnyUntested ? " Some could not be compared." : ""}`;
  summarise("Who differs", "groups", lines.map(([, own]) => own), 3, none);
}
