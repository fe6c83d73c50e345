"""Declares the commands and their flags, for typer. A function's docstring is its help.

Each command imports its work only when it runs, so that ``--help`` answers at once.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Option
from typer.core import TyperCommand
from typer.models import OptionInfo

import gensim_ot
from gensim_ot.app.cli import console
from gensim_ot.app.cli.folder_record import RowChoices
from gensim_ot.app.files.read_options import ReadOptions

_MODEL_CLASSES = {"otlda": "OTLdaModel", "stc": "StcModel", "entropic": "EntropicLdaModel"}
_GRAINS = "auto", "broad", "fine"  # what --topics takes in place of a number
_TEXTS_TO_LABEL = 50  # in a sheet, by default
_TEXTS_TO_CHECK = 200  # in a random sample, by default

app = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def _file_option(help: str, metavar: str) -> OptionInfo:
    """Return a flag that settles how a file is read."""
    return Option(help=f"If the file is ambiguous: {help}", metavar=metavar)


# The arguments and flags that several commands share
SourceArgument = Annotated[
    str,
    Argument(
        metavar="FILE",
        help="CSV, TSV, a workbook, JSON, Parquet, SPSS, Stata, PDF, Word, a text per line, a "
        "folder of texts, or - for standard input.",
    ),
]
FolderArgument = Annotated[Path, Argument(metavar="FOLDER", help="What fit wrote.")]
TopicsArgument = Annotated[
    list[int], Argument(metavar="TOPIC...", min=0, help="The topics' numbers.")
]
TextFlag = Annotated[
    str | None, Option(metavar="COLUMN", help="The column of texts, unless it is obvious.")
]

FittedTextFlag = Annotated[
    str | None, Option(metavar="COLUMN", help="The column of texts. By default fit's.")
]
FittedIdFlag = Annotated[
    str | None,
    Option(metavar="COLUMN", help="What each row is known by from now on, or none."),
]
FittedEncoderFlag = Annotated[
    str | None, Option(metavar="NAME", help="The encoder that fit had, if it is asked for.")
]
FittedVectorsFlag = Annotated[
    str | None, Option(metavar="NAME", help="The word vectors that fit had, if they have moved.")
]
SinceFlag = Annotated[
    str | None, Option(metavar="DATE", help="Compare the texts from then on with those before.")
]
CodebookFlag = Annotated[
    Path | None,
    Option(metavar="FILE", help="A name and a sentence for each code: two columns, or JSON."),
]
FormatFlag = Annotated[
    str | None,
    _file_option("csv, tsv, xlsx, jsonl, parquet, spss, stata, pdf, docx or lines.", "NAME"),
]
EncodingFlag = Annotated[str | None, _file_option("such as cp1251.", "NAME")]
SeparatorFlag = Annotated[str | None, _file_option("what stands between cells.", "CHARACTER")]
SheetFlag = Annotated[str | None, _file_option("the sheet, or JSON's list.", "NAME")]
HeaderFlag = Annotated[
    str | None, _file_option("the line that names the columns, or none.", "LINE")
]
DateFormatFlag = Annotated[
    str | None, _file_option("day-first, month-first, or like %b-%y.", "FORM")
]


class _SingleUseCommand(TyperCommand):
    """A command that refuses a flag of one value if it is repeated. The last would silently win."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Count the flags, and then read them as usual."""
        _, _, flags_in_order = self.make_parser(ctx).parse_args(list(args))
        for flag, uses in Counter(flags_in_order).items():
            if uses > 1 and not flag.multiple:
                name = flag.opts[0]
                raise typer.BadParameter(f"{name} is given {uses} times, and takes one value.")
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


