# %% [markdown]
# # Short texts with word vectors
#
# Two headlines on one theme often share no word. `OTLdaModel` can still put them in one topic if
# word vectors say that their words are close. We fit it with and without vectors, and check the
# topics against labels that neither fit sees.
#
# To use your own data, pass a file, or set `path` and `vectors_name` in a notebook:
#
# ```sh
# python tutorials/short_texts.py headlines.tsv en_core_web_md
# ```
#
# Each line of the file has a label, a tab and a text; `labelled_texts.py`, beside this script,
# lists the other forms. The vectors are the name of a spaCy pipeline or an encoder, or a file.
#
# **Without a file, the texts and labels are generated from a seed.** Each label has three subjects
# with no word in common, so the texts are made to need vectors. They show how the method works,
# and not how much you will gain. Pictures need matplotlib, and go to the folder `tutorial_output`.
#
# [Read it with its output and pictures.](../docs/tutorials/short_texts.md)

# %%
import sys
from pathlib import Path

import labelled_texts
from gensim.models import LdaModel, Word2Vec
from sklearn.metrics import normalized_mutual_info_score

from gensim_ot import OTLdaModel, Preprocessor

path = None
vectors_name = None

if "ipykernel" not in sys.modules:  # a notebook's arguments are not ours
    path = sys.argv[1] if len(sys.argv) > 1 else path
    vectors_name = sys.argv[2] if len(sys.argv) > 2 else vectors_name

if path:
    (documents, labels), (test_documents, test_labels) = labelled_texts.read(path)
else:
    print("No file was given, so these texts and labels are generated.")
    documents, labels = labelled_texts.generate(400, length=5, noise=0.1, seed=0)
    test_documents, test_labels = labelled_texts.generate(400, length=5, noise=0.1, seed=1)

output = Path("tutorial_output")
output.mkdir(exist_ok=True)

preprocessor = Preprocessor("en", phrases=False)
texts, dictionary, corpus = preprocessor.fit_transform(documents)
test_corpus = preprocessor.transform(test_documents).corpus
print(f"{len(corpus)} training texts, {len(test_corpus)} test texts, {len(set(labels))} labels")
print(f"{labels[0]}: {documents[0][:80]}")

# %% [markdown]
# ## Word vectors
#
# Vectors help by bringing knowledge from a larger body of text. For the generated texts, we train
# them on longer generated ones, in which a label's subjects do meet. If you give a file and no
# vectors, they are trained on your own texts. Those bring no outside knowledge, so expect little.

# %%
if vectors_name:
    vectors = vectors_name
else:
    if path:
        print("No vectors were given, so they are trained on the texts themselves.")
        background = texts
    else:
        articles, _ = labelled_texts.generate(1000, length=30, breadth=0.5, noise=0.1, seed=2)
        background = [article.split() for article in articles]
    vectors = Word2Vec(background, vector_size=50, min_count=1, epochs=10, workers=1, seed=0)

# %% [markdown]
# ## With and without
#
# We ask for one topic per label, and give each test text its largest topic. Normalised mutual
# information (NMI) is 1 if that sorts the texts exactly as the labels do, and near 0 if the two are
# unrelated. Chance alone raises it when there are few texts per label.

# %%
settings = {"num_topics": len(set(labels)), "id2word": dictionary, "random_state": 0}
model = OTLdaModel(corpus, word_vectors=vectors, **settings)
rivals = {
    "OTLdaModel with vectors": model,
    "OTLdaModel without": OTLdaModel(corpus, **settings),
    "LdaModel": LdaModel(corpus, passes=10, eval_every=None, **settings),
}

print(f"\n{'':26}NMI")
for name, fitted in rivals.items():
    weights, _ = fitted.inference(test_corpus)
    print(f"{name:24}{normalized_mutual_info_score(test_labels, weights.argmax(axis=1)):.3f}")

print()
print(model.table(num_words=8)[:10])

# %% [markdown]
# ## Why this topic?
#
# `transport_plan` lists the words that gave a text its topic. `share` is a word's part of the
# topic's share, and `topic_word` is where it moves. `cost` is 0 for a word that the topic knows
# well, which stays put, and about 1 for a move between unrelated words. This is the first test text
# that has at least four known words. We fit again with three of them taken out of every training
# text, so they can find their topic only through their vectors.

# %%
example = max(range(len(test_corpus)), key=lambda i: min(len(test_corpus[i]), 4))
withheld = {word for word, _ in test_corpus[example][:3]}
poorer = [[(word, count) for word, count in bow if word not in withheld] for bow in corpus]
model = OTLdaModel(poorer, word_vectors=vectors, **settings)

print(f"\n{test_labels[example]}: {test_documents[example][:80]}")
print(model.transport_plan(test_corpus[example], num_words=10)[:6])

figure = model.plot_transport(test_corpus[example], num_words=10).figure
figure.savefig(output / "short_texts_transport.png")

# %% [markdown]
# A curve's width is its mass, and its colour is its cost. Every word has to go somewhere, so a
# curve alone does not mean that two words are related: read its colour. The lower the mean cost,
# the closer the text is to the topic.
#
# [Word vectors](../docs/reference/word_vectors.md) says which vectors you can give, and which words count.
