# %% [markdown]
# # Coding a corpus from a hundred labels
#
# You have categories in mind, and want every text in one, with shares that you can defend. We write
# a codebook, label the texts that teach the most, and check a random sample.
#
# **The texts are generated from a seed, and their true labels stand in for your reading.** They
# show the calls, and say nothing about accuracy on real text. To use your own data, set `texts`,
# and let `read` return your own judgements. Pictures need matplotlib, and go to the folder
# `tutorial_output`.
#
# [Read it with its output and pictures.](../docs/tutorials/coding.md)

# %%
import random
from pathlib import Path

import labelled_texts
import pandas as pd

from gensim_ot import TextModel

output = Path("tutorial_output")
output.mkdir(exist_ok=True)

print("These texts are generated.")
texts, truth = labelled_texts.generate(2000, length=10, noise=0.5, breadth=0.15, seed=0)


def read(positions: list[int]) -> dict[int, str]:
    return {position: truth[position] for position in positions}


topics = TextModel(12, "en").fit(texts)

# %% [markdown]
# ## Start from a codebook
#
# A sentence for each code is enough for a first pass. It works far better with an `encoder`, which
# needs no word in common. Ours forgets sport, and the topics that no code covers show that.

# %%
codebook = {
    "food": "Baking bread, cooking soup, or making coffee.",
    "money": "Shares, a bank loan, or the tax budget.",
    "space": "A rocket launch, a telescope, or a probe to Mars.",
}
topics.label(texts, codebook=codebook)
print("Not covered:", *(topics.names[topic] for topic in topics.uncovered_topics), sep="\n  ")

# %% [markdown]
# ## Label what teaches the most
#
# The first round is typical texts of every theme, and the second is doubtful ones. Labels add up,
# and a text that you label again only changes its label.

# %%
for _ in range(2):
    topics.label(texts, read(topics.documents_to_label(texts, 50)))
print(f"\ncodes: {topics.classes}, not covered: {topics.uncovered_topics}")
print(topics.code_table(texts)[:4])

# %% [markdown]
# ## Check a random sample
#
# A classifier's counts are biased, and the chosen texts cannot show how, since they are not random.
# So we read 200 more, at random, and keep them out of `label`. `share` is corrected by their
# errors, and its interval is narrower than those 200 texts alone would give.

# %%
checked = read(random.Random(0).sample(range(len(texts)), 200))
shares = topics.code_shares(texts, checked)
print(f"\n{topics.code_accuracy(texts, checked)}\n\n{shares}")
topics.report(texts, output / "coding.html", checked=checked)

table = pd.DataFrame(shares).set_index("code")
errors = [table["share"] - table["low"], table["high"] - table["share"]]
ax = table["share"].plot.barh(xerr=[errors], xlabel="Share of the texts", figsize=(6, 2.5))
ax.figure.savefig(output / "coding_shares.png", bbox_inches="tight")

# %% [markdown]
# [Coding](../docs/reference/coding.md) has the same loop in a spreadsheet, and shares by group or period.
