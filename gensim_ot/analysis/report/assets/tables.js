// Tables of figures. On a narrow screen, each row of a wide one becomes a stack of labelled cells.

const UNSTACKED_COLUMNS = 3; // so many fit on a phone

/** Some browsers forget that a restyled table is one, unless each part states its role. */
function withRole(role, element, attributes = {}) {
  for (const [name, value] of Object.entries({ role, ...attributes })) element.setAttribute(name, value);
  return element;
}

/** The first cell of each row is its heading. */
function figureTable(caption, headings, rows) {
  const heading = (cell) => make("th", typeof cell === "string" ? make("bdi", cell) : cell);
  const titles = headings.map((title) => withRole("columnheader", heading(title), { scope: "col" }));
  const cell = (content, i) => withRole("cell", make("td", content), { "data-label": titles[i + 1].textContent });
  const row = (...cells) => withRole("row", make("tr", cells));
  const body = rows.map(([name, ...cells]) =>
    row(withRole("rowheader", heading(name), { scope: "row" }), cells.map(cell)));
  const table = make(
    headings.length > UNSTACKED_COLUMNS ? "table.stacks" : "table",
    caption && make("caption", caption),
    withRole("rowgroup", make("thead", row(titles))),
    withRole("rowgroup", make("tbody", body)),
  );
  return Object.assign(make("div.wide", withRole("table", table)), { tabIndex: 0 });
}
