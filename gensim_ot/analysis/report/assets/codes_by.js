// The codes' shares in each group or period. A few of those get a column each, and many get a row each.

const FIGURE_COLUMNS = 5;
const UNFOLDED_ROWS = 12;
const FEWEST_FOR_A_SHARE = 30; // checked texts; with fewer, only the range can be repeated

/** Return a code's share in a group or period, and what that rests on. `place` is that of the column of groups. */
function codeFigure(code, column, place) {
  const cell = column.cells[code];
  const count = outOf(cell.documents, column.all);
  const linked = column.group === undefined ? count : toTexts({ code, column: place, group: column.group }, count);
  if (cell.share === null) {
    return [`${percent(cell.counted, column.all)} `, make("span.quiet", "only counted"), make("div.quiet", linked)];
  }
  if (cell.low === cell.high) return [percent(cell.share, column.all), make("div.quiet", linked)]; // all coded by hand
  const range = rangeOf({ ...cell, all: column.checked });
  if (column.checked < FEWEST_FOR_A_SHARE) return [range, make("div.quiet", `${number(column.checked)} checked`)];
  return [percent(cell.share, column.checked), make("div.quiet", range)];
}

/** Return a table with a column for each of a few codes. */
function rowForEach(columns, codes, place) {
  // Groups go by count and not by share, so that a single text cannot lead.
  const count = (column) => codes.reduce((total, code) => total + column.cells[code.place].documents, 0);
  const isOrdered = place < 0 || data.columns[place].isNumbered;
  const ordered = isOrdered ? columns : [...columns].sort((a, b) => count(b) - count(a));
  const headings = [place < 0 ? "Period" : "Group", ...codes.map((code) => code.code)];
  const line = (column) => [column.label, ...codes.map((code) => codeFigure(code.place, column, place))];
  const table = (some) => figureTable("", headings, some.map(line));
  const rest = ordered.slice(UNFOLDED_ROWS);
  const more = make("summary", counted(rest.length, place < 0 ? "more period" : "more group"));
  const folded = rest.length > 0 && make("details.rest", more, table(rest));
  return make("div", table(ordered.slice(0, UNFOLDED_ROWS)), folded);
}

/** On screen the reader chooses a code, and paper has the commonest. */
function codesByMany(caption, columns, ranked, place) {
  const choice = make("select", ranked.map((row) => new Option(row.code)));
  const chosen = () => rowForEach(columns, [ranked[choice.selectedIndex]], place);
  const onScreen = make("div.screen.one-code", make("label", "Code", choice), chosen());
  choice.addEventListener("change", () => onScreen.lastChild.replaceWith(chosen()));
  const onPaper = make(
    "div.paper",
    ranked.length > FIGURE_COLUMNS && make("p.quiet", `The ${FIGURE_COLUMNS} commonest of ${ranked.length} codes.`),
    rowForEach(columns, ranked.slice(0, FIGURE_COLUMNS), place),
  );
  return [make("h3", caption), onScreen, onPaper];
}

function codesBy(caption, columns, ranked) {
  if (!(columns?.length > 1)) return [];
  const place = data.codes.groups.indexOf(columns); // -1 for periods
  const line = (row) => [row.code, ...columns.map((column) => codeFigure(row.place, column, place))];
  const isAnyCounted = columns.some((column) => column.cells.some((cell) => cell.share === null));
  return make(
    "div.codes-by",
    columns.length > FIGURE_COLUMNS
      ? codesByMany(caption, columns, ranked, place)
      : figureTable(caption, ["Code", ...columns.map((column) => column.label)], ranked.map(line)),
    isAnyCounted && make("p.quiet", "A figure marked “only counted” is not corrected for the program’s mistakes, ",
      "since too few of those texts were checked."),
  );
}
