# %% [markdown]
# # Choosing settings
#
# How many topics? We let the model choose, score it with gensim's `CoherenceModel`, let `search`
# compare several, and see what the scores leave for you to judge. The texts are the 300 news
# articles of the Lee corpus, which comes with gensim.
#
# To use your own data, set `documents` to any list of strings, such as
# `read_texts("mine.csv").texts`, from `gensim_ot`, and widen the grid for a larger corpus.
# Pictures need matplotlib, and go to the folder `tutorial_output`.
#
# [Read it with its output and pictures.](../docs/tutorials/choosing_settings.md)

# %%
from pathlib import Path

from gensim.models import CoherenceModel
from gensim.test.utils import datapath

from gensim_ot import OTLdaModel, Preprocessor, StcModel, search

output = Path("tutorial_output")
output.mkdir(exist_ok=True)

documents = Path(datapath("lee_background.cor")).read_text(encoding="utf8").splitlines()
texts, dictionary, corpus = Preprocessor("en", extra_stop_words=["mr"]).fit_transform(documents)

# %% [markdown]
# ## Let the model choose
#
# `"auto"` links each document to those most like it, and takes the number of topics that keeps
# linked documents together best. It fits only once. `"broad"` takes half as many, and `"fine"`
# twice as many.

# %%
chosen = OTLdaModel(corpus, num_topics="auto", id2word=dictionary, random_state=0)
print(f"auto chose {chosen.num_topics} topics\n")

# %% [markdown]
# ## Score one model
#
# Coherence (c_v) is higher when a topic's top words occur near each other in the texts. It depends
# on the corpus and on `topn`, so compare only scores that share both. The mean hides weak topics:
# look at the list, from the best to the worst.

# %%
model = OTLdaModel(corpus, num_topics=10, id2word=dictionary, random_state=0)
scorer = CoherenceModel(model=model, texts=texts, coherence="c_v", topn=10, processes=1)
by_topic = scorer.get_coherence_per_topic()
for topic in sorted(range(model.num_topics), key=lambda topic: -by_topic[topic]):
    print(f"{by_topic[topic]:.3f}", *(word for word, _ in model.show_topic(topic, 6)))
print(f"mean coherence {scorer.get_coherence():.3f}")

# %% [markdown]
# ## Search the number of topics
#
# Coherence is a poor guide to the number of topics: a few broad topics can score well, and so can
# many tiny ones. So when the grid has `num_topics`, the `score` is *modularity*, the measure that
# `"auto"` uses, here taken of each fitted model. Beside it stand coherence and *diversity*, the
# share of distinct words among all topics' top ten. Each is a mean over three seeds. A gap that is
# within their `spread` is no reason to prefer a setting, so the one with fewer topics then wins.

# %%
grid = {"num_topics": [3, 5, 10, 20, 40]}
found = search(OTLdaModel, corpus, dictionary, grid, texts=texts, random_state=0)
print(f"\n{found}")
found.plot().figure.savefig(output / "choosing_settings_topics.png")

# %% [markdown]
# ## Read before you trust
#
# A topic that covers only a few articles can be very coherent, since its words all come from the
# same story. Look at the smallest topics and at how many documents they lead. Then decide whether
# you want stories or broader themes.

# %%
print()
for row in found.best_model.table(num_words=6)[-4:]:
    print(f"{row['documents']:3} documents:", *row["words"])

# %% [markdown]
# ## Search two settings
#
# A grid can hold any of the model's arguments. `StcModel`'s penalties are on the scale of the
# data, so take multiples of a fitted model's. `search` warns when a winner is the smallest or the
# largest value that it tried, as one of two values always is.

# %%
coupling = StcModel(corpus, 10, dictionary, random_state=0).penalties["coupling"]
couplings = [float(f"{factor * coupling:.2g}") for factor in (0.1, 1)]
grid = {"num_topics": [5, 10, 20], "coupling": couplings}
found = search(StcModel, corpus, dictionary, grid, random_state=0)
print(f"\n{found}")
found.plot().figure.savefig(output / "choosing_settings_coupling.png")

# %% [markdown]
# If your documents have labels, pass `labels=`, and `search` ranks by cross-validated accuracy
# instead. [Choosing the number of topics](../docs/choosing.md) has the details.
