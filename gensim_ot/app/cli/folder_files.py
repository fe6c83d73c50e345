"""The names of the files in an output folder.

They are fixed, so nothing in a folder that came from someone else can say where to write.
"""

import re

# What the command keeps for itself. The record lists the others, and the rest is made from them.
RECORD = "gensim-ot.json"
MODEL = "model.bin"
PREPROCESSOR = "preprocessor.bin"
ROWS = "rows.npz"
SOURCES = MODEL, PREPROCESSOR, ROWS

# What every folder has for the user
REPORT = "report.html"
TOPICS = "topics.csv"
DOCUMENTS = "documents.csv"
SHARES = "shares-by-document.csv"

# What a folder has if there is something to put in it
PASSAGES = "passages.csv"
LABEL_SHARES = "code-shares.csv"
LABEL_SHARES_BY_GROUP = "code-shares-by-group.csv"
LABEL_SHARES_BY_PERIOD = "code-shares-by-period.csv"
LABEL_PAIRS = "code-pairs.csv"
TICKS = "codes-by-document.csv"
OPTIONAL = (
    PASSAGES,
    TICKS,
    LABEL_PAIRS,
    LABEL_SHARES,
    LABEL_SHARES_BY_GROUP,
    LABEL_SHARES_BY_PERIOD,
    # The tables that the report returns
    "changes.csv",
    "since.csv",
    "scores.csv",
    "shares-by-period.csv",
    "shares-by-group.csv",
)

OUTPUTS = REPORT, TOPICS, DOCUMENTS, SHARES, *OPTIONAL
WRITTEN_BY_EDIT = MODEL, *OUTPUTS  # an edit leaves the rows and their words as they are
WRITTEN_BY_FIT = ROWS, PREPROCESSOR, MODEL, *OUTPUTS  # and by an update or a refit
ALL_FILES = *WRITTEN_BY_FIT, RECORD

BACKUP_PREFIX = ".before-edit-"


def backup_name(edit: int, name: str) -> str:
    """Return the name of the copy of a file from before an edit, which is counted from 1."""
    return f"{BACKUP_PREFIX}{edit}-{name}"


def is_known_name(name: str) -> bool:
    """Say whether a name is that of a file that a fit writes, or of a backup of one."""
    return re.sub(rf"^{re.escape(BACKUP_PREFIX)}\d+-", "", name) in WRITTEN_BY_FIT
