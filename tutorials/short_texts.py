# %% [markdown]
# # Short texts and word vectors
#
# **Do word vectors give short texts better topics, and by how much?** A topic model learns from
# words that occur together. A few hundred short texts give it little to learn from, and a new text
# is full of words that it has never seen. Pretrained word vectors tell `OTLdaModel` which words
# have similar meanings. We fit it with and without them, and measure the difference.
#
# The texts are single sentences from 300 articles of the Australian Broadcasting Corporation,
# collected by Lee, Pincombe and Welsh (2005). They come with gensim. The vectors come from the
# encoder all-MiniLM-L6-v2, which is downloaded on first use. To install what the tutorials need,
# run `pip install ".[tutorials]"` in a clone of this repository.
#
# [Read it with its output and pictures.](../docs/tutorials/short_texts.md)
#
# ## Cut the articles into sentences
#
# We note which article each sentence came from. The models never see that, so we can use it to
# judge them: sentences from one article should usually get the same topic.
#
# The sentences of every second article are kept for testing. The models learn from the others.

# %%
from copy import deepcopy
from pathlib import Path

import pandas as pd
import spacy
from gensim.test.utils import datapath
from sklearn.metrics import adjusted_mutual_info_score

from gensim_ot import OTLdaModel, Preprocessor

output = Path("tutorial_output")
output.mkdir(exist_ok=True)

articles = Path(datapath("lee_background.cor")).read_text(encoding="utf8").splitlines()
nlp = spacy.blank("en")
nlp.add_pipe("sentencizer")
sentences = pd.DataFrame(
    [(number, span.text) for number, doc in enumerate(nlp.pipe(articles)) for span in doc.sents],
    columns=["article", "text"],
)

stop_words = ["mr", "said", "says"]
preprocessor = Preprocessor("en", no_below=1, phrases=False, extra_stop_words=stop_words)
texts, dictionary, corpus = preprocessor.fit_transform(sentences["text"])
sentences["bow"] = list(corpus)

is_test = sentences["article"] % 2 == 1
train, test = sentences[~is_test], sentences[is_test]
print(f"{len(train)} sentences to learn from, and {len(test)} to test on")
print(f"A typical sentence keeps {sentences['bow'].map(len).median():.0f} words")

# %% [markdown]
# The dictionary lists the words of all the sentences, even those that occur once (`no_below=1`).
# That teaches the models nothing about the test sentences. It only gives each word an id, so that
# its vector can be looked up.
#
# ## Fit with and without vectors
#
# The two models differ in one argument, `word_vectors`. The encoder makes a vector for each word of
# the dictionary, which takes much longer than a fit. We are going to fit many times, so we create
# each model once, without a corpus. `fit` then copies it, and trains the copy with `update`. For a
# single fit, just pass the corpus as the first argument.

# %%
settings = {"num_topics": 12, "id2word": dictionary, "random_state": 0}
untrained = {
    "without vectors": OTLdaModel(**settings),
    "with vectors": OTLdaModel(word_vectors="Xenova/all-MiniLM-L6-v2", **settings),
}


def fit(name: str, sample: list) -> OTLdaModel:
    model = deepcopy(untrained[name])
    model.update(sample)
    return model


few = list(train["bow"].sample(400, random_state=0))
models = {name: fit(name, few) for name in untrained}
print(models["with vectors"])

# %% [markdown]
# These topics come from only 400 sentences. A topic's *share* is the fraction of the words that
# belong to it.
#
# ## Measure the gain
#
# Each model gives every test sentence a *main topic*: the topic with the largest share of the
# sentence. We score how well the main topics agree with the articles, by adjusted mutual
# information. A score of 0 is what chance would give, and higher is better. No model can come near
# 1 here, because 12 topics cannot tell the 150 test articles apart.
#
# We try three amounts of training text. Results vary from sample to sample, so we take the mean
# of three samples.


# %%
def agreement(model: OTLdaModel) -> float:
    main_topics = model.transform(list(test["bow"])).argmax(axis=1)
    return adjusted_mutual_info_score(test["article"], main_topics)


rows = []
for size in 150, 400, 1200:
    for seed in 1, 2, 3:
        sample = list(train["bow"].sample(size, random_state=seed))
        for name in untrained:
            score = agreement(fit(name, sample))
            rows.append({"training sentences": size, "model": name, "score": score})

scores = pd.DataFrame(rows).pivot_table("score", "training sentences", "model")
scores["gain"] = scores["with vectors"] - scores["without vectors"]
print(scores.round(3).reset_index().to_string(index=False))

# %% [markdown]
# **Word vectors help clearly with 150 sentences, less with 400, and only a little with
# 1,200.** By then the sentences themselves show which words belong together. These articles cover
# only a few stories, so texts on more varied subjects may need more sentences to reach that point.
#
# ## See why a sentence got its topic
#
# We go back to the first two models, which learned from 400 sentences. We chose the test sentence
# below because its most telling words are not in those 400. The model without vectors has to ignore
# them.

# %%
example = test[test["text"].str.contains("bushfire smoke")].iloc[0]
seen = {word_id for bow in few for word_id, _ in bow}
new_words = [dictionary[word_id] for word_id, _ in example["bow"] if word_id not in seen]
print(example["text"])
print("New words:", *new_words)

for name, model in models.items():
    topic = model.transform([example["bow"]]).argmax()
    print(f"Main topic {name}:", *(word for word, _ in model.show_topic(topic, 8)))

# %% [markdown]
# `transport_plan` shows how the model with vectors reached its answer. It matches each word of the
# sentence with a word of the topic.

# %%
model = models["with vectors"]
plan = model.transport_plan(example["bow"], num_words=10)
print(plan)

ax = model.plot_transport(example["bow"], num_words=10)
ax.figure.savefig(output / "short_texts_transport.png")

# %% [markdown]
# `word` is from the sentence, and `topic_word` is its match in the topic. The model has never seen
# "bushfire" in a text, but the vectors match it with a word for fire that the topic does have.
#
# `share` is how much a word adds to the topic's share of the sentence. `mass` is the same figure,
# scaled so that the column adds up to one.
#
# `cost` says how far apart the two words are. It is 0 for a word that the topic already knows, and
# about 1 for unrelated words. Every word has to be matched with something, so only a low cost shows
# a real likeness. In the picture, a curve's width is its mass and its colour is its cost.
#
# ## Use your own data
#
# For a list of short texts, `TextModel(word_vectors="Xenova/all-MiniLM-L6-v2").fit(texts)` does the
# preprocessing and the fit in one call. To measure the gain on your texts, fill `sentences` with
# them. In place of the article, use anything that related texts share, such as a thread or a
# product.
#
# The guide lists [the kinds of word vectors that you can give](../docs/guide/word_vectors.md). If
# you can afford to encode every text, try [sentence embeddings](../docs/guide/embeddings.md) too.
