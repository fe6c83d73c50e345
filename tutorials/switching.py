# %% [markdown]
# # Switching from LdaModel
#
# We write an ordinary gensim analysis once, and run it with `LdaModel` and with three of the
# models here. Then we look at what differs. The texts are the 300 news articles of the Lee corpus,
# which comes with gensim.
#
# To use your own data, put your `texts`, `dictionary` and `corpus` in the first cell. Pictures
# need matplotlib, and go to the folder `tutorial_output`.
#
# [Read it with its output and pictures.](../docs/tutorials/switching.md)

# %%
from pathlib import Path

from gensim.corpora import Dictionary
from gensim.models import CoherenceModel, LdaModel
from gensim.parsing.preprocessing import STOPWORDS
from gensim.test.utils import datapath
from gensim.utils import simple_preprocess

from gensim_ot import EntropicLdaModel, OTLdaModel, StcModel

output = Path("tutorial_output")
output.mkdir(exist_ok=True)

documents = Path(datapath("lee_background.cor")).read_text(encoding="utf8").splitlines()
texts = [
    [word for word in simple_preprocess(document, min_len=3) if word not in STOPWORDS]
    for document in documents
]
dictionary = Dictionary(texts)
dictionary.filter_extremes(no_below=3, no_above=0.4)
corpus = [dictionary.doc2bow(text) for text in texts]

# %% [markdown]
# ## The same code, another class
#
# Each model is a subclass of `LdaModel`, and takes its arguments. So in your own program, the
# switch is one line: `from gensim_ot import OTLdaModel as LdaModel`.
#
# For each class, this prints the coherence (higher is better) and the first article's main topic.


# %%
def analyse(model_class: type[LdaModel], **options: int) -> LdaModel:
    model = model_class(corpus, num_topics=10, id2word=dictionary, random_state=0, **options)
    scorer = CoherenceModel(model=model, texts=texts, topn=10, processes=1)
    topic, _ = max(model[corpus[0]], key=lambda pair: pair[1])
    print(f"{model_class.__name__:17}{scorer.get_coherence():.3f}  {model.print_topic(topic, 4)}")
    return model


lda = analyse(LdaModel, passes=10)
analyse(EntropicLdaModel)
analyse(StcModel)
model = analyse(OTLdaModel)

# %% [markdown]
# The probabilities differ in meaning. `OTLdaModel` and `StcModel` leave words that are common
# everywhere to a [background](../docs/numbers.md), and the two kinds of LDA keep them in their
# topics. `log_perplexity` is not comparable with `LdaModel`'s.
#
# ## Leave out `passes`
#
# Training stops when the topics have settled. `passes` is only a cap, and a cap that stops
# training early gives a `ConvergenceWarning`. `history` has the objective at each pass.

# %%
print(f"\nconverged: {model.converged}, after {len(model.history)} passes")

# %% [markdown]
# ## Where did my topics go?
#
# Topic numbers mean nothing across models. gensim's `diff` gives the distance between each pair of
# topics, here from 0 (the same top words) to 1 (none shared). Each old topic is followed by the
# nearest new one. A distance near 1 means that it has no counterpart, and an old
# topic that mixed two themes may be nearest to either.

# %%
distances, _ = lda.diff(model, distance="jaccard", num_words=20, annotation=False, normed=False)
print()
for old, row in enumerate(distances):
    before = " ".join(word for word, _ in lda.show_topic(old, 4))
    after = " ".join(word for word, _ in model.show_topic(row.argmin(), 4))
    print(f"{before:42}{row.min():.2f}  {after}")

# %% [markdown]
# ## Or keep the topics that you have
#
# If dashboards depend on your topics' numbers, `from_gensim` takes the fitted model over, and goes
# on from there. `EntropicLdaModel` stays closest to it.

# %%
old_topics = lda.inference(corpus)[0].argmax(axis=1)
print()
for model_class in EntropicLdaModel, OTLdaModel:
    converted = model_class.from_gensim(lda, corpus, random_state=0)
    same = converted.transform(corpus).argmax(axis=1) == old_topics
    print(f"{model_class.__name__:17}{same.mean():.0%} of the articles keep their main topic")

# %% [markdown]
# ## Save, load and update
#
# These work as in gensim, except that a model is one file. [An update](../docs/updating.md) warns
# if it changes a topic's meaning.

# %%
model.save(output / "switching.model")
loaded = OTLdaModel.load(output / "switching.model")
print("\nsame answer after loading:", loaded[corpus[0]] == model[corpus[0]])

more = ["Firefighters expect strong winds to push the bushfires towards homes south of Sydney."]
loaded.update([dictionary.doc2bow(simple_preprocess(document)) for document in more])

# %% [markdown]
# ## What you gain
#
# `transform` gives all mixtures as one array, of documents by topics. And `OTLdaModel` can show
# why a document belongs to a topic: each curve moves a word of the first article onto a word of
# its main topic. Wide curves carry more weight, and dark ones join closely related words.

# %%
print("mixtures:", model.transform(corpus).shape)
model.plot_transport(corpus[0], num_words=12).figure.savefig(output / "switching_transport.png")

# %% [markdown]
# [Migrating](../docs/migrating.md) lists every argument and method of `LdaModel`, and what it does
# here.