@app.command(cls=_SingleUseCommand)
def fit(
    context: typer.Context,
    source: SourceArgument,
    out: Annotated[Path, Option(metavar="FOLDER", help="Where the report and the tables go.")],
    text: TextFlag = None,
    date: Annotated[str | None, Option(metavar="COLUMN", help="Dates, for trends.")] = None,
    since: SinceFlag = None,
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
    non_answer: Annotated[
        list[str] | None,
        Option(
            metavar="REPLY",
            help='A further reply to set aside, as "n/a" is. It can be repeated.',
        ),
    ] = None,
    keep_non_answers: Annotated[
        bool,
        Option("--keep-non-answers", help='Read replies such as "don\'t know" as any other text.'),
    ] = False,
    seed_words: Annotated[
        list[str] | None,
        Option(metavar="WORD,...", help="Words to build a topic around. Repeat for more topics."),
    ] = None,
    labels: Annotated[
        str | None, Option(metavar="COLUMN", help="Your codes for some texts, to code the rest by.")
    ] = None,
    codebook: CodebookFlag = None,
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
    format: FormatFlag = None,
    encoding: EncodingFlag = None,
    separator: SeparatorFlag = None,
    sheet: SheetFlag = None,
    header: HeaderFlag = None,
    date_format: DateFormatFlag = None,
) -> None:
    """Find the topics, and write a report and tables."""
    num_topics = _parse_num_topics(topics)
    from gensim_ot.app.cli import fit_command
    from gensim_ot.app.cli.row_choices import parse_since

    unfitted = gensim_ot.TextModel(
        num_topics=num_topics,
        language=language,
        encoder=encoder,
        random_state=seed,
        unit=unit,
        model_class=getattr(gensim_ot, _MODEL_CLASSES[model]),
        word_vectors=word_vectors,
        stop_words=[word for listed in stop_words or [] for word in _split_words(listed)],
        non_answers=non_answer or [],
        keep_non_answers=keep_non_answers,
        seed_topics=[_split_words(listed) for listed in seed_words] if seed_words else None,
    )
    # The reader takes one column of groups, and the report any others.
    first_group, *further_groups = dict.fromkeys(group or [""])
    options = replace(_read_options(context), group=first_group or None)
    asked = RowChoices(
        where=where or [],
        groups=further_groups,
        score=score,
        id=id,
        labels=labels,
        since=parse_since(since),
    )
    fit_command.fit(
        unfitted, source, options, out=out, asked=asked, codebook_path=codebook, title=title
    )


@app.command(cls=_SingleUseCommand)
def update(
    context: typer.Context,
    folder: FolderArgument,
    source: SourceArgument,
    text: FittedTextFlag = None,
    date: Annotated[str | None, Option(metavar="COLUMN", help="By default fit's.")] = None,
    group: Annotated[str | None, Option(metavar="COLUMN", help="By default fit's.")] = None,
    id: FittedIdFlag = None,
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
    since: SinceFlag = None,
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
    encoder: FittedEncoderFlag = None,
    word_vectors: FittedVectorsFlag = None,
    format: FormatFlag = None,
    encoding: EncodingFlag = None,
    separator: SeparatorFlag = None,
    sheet: SheetFlag = None,
    header: HeaderFlag = None,
    date_format: DateFormatFlag = None,
) -> None:
    """Add new rows and replace changed ones, learn their texts, and rewrite the outputs."""
    from gensim_ot.app.cli import update_command
    from gensim_ot.app.cli.row_choices import parse_since

    flags = RowChoices()
    if id:
        flags["id"] = id
    if labels:
        flags["labels"] = labels
    if since is not None:
        flags["since"] = parse_since(since)
    update_command.update(
        folder,
        source,
        _read_options(context),
        flags=flags,
        repeats=repeats,
        encoder=encoder,
        word_vectors=word_vectors,
        new_topics=new_topics,
        half_life=half_life,
    )


@app.command(cls=_SingleUseCommand)
def refit(
    folder: FolderArgument,
    topics: Annotated[
        str | None,
        Option(
            metavar="N",
            help="A number, or auto, broad or fine. By default at least as many as now.",
        ),
    ] = None,
    word_vectors: FittedVectorsFlag = None,
) -> None:
    """Fit all the rows anew. The topics that carry on keep their numbers and names."""
    num_topics = None if topics is None else _parse_num_topics(topics)
    from gensim_ot.app.cli import refit_command

    refit_command.refit(folder, num_topics, word_vectors)


@app.command(cls=_SingleUseCommand)
def assign(
    context: typer.Context,
    folder: FolderArgument,
    source: SourceArgument,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="The CSV to write. By default standard output.")
    ] = None,
    text: FittedTextFlag = None,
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
    encoder: FittedEncoderFlag = None,
    word_vectors: FittedVectorsFlag = None,
    format: FormatFlag = None,
    encoding: EncodingFlag = None,
    separator: SeparatorFlag = None,
    sheet: SheetFlag = None,
    header: HeaderFlag = None,
) -> None:
    """Give new texts the topics that fit found."""
    from gensim_ot.app.cli import assign_command

    assign_command.assign(
        folder,
        source,
        _read_options(context),
        out=out,
        threshold=threshold,
        encoder=encoder,
        word_vectors=word_vectors,
    )


@app.command(cls=_SingleUseCommand)
def sample(
    folder: FolderArgument,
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
    ticks: Annotated[
        bool, Option("--ticks", help="Give each code a column to tick, in place of one for all.")
    ] = False,
) -> None:
    """Write the texts most worth labelling, for a spreadsheet."""
    from gensim_ot.app.cli import label_commands

    if count is None:
        count = _TEXTS_TO_CHECK if random else _TEXTS_TO_LABEL
    label_commands.sample(folder, out, count, is_random=random, with_ticks=ticks)


