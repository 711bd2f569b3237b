"""`rnnlib explore`."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from rnnlib.cli.language_models import ADVICE, ENCODING_HELP, MODEL_HELP, TEXT_HELP
from rnnlib.text import load_corpus

CORPUS_SAMPLE = 2000


def add_commands(commands: Any) -> None:
    """Add the command to an argparse parser's subparsers."""
    explore = commands.add_parser("explore", help="write the explorer as a page to share")
    explore.add_argument("model", metavar="MODEL", help=MODEL_HELP)
    explore.add_argument("text", metavar="TEXT", help=TEXT_HELP)
    explore.add_argument("--out", metavar="PAGE.html", type=Path, required=True)
    explore.add_argument(
        "--first",
        type=int,
        metavar="N",
        help=f"read only N characters (default: a whole file, or {CORPUS_SAMPLE} of a corpus)",
    )
    explore.add_argument("--signal", help="the signal to open on (default: the memory)")
    explore.add_argument(
        "--unit", type=int, metavar="N", help="the unit to open on (default: 0, or a named one)"
    )
    explore.add_argument("--layer", type=int, default=-1, metavar="N", help="default: the top")
    explore.add_argument("--encoding", help=ENCODING_HELP)
    explore.set_defaults(run=_explore, advice=ADVICE)


def _explore(args: Namespace) -> int:
    if args.first is not None and args.first < 1:
        raise ValueError(f"--first should be 1 or more, but is {args.first}.")
    corpus = load_corpus(args.text, args.encoding)
    if Path(args.text).expanduser().is_file():
        text = "".join(corpus)[: args.first]
    else:
        text = corpus.held_out[: args.first or CORPUS_SAMPLE]
    print(f"Reading {len(text):,} characters...", flush=True)  # PyTorch takes seconds to load
    from rnnlib.nn import load
    from rnnlib.viz import explore

    model = load(args.model)
    try:
        explorer = explore(model, text, unit=args.unit, layer=args.layer, position=0)
        explorer.signal = args.signal or explorer.trace.memory
    except KeyError as error:
        raise ValueError(error.args[0]) from None
    except ValueError as error:
        remedy = f"shorter passage, or add --first {CORPUS_SAMPLE} to read only its start"
        raise ValueError(str(error).replace("shorter passage", remedy)) from None
    explorer.save_page(args.out, f"{Path(args.model).stem} reads {Path(args.text).name}")
    print(f"Wrote {args.out}. It opens in any browser, with no network.")
    return 0
