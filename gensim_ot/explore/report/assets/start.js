// Builds the page, follows its links, and unfolds it for printing.

const PRINTED_TRENDS = 30;
let unfolded = [];

function resizeCharts() {
  for (const chart of document.querySelectorAll("details[open] .trend, .charted .trend")) {
    if (chart.clientWidth) Plotly.relayout(chart, { autosize: true });
  }
  drawMap();
}

addEventListener("beforeprint", () => {
  // Charts keep the width that they were drawn at, so the page takes the paper's first.
  document.body.classList.add("on-paper");
  unfolded = [...document.querySelectorAll("details:not([open], .panel *)")];
  for (const node of unfolded) node.open = true;
  bySize.forEach((topic, rank) => fillTopic(topic, rank < PRINTED_TRENDS));
  resizeCharts();
});

addEventListener("afterprint", () => {
  document.body.classList.remove("on-paper");
  for (const node of unfolded) node.open = false;
  resizeCharts();
});

addEventListener("hashchange", () => revealTopic(location.hash));
addEventListener("click", (event) => {
  const link = event.target.closest?.("a.topic-link");
  if (link?.hash === location.hash) revealTopic(link.hash); // the address would not change
});

showSummary();
showCodes();
showTree();
showGroups();
showStrays();
showMethod();
// The chart library comes last in the file, so that there is something to read while it loads.
addEventListener("DOMContentLoaded", async () => {
  showChanges();
  await showDocuments();
  for (const topic of topics) if (byId(`topic-${topic.number}`).open) fillTopic(topic);
  revealTopic(location.hash);
});
