# %% [markdown]
# # Switching from BERTopic
#
# We go through the usual steps of a BERTopic analysis. Each cell begins with BERTopic's calls, as
# of its version 0.17, in a comment. BERTopic itself is not needed. The texts are the 300 news
# articles of the Lee corpus, which comes with gensim.
#
# This needs `pip install sentence-transformers`, which downloads the encoder on first use. To use
# your own data, pass any file that [`read_texts`](../docs/files.md) reads, or set `path` in a
# notebook. Pictures need matplotlib. They and the saved files go to the folder `tutorial_output`.
#
# [Read it with its output and pictures.](../docs/tutorials/from_bertopic.md)

# %%
import sys
from pathlib import Path

from gensim.test.utils import datapath
from sentence_transformers import SentenceTransformer

from gensim_ot import OTLdaModel, Preprocessor, load, read_texts

path = None

if "ipykernel" not in sys.modules and len(sys.argv) > 1:  # a notebook's arguments are not ours
    path = sys.argv[1]

if path:
    docs = read_texts(path).texts
else:
    docs = Path(datapath("lee_background.cor")).read_text(encoding="utf8").splitlines()

output = Path("tutorial_output")
output.mkdir(exist_ok=True)

# %% [markdown]
# ## Fit
#
# BERTopic takes strings, and both encodes and counts them. Here you do those two things, and pass
# the results. Embeddings that you have kept will do as they are. `Preprocessor` has the place of
# `vectorizer_model`, and there is no UMAP or HDBSCAN to set up. One `random_state` gives one model.

# %%
# topic_model = BERTopic().fit(docs, embeddings)
# topic_model.get_topic_info()
encoder = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2")
embeddings = encoder.encode(docs)
preprocessor = Preprocessor("en", extra_stop_words=["mr"])
texts, dictionary, corpus = preprocessor.fit_transform(docs)

model = OTLdaModel(corpus, "auto", dictionary, embeddings=embeddings, random_state=0)
print(model.table(num_words=5))

# %% [markdown]
# The table is sorted by size, but the numbers are not: topic 0 need not be the largest. A word's
# weight in `show_topic` is a [probability](../docs/numbers.md), where `get_topic` gives a c-TF-IDF
# score.
#
# ## Documents and outliers
#
# The model does not remember each training document's topic, so pass the corpus again, with its
# embeddings. Every document gets a topic, and there is nothing for `reduce_outliers` to do. If you
# want outliers, give a `threshold`: about that share of new documents get -1, and fewer of those
# that the model learned from.

# %%
# topics, probabilities = topic_model.topics_, topic_model.probabilities_
# topic_model.get_document_info(docs)
topics = model.assign(corpus, threshold=0, embeddings=embeddings)
shares = model.transform(corpus, embeddings=embeddings)
strict = model.assign(corpus, threshold=0.1, embeddings=embeddings)
print(f"\nshares: {shares.shape}")
print(f"outliers: {(topics == -1).sum()}, and with a threshold {(strict == -1).sum()}")

openings = [doc[:50] for doc in docs]
print(model.document_table(corpus, openings, embeddings=embeddings)[:4])

# %% [markdown]
# `shares` is a mixture: each row adds up to one, and a text about two things has a share of both.
#
# ## Fewer topics, and names
#
# BERTopic's edits change its model in place. Here `reduce_topics`, `merge_topics` and
# `drop_topics` return a new one, so keep the result. They need no documents.

# %%
# topic_model.visualize_hierarchy()
# topic_model.reduce_topics(docs, nr_topics=6)
# topic_model.set_topic_labels({0: "Fires"})
model.plot_hierarchy().figure.savefig(output / "from_bertopic_tree.png")
broad = model.reduce_topics(min(6, model.num_topics))
broad.rename_topics(lambda row: "Middle East" if "palestinian" in row["words"] else None)
print()
for name, origins in zip(broad.names, broad.origins, strict=True):
    print(f"{name:42} from {origins}")

# %% [markdown]
# ## New text
#
# BERTopic's `transform` needs an embedding. Here it gives the best answer, but the words alone
# give one too. The saved model holds no encoder, and `load` runs no code from the file.

# %%
# topic_model.save("news")
# BERTopic.load("news").transform(new)
model.save(output / "news.model")
loaded = load(output / "news.model")

new = ["Firefighters are battling bushfires south of Sydney."]
new_corpus = preprocessor.transform(new).corpus
print()
for title, given in ("with the encoder", encoder.encode(new)), ("from words alone", None):
    [topic] = loaded.assign(new_corpus, threshold=0, embeddings=given)
    print(f"{title}: {loaded.names[topic] if topic >= 0 else 'no topic'}")

# %% [markdown]
# ## The other calls
#
# Where a call takes the corpus, pass `embeddings=` too.
#
# | BERTopic | Here |
# |---|---|
# | `nr_topics=20` | `num_topics=20`, which fits that many and does not merge down to it |
# | `seedtopic_list=` | [`seed_topics=`](../docs/exploring.md#seed-words) |
# | `fit(docs, y=labels)` | [`MedStcModel`](classifying.py), with `labels=` |
# | `get_topic(3)` | `show_topic(3)` |
# | `get_representative_docs()` | `representative_documents(corpus, texts=docs)` |
# | `approximate_distribution(docs)` | `transform(corpus)` |
# | `merge_topics(docs, [[1, 4]])` | `merge_topics([[1, 4]])` |
# | `delete_topics([7])` | `drop_topics([7])` |
# | `hierarchical_topics(docs)` | `hierarchy()`, a SciPy linkage matrix |
# | `representation_model=`, for names | [`rename_topics(function)`](../docs/tidying.md#names) |
# | `topics_over_time(docs, timestamps)` | [`prevalence(corpus, dates)`](over_time.py) |
# | `topics_per_class(docs, classes)` | `prevalence(corpus, classes)` and `words_by_group` |
# | `partial_fit(docs)` | [`update(corpus)`](../docs/updating.md) |
# | `visualize_barchart()` | `plot_topics()`, in matplotlib |
# | `visualize_topics()` | [pyLDAvis](../docs/numbers.md#state-and-pyldavis) |
#
# There is no counterpart of `visualize_documents`, `zeroshottopic_list`, `merge_models` or
# `images=`. [The benchmarks](../docs/benchmarks.md) compare the two libraries' results.
