"""The English words that a non-answer is made of, in lower case and without apostrophes.

A word that can name a subject, such as "time", "help" or "they", is in none of these sets. So
"no time" and "they don't know" are answers. It may be part of a phrase, as in "at this time".
"""


def _listed(entries: str) -> frozenset[str]:
    """Split at commas and line ends."""
    return frozenset(entry.strip() for entry in entries.replace("\n", ",").split(",")) - {""}


# Each of these declines by itself.
DECLINES = _listed("""
    no, nope, none, nothing, nothin, nuthin, nuffin, nada, zilch, null, n, na, n a, dk, d k, idk
    idc, dunno, donno, dono, unsure, undecided, unknown, inapplicable, who knows, who cares
    beats me, hard to say, hard to tell, cant tell, i forgot, i forget, never thought, never mind
    nevermind, dont care, do not care, dont really care, dont now, whatever, 🤷, ツ
""")

# So do these, but only among English texts: a German's "Pass" and "nah" are answers.
DECLINES_IN_ENGLISH = _listed("nah, naw, nil, pass, skip, blank, meh")

# A negation declines together with a word of answering: "can't say", "not really".
NEGATIONS = _listed("""
    not, dont, don t, donot, doesnt, didnt, cant, can t, cannot, couldnt, wont, wouldnt, havent
    isnt, arent, aint, do not, does not, did not, dun, unable, decline, refuse
""")
ANSWERING = _listed("""
    know, sure, certain, idea, ideas, clue, think, thought, thoughts, opinion, opinions, preference
    say, tell you, answer, response, comment, comments, remarks, feedback, suggestion, suggestions
    remember, recall, decide, decided, apply, applicable, relevant, really, particularly, much, any
    anything, rather, prefer, to add, to share, to suggest, to mention, to report, to disclose
    to reply, to respond, have one, think of one, understand the question, right now, this time
    at this point, at this stage, at the moment, at present, for now, aware
    shure, kmow, knoe
""")

# Short words are known with a slip only if they are these. "Care" would give "no car".
OFTEN_MISTYPED = _listed("know, dont, sure, idea, answer")
# These are known even with a wrong letter, or one too many. "Certain" would give "no curtain".
OFTEN_MISSPELLED = _listed("nothing, comment, comments, opinion, applicable")

# These change nothing.
FILLER = _listed("""
    i, im, m, id, ive, ill, me, my, am, is, are, be, have, has, had, got, can, could
    will, would, a, an, the, it, its, this, that, thats, that one, this one, there, theres, here
    what, to, of, on, in, at, about, for, and, or, but, so, too, all, else, more, other, further
    additional, special, specific, particular, major, real, personal, strong, just, quite, very
    yet, now, currently, honestly, actually, absolutely, exactly, personally, totally, entirely
    whatsoever, offhand, well, ok, okay, oh, um, umm, uh, hm, hmm, erm, lol, haha, tbh, atm, sorry
    mate, dude, bro
    thanks, thx, thank you, guess, honest, afraid, want to, wish to, like to, able to, put, write
    note, question, reason, comes to mind, come to mind, springs to mind, coming to mind, in mind
    off the top of my head
""")
