"""Print the figures beside their peers: python -m benchmarks SHARED [TOPIC...]"""

import argparse
from importlib import import_module
from pathlib import Path

_HEADER = ("what", "Rescorer", "peer or baseline")


def topics() -> list[str]:
    files = sorted(Path(__file__).parent.glob("[a-z]*.py"))
    return [file.stem for file in files if "\ndef measure(" in file.read_text(encoding="utf-8")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path, help="the folder that holds data/")
    parser.add_argument("topics", nargs="*", help=f"default: all of {', '.join(topics())}")
    parser.add_argument("--rows", metavar="REGEX", help="of `interfaces` and `jobs`, only these")
    args = parser.parse_args()
    options = {"rows": args.rows} if args.rows else {}
    if options and not {"interfaces", "jobs"} >= set(args.topics or topics()):
        parser.error("--rows is for the topics `interfaces` and `jobs`")
    for topic in args.topics or topics():
        module = import_module(f"benchmarks.{topic}")
        header = getattr(module, "HEADER", _HEADER)
        print(f"\n## {topic}\n\n| {' | '.join(header)} |\n{'|---' * len(header)}|")
        for figure in module.measure(args.shared.resolve(), **options):
            print(f"| {' | '.join(figure)} |", flush=True)


if __name__ == "__main__":
    main()