@app.command(cls=_SingleUseCommand)
def label(
    context: typer.Context,
    folder: FolderArgument,
    source: Annotated[
        str | None, Argument(metavar="[FILE]", help="What sample wrote, with your codes.")
    ] = None,
    column: Annotated[
        list[str] | None,
        Option(
            metavar="NAME", help="A column of codes, or of ticks. By default code, or all ticks."
        ),
    ] = None,
    id: FittedIdFlag = None,
    codebook: CodebookFlag = None,
    new_code: Annotated[
        list[str] | None, Option(metavar="CODE", help="Keep a code that looks like a slip.")
    ] = None,
    encoder: FittedEncoderFlag = None,
    format: FormatFlag = None,
    encoding: EncodingFlag = None,
    separator: SeparatorFlag = None,
    sheet: SheetFlag = None,
    header: HeaderFlag = None,
) -> None:
    """Code every text from your labels or a codebook, and rewrite the outputs."""
    if not (source or codebook):
        raise typer.BadParameter("give a file of labels, or --codebook.")
    from gensim_ot.app.cli import label_commands

    label_commands.label(
        folder,
        source,
        _read_options(context),
        label_columns=column or [],
        id_name=id,
        codebook_path=codebook,
        new_codes=new_code or [],
        encoder=encoder,
    )


@app.command(cls=_SingleUseCommand)
def rename(
    folder: FolderArgument,
    names: Annotated[
        list[str],
        Argument(metavar="TOPIC=NAME...", help='Such as 3="Late parcels". 3= takes a name away.'),
    ],
) -> None:
    """Name topics, and rewrite the outputs."""
    names_by_topic = dict(_parse_name(pair) for pair in names)
    from gensim_ot.app.cli import edit_commands

    edit_commands.rename(folder, names_by_topic)


@app.command(cls=_SingleUseCommand)
def name(
    folder: FolderArgument,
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
    from gensim_ot.app.cli import edit_commands

    edit_commands.name(folder, llm, quotations, is_dry_run=dry_run)


@app.command(cls=_SingleUseCommand)
def merge(folder: FolderArgument, topics: TopicsArgument) -> None:
    """Join topics into one, and rewrite the outputs."""
    if len(set(topics)) < 2:
        raise typer.BadParameter("name at least two topics to join.")
    from gensim_ot.app.cli import edit_commands

    edit_commands.merge(folder, topics)


@app.command(cls=_SingleUseCommand)
def split(
    folder: FolderArgument,
    topic: Annotated[int, Argument(metavar="TOPIC", min=0, help="The topic's number.")],
    into: Annotated[int, Option(metavar="NUMBER", min=2, help="How many parts.")] = 2,
) -> None:
    """Divide a topic, and rewrite the outputs."""
    from gensim_ot.app.cli import edit_commands

    edit_commands.split(folder, topic, into)


@app.command(cls=_SingleUseCommand)
def drop(folder: FolderArgument, topics: TopicsArgument) -> None:
    """Remove topics, and rewrite the outputs."""
    from gensim_ot.app.cli import edit_commands

    edit_commands.drop(folder, topics)


@app.command(cls=_SingleUseCommand)
def undo(folder: FolderArgument) -> None:
    """Take back the latest edit, update or refit, and rewrite the outputs."""
    from gensim_ot.app.cli import edit_commands

    edit_commands.undo(folder)


def _read_options(context: typer.Context) -> ReadOptions:
    """Gather those of a command's flags that say how to read a file."""
    option_names = {option.name for option in fields(ReadOptions)}
    flags = {name: value for name, value in context.params.items() if name in option_names}
    return ReadOptions(**flags)


def _parse_num_topics(typed: str) -> int | str:
    if typed.lower() in _GRAINS:
        return typed.lower()
    if typed.isdecimal() and int(typed) > 0:
        return int(typed)
    message = f"{typed!r} is not a count, or auto, broad or fine."
    raise typer.BadParameter(message, param_hint="--topics")


def _parse_name(pair: str) -> tuple[int, str | None]:
    """Return the topic and the name of such as ``3=Late parcels``. An empty name is None."""
    topic, sign, name = pair.partition("=")
    if not (sign and topic.strip().isdecimal()):
        raise typer.BadParameter(f'{pair!r} is not of the form 3="Late parcels".')
    return int(topic), name.strip() or None


def _split_words(listed: str) -> list[str]:
    return [word.strip() for word in listed.split(",") if word.strip()]
