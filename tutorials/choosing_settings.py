# %% [markdown]
# # Choosing settings
#
# How many topics? We score one model with gensim's `CoherenceModel`, let `search` score several,
# and see what the scores leave for you to judge. The texts are the 300 news articles of the Lee
# corpus, which comes with gensim.
#
# To use your own data, set `documents` to any list of strings, and widen the grid for a larger
# corpus. Pictures need matplotlib, and go to the folder `tutorial_output`.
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
# Ten copies of one good topic would have a high coherence. So `search` multiplies it by
# *diversity*, the share of distinct words among all topics' top ten, and picks the highest `score`.

# %%
grid = {"num_topics": [3, 5, 10, 20, 40]}
found = search(OTLdaModel, corpus, dictionary, grid, texts=texts, random_state=0)
print(f"\n{found}")
found.plot().figure.savefig(output / "choosing_settings_topics.png")

# %% [markdown]
# ## Read before you trust
#
# A topic that covers only a few articles can score well, since its words all come from the same
# story. If the best setting is the grid's largest, look at the smallest topics and at how many
# documents they lead. Then decide whether you want stories or broader themes.

# %%
best = found.best_model
main_topics = best.transform(corpus).argmax(axis=1)
print()
for row in best.table(num_words=6)[-4:]:
    print(f"{(main_topics == row['topic']).sum():3} documents:", *row["words"])

# %% [markdown]
# The random seed moves the score too. Here only the seed changes. A gap between two settings that
# is no larger than this spread is no reason to prefer either.

# %%
grid = {"random_state": [0, 1, 2]}
seeds = search(OTLdaModel, corpus, dictionary, grid, texts=texts, num_topics=10)
print(f"\n{seeds}")

# %% [markdown]
# ## Search two settings
#
# A grid can hold any of the model's arguments. `StcModel`'s penalties are on the scale of the
# data, so take multiples of a fitted model's. Without `texts=`, coherence treats each document as
# one window. That is quicker, but gives other numbers, so do not compare this table with the last.

# %%
coupling = StcModel(corpus, 10, dictionary, random_state=0).penalties["coupling"]
couplings = [float(f"{factor * coupling:.2g}") for factor in (0.1, 1)]
grid = {"num_topics": [5, 10, 20], "coupling": couplings}
found = search(StcModel, corpus, dictionary, grid, random_state=0)
print(f"\n{found}")
found.plot().figure.savefig(output / "choosing_settings_coupling.png")

# %% [markdown]
# If your documents have labels, pass `labels=`, and `search` ranks by cross-validated accuracy
# instead. [Exploring and steering](../docs/exploring.md#search) has the details.
