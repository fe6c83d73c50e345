# %% [markdown]
# # Sentence embeddings
#
# Two short texts can be about one thing and share no word. A sentence encoder knows that they are
# alike, and every model here takes its output. We fit with and without embeddings, and then answer
# new texts with and without the encoder. The texts are the opening sentences of the 300 news
# articles of the Lee corpus, which comes with gensim.
#
# This needs `pip install sentence-transformers`, which downloads the encoder on first use. To use
# your own data, pass any file that [`read_texts`](../docs/reference/files.md) reads, or set `path` in a
# notebook, and change `num_topics` and `new`.
#
# ```sh
# python tutorials/sentence_embeddings.py tickets.csv
# ```
#
# Pictures need matplotlib. They and the saved files go to the folder `tutorial_output`.
#
# [Read it with its output and pictures.](../docs/tutorials/sentence_embeddings.md)

# %%
import re
import sys
from pathlib import Path

import numpy as np
from gensim.test.utils import datapath
from sentence_transformers import SentenceTransformer
from sklearn.metrics import adjusted_mutual_info_score

from gensim_ot import OTLdaModel, Preprocessor, load, read_texts

path = None

if "ipykernel" not in sys.modules and len(sys.argv) > 1:  # a notebook's arguments are not ours
    path = sys.argv[1]

if path:
    documents, sequels = read_texts(path).texts, None
else:
    articles = Path(datapath("lee_background.cor")).read_text(encoding="utf8").splitlines()
    sentences = [re.split(r"(?<=[.?!]) ", article) for article in articles]
    documents, sequels = [own[0] for own in sentences], [own[1] for own in sentences]

output = Path("tutorial_output")
output.mkdir(exist_ok=True)

preprocessor = Preprocessor("en", phrases=False)
texts, dictionary, corpus = preprocessor.fit_transform(documents)
print(f"{len(corpus)} texts, such as: {documents[0][:70]}...")

# %% [markdown]
# ## Encode once
#
# The encoder gets the raw texts, and not the tokens. Encoding is the slow step, so keep the array.
# It needs one row per document, in the corpus's order, and can stay on disk.

# %%
encoder = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2")
np.save(output / "embeddings.npy", encoder.encode(documents))
embeddings = np.load(output / "embeddings.npy", mmap_mode="r")
print("\nembeddings:", embeddings.shape)

# %% [markdown]
# ## Fit
#
# The embeddings decide which documents belong together, and the words describe each topic.

# %%
settings = {"num_topics": 10, "id2word": dictionary, "random_state": 0}
model = OTLdaModel(corpus, embeddings=embeddings, **settings)
model.plot_topics().figure.savefig(output / "sentence_embeddings_topics.png")

# %% [markdown]
# ## Did they help?
#
# These texts have no labels. But an article's second sentence, which no fit has seen, should get
# the topic of its first. Adjusted mutual information (AMI) is 1 if it always does, and 0 for
# chance. The middle row is the model that was trained with embeddings, asked with words alone.
# It has had only 300 sentences to learn words from, so expect it to be near the last row.
# [The benchmarks](../docs/benchmarks.md) have larger, labelled corpora.

# %%
if sequels:
    sequel_corpus, plain = preprocessor.transform(sequels).corpus, OTLdaModel(corpus, **settings)
    trials = {
        "in both": (model, embeddings, encoder.encode(sequels)),
        "in training only": (model, embeddings, None),
        "in neither": (plain, None, None),
    }
    print(f"\n{'embeddings':20}AMI")
    for name, (fitted, of_first, of_second) in trials.items():
        first = fitted.assign(corpus, threshold=0, embeddings=of_first)
        second = fitted.assign(sequel_corpus, threshold=0, embeddings=of_second)
        print(f"{name:18}{adjusted_mutual_info_score(first, second):.3f}")

# %% [markdown]
# ## Texts in other words
#
# These have no word that the model knows, as the preprocessor warns. By their words they belong to
# no topic, which shows as -1. Their embeddings give them one. Where `typicality` is near zero, the
# text is unlike the training texts, and its topic is a guess.

# %%
new = ["Wicketkeeper stumps tailender", "Inferno engulfs woodland", "Stewardesses picket"]
new_corpus = preprocessor.transform(new).corpus
print(f"\nBy their words:\n{model.document_table(new_corpus, new)}")
print("\nWith their embeddings:")
print(model.document_table(new_corpus, new, embeddings=encoder.encode(new)))

# %% [markdown]
# ## Serve without the encoder
#
# The model has learned from the embeddings which words point to which topic. So a program that
# answers texts in the usual words needs neither the encoder nor torch.

# %%
model.save(output / "openings.model")
served = load(output / "openings.model")

query = "Qantas workers will vote on a strike"
bow = preprocessor.transform([query]).corpus[0]
print(f"\n{query}")
for topic, share in served.get_document_topics(bow, minimum_probability=0.1):
    print(f"{share:4.0%} {served.names[topic]}")

# %% [markdown]
# [The manual](../docs/reference/embeddings.md) covers several languages, large arrays and the method.
#
# ## Coming from BERTopic
#
# These are its calls as of version 0.17. Here, topic 0 need not be the largest, and an edit returns
# a new model. Where a call takes the corpus, pass `embeddings=` too.
#
# | BERTopic | Here |
# |---|---|
# | `BERTopic().fit(docs)` | `TextModel(encoder=...).fit(docs)`, with no UMAP or HDBSCAN |
# | `get_topic_info()`, `get_document_info(docs)` | `table()`, `document_table(corpus, docs)` |
# | `topics_`, `probabilities_` | `assign(corpus, threshold=0)`, `transform(corpus)` |
# | Topic -1 | Only on request, by a `threshold` |
# | `reduce_topics`, `set_topic_labels` | `reduce_topics(6)`, `rename_topics` |
# | `nr_topics=20` | `num_topics=20`, which fits that many and does not merge down to it |
# | `seedtopic_list=` | [`seed_topics=`](../docs/reference/exploring.md#seed-words) |
# | `fit(docs, y=labels)` | [`MedStcModel`](classifying.py), with `labels=` |
# | `get_topic(3)`, c-TF-IDF scores | `show_topic(3)`, probabilities |
# | `get_representative_docs()` | `representative_documents(corpus, texts=docs)` |
# | `approximate_distribution(docs)` | `transform(corpus)` |
# | `merge_topics(docs, [[1, 4]])` | `merge_topics([[1, 4]])` |
# | `delete_topics([7])` | `drop_topics([7])` |
# | `hierarchical_topics(docs)` | `hierarchy()`, a SciPy linkage matrix |
# | `representation_model=`, for names | [`rename_topics(function)`](../docs/reference/exploring.md#names) |
# | `topics_over_time(docs, timestamps)` | [`prevalence(corpus, dates)`](over_time.py) |
# | `topics_per_class(docs, classes)` | `prevalence(corpus, classes)` and `words_by_group` |
# | `partial_fit(docs)` | [`update(corpus)`](../docs/reference/updating.md) |
# | `visualize_barchart()` | `plot_topics()`, in matplotlib |
# | `visualize_topics()` | [pyLDAvis](../docs/reference/how_a_fit_works.md#state-and-pyldavis) |
#
# There is no counterpart of `visualize_documents`, `zeroshottopic_list`, `merge_models` or
# `images=`. [The benchmarks](../docs/benchmarks.md) compare the two libraries' results.
