// The ranked list of all topics, and their tree.

const examples = data.examples.map(asDocument);
const examplesOf = (topic) => examples.filter((example) => example.topic === topic.number);
const isShaky = (topic) => data.hasThemes && (data.shaky?.includes(topic.number) ?? false);
const toTopic = (topic, label) => toTexts({ topic: topic.number }, label);

function badges(topic) {
  const changes = new Set(data.changes?.filter((change) => change.topic === topic.number).map(verbOf));
  const caution = !data.hasThemes ? "no theme" : isShaky(topic) && "shaky";
  return [[...changes].map((verb) => [" ", make("span.badge", verb)]), caution && [" ", make("span.badge.shaky", caution)]];
}

function topicRow(topic) {
  const panel = make("details.rest", make("summary", "More about it"));
  panel.addEventListener("toggle", () => fillPanel(panel, topic));
  const size = styled(make("span.bar.across"), { "--size": `${(100 * topic.share) / bySize[0].share}%` });
  const count = data.hasMainTopics && make("span.count", toTopic(topic, counted(topic.texts, "text")));
  const row = make(
    "article.topic",
    make("h3", make("span.quiet", `Topic ${topic.number}`), " ", make("bdi", topic.name), badges(topic)),
    make("p.figures", make("b", toTopic(topic, percent(topic.share))), size, count),
    make("div.glance", data.periods && smallTrend(topic)),
    make("div.said", topic.description && make("p", make("bdi", topic.description)), examplesOf(topic).slice(0, 1).map((own) => quotation(own))),
    panel,
  );
  return Object.assign(row, { id: `topic-${topic.number}`, tabIndex: -1 });
}

/** A topic gets its charts when it is first opened, since a page may have hundreds. */
function fillPanel(panel, topic) {
  if (panel.childElementCount > 1) return;
  const quotes = examplesOf(topic).slice(1).map((own) => quotation(own));
  const charts = [data.periods && [make("h3", "Over time"), trend(topic)], data.columns.map((column, place) => groupBars(topic, column, place))];
  panel.append(make(
    "div.panel",
    isShaky(topic) && make("p", "This topic is shaky: when the topics are found again, many of its texts are grouped differently. Do not rely on its size."),
    make("p.words", make("span.quiet", "Its commonest words: "), joined(topic.words.map((word) => make("bdi", word)), ", ")),
    make("div.columns", quotes.length > 0 && make("div", quotes), (data.periods || data.columns.length > 0) && make("div", charts)),
  ));
}

function treeNode(branch) {
  if (!branch.children) return make("li", topicLink(topics[branch]), " ", make("span.quiet", percent(topics[branch].share)));
  return make("li", make("b", make("bdi", branch.name)), " ", make("span.quiet", percent(branch.share)), make("ul", branch.children.map(treeNode)));
}

/** Say what every figure rests on, before any figure. */
function showBasis() {
  const { all, used, nonAnswers } = data.counts;
  if (data.shakyWarning) fill(byId("warning"), data.shakyWarning);
  else byId("warning").remove();
  const subset = () => ["Only the texts ", make("bdi", data.subset), "."];
  if (data.subset) {
    fill(byId("subset"), subset(), " The figures say nothing of the others.");
    for (const heading of document.querySelectorAll("section > h2")) heading.after(make("p.basis", subset()));
  } else byId("subset").remove();

  const span = data.span && ` from ${[...new Set(data.span)].join(" to ")}`;
  const unread = all - used - nonAnswers;
  const leftOut = [
    nonAnswers > 0 && [make("b", counted(nonAnswers, "non-answer")), ", such as “n/a” or “don’t know”"],
    unread > 0 && [counted(unread, "text"), ", empty or with no word that the topics know"],
  ];
  fill(
    byId("lede"),
    [make("b", counted(used, "text")), span, ", sorted into ", make("b", counted(topics.length, "topic")), "."],
    leftOut.some(Boolean) && [" Not counted: ", joined(leftOut, ", and "), "."],
    !data.hasThemes && [
      [" ", make("b", "These texts have no themes.")],
      " Their words go together only by chance, so claim nothing from the topics below.",
    ],
  );
}

function showTopics() {
  showBasis();
  const meaning = data.hasMainTopics
    ? "Each text counts once, for the topic that it is mainly about."
    : "These texts are long, and each has many topics. A percentage is how much of an average text is on the topic.";
  fill(byId("topics-intro"), meaning);
  fill(byId("ranking"), bySize.map(topicRow));
  if (data.tree.some((branch) => branch.children)) fill(byId("tree"), make("ul", data.tree.map(treeNode)));
  else byId("tree").remove();
  const figure = (topic) => percent(topic.share) + (data.hasMainTopics ? `, ${counted(topic.texts, "text")}` : "");
  const line = (topic) => [topicLink(topic), isShaky(topic) && " (shaky)", ": ", toTopic(topic, figure(topic))];
  summarise("Most written about", "topics", bySize.map(line), 6, "", meaning);
}
