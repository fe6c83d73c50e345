# %% [markdown]
# # Classifying with MedSTC
#
# `MedStcModel` learns topics and a classifier together, so the topics are those that tell your
# labels apart. With few labels, see [coding a corpus](coding.py).
#
# To use your own data, pass a file, or set `path` in a notebook:
#
# ```sh
# python tutorials/classifying.py tickets.tsv
# ```
#
# Each line of the file has a label, a tab and a text; `labelled_texts.py`, beside this script,
# lists the other forms.
#
# **Without a file, the texts and labels are generated from a seed.** They show the calls, and say
# nothing about accuracy on real text. Pictures need matplotlib, and go to the folder
# `tutorial_output`.
#
# [Read it with its output and pictures.](../docs/tutorials/classifying.md)

# %%
import sys
from pathlib import Path

import labelled_texts
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.metrics import accuracy_score
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.svm import LinearSVC

from gensim_ot import MedStcModel, Preprocessor, StcModel
from gensim_ot.sklearn import MedStcClassifier

path = None

if "ipykernel" not in sys.modules and len(sys.argv) > 1:  # a notebook's arguments are not ours
    path = sys.argv[1]

if path:
    (documents, labels), (test_documents, test_labels) = labelled_texts.read(path)
else:
    print("No file was given, so these texts and labels are generated.")
    documents, labels = labelled_texts.generate(600, length=12, noise=0.55, seed=0)
    test_documents, test_labels = labelled_texts.generate(400, length=12, noise=0.55, seed=1)

output = Path("tutorial_output")
output.mkdir(exist_ok=True)

preprocessor = Preprocessor("en")
texts, dictionary, corpus = preprocessor.fit_transform(documents)
test_corpus = preprocessor.transform(test_documents).corpus
print(f"{len(corpus)} training texts, {len(test_corpus)} test texts, {len(set(labels))} labels")
print(f"{labels[0]}: {documents[0][:80]}")

# %% [markdown]
# ## Fit and predict
#
# Give it more topics than labels, since a label often covers several subjects. `predict` returns
# your own labels.

# %%
settings = {"num_topics": 2 * len(set(labels)), "id2word": dictionary, "random_state": 0}
model = MedStcModel(corpus, labels=labels, **settings)
predicted = model.predict(test_corpus)

print(f"\n{'label':24} {'predicted':24} text")
for label, guess, document in zip(test_labels[:4], predicted, test_documents, strict=False):
    print(f"{label:24} {guess:24} {document[:48]}")

# %% [markdown]
# ## Is that good?
#
# Accuracy needs something to stand beside. The second row has as many topics, learned without the
# labels, so its gap from the first is what supervision gave. The third is a linear SVM on all the
# words, which is a strong rival on real text.

# %%
unsupervised = StcModel(corpus, **settings)
on_topics = LinearSVC(dual=False).fit(unsupervised.transform(corpus), labels)
on_words = make_pipeline(TfidfVectorizer(), LinearSVC(dual=False)).fit(documents, labels)

print(f"\n{'':20}accuracy")
for name, guesses in {
    "MedStcModel": predicted,
    "StcModel, then SVM": on_topics.predict(unsupervised.transform(test_corpus)),
    "tf-idf, then SVM": on_words.predict(test_documents),
}.items():
    print(f"{name:20}{accuracy_score(test_labels, guesses):8.3f}")

# %% [markdown]
# ## What each label is about
#
# The paper's classifier is a weighted sum of a document's topics. `class_topics` gives those with
# the largest weights. If their words are beside the point, such as a sender's signature, the labels
# have a shortcut in the texts. A weight near zero says nothing. We print the two strongest
# for up to ten labels, and draw the first of each.

# %%
strongest = list(model.class_topics(topn=2).items())[:10]
print()
for label, topics in strongest:
    for topic, weight in topics:
        words = " ".join(word for word, _ in model.show_topic(topic, 6))
        print(f"{label:24} {weight:6.3f}  topic {topic}: {words}")

figure = model.plot_topics([topics[0][0] for _, topics in strongest]).figure
figure.savefig(output / "classifying_topics.png")

# %% [markdown]
# ## In scikit-learn
#
# `MedStcClassifier` is the same model as an estimator. It goes after `CountVectorizer`, so the
# pipeline takes strings.

# %%
pipeline = Pipeline([("counts", CountVectorizer()), ("medstc", MedStcClassifier(random_state=0))])
pipeline.fit(documents, labels)
print(f"\npipeline accuracy {pipeline.score(test_documents, test_labels):.3f}")

# %% [markdown]
# [The manual](../docs/reference/models.md#medstcmodel) covers unlabelled documents and `update`.
