"""Run the lessons with other values of SEED, and list every assertion that does not hold."""

import argparse
import itertools
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tools.build import execute
from tools.sources import lesson_sources, with_claims


def failures(source: Path, seed: int) -> list[str]:
    """Return the line at which each failing cell stopped."""
    notebook = with_claims(source)
    for cell in notebook.cells:
        cell.source = cell.source.replace("SEED = 0", f"SEED = {seed}")
        cell.metadata.tags = ["raises-exception"]  # carry on, so that one run finds them all
    outputs = (out for cell in execute(notebook).cells for out in cell.get("outputs", []))
    tracebacks = ("\n".join(out.traceback) for out in outputs if out.output_type == "error")
    return [re.findall(r"-> *(.*)", re.sub(r"\x1b\[[\d;]*m", "", text))[0] for text in tracebacks]


def main() -> int:
    """Print each run's failures, and a count."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[100, 200, 300])
    parser.add_argument("--lessons", type=int, nargs="+", help="their numbers (default: all)")
    args = parser.parse_args()
    sources = [s for s in lesson_sources() if not args.lessons or int(s.name[:2]) in args.lessons]
    runs, clean = list(itertools.product(sources, args.seeds)), 0
    with ThreadPoolExecutor(2) as pool:
        for (source, seed), lines in zip(runs, pool.map(lambda r: failures(*r), runs), strict=True):
            print(f"{source.stem}, SEED = {seed}:", "; ".join(lines) or "ok", flush=True)
            clean += not lines
    print(f"Every assertion held in {clean} of {len(runs)} runs.")
    return int(clean < len(runs))


if __name__ == "__main__":
    raise SystemExit(main())
