# %% [markdown]
# # Raw text with spaCy
#
# We go from strings to a table of topics, check the topics against their documents, steer them,
# and pack it all into a spaCy pipeline. The texts are the 300 news articles of the Lee corpus,
# which comes with gensim.
#
# To use your own data, set `documents` to a list of strings, a pandas column or
# `read_texts("mine.csv").texts`, from `gensim_ot`, and change the stop words and seed words below.
# Pictures need matplotlib. They and the saved files go to the folder `tutorial_output`.
#
# [Read it with its output and pictures.](../docs/tutorials/raw_text.md)

# %%
from pathlib import Path

import spacy
from gensim.test.utils import datapath

from gensim_ot import OTLdaModel, Preprocessor, TextModel

output = Path("tutorial_output")
output.mkdir(exist_ok=True)

# %% [markdown]
# ## From strings to a table
#
# `TextModel` needs nothing but the texts. It chooses the number of topics, reads long texts in
# passages, and names each topic by its own phrases. `report` writes a page to send to someone.

# %%
documents = Path(datapath("lee_background.cor")).read_text(encoding="utf8").splitlines()
topics = TextModel().fit(documents)
for row in topics.table():
    print(f"{row['share']:4.0%} {row['name']}")
tables = topics.report(documents, output / "news.html", title="300 news articles")

# %% [markdown]
# ## The steps, one by one
#
# Inside it, a `Preprocessor` tokenises, drops stop words and the rarest words, and joins phrases
# such as `west_bank`. What that returns is plain gensim.
#
# `"en"` is spaCy's blank English, which needs no download; `"de"`, `"fr"` and the rest work alike.
# A blank pipeline knows no grammar. It joins "fire" and "fires" only in a smaller corpus. A trained
# one counts lemmas, and keeps only nouns, names, adjectives and verbs. To use one, run
# `python -m spacy download en_core_web_sm`, and set `pipeline` to that name.
#
# Look in the topics for words that say nothing about a subject, such as "mr", and drop them.

# %%
pipeline = "en"
preprocessor = Preprocessor(pipeline, extra_stop_words=["mr", "said", "says", "told", "today"])
texts, dictionary, corpus = preprocessor.fit_transform(documents)
print(f"\n{documents[0][:120]}...")
print(texts[0][:10])

# %% [markdown]
# ## Ask for the topics that you need
#
# `seed_topics` steers the first topics, which keep those numbers. Spell the words as the
# dictionary does; a warning names any that it lacks. Leave plenty of other topics for the other
# themes, or the seeded ones will soak them up.

# %%
seeds = [
    ["cricket", "test", "wicket"],
    ["qantas", "unions", "workers"],
    ["asylum", "detention", "detainees"],
]
model = OTLdaModel(corpus, num_topics=12, id2word=dictionary, seed_topics=seeds, random_state=0)
model.plot_shares().figure.savefig(output / "raw_text_shares.png")

# %% [markdown]
# Each bar is a topic's share of the corpus's words. Topics 0, 1 and 2 are the seeded ones.
#
# ## Read the documents
#
# Seed words stay near the top of their topic whatever the corpus says, so they prove nothing.
# Judge a topic by the documents that are most about it. `document` is a position in the corpus,
# and `share` is how much of that document the topic takes. Near copies of a document are
# shown only once.

# %%
openings = [str(document)[:70] for document in documents]
print()
print(model.representative_documents(corpus, topn=2, texts=openings)[:6])

# %% [markdown]
# ## New text, in another program
#
# Save the preprocessor with the model, so that new text gets the same phrases and word ids.

# %%
preprocessor.save(output / "news.preprocessor")
model.save(output / "news.model")

preprocessor = Preprocessor.load(output / "news.preprocessor")
model = OTLdaModel.load(output / "news.model")

news = "Qantas workers stopped to watch the cricket as Australia took a wicket."
bow = preprocessor.transform([news]).corpus[0]
print(f"\n{news}")
for topic, share in model.get_document_topics(bow, minimum_probability=0.1):
    print(f"{share:4.0%} topic {topic}:", *(word for word, _ in model.show_topic(topic, 4)))

# %% [markdown]
# ## Topics in a spaCy pipeline
#
# The component `"gensim_ot"` holds both, and is saved with the pipeline. It sets `doc._.topics`
# and `token._.topics`. A word that the preprocessor dropped has no topics.

# %%
nlp = spacy.blank("en")
nlp.add_pipe("gensim_ot").initialize(model=model, preprocessor=preprocessor)
nlp.to_disk(output / "news_pipeline")

doc = spacy.load(output / "news_pipeline")(news)
print()
for token in doc:
    if token._.topics:
        topic, share = max(token._.topics, key=lambda pair: pair[1])
        print(f"{token.text:10} topic {topic} ({share:.0%})")

# %% [markdown]
# [Preprocessing](../docs/reference/preprocessing.md) says what happens to a text, and how to stream a large corpus.
