// What rose and fell, and what sets each group apart.

const CHARTED_CHANGES = 3;

function showChanges() {
  if (!data.halves) return removeSection("changes");
  const [before, after] = data.halves.labels;
  byId("changes-intro").append(
    "The earlier texts (", make("b", before), ") are compared with the later ones (", make("b", after),
    "). A topic is listed only if its change is too large to put down to chance. Bands show the likely range.",
  );
  const shares = (topic) => data.halves.share[topic.number];
  const size = (topic) => Math.abs(shares(topic)[1] - shares(topic)[0]);
  const line = (topic) => make("p.change", topicLink(topic), make("b", shares(topic).map(percent).join(" → ")));
  for (const [id, sign] of [["rose", 1], ["fell", -1]]) {
    const changed = topics.filter((topic) => direction(topic) === sign).sort((a, b) => size(b) - size(a));
    if (!changed.length) byId(id).append(make("p.quiet", `No topic clearly ${id}.`));
    for (const topic of changed.slice(0, CHARTED_CHANGES)) {
      drawTrend(byId(id).appendChild(make("div.charted", line(topic))), topic);
    }
    const rest = changed.slice(CHARTED_CHANGES);
    if (rest.length) byId(id).append(make("details.rest", make("summary", `${rest.length} more that ${id}`), rest.map(line)));
  }
}

function showGroups() {
  if (!data.groups || data.counts.groups < 2) return removeSection("groups");
  const { labels, texts, share, favourites, reasons } = data.groups;
  const elsewhere = (topic, group) =>
    sum(share[topic].map((own, other) => (other === group ? 0 : own * texts[other]))) / (sum(texts) - texts[group]);
  const plain = labels.filter((_, group) => texts[group] && !reasons[group] && !favourites[group].length);
  const untested = labels.filter((_, group) => reasons[group]);
  const listed = (names) => names.flatMap((label, i) => [i ? ", " : "", make("bdi", label)]);
  byId("groups-intro").append(
    !favourites.flat().length
      ? plain.length > 1 ? "The differences that could be tested are small enough to put down to chance." : ""
      : "These are the topics that a group has clearly more of than the rest. Each shows its share in the group, and then in the rest.",
  );
  const cards = labels.flatMap((label, group) => {
    if (!favourites[group].length) return [];
    const lines = favourites[group].map((topic) => make(
      "p.change",
      topicLink(topics[topic]),
      make("span", make("b", percent(share[topic][group])), make("span.quiet", ` vs ${percent(elsewhere(topic, group))}`)),
    ));
    const heading = make("h3", make("bdi", label), " ", make("span.quiet", counted(texts[group], "text")));
    return make("article.card", heading, lines);
  });
  byId("group-cards").append(...firstFew(cards, LISTED_GROUPS, (count) => `${count} more groups`, "div.cards"));
  if (plain.length && cards.length) {
    byId("groups").append(make("p.quiet", "Nothing stands out for ", listed(plain), "."));
  }
  if (untested.length) {
    byId("groups").append(make("p.quiet", "Not compared, for too few texts or dates: ", listed(untested), "."));
  }
}
