# %% [markdown]
# # Figures for a paper
#
# A reviewer will ask why this number of topics, whether another seed gives the same ones, and
# whether an effect survives both that and the number of tests. We answer each. The texts are the
# 300 news articles of the Lee corpus, which comes with gensim.
#
# To use your own data, set `data` to any table with a column `text` and your covariates, and change
# the formula. Pictures need matplotlib, and go to the folder `tutorial_output`.
#
# [Read it with its output and pictures.](../docs/tutorials/for_a_paper.md)

# %%
from pathlib import Path

import numpy as np
import pandas as pd
from gensim.test.utils import datapath

from gensim_ot import OTLdaModel, Preprocessor, search

output = Path("tutorial_output")
output.mkdir(exist_ok=True)

articles = Path(datapath("lee_background.cor")).read_text(encoding="utf8").splitlines()
data = pd.DataFrame({"text": articles})
data["domestic"] = data["text"].str.contains("Australia")
data["placebo"] = np.random.default_rng(0).random(len(data)) < 0.5
_, dictionary, corpus = Preprocessor("en", extra_stop_words=["mr"]).fit_transform(data["text"])

# %% [markdown]
# ## Why this number of topics
#
# `"auto"` gives a first answer from one fit. `search` fits each number with three seeds, and takes
# the fewest topics whose `score` is within the seeds' `spread` of the highest. That score is how
# well the topics keep similar articles together, since coherence is a poor guide to their number.

# %%
print("auto:", OTLdaModel(corpus, "auto", dictionary, random_state=0).num_topics)
found = search(OTLdaModel, corpus, dictionary, {"num_topics": [4, 8, 12, 16, 24]}, random_state=0)
model = found.best_model
print(found)
found.plot().figure.savefig(output / "for_a_paper_search.png")

# %% [markdown]
# ## Which topics can be trusted
#
# `stability` fits ten more times, each with another seed and four fifths of the articles. A topic
# scores 1 if it always gets the same articles. With a corpus, `table` adds the measures that a
# methods section gives, and the FREX words, which are both frequent in a topic and exclusive to it.

# %%
stability = model.stability(corpus)
topics = pd.DataFrame(model.table(4, corpus)).merge(pd.DataFrame(stability))
topics["frex"] = topics["frex"].str.join(" ")
shown = ["topic", "documents", "coherence", "exclusivity", "stability", "verdict", "frex"]
print(f"\n{topics[shown].round(2).to_string(index=False)}")

# %% [markdown]
# ## Effects that include the fit
#
# With `stability=`, each effect is pooled over the refits, so one that only this fit has gets a
# wide interval. `p_adjusted` allows for having tested every topic. The placebo is a coin toss, and
# should have no effect.

# %%
request = corpus, "domestic + placebo", data
effects = pd.DataFrame(model.effects(*request, stability=stability))
significant = effects[(effects["term"] != "Intercept") & (effects["p_adjusted"] < 0.05)]
print(f"\n{significant.drop(columns=['reason', 'p']).round(3).to_string(index=False)}")
model.plot_effects(*request, stability=stability).figure.savefig(output / "for_a_paper_effects.png")

# %% [markdown]
# ## Would more topics tell another story
#
# `align` matches the topics of two models. If a finer model only splits these topics, the findings
# do not hang on their number.

# %%
finer = OTLdaModel(corpus, model.num_topics * 3 // 2, dictionary, random_state=1)
print(f"\n{pd.DataFrame(model.align(finer))['change'].value_counts().to_string(header=False)}")
model.plot_alignment(finer).figure.savefig(output / "for_a_paper_alignment.png")

# %% [markdown]
# Report the release, the seed, the preprocessing and the grid. Leave shaky topics out of your
# claims, or merge them with their neighbours. [The manual](../docs/reference/stability.md) gives
# each method and its limits.
