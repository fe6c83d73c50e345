# %% [markdown]
# # From raw text to a spaCy pipeline
#
# **When the news says "fire", does it mean flames or fighting?** A search for the word cannot tell,
# but a topic model can use the rest of the article. We turn raw articles into words with spaCy, fit
# a model, and add it to a spaCy pipeline that gives every word a topic.
#
# The texts are 300 articles from the Australian Broadcasting Corporation, collected by Lee,
# Pincombe and Welsh (2005). They come with gensim. The picture needs matplotlib, which
# `pip install ".[tutorials]"` installs in a clone of this repository.
#
# [Read it with its output and pictures.](../docs/tutorials/spacy_pipeline.md)
#
# ## Turn the texts into words
#
# A `Preprocessor` splits each text with spaCy, drops stop words and rare words, and joins common
# phrases into single words. It returns the lists of words, a gensim `Dictionary` and a corpus.
#
# `"en"` is spaCy's blank English pipeline, which needs no download. We add three stop words that
# news reports use whatever their subject.

# %%
from pathlib import Path

import pandas as pd
import spacy
from gensim.test.utils import datapath

from gensim_ot import OTLdaModel, Preprocessor

output = Path("tutorial_output")
output.mkdir(exist_ok=True)

articles = Path(datapath("lee_background.cor")).read_text(encoding="utf8").splitlines()

preprocessor = Preprocessor("en", extra_stop_words=["mr", "said", "says"])
texts, dictionary, corpus = preprocessor.fit_transform(articles)
print(f"{len(corpus)} articles, {len(dictionary)} distinct words and phrases")

# %% [markdown]
# ## Check what happened to a text
#
# If a word that you expect is missing from the topics, `explain` tells you why. Here it reads the
# opening words of the first article.

# %%
print(preprocessor.explain(" ".join(articles[0].split()[:18])))

# %% [markdown]
# `token` is the text as it was written, `word` is how it was read, and `outcome` says whether it
# was kept. The three tokens of "New South Wales" have become one word.
#
# ## Fit the topics
#
# Each row below is a topic. Its *share* is the fraction of the corpus's words that belong to it.

# %%
model = OTLdaModel(corpus, num_topics=12, id2word=dictionary, random_state=0)
print(model)

# %% [markdown]
# These are the stories of late 2001. Among them are the war in Afghanistan, the conflict between
# Israel and the Palestinians, and the bushfires around Sydney.
#
# A topic's number can change from one fit to the next. So we look up the two topics that we need by
# a word that is typical of each, and give them names.


# %%
def topic_of(word: str) -> int:
    return int(model.get_topics()[:, dictionary.token2id[word]].argmax())


names = {topic_of("firefighters"): "Bushfires", topic_of("israeli"): "Middle East"}
model.rename_topics(names)

# %% [markdown]
# ## Add the model to a spaCy pipeline
#
# The component `"gensim_ot"` holds the preprocessor and the model. It is saved with the pipeline,
# so another program needs only `spacy.load`.
#
# The component sets `doc._.topics` to a list of pairs: a topic's number, and its share of the text.

# %%
nlp = spacy.blank("en")
nlp.add_pipe("gensim_ot").initialize(model=model, preprocessor=preprocessor)
nlp.to_disk(output / "news_pipeline")

nlp = spacy.load(output / "news_pipeline")
docs = list(nlp.pipe(articles))

print(docs[0][:18], "...")
for topic, share in docs[0]._.topics:
    print(f"{share:4.0%} {model.names[topic]}")

# %% [markdown]
# ## Find the topic of each "fire"
#
# The component also sets `token._.topics` for each word. A word's topics depend on the article
# around it, so the same word can get different topics in different articles. A word that the
# preprocessor dropped has none. We collect every use of "fire", with its strongest topic and the
# words on either side.

# %%
rows = []
for number, doc in enumerate(docs):
    for token in doc:
        if token.lower_ == "fire" and token._.topics:
            topic, _ = max(token._.topics, key=lambda pair: pair[1])
            context = doc[max(token.i - 5, 0) : token.i + 5].text
            rows.append((number, names.get(topic, "Other topics"), context))
uses = pd.DataFrame(rows, columns=["article", "topic", "context"])

counts = uses["topic"].value_counts()
print(counts.to_string(header=False))

ax = counts.iloc[::-1].plot.barh(xlabel='Uses of "fire"', ylabel="", figsize=(6, 2))
ax.figure.savefig(output / "spacy_pipeline_fire.png", bbox_inches="tight")

# %% [markdown]
# Before trusting these counts, read some of the uses. These are from the first five articles of
# each group.

# %%
for name, group in uses.drop_duplicates("article").groupby("topic"):
    print(f"{name}:", *group["context"].head(5), sep="\n    ")

# %% [markdown]
# **The bushfire topic has the most uses of "fire", but about a quarter of them belong to the Middle
# East.** There it means gunfire or a cease-fire. A search for "fire" would have mixed the two
# stories, and the model has separated them without any labels.
#
# The method has a limit. The model knows an article's subjects, and does not read its grammar. So
# the other topics hold both fires in buildings and figures of speech, such as "under fire".
#
# ## Use your own data
#
# Set `articles` to your own list of strings, and choose your own words in place of "fire",
# "firefighters" and "israeli". For another language, replace `"en"` with its code, such as `"de"`.
#
# A trained spaCy pipeline also reduces words to their base forms, and keeps only nouns, names,
# adjectives and verbs. To use one, run `python -m spacy download en_core_web_sm`, and give that
# name to `Preprocessor`.
#
# The guide has more on [preprocessing](../docs/guide/preprocessing.md) and
# [the spaCy component](../docs/guide/spacy.md). If you need only the topics,
# [`TextModel`](../docs/guide/raw_texts.md) does the preprocessing and the fit in one call.
