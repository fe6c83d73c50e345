# %% [markdown]
# # Sparse codes
#
# LDA gives every document a little of every topic. `StcModel` gives a document a *code*: a weight
# per topic, which can be exactly zero. Each of the document's words gets a code too. We read both
# kinds, and then make them sparser. The texts are the 300 news articles of the Lee corpus, which
# comes with gensim.
#
# To use your own data, set `documents` to any list of strings, such as
# `read_texts("mine.csv").texts`, from `gensim_ot`, and `news` to a text like them. Pictures need
# matplotlib, and go to the folder `tutorial_output`.
#
# [Read it with its output and pictures.](../docs/tutorials/sparse_codes.md)

# %%
from pathlib import Path

from gensim.test.utils import datapath

from gensim_ot import Preprocessor, StcModel

output = Path("tutorial_output")
output.mkdir(exist_ok=True)

documents = Path(datapath("lee_background.cor")).read_text(encoding="utf8").splitlines()
preprocessor = Preprocessor("en", extra_stop_words=["mr"])
texts, dictionary, corpus = preprocessor.fit_transform(documents)

model = StcModel(corpus, num_topics=10, id2word=dictionary, random_state=0)
print(model)

# %% [markdown]
# ## A document's code
#
# This text joins two stories. Its code is not a set of shares, and need not sum to one. For
# shares, call `get_document_topics`, which [reads them from the words](../docs/reference/how_a_fit_works.md).

# %%
news = (
    "Firefighters fought a blaze near Sydney as strong winds pushed the fire towards homes. "
    "Smoke grounded Qantas flights, while the airline and the unions argued over workers' pay."
)
bow = preprocessor.transform([news]).corpus[0]

code = model.document_codes([bow])[0]
print(f"\n{(code == 0).sum()} of {len(code)} topics are exactly zero. The others:")
for topic in code.nonzero()[0]:
    print(f"{code[topic]:8.2f}  topic {topic}:", *(word for word, _ in model.show_topic(topic, 4)))

# %% [markdown]
# ## Which topic does each word have?
#
# Ask with `per_word_topics=True`, as in gensim. It lists each word's topics in this text, the
# strongest first.

# %%
_, word_topics, _ = model.get_document_topics(bow, per_word_topics=True)
print()
for topic in sorted({topics[0] for _, topics in word_topics}):
    words = [dictionary[word_id] for word_id, topics in word_topics if topics[0] == topic]
    print(f"topic {topic}:", *words)

# %% [markdown]
# ## The words' codes
#
# `word_codes` lists the entries of each word's code that are not zero. They do not answer that
# question. A word's code is pulled towards its document's, so all words have much the same code.

# %%
print()
for word_id, entries in model.word_codes(bow)[:6]:
    print(f"{dictionary[word_id]:14}", *(f"topic {k}: {value:<6.2f}" for k, value in entries))

model.plot_word_codes(bow).figure.savefig(output / "sparse_codes_words.png")

# %% [markdown]
# The dots are each word's topics, from `per_word_topics`: use them to tell the two stories' words
# apart. The cells behind them are the codes. A blank one is exactly zero, and a darker one is
# larger.
#
# ## Sparser codes
#
# `sparsity` is the share of zeros in a corpus's codes. Each kind of code has its own penalty.
# Their defaults come from the data, so start from `model.penalties` and multiply.

# %%
trials = {"defaults": {}}
for name in "document_penalty", "word_penalty":
    trials[f"{name} x 8"] = {name: 8 * model.penalties[name]}

print(f"\n{'zeros in the codes of':22}{'documents':>10}{'words':>7}")
for title, options in trials.items():
    trial = StcModel(corpus, num_topics=10, id2word=dictionary, random_state=0, **options)
    zeros = trial.sparsity(corpus)
    print(f"{title:22}{zeros['documents']:10.0%}{zeros['words']:7.0%}")

# %% [markdown]
# Watch both columns: the codes are tied together, so a penalty that makes one kind sparser can
# make the other denser. Sparser is not always better, either. Read the topics again, or
# [search](../docs/reference/stability.md#search) over the penalty.
#
# [The manual](../docs/reference/models.md#stcmodel) gives the objective and every penalty.
