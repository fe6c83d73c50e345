// The opening summary, and the tree of topics.

const MOST_UNFOLDED = 30;
const direction = (topic) => data.halves?.directions[topic.number] ?? 0;
const isShaky = (topic) => data.shaky?.includes(topic.number) ?? false;
const shakyBadge = (topic) => (isShaky(topic) ? [" ", make("span.badge.shaky", "shaky")] : []);
const shareOf = (branch) => sum(topicsOf(branch).map((topic) => topics[topic].share));

function showSummary() {
  const span = data.span && [...new Set(data.span)];
  byId("lede").append(
    make("b", counted(data.counts.used, "text")),
    span ? ` from ${span.join(" to ")}` : "",
    data.counts.groups > 1 ? `, in ${counted(data.counts.groups, "group")}` : "",
    ", sorted into ",
    make("b", counted(topics.length, "topic")),
    topics.length > 3 ? ". These three are the largest." : ".",
  );
  for (const topic of bySize.slice(0, 3)) {
    const quotes = examplesOf(topic).slice(0, 1).map((example) => quotation(example, topicPattern(topic)));
    const card = make("article.card", make("p.figure", percent(topic.share)), make("p.name", topicLink(topic), shakyBadge(topic)), quotes);
    byId("largest").append(styled(card, { "--colour": topic.colour }));
  }
}

function treeRow(name, remark, share, scale) {
  const bar = styled(make("span.bar"), { "--size": `${(100 * share) / scale}%` });
  return make("summary", make("span.label", make("bdi", name), " ", remark), bar, make("b", percent(share)));
}

function treeNode(branch, scale) {
  const colour = { "--colour": topics[topicsOf(branch)[0]].colour };
  if (branch.children) {
    const remark = make("span.quiet", counted(branch.topics.length, "topic"));
    const children = make("div.children", branch.children.map((child) => treeNode(child, scale)));
    const node = make("details.branch", treeRow(branch.name, remark, shareOf(branch), scale), children);
    node.open = topics.length <= MOST_UNFOLDED;
    return styled(node, colour);
  }
  const topic = topics[branch];
  const trend = direction(topic) ? make("span.badge", direction(topic) > 0 ? "↑ rose" : "↓ fell") : "";
  const remark = make("span", trend, shakyBadge(topic));
  const node = make("details.topic", treeRow(topic.name, remark, topic.share, scale));
  node.id = `topic-${topic.number}`;
  node.addEventListener("toggle", () => node.open && fillTopic(topic));
  return styled(node, colour);
}

/** Charts are slow to draw, so a topic gets its content when it is first opened. */
function fillTopic(topic, withTrend = true) {
  const node = byId(`topic-${topic.number}`);
  if (!node.querySelector(".panel")) node.append(topicPanel(topic));
  const slot = node.querySelector(".trend-slot");
  if (withTrend && window.Plotly && slot?.hidden) {
    slot.hidden = false;
    drawTrend(slot, topic);
  }
}

function topicPanel(topic) {
  const words = topic.words.map((word, i) =>
    styled(make("li", make("bdi", word)), { "--size": `${100 * topic.weights[i]}%` }));
  const quotes = examplesOf(topic).map((example) => quotation(example, topicPattern(topic)));
  const heading = (title, remark) => make("h3", title, " ", make("span.quiet", remark));
  const trend = data.periods && make("div.trend-slot", heading("Over time", "The band is the likely range."));
  if (trend) trend.hidden = true;
  const groups = data.groups && make("div", heading("By group", "The line is the likely range."), groupBars(topic));
  const browse = make("button.screen", "Browse its texts");
  browse.addEventListener("click", () => browseTopic(topic));
  const leads = counted(topic.texts, "text") + (data.unit === "passage" ? `, and of ${counted(topic.passages, "passage")}` : "");
  return make(
    "div.panel",
    topic.description && make("p.description", make("bdi", topic.description)),
    isShaky(topic) && make("p", "This topic is shaky: when the topics are found again, many of its texts are grouped differently. Do not rely on its size."),
    make("p.quiet", `Topic ${topic.number} is the main topic of ${leads}. Its words, commonest first:`),
    make("ul.words", words),
    make(
      "div.columns",
      quotes.length > 0 && make("div", make("h3", "Examples"), quotes),
      (trend || groups) && make("div.charts", trend, groups),
    ),
    topic.passages > 0 && browse,
  );
}

function showTree() {
  const scale = Math.max(...data.tree.map(shareOf));
  byId("tree").append(...data.tree.map((branch) => treeNode(branch, scale)));
}

function revealTopic(hash) {
  const node = /^#topic-\d+$/.test(hash) && byId(hash.slice(1));
  if (!node) return;
  for (let level = node; level; level = level.parentElement.closest("details")) level.open = true;
  node.querySelector("summary").focus({ preventScroll: true });
  node.scrollIntoView();
}
