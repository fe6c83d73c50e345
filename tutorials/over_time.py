# %% [markdown]
# # What changed over time
#
# We follow the subjects of two years of support queries month by month, test a difference between
# two channels, and let a model that is in use notice a new subject.
#
# To use your own data, pass any file that [`read_texts`](../docs/reference/files.md) reads, and the names of
# its columns of dates and, if it has one, of groups. In a notebook, set `path` and `columns`.
#
# ```sh
# python tutorials/over_time.py tickets.csv created channel
# ```
#
# **Without a file, the queries are generated from a seed**, by `support_queries.py` beside this
# script. So we know what there is to find: exchange rates come up each summer, passwords more in
# chat than by email, and scams begin in July 2024. Pictures need matplotlib, and go to the folder
# `tutorial_output`.
#
# [Read it with its output and pictures.](../docs/tutorials/over_time.md)

# %%
import sys
from pathlib import Path

import pandas as pd
import support_queries

from gensim_ot import OTLdaModel, Preprocessor, read_texts

path = None
columns = ["date"]

if "ipykernel" not in sys.modules and len(sys.argv) > 1:  # a notebook's arguments are not ours
    path, columns = sys.argv[1], sys.argv[2:] or columns

if path:
    found = read_texts(path, None, *columns)
    data = pd.DataFrame({"text": found.texts, "date": found.dates, "group": found.groups})
    data["source"] = data.index  # or a column that says who wrote each text
else:
    print("No file was given, so these queries are generated.")
    data = pd.DataFrame(support_queries.inbox(1200, seed=0))
data = data.dropna(subset="date").sort_values("date", kind="stable", ignore_index=True)

output = Path("tutorial_output")
output.mkdir(exist_ok=True)

options = {"phrases": False, "extra_stop_words": support_queries.COURTESIES}
texts, dictionary, corpus = Preprocessor("en", **options).fit_transform(data["text"])
print(f"{len(data)} texts from {data['source'].nunique()} sources")

# %% [markdown]
# ## One model for all periods
#
# Fit once on everything, so that a topic means the same in every month. The model never sees the
# dates.

# %%
model = OTLdaModel(corpus, num_topics=9, id2word=dictionary, random_state=0)
print(model.table(num_words=5))

# %% [markdown]
# ## What changed
#
# `changes` tests every topic for a spike, a dip, a step, a steady trend or a first appearance.

# %%
found = pd.DataFrame(model.changes(corpus, data["date"]))
print()
print(found.filter(["name", "change", "start", "end", "before", "after"]).to_string(index=False))

# %% [markdown]
# ## Shares by period
#
# `prevalence` gives each topic's mean share of a document in each period, with a 95% interval. A
# customer often writes several times about one thing, and those queries are not independent
# evidence. `clusters` says which documents have one source, and the intervals widen to suit.
#
# We draw the two topics whose shares vary most, and print the first by quarter.

# %%
by_quarter = model.prevalence(corpus, data["date"], period="quarter", clusters=data["source"])
shares = pd.DataFrame(by_quarter)
moving = shares.groupby("topic")["share"].std().nlargest(2).index

axes = model.plot_prevalence(corpus, data["date"], moving, clusters=data["source"])
axes.figure.savefig(output / "over_time_shares.png")
print()
print(shares[shares["topic"] == moving[0]].round(3).to_string(index=False))

# %% [markdown]
# Shares add up to one, so when one subject rises the others fall, even if they bring as many
# queries as before. These intervals take the topics as given. [For a paper](for_a_paper.py),
# pool them over refits.
#
# ## A difference between groups
#
# `effects` regresses each topic's share on your columns. Here `estimate` is how much larger a
# topic's share is than in the first group, chat, with the year held fixed. Of many topics some
# will pass a test by chance, so we read `p_adjusted`, which allows for their number.

# %%
if data["group"].nunique() > 1:
    data["year"] = data["date"].dt.year
    effects = pd.DataFrame(model.effects(corpus, "group + C(year)", data, clusters="source"))
    clear = effects["term"].str.startswith("group") & (effects["p_adjusted"] < 0.01)
    print()
    print(effects[clear].round(3).to_string(index=False))

# %% [markdown]
# ## Notice a new subject as it arrives
#
# A model in use has seen only the past. We fit one to the first seven tenths of the texts, and
# update it with the rest. The preprocessor learns the new words first, and keeps the old ids. With
# `new_topics="add"`, the old topics keep their meaning and a new theme gets a further number.
# `update` returns what changed.

# %%
cut = len(data) * 7 // 10
preprocessor = Preprocessor("en", **options)
past = preprocessor.fit_transform(data["text"][:cut])
monitor = OTLdaModel(past.corpus, num_topics=8, id2word=past.dictionary, random_state=0)

changes = monitor.update(preprocessor.update(data["text"][cut:]).corpus, new_topics="add")
print(f"\nSince {data['date'][cut]:%Y-%m-%d}:\n{changes}")

# %% [markdown]
# [Trends and groups](../docs/reference/trends.md) and [Updating a model](../docs/reference/updating.md) have the
# details.
