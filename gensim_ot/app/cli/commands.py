"""The commands and their help. Each imports its work only when it runs, so help comes at once."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Option
from typer.core import TyperCommand

import gensim_ot
from gensim_ot.app.cli import console

_MODELS = {"otlda": "OTLdaModel", "stc": "StcModel", "entropic": "EntropicLdaModel"}
_GRAINS = "auto", "broad", "fine"
_COLUMNS = "text", "date", "group"
_READING = *_COLUMNS, "format", "encoding", "separator", "sheet", "header", "date_format"

app = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def _file_option(help: str, metavar: str) -> Any:
    return Option(help=f"If the file is ambiguous: {help}", metavar=metavar)


Source = Annotated[
    str,
    Argument(
        metavar="FILE",
        help="CSV, TSV, a workbook, JSON, Parquet, SPSS, Stata, PDF, Word, a text per line, a "
        "folder of texts, or - for standard input.",
    ),
]
Folder = Annotated[Path, Argument(metavar="FOLDER", help="What fit wrote.")]
Topics = Annotated[list[int], Argument(metavar="TOPIC...", min=0, help="The topics' numbers.")]
Text = Annotated[
    str | None, Option(metavar="COLUMN", help="The column of texts, unless it is obvious.")
]

FittedText = Annotated[
    str | None, Option(metavar="COLUMN", help="The column of texts. By default fit's.")
]
FittedId = Annotated[
    str | None,
    Option(metavar="COLUMN", help="What each row is known by from now on, or none."),
]
FittedEncoder = Annotated[
    str | None, Option(metavar="NAME", help="The encoder that fit had, if it is asked for.")
]
FittedVectors = Annotated[
    str | None, Option(metavar="NAME", help="The word vectors that fit had, if they have moved.")
]
Since = Annotated[
    str | None, Option(metavar="DATE", help="Compare the texts from then on with those before.")
]
Codebook = Annotated[
    Path | None,
    Option(metavar="FILE", help="A name and a sentence for each code: two columns, or JSON."),
]
Format = Annotated[
    str | None,
    _file_option("csv, tsv, xlsx, jsonl, parquet, spss, stata, pdf, docx or lines.", "NAME"),
]
Encoding = Annotated[str | None, _file_option("such as cp1251.", "NAME")]
Separator = Annotated[str | None, _file_option("what stands between cells.", "CHARACTER")]
Sheet = Annotated[str | None, _file_option("the sheet, or JSON's list.", "NAME")]
Header = Annotated[str | None, _file_option("the line that names the columns, or none.", "LINE")]
DateFormat = Annotated[str | None, _file_option("day-first, month-first, or like %b-%y.", "FORM")]


class Command(TyperCommand):
    """Refuses a flag that is repeated and holds one value, where the last would silently win."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Count the flags, and then read them."""
        for flag, uses in Counter(self.make_parser(ctx).parse_args(list(args))[2]).items():
            if uses > 1 and not flag.multiple:
                raise typer.BadParameter(
                    f"{flag.opts[0]} is given {uses} times, and takes one value."
                )
        return super().parse_args(ctx, args)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit code."""
    return console.run(lambda: app(arguments, prog_name="gensim-ot", standalone_mode=False))


@app.callback(invoke_without_command=True)
def overview(
    context: typer.Context,
    version: Annotated[bool, Option("--version", help="Show the version.")] = False,
) -> None:
    """Find the topics in a file of texts, and write a report on them.

    Start with: gensim-ot fit tickets.csv --out tickets
    """
    if version:
        print(f"gensim-ot {gensim_ot.__version__}")
        raise typer.Exit
    if not context.invoked_subcommand:
        print(context.get_help())


@app.command(cls=Command)
def fit(
    context: typer.Context,
    source: Source,
    out: Annotated[Path, Option(metavar="FOLDER", help="Where the report and the tables go.")],
    text: Text = None,
    date: Annotated[str | None, Option(metavar="COLUMN", help="Dates, for trends.")] = None,
    since: Since = None,
    group: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="Groups, to compare. It can be repeated.")
    ] = None,
    score: Annotated[
        str | None, Option(metavar="COLUMN", help="Stars or numbers, to see what pulls them down.")
    ] = None,
    where: Annotated[
        list[str] | None,
        Option(
            metavar="CONDITION",
            help='Keep some rows, as in "stars<=2" or "shop=A|B". It can be repeated.',
        ),
    ] = None,
    id: Annotated[
        str | None,
        Option(
            metavar="COLUMN",
            help="What each row is known by, or none. By default a column called id, or else the "
            "row's place in the file.",
        ),
    ] = None,
    topics: Annotated[
        str,
        Option(metavar="NUMBER", help="How many topics. Or the texts decide: auto, broad or fine."),
    ] = "auto",
    unit: Annotated[
        Literal["auto", "text", "passage", "sentence"],
        Option(case_sensitive=False, help="What gets a topic. auto cuts long texts into passages."),
    ] = "auto",
    language: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="Such as German or de; mixed; or a spaCy pipeline. By default English if the "
            "texts look English, and else mixed.",
        ),
    ] = None,
    stop_words: Annotated[
        list[str] | None, Option(metavar="WORD,...", help="More words to ignore.")
    ] = None,
    seed_words: Annotated[
        list[str] | None,
        Option(metavar="WORD,...", help="Words to build a topic around. Repeat for more topics."),
    ] = None,
    labels: Annotated[
        str | None, Option(metavar="COLUMN", help="Your codes for some texts, to code the rest by.")
    ] = None,
    codebook: Codebook = None,
    encoder: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="Such as all-MiniLM-L6-v2, or a folder, to group texts by their meaning. "
            "Slower, and better on short or multilingual texts.",
        ),
    ] = None,
    word_vectors: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="Such as en_core_web_lg, all-MiniLM-L6-v2, or a word2vec or fastText file, so "
            "that words of like meaning count together. Better on few or short texts.",
        ),
    ] = None,
    model: Annotated[
        Literal["otlda", "stc", "entropic"], Option(case_sensitive=False, help="The topic model.")
    ] = "otlda",
    seed: Annotated[
        int, Option(metavar="NUMBER", min=0, max=2**32 - 1, help="Change it for another result.")
    ] = 0,
    title: Annotated[
        str | None, Option(metavar="TEXT", help="The report's heading. By default the file's name.")
    ] = None,
    format: Format = None,
    encoding: Encoding = None,
    separator: Separator = None,
    sheet: Sheet = None,
    header: Header = None,
    date_format: DateFormat = None,
) -> None:
    """Find the topics, and write a report and tables."""
    num_topics = _num_topics(topics)
    from gensim_ot.app.cli import learning
    from gensim_ot.app.cli.choices import read_since

    given = {
        "num_topics": num_topics,
        "unit": unit,
        "language": language,
        "encoder": encoder,
        "word_vectors": word_vectors,
        "random_state": seed,
        "model_class": _MODELS[model],
        "stop_words": _words(",".join(stop_words or ())),
        "seed_topics": list(map(_words, seed_words)) if seed_words else None,
    }
    first, *others = dict.fromkeys(group or [""])
    asked = {
        "where": where or [],
        "groups": others,
        "score": score,
        "id": id,
        "labels": labels,
        "since": read_since(since),
    }
    reading = _reading(context) | {"group": first or None}
    learning.fit(source, reading, given, title, out, asked, codebook)


@app.command(cls=Command)
def update(
    context: typer.Context,
    folder: Folder,
    source: Source,
    text: FittedText = None,
    date: Annotated[str | None, Option(metavar="COLUMN", help="By default fit's.")] = None,
    group: Annotated[str | None, Option(metavar="COLUMN", help="By default fit's.")] = None,
    id: FittedId = None,
    repeats: Annotated[
        Literal["same", "new"] | None,
        Option(
            case_sensitive=False,
            help="Without ids: whether a row with the text and date of an earlier one is that row.",
        ),
    ] = None,
    labels: Annotated[
        str | None, Option(metavar="COLUMN", help="Your codes for some texts. By default fit's.")
    ] = None,
    since: Since = None,
    new_topics: Annotated[
        Literal["add", "replace", "never"] | None,
        Option(
            case_sensitive=False,
            help="What a new theme gets. By default a further topic, unless fit had --topics.",
        ),
    ] = None,
    half_life: Annotated[
        int | None,
        Option(
            metavar="TEXTS",
            min=1,
            help="Let old texts fade: each counts for half once so many more have come.",
        ),
    ] = None,
    encoder: FittedEncoder = None,
    word_vectors: FittedVectors = None,
    format: Format = None,
    encoding: Encoding = None,
    separator: Separator = None,
    sheet: Sheet = None,
    header: Header = None,
    date_format: DateFormat = None,
) -> None:
    """Add new rows and replace changed ones, learn their texts, and rewrite the outputs."""
    from gensim_ot.app.cli import updating
    from gensim_ot.app.cli.choices import read_since

    flags = {"id": id, "labels": labels, "since": read_since(since)}
    options = {"new_topics": new_topics, "half_life": half_life}
    reading = _reading(context)
    updating.update(folder, source, reading, flags, repeats, encoder, word_vectors, options)


@app.command(cls=Command)
def refit(
    folder: Folder,
    topics: Annotated[
        str | None,
        Option(
            metavar="N",
            help="A number, or auto, broad or fine. By default at least as many as now.",
        ),
    ] = None,
    word_vectors: FittedVectors = None,
) -> None:
    """Fit all the rows anew. The topics that carry on keep their numbers and names."""
    num_topics = None if topics is None else _num_topics(topics)
    from gensim_ot.app.cli import refitting

    refitting.refit(folder, num_topics, word_vectors)


@app.command(cls=Command)
def assign(
    context: typer.Context,
    folder: Folder,
    source: Source,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="The CSV to write. By default standard output.")
    ] = None,
    text: FittedText = None,
    threshold: Annotated[
        float,
        Option(
            metavar="SHARE",
            min=0,
            max=1,
            help="Give topic -1 to a text that fits less well than all but this share of "
            "ordinary new ones. Try 0.05.",
        ),
    ] = 0.0,
    encoder: FittedEncoder = None,
    word_vectors: FittedVectors = None,
    format: Format = None,
    encoding: Encoding = None,
    separator: Separator = None,
    sheet: Sheet = None,
    header: Header = None,
) -> None:
    """Give new texts the topics that fit found."""
    from gensim_ot.app.cli import assigning

    assigning.assign(folder, source, _reading(context), threshold, encoder, word_vectors, out)


@app.command(cls=Command)
def sample(
    folder: Folder,
    out: Annotated[Path, Option(metavar="FILE", help="The CSV to write.")],
    count: Annotated[
        int | None,
        Option(
            metavar="NUMBER", min=1, max=5000, help="How many. By default 50, or 200 at random."
        ),
    ] = None,
    random: Annotated[
        bool,
        Option("--random", help="Draw at random, to check the codes and correct their shares."),
    ] = False,
) -> None:
    """Write the texts most worth labelling, for a spreadsheet."""
    from gensim_ot.app.cli import labelling

    labelling.sample(folder, out, count or (200 if random else 50), random)


@app.command(cls=Command)
def label(
    context: typer.Context,
    folder: Folder,
    source: Annotated[
        str | None, Argument(metavar="[FILE]", help="What sample wrote, with your codes.")
    ] = None,
    column: Annotated[str, Option(metavar="NAME", help="The column of codes.")] = "code",
    id: FittedId = None,
    codebook: Codebook = None,
    new_code: Annotated[
        list[str] | None, Option(metavar="CODE", help="Keep a code that looks like a slip.")
    ] = None,
    encoder: FittedEncoder = None,
    format: Format = None,
    encoding: Encoding = None,
    separator: Separator = None,
    sheet: Sheet = None,
    header: Header = None,
) -> None:
    """Code every text from your labels or a codebook, and rewrite the outputs."""
    if not (source or codebook):
        raise typer.BadParameter("give a file of labels, or --codebook.")

    reading = _reading(context)
    from gensim_ot.app.cli import labelling

    labelling.label(folder, source, column, id, reading, codebook, new_code or [], encoder)


@app.command(cls=Command)
def rename(
    folder: Folder,
    names: Annotated[
        list[str],
        Argument(metavar="TOPIC=NAME...", help='Such as 3="Late parcels". 3= takes a name away.'),
    ],
) -> None:
    """Name topics, and rewrite the outputs."""
    changes = {}
    for pair in names:
        topic, sign, name = pair.partition("=")
        if not (sign and topic.strip().isdecimal()):
            raise typer.BadParameter(f'{pair!r} is not of the form 3="Late parcels".')
        changes[int(topic)] = name.strip() or None
    _edit(folder, "rename", changes, lambda model, _: model.rename_topics(changes))


@app.command(cls=Command)
def name(
    folder: Folder,
    llm: Annotated[str, Option(metavar="MODEL", help="One of those that `llm models` lists.")],
    quotations: Annotated[
        int,
        Option(metavar="NUMBER", min=0, max=20, help="How many texts of each topic it is sent."),
    ] = 3,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Print the prompts, and send nothing.")
    ] = False,
) -> None:
    """Have a language model name the topics. It is sent their words, and some of your texts."""
    from gensim_ot.app.cli import editing

    editing.name(folder, llm, quotations, dry_run)


@app.command(cls=Command)
def merge(folder: Folder, topics: Topics) -> None:
    """Join topics into one, and rewrite the outputs."""
    if len(set(topics)) < 2:
        raise typer.BadParameter("name at least two topics to join.")
    _edit(folder, "merge", topics, lambda model, _: model.merge_topics([topics]))


@app.command(cls=Command)
def split(
    folder: Folder,
    topic: Annotated[int, Argument(metavar="TOPIC", min=0, help="The topic's number.")],
    into: Annotated[int, Option(metavar="NUMBER", min=2, help="How many parts.")] = 2,
) -> None:
    """Divide a topic, and rewrite the outputs."""
    _edit(folder, "split", [topic], lambda model, texts: model.split_topic(topic, texts, into))


@app.command(cls=Command)
def drop(folder: Folder, topics: Topics) -> None:
    """Remove topics, and rewrite the outputs."""
    _edit(folder, "drop", topics, lambda model, _: model.drop_topics(topics))


@app.command(cls=Command)
def undo(folder: Folder) -> None:
    """Take back the latest edit, update or refit, and rewrite the outputs."""
    from gensim_ot.app.cli import editing

    editing.undo(folder)


def _num_topics(given: str) -> int | str:
    if given.lower() in _GRAINS:
        return given.lower()
    if given.isdecimal() and int(given) > 0:
        return int(given)
    message = f"{given!r} is not a count, or auto, broad or fine."
    raise typer.BadParameter(message, param_hint="--topics")


def _edit(folder: Path, command: str, topics: Iterable[int], change: Any) -> None:
    from gensim_ot.app.cli import editing

    editing.edit(folder, " ".join(map(str, (command, *topics))), change)


def _reading(context: typer.Context) -> dict[str, Any]:
    """Return the flags that say how to read a file."""
    return {name: value for name, value in context.params.items() if name in _READING}


def _words(listed: str) -> list[str]:
    return [word.strip() for word in listed.split(",") if word.strip()]
