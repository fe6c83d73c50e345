# %% [markdown]
# # Sparse codes and classifying reviews
#
# **Can a dozen topics tell a good review from a bad one?** We try two models. `StcModel` (sparse
# topical coding) finds topics from the words alone. `MedStcModel` also sees the labels, and looks
# for topics that separate them. We compare both with a standard classifier, a linear support vector
# machine (SVM) on tf-idf weights.
#
# The texts are business reviews with star ratings. They are derived from the Yelp Open Dataset, and
# come from the `topica` package. Yelp's terms restrict their use and redistribution, so this page
# quotes no review. To install what the tutorials need, run `pip install ".[tutorials]"` in a clone
# of this repository.
#
# [Read it with its output and pictures.](../docs/tutorials/sparse_codes.md)
#
# ## Prepare the reviews
#
# We call a review bad if it has one or two stars, and good if it has four or five. The two classes
# are equally large, so guessing would be right half of the time. A third of the reviews are kept
# for testing.

# %%
from pathlib import Path

import pandas as pd
import topica
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import accuracy_score
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from gensim_ot import MedStcModel, Preprocessor, StcModel

output = Path("tutorial_output")
output.mkdir(exist_ok=True)

reviews = topica.datasets.load_reviews().query("stars != 3")
reviews = reviews.assign(label=["good" if stars > 3 else "bad" for stars in reviews["stars"]])
train, test = train_test_split(reviews, test_size=1 / 3, stratify=reviews["label"], random_state=0)

preprocessor = Preprocessor("en")
texts, dictionary, corpus = preprocessor.fit_transform(train["text"])
test_corpus = preprocessor.transform(test["text"]).corpus
print(f"{len(train)} reviews to learn from, and {len(test)} to test on")

# %% [markdown]
# ## Topics without labels
#
# Each row below is a topic. Its *share* is the fraction of the corpus's words that belong to it.
# The preprocessor joins a negation to the next word, as in `not_good`.

# %%
stc = StcModel(corpus, num_topics=12, id2word=dictionary, random_state=0)
print(stc)

# %% [markdown]
# Most of these topics are kinds of business or of food, such as hotels and pizza. They say what was
# reviewed, and few of them say whether the writer liked it.
#
# ## Read a sparse code
#
# `StcModel` describes a document by a *code*: one weight for each topic. The code is *sparse*,
# which means that some weights are exactly zero. LDA, in contrast, gives every document a little of
# every topic. The weights need not add up to one.
#
# A larger `document_penalty` gives more zeros. Its default depends on the data, so we read the
# value in use and multiply it. Then we print the codes of the first three test reviews.

# %%
penalty = 8 * stc.penalties["document_penalty"]
sparser = StcModel(corpus, 12, dictionary, document_penalty=penalty, random_state=0)

zeros = {}
for name, model in {"Default penalty": stc, "Eight times the penalty": sparser}.items():
    zeros[name] = model.sparsity(test_corpus)["documents"]
    print(f"{name}: {zeros[name]:.0%} of all the weights are zero")
    for code in model.document_codes(test_corpus[:3]):
        print(*(f"{weight:6.2f}" if weight else "     0" for weight in code))

# %% [markdown]
# Each row is a review, and each column is a topic. `0` is an exact zero, and `0.00` is a tiny
# weight. The larger penalty removes most of the tiny weights, and leaves the few topics that
# matter.
#
# ## Topics with labels
#
# `MedStcModel` takes the same arguments, and a label for each document. Along with the topics, it
# learns how strongly each topic speaks for each class. We draw the difference between a topic's
# weights for "good" and for "bad".

# %%
medstc = MedStcModel(corpus, 12, dictionary, labels=list(train["label"]), random_state=0)

top_words = [" ".join(word for word, _ in medstc.show_topic(topic, 5)) for topic in range(12)]
weights = pd.DataFrame(medstc.class_weights.T, index=top_words, columns=medstc.classes)
leaning = (weights["good"] - weights["bad"]).sort_values()

colours = ["tab:blue" if value > 0 else "tab:orange" for value in leaning]
ax = leaning.plot.barh(color=colours, xlabel="← bad review      good review →", figsize=(5, 4))
ax.figure.savefig(output / "sparse_codes_weights.png", bbox_inches="tight")

# %% [markdown]
# The labels have changed the topics. Many are now kinds of praise or of complaint, such as friendly
# staff, rude service and bland food.
#
# ## Compare the accuracy
#
# We compare five classifiers:
#
# - Two see only 12 numbers for each review: the topics' shares of it, from `StcModel` or from
#   `MedStcModel`. They show how much the topics tell us about the label.
# - `MedStcModel.predict` is the model's built-in classifier, which uses the individual words.
# - Two are linear SVMs on tf-idf. One gets the words that the topic models get. The other gets the
#   raw text, with its stop words and rare words.
#
# One test set of this size can be off by a few points, so we average over five random splits.


# %%
def accuracies(seed: int) -> dict[str, float]:
    train, test = train_test_split(
        reviews, test_size=1 / 3, stratify=reviews["label"], random_state=seed
    )
    labels = list(train["label"])
    preprocessor = Preprocessor("en")
    old, new = preprocessor.fit_transform(train["text"]), preprocessor.transform(test["text"])
    stc = StcModel(old.corpus, 12, old.dictionary, random_state=seed)
    medstc = MedStcModel(old.corpus, 12, old.dictionary, labels=labels, random_state=seed)

    answers = {}
    for name, model in {"StcModel's topics": stc, "MedStcModel's topics": medstc}.items():
        svm = LinearSVC().fit(model.transform(old.corpus), labels)
        answers[name] = svm.predict(model.transform(new.corpus))
    answers["MedStcModel.predict"] = medstc.predict(new.corpus)

    svm = make_pipeline(TfidfVectorizer(analyzer=list, sublinear_tf=True), LinearSVC())
    answers["SVM, same words"] = svm.fit(old.texts, labels).predict(new.texts)
    svm = make_pipeline(TfidfVectorizer(sublinear_tf=True), LinearSVC())
    answers["SVM, raw text"] = svm.fit(train["text"], labels).predict(test["text"])
    return {name: accuracy_score(test["label"], answer) for name, answer in answers.items()}


accuracy = pd.DataFrame([accuracies(seed) for seed in range(5)]).agg(["mean", "min", "max"]).T
print(accuracy.round(3))

# %% [markdown]
# **With labels, a dozen topics classify about as well as an SVM on the same words, and clearly
# better than topics that were found without labels.** But they do not beat the SVM on the raw text,
# which is slightly ahead.
#
# So if you need only predictions, try the SVM first. Choose `MedStcModel` when you also want to see
# what the praise and the complaints are about.
#
# ## Use your own data
#
# Set `reviews` to a `DataFrame` with the columns `text` and `label`. There can be more than two
# classes, if you ask for more topics than classes. The picture compares "good" with "bad", so put
# two of your own labels there.
#
# The guide has more on [classifying](../docs/guide/classifying.md) and on
# [choosing a model](../docs/guide/choosing_a_model.md).
