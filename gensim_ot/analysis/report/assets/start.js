// Builds the page, and follows its links.

/** Go where the address says or, on the way back, to where the reader was. */
function follow() {
  const [id, query] = location.hash.slice(1).split("?");
  const place = history.state;
  if (data.hasTexts && (place || id === "texts")) search(place?.filters ?? Object.fromEntries(new URLSearchParams(query)), place?.results);
  if (place) {
    document.links[place.link]?.focus({ preventScroll: true });
    scrollTo(0, place.top);
  } else if (id && byId(id)) {
    if (id.startsWith("topic-")) byId(id).querySelector("details").open = true;
    Object.assign(byId(id), { tabIndex: -1 }).focus({ preventScroll: true });
    byId(id).scrollIntoView();
  }
}

addEventListener("click", (event) => {
  const target = event.target.closest?.("a");
  if (!target || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const place = { top: scrollY, link: [...document.links].indexOf(target), filters, results: byId("results")?.childElementCount || PAGE };
  history.replaceState(place, "");
  history.pushState(null, "", target.hash);
  follow();
});

history.scrollRestoration = "manual";
addEventListener("popstate", follow);
showTopics();
showCodes();
showChanges();
showScores();
showGroups();
showTexts();
showMethod();
follow();
