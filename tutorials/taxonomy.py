# %% [markdown]
# # From support queries to a clean taxonomy
#
# A help desk has a heap of queries, and wants a short list of named subjects to sort them into. We
# fit too many topics, tidy them, name them, and then sort new queries, some of which
# belong nowhere.
#
# To use your own data, pass any file that [`read_texts`](../docs/reference/files.md) reads, or set `path` in
# a notebook. Then change the words by which the edits below pick their topics.
#
# ```sh
# python tutorials/taxonomy.py tickets.csv
# ```
#
# **Without a file, the queries are generated from a seed**, by `support_queries.py` beside this
# script. They are far tidier than real ones, and only show the calls. Pictures need matplotlib.
# They and the saved files go to the folder `tutorial_output`.
#
# [Read it with its output and pictures.](../docs/tutorials/taxonomy.md)

# %%
import sys
from pathlib import Path

import support_queries

from gensim_ot import OTLdaModel, Preprocessor, read_texts

path = None

if "ipykernel" not in sys.modules and len(sys.argv) > 1:  # a notebook's arguments are not ours
    path = sys.argv[1]

if path:
    documents = read_texts(path).texts
else:
    print("No file was given, so these queries are generated.")
    documents, _ = support_queries.generate(1200, junk=0.08, seed=0)

output = Path("tutorial_output")
output.mkdir(exist_ok=True)

preprocessor = Preprocessor("en", phrases=False, extra_stop_words=support_queries.COURTESIES)
texts, dictionary, corpus = preprocessor.fit_transform(documents)
print(f"{len(corpus)} queries, such as:", *documents[:3], sep="\n  ")

# %% [markdown]
# ## A first fit
#
# Ask for about twice the topics that you expect, since merging is easier than splitting. If you
# have no idea, [let the model choose](../docs/reference/stability.md). Each `name` is made of top words, and
# `documents` counts the queries that a topic leads.

# %%
first = OTLdaModel(corpus, num_topics=18, id2word=dictionary, random_state=0)
print(first.table(num_words=5))

# %% [markdown]
# ## Drop and merge
#
# Automatic replies are no subject, and the topics about PINs are one. An edit returns a new model
# and closes up the numbers, so we pick topics by a word and not by their number. `origins` lists
# the numbers that each topic had before the latest edit.


# %%
def topics_with(model: OTLdaModel, word: str) -> list[int]:
    return [row["topic"] for row in model.table(num_words=5) if word in row["words"]]


model = first.drop_topics(topics_with(first, "automatic"))
model = model.merge_topics([topics_with(model, "pin")])
print(f"\n{first.num_topics} topics became {model.num_topics}")
print("merged:", [old for old in model.origins if len(old) > 1])

# %% [markdown]
# ## Cut the tree
#
# The tree shows which of the other topics belong together: the further left two lines join, the
# more alike they are. `reduce_topics` cuts it, with no refit.

# %%
model.plot_hierarchy().figure.savefig(output / "taxonomy_tree.png")
model = model.reduce_topics(min(7, model.num_topics))
print(model.table(num_words=8))

# %% [markdown]
# ## Split
#
# That cut went one step too far: the words of the largest topic show two subjects. `split_topic`
# clusters the queries that one topic leads. The larger part keeps the number, and the other comes
# last.

# %%
largest = model.table()[0]["topic"]
model = model.split_topic(largest, corpus, into=2)
print()
for topic in largest, model.num_topics - 1:
    print(f"topic {topic}:", *(word for word, _ in model.show_topic(topic, 5)))

# %% [markdown]
# ## Name
#
# Read some queries of each topic before you name it. `rename_topics` changes the model in place.
# It also takes a function, through which [a language model](../docs/reference/exploring.md#names) can suggest
# the names.

# %%
names = {
    "stolen": "Lost cards",
    "post": "Card delivery",
    "pin": "PINs",
    "transfer": "Transfers",
    "refund": "Refunds",
    "exchange": "Foreign currency",
    "password": "Signing in",
    "mortgage": "Mortgages",
}
model.rename_topics({t: name for word, name in names.items() for t in topics_with(model, word)[:1]})
print()
print(model.representative_documents(corpus, topn=1, texts=documents))

# %% [markdown]
# ## Sort new queries
#
# Shares always add up to one, so a stray query gets a large share of some topic too. `typicality`
# says how well a query fits, as its rank among ordinary new queries. Below the `threshold`, its
# topic is -1. That also catches the dropped topic's queries.

# %%
new = [
    "My wallet was stolen, please freeze the card",
    "The seller promised a refund for my order",
    "How do I change a flat tyre?",
    "Automatic reply: I am out of the office until Monday",
    "",
]
print()
print(model.document_table(preprocessor.transform(new).corpus, new, threshold=0.02))

# %% [markdown]
# A threshold rejects about that share of good queries too. Read what it rejects before you rely
# on it.
#
# ## Hand it on
#
# Each table writes a file for a spreadsheet. The names are saved with the model.

# %%
model.table().to_csv(output / "taxonomy.csv")
model.document_table(corpus, documents, threshold=0.02).to_csv(output / "queries.csv")
model.save(output / "taxonomy.model")
preprocessor.save(output / "taxonomy.preprocessor")

# %% [markdown]
# Real queries say one thing in many ways, so add [sentence embeddings](sentence_embeddings.py) if
# you can. [The manual](../docs/reference/exploring.md) has the details of each edit.
