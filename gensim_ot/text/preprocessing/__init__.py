"""The steps by which `Preprocessor` turns raw texts into bags of words.

1. `cleaning` takes out markup and noise, and `speakers` the labels of a conversation.
2. `tokenizer` cuts a text into chunks at white space, and each distinct chunk into tokens.
3. `tagging` gives the tokens their lemmas and parts of speech, through spaCy.
4. `words` decides which word, if any, each token stands for.
5. `phrases` joins the words that belong together. Words and phrases are both called terms.
6. `vocabulary` chooses the terms of the dictionary, and counts them.

`reading` runs the first two steps, and `vocabulary` runs all of them. From one step to the next, a
corpus is a `sequences.Sequences`: one array of numbers, with each distinct string stored once.
"""
