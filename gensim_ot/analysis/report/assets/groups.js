// What each group has more or less of than the rest, and which groups could not be compared.

const NAMED_GROUPS = 12;
const UNFOLDED_GROUPS = 9;
const PRINTED_GROUPS = 30;

const groupsOf = (column) => [...column.labels.keys()].filter((group) => column.all[group]);

function groupNames(column, groups) {
  const name = (group) => [make("bdi", column.labels[group]), ` (${counted(column.all[group], "text")})`];
  const names = joined(groups.map(name), ", ");
  if (groups.length <= NAMED_GROUPS) return names;
  return make("details.rest", make("summary", counted(groups.length, "group")), names);
}

function difference(column, place, [group, topic, elsewhere]) {
  const row = { share: column.share[topic][group], count: column.documents[topic][group], all: column.all[group] };
  const [share, count] = shareAndCount(row, { topic, column: place, group });
  const others = column.all.reduce((total, size) => total + size) - row.all;
  const against = ` against ${percent(elsewhere, others)} in the other groups.`;
  return [topicLink(topics[topic]), ": ", share, count && [" (", count, ")"], against];
}

function groupCard(column, place, group) {
  const size = make("span.quiet", toTexts({ column: place, group }, counted(column.all[group], "text")));
  const line = (row) => make("li", row[3] === "more" ? "More of " : "Less of ", difference(column, place, row));
  const lines = column.differences.filter((row) => row[0] === group).map(line);
  return make("article.card", make("h3", make("bdi", column.labels[group]), " ", size), make("ul", lines));
}

/** Say how many texts a column's comparisons rest on, if those are not all. */
function groupedTexts(column) {
  const grouped = column.all.reduce((total, size) => total + size, 0);
  const ofAll = `Only ${number(grouped)} of the ${counted(data.counts.used, "text")} have a value for `;
  return grouped < data.counts.used && [ofAll, make("bdi", column.title || "group"), ". "];
}

function columnSection(column, place) {
  const groups = groupsOf(column);
  const differing = [...new Set(column.differences.map((row) => row[0]))];
  if (column.isNumbered) differing.sort((a, b) => a - b);
  const cards = differing.map((group) => groupCard(column, place, group));
  const unprinted = cards.slice(PRINTED_GROUPS);
  for (const card of unprinted) card.classList.add("screen");
  const plain = groups.filter((group) => !column.reasons[group] && !differing.includes(group));
  const reasons = [...new Set(groups.map((group) => column.reasons[group]))].filter(Boolean);
  const untested = (reason) => groupNames(column, groups.filter((group) => column.reasons[group] === reason));
  return make(
    "div.column",
    column.title && make("h3", "By ", make("bdi", column.title)),
    groupedTexts(column) && make("p.basis", groupedTexts(column)),
    make("div.cards", firstFew(cards, UNFOLDED_GROUPS, "group", "div.cards")),
    unprinted.length > 0 &&
      make("p.paper.quiet", `Not printed: ${counted(unprinted.length, "more group")} with a difference.`),
    plain.length > 0 &&
      make("div.quiet.plain", "Tested, with no topic clearly unlike the rest: ", groupNames(column, plain)),
    reasons.map((reason) => make("div.quiet.untested", `Not compared (${reason}): `, untested(reason))),
  );
}

function summariseGroups(shown) {
  const line = (place, column, row) => [
    make("b", make("bdi", column.labels[row[0]])),
    column.title && [" (", make("bdi", column.title), ")"],
    ` has ${row[3]} of `,
    difference(column, place, row),
  ];
  // Each column has its turn, so that the first does not fill the list.
  const lines = shown
    .flatMap(([place, column]) => column.differences.map((row, rank) => [rank, line(place, column, row)]))
    .sort((a, b) => a[0] - b[0]);
  const reasons = shown.flatMap(([, column]) => groupsOf(column).map((group) => column.reasons[group]));
  const numUntested = reasons.filter(Boolean).length;
  const untested = numUntested ? ` ${number(numUntested)} of the ${number(reasons.length)} could not be compared.` : "";
  const none = reasons.every(Boolean) ? "The groups could not be compared." : `No group clearly differs in its topics.${untested}`;
  const partlyGrouped = shown.map(([, column]) => groupedTexts(column)).filter(Boolean);
  summarise("Who differs", "groups", lines.map(([, own]) => own), 3, none, partlyGrouped.length > 0 && partlyGrouped);
}

function showGroups() {
  const shown = [...data.columns.entries()].filter(([, column]) => column.count > 1);
  if (!shown.length) return removeSection("groups");
  fill(
    byId("groups"),
    make("p.intro", "These are all the topics that a group has more or less of than the rest, ",
      "by more than chance could explain."),
    shown.map(([place, column]) => columnSection(column, place)),
  );
  summariseGroups(shown);
}
