# %% [markdown]
# # Coding open survey answers
#
# **Do people name different things when they are asked what worries them?** In an experiment by
# Gadarian and Albertson (2014), one group wrote about what made them anxious about immigration. A
# control group just wrote about immigration. We find the topics of their answers, turn the topics
# into categories, and estimate how many people in each group mention each category.
#
# The 341 answers come from the `topica` package. The study is "Anxiety, Immigration, and the Search
# for Information", *Political Psychology* 35(2). To install what the tutorials need, run
# `pip install ".[tutorials]"` in a clone of this repository.
#
# [Read it with its output and pictures.](../docs/tutorials/survey.md)
#
# ## Find the topics
#
# `TextModel` takes the raw answers. It sets aside *non-answers*, such as "don't know", so that they
# shape no topic and count in no result. A topic's *share* is the fraction of the words that belong
# to it.

# %%
import random
from pathlib import Path

import numpy as np
import pandas as pd
import topica
from matplotlib import pyplot

from gensim_ot import TextModel

output = Path("tutorial_output")
output.mkdir(exist_ok=True)

survey = topica.datasets.load_gadarian()
answers = list(survey["open.ended.response"])
groups = survey["treatment"].map({0: "control", 1: "worry"})

topics = TextModel(8, "en", random_state=0).fit(answers)
non_answers = list(topics.encode(answers).non_answers)
print(f"{len(answers)} answers, of which {len(non_answers)} are non-answers\n")
print(topics.model)

# %% [markdown]
# The topics suggest what people wrote about: jobs, welfare and health care, the border. With so few
# answers they are rough. Some mix several concerns, and others collect general words.
#
# ## Choose the codes
#
# For figures that you can report, you need categories that you have defined yourself. Survey
# researchers call them *codes*. From the topics and the answers, we choose five. An answer can have
# several codes, or none.
#
# | Code | The answer mentions |
# |---|---|
# | `jobs` | Jobs, work or wages |
# | `costs` | Taxes, welfare, health care, schools or other public spending |
# | `crime` | Violence, drugs, terrorism, public safety, or crime other than illegal entry |
# | `language` | English or other languages |
# | `border` | The border, or a fence or wall |
#
# In a real study, you would now read some answers and label them. Here the lists below do that
# job. They give the row numbers of the answers that have each code. **These answers are
# model-labelled: a language model wrote the labels, and no person has checked them.** The labels
# are not part of the original study.
#
# All 341 answers were labelled, so that we can check our estimates at the end. Until then, the
# function `read` looks up only the rows that we would have had to read.

# %%
rows_by_code = {
    "jobs": """6 10 12 20 23 25 32 34 47 48 49 53 56 58 60 61 63 64 65 67 69 70 73 77 78 85 88 89
        91 93 95 97 99 101 104 107 110 117 119 120 122 123 125 127 134 135 140 152 163 169 170 172
        173 177 178 179 190 207 211 212 215 216 220 223 226 232 234 239 241 243 246 253 256 259 262
        263 264 269 271 274 275 276 277 282 286 291 292 295 296 300 301 306 310 312 314 315 319 325
        327 332 334 336 337 338""",
    "costs": """0 2 6 8 9 11 22 23 25 27 29 33 42 50 51 52 56 63 64 65 68 69 70 71 73 74 75 81 85
        87 90 91 92 93 94 98 99 101 103 105 107 109 110 117 120 121 122 123 128 129 131 134 135 138
        140 146 147 150 151 152 153 155 165 169 170 175 176 181 182 185 189 190 192 197 198 206 210
        211 212 213 216 217 222 223 226 232 233 234 235 237 239 240 243 246 248 258 264 274 276 277
        278 281 282 285 286 289 291 296 298 301 306 313 318 319 320 326 328 334 337""",
    "crime": """3 4 5 6 22 25 32 33 48 50 52 60 63 64 70 75 78 85 87 90 91 92 93 104 105 119 123
        125 129 131 140 147 149 152 165 166 170 188 190 201 207 208 211 213 214 221 222 227 232 233
        237 239 240 259 264 267 271 274 298 301 308 315 319 328 339""",
    "language": """2 8 19 22 31 43 52 53 63 68 77 85 90 99 102 110 113 115 144 152 165 168 175 176
        189 196 197 205 207 213 216 228 229 243 254 262 264 275 283 293 298 300 303 320 328 332
        339""",
    "border": """1 26 35 38 40 63 66 69 74 80 88 90 100 104 106 109 113 118 134 144 146 152 158 166
        171 184 186 187 204 209 212 216 219 221 239 254 255 257 260 261 268 272 275 277 298 305 325
        336""",
}
labels = {
    row: [code for code, rows in rows_by_code.items() if str(row) in rows.split()]
    for row in range(len(answers))
}


