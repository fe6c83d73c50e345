# %% [markdown]
# # Quickstart: switching from LdaModel
#
# We fit `OTLdaModel` and gensim's `LdaModel` to the same 300 news articles, read the topics, and
# compare coherence and time. The articles are the Lee corpus, which comes with gensim.
#
# To use your own data, set `documents` to any list of strings, such as
# `read_texts("mine.csv").texts`, from `gensim_ot`.
#
# [Read it with its output and pictures.](../docs/tutorials/quickstart.md)

# %%
import time
from pathlib import Path

from gensim.corpora import Dictionary
from gensim.models import CoherenceModel, LdaModel
from gensim.parsing.preprocessing import STOPWORDS
from gensim.test.utils import datapath
from gensim.utils import simple_preprocess

from gensim_ot import EntropicLdaModel, OTLdaModel, StcModel

documents = Path(datapath("lee_background.cor")).read_text(encoding="utf8").splitlines()

# %% [markdown]
# ## Bags of words
#
# This part is plain gensim: split into words, drop the commonest and the rarest, and count.

# %%
texts = [
    [word for word in simple_preprocess(document, min_len=3) if word not in STOPWORDS]
    for document in documents
]
dictionary = Dictionary(texts)
dictionary.filter_extremes(no_below=3, no_above=0.4)
corpus = [dictionary.doc2bow(text) for text in texts]
print(f"{len(corpus)} documents, {len(dictionary)} words")

# %% [markdown]
# ## Topics
#
# `OTLdaModel` takes `LdaModel`'s arguments. It needs no `passes`, since it stops when the topics
# have settled. The first fit after an install compiles the kernels; later runs reuse them.

# %%
print("Fitting. The first run after an install takes some seconds to compile.\n")
model = OTLdaModel(corpus, num_topics=10, id2word=dictionary, random_state=0)
print(model)

# %% [markdown]
# Each row is a topic: its number, its share of the corpus's words, and its most probable words.
# In the picture, a bar is a word's probability beside that of its topic's first word. Pictures
# need matplotlib (`pip install matplotlib`), and go to the folder `tutorial_output`.

# %%
try:
    figure = model.plot_topics().figure
except ImportError as error:
    print(f"\nNo picture. {error}")
else:
    Path("tutorial_output").mkdir(exist_ok=True)
    figure.savefig("tutorial_output/quickstart_topics.png")
    print("\nThe picture is in tutorial_output/quickstart_topics.png")

# %% [markdown]
# ## A new document
#
# A text about two things gets a share of both topics.

# %%
news = "Firefighters battled a bushfire near Sydney, while Qantas and the unions argued over wages."
print(f"\n{news}")
for topic, share in model.get_document_topics(dictionary.doc2bow(simple_preprocess(news)), 0.1):
    print(f"{share:4.0%}", *(word for word, _ in model.show_topic(topic, 5)))

# %% [markdown]
# ## Beside `LdaModel`
#
# Coherence (c_v) is higher when a topic's top words occur together in the texts. `LdaModel` gets
# the ten passes that it is usually given. Each of ours is its subclass, so in your own program the
# switch is one line: `from gensim_ot import OTLdaModel as LdaModel`.

# %%
print(f"\n{'':17}{'coherence':>10}{'seconds':>10}")
for model_class in OTLdaModel, StcModel, EntropicLdaModel, LdaModel:
    options = {"passes": 10, "eval_every": None} if model_class is LdaModel else {}
    model_class(corpus[:20], num_topics=2, id2word=dictionary, **options)  # compiles, if need be
    start = time.perf_counter()
    fitted = model_class(corpus, num_topics=10, id2word=dictionary, random_state=0, **options)
    seconds = time.perf_counter() - start
    scorer = CoherenceModel(model=fitted, texts=texts, coherence="c_v", topn=10, processes=1)
    print(f"{model_class.__name__:17}{scorer.get_coherence():10.3f}{seconds:10.2f}")

# %% [markdown]
# ## Or keep the topics that you have
#
# If dashboards depend on your topics' numbers, `from_gensim` takes a fitted `LdaModel` over, and
# goes on from there. `EntropicLdaModel` stays closest to it.

# %%
old_topics = fitted.inference(corpus)[0].argmax(axis=1)
print()
for model_class in EntropicLdaModel, OTLdaModel:
    converted = model_class.from_gensim(fitted, corpus, random_state=0)
    same = converted.transform(corpus).argmax(axis=1) == old_topics
    print(f"{same.mean():.0%} of the articles keep their main topic in {model_class.__name__}")

# %% [markdown]
# ## Save, load and update
#
# These work as in gensim, except that a model is one file.

# %%
Path("tutorial_output").mkdir(exist_ok=True)
model.save("tutorial_output/news.model")
loaded = OTLdaModel.load("tutorial_output/news.model")
print("\nsame answer after loading:", loaded[corpus[0]] == model[corpus[0]])
changes = loaded.update([dictionary.doc2bow(simple_preprocess(news))])

# %% [markdown]
# [The manual](../docs/reference/ldamodel.md) says what each argument and method of `LdaModel` does here.
# Next, start from [raw texts](raw_text.py), or add [sentence embeddings](sentence_embeddings.py).