def read(rows: list[int]) -> dict[int, list[str]]:
    return {row: labels[row] for row in rows}


print(read([0, 1, 2, 7]))

# %% [markdown]
# ## Label 80 answers
#
# `documents_to_label` picks the answers that are most worth reading. In the first round it picks
# typical answers on every subject. In the second it picks those whose codes are most in doubt.
# `label` trains a classifier on the labels so far, and the classifier codes all the other answers.

# %%
labelled = {}
for _ in range(2):
    labelled |= read(topics.documents_to_label(answers, 40))
    topics.label(answers, labelled)

# %% [markdown]
# ## Check 80 more, drawn at random
#
# The classifier makes mistakes. To measure them we need a random sample of the answers that it has
# not learned from.

# %%
unread = [row for row in range(len(answers)) if row not in labelled and row not in non_answers]
checked = read(random.Random(0).sample(unread, 80))
print(topics.code_accuracy(answers, checked))

# %% [markdown]
# *Precision* is how often the classifier is right when it gives a code. *Recall* is how many of the
# answers that should have the code it finds. Both are well short of 100%, so simply counting the
# classifier's codes could mislead us.
#
# ## Estimate the shares in each group
#
# A code's share is the fraction of the answers that have it. `code_shares` corrects the
# classifier's figure by the mistakes in the random sample, and gives a 95% interval from `low` to
# `high`. We add the column `all_labels`, which is the share that we would have found by reading
# every answer.

# %%
shares = pd.DataFrame(topics.code_shares(answers, checked, by=groups)).set_index(["code", "by"])
shares = shares[["share", "low", "high"]].sort_index()

has_code = pd.DataFrame({code: [code in labels[row] for row in labels] for code in rows_by_code})
shares["all_labels"] = has_code.drop(non_answers).groupby(groups).mean().unstack()
print((100 * shares).round(1))

figure, ax = pyplot.subplots(figsize=(6, 3.4), layout="constrained")
for group, offset in {"control": -0.13, "worry": 0.13}.items():
    part = 100 * shares.xs(group, level="by")
    errors = [part["share"] - part["low"], part["high"] - part["share"]]
    ax.errorbar(part["share"], np.arange(len(part)) + offset, xerr=errors, fmt="o", label=group)
ax.set_yticks(range(len(part)), part.index)
ax.set(xlabel="Answers with the code (%), with 95% intervals", xlim=(0, None))
ax.invert_yaxis()
ax.legend()
figure.savefig(output / "survey_shares.png")

# %% [markdown]
# **People who were asked what made them anxious mention costs and crime much more often.** The
# border goes the other way: it comes up more in the control group. For jobs and language, the
# column `all_labels` shows only small differences.
#
# The intervals say how far the estimates may be from what reading all of these answers would give.
# About one interval in twenty will miss that figure, so expect an occasional miss in the table. The
# intervals do not allow for mistakes in the labels, or for chance differences between these
# respondents and the wider population.
#
# ## Was the classifier worth it?
#
# We read 160 answers in all. We could have drawn all 160 at random, and counted their codes without
# any model. The usual formula for a sample gives the margin of error that we would then have had.

# %%
total, sample = len(answers) - len(non_answers), len(labelled) + len(checked)
variance = shares["all_labels"] * (1 - shares["all_labels"]) / (sample / 2) * (1 - sample / total)
margins = {
    "with the classifier": 100 * (shares["high"] - shares["low"]).mean() / 2,
    "from a random sample alone": 100 * 1.96 * np.sqrt(variance).mean(),
}
for name, margin in margins.items():
    print(f"Mean margin of error {name}: {margin:.1f} percentage points")

# %% [markdown]
# The classifier narrows the margin only slightly, by about a percentage point or less. In a survey
# this small, you could as well read every answer. But the classifier also gives codes to each
# answer that you did not read, and `topics.predict(answers)` returns them. That matters more when
# there are thousands of answers.
#
# ## Use your own data
#
# Set `answers` and `groups` to two columns of your survey, and put your groups' names in the code
# that draws the picture. Replace `read` with your own reading: it must return a list of codes for
# each row that it is given. Leave out `all_labels` and the last comparison, which need a label for
# every answer.
#
# The guide has more on [coding](../docs/guide/coding.md), on
# [working from a spreadsheet](../docs/guide/spreadsheet.md), and on
# [comparing topics between groups](../docs/guide/trends.md).
