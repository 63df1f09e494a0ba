"""Count tokens on Spark. Run it as: spark-submit "$(python -m tallymill.spark --script)" PATH... -o FOLDER"""

import argparse
import json
import re
import sys
from pathlib import Path

from pyspark.sql import SparkSession

import tallymill
import tallymill.spark
from tallymill._process import run


def parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="tallymill.spark",
        description=__doc__,
        epilog="The flags of `tallymill count` apply too; --memory and --threads are for one task.",
        allow_abbrev=False,
        argument_default=argparse.SUPPRESS,
    )
    parser.add_argument("paths", nargs="+", metavar="PATH", help="files, folders or globs")
    parser.add_argument("-o", "--output", required=True, metavar="FOLDER", help="an empty or new folder")
    parser.add_argument("--partitions", type=int, metavar="N", help="the parts of the output")
    parser.add_argument("--shards", type=int, metavar="N", help="the map tasks")
    parser.add_argument("--format", help="tsv, jsonl, csv, parquet or uniq")
    parser.add_argument("--compression", metavar="SUFFIX", help="such as zst or gz")
    parser.add_argument("--stats", metavar="FILE", help="write the job's figures as JSON")
    # The command says which other flags there are, and checks their values.
    usage = run(["count", "-h"]).decode()
    for flag, takes_value in re.findall(r"^ {2,6}(?:-\w, )?(--[\w-]+)( <)?", usage, re.M):
        if flag not in ("--help", "--output", "--format", "--stats"):
            parser.add_argument(
                flag, action="append" if takes_value else "store_true", help=argparse.SUPPRESS
            )
    return parser


def main() -> int:
    if sys.argv[1:] == ["--script"]:
        print(__file__)
        return 0
    given = vars(parser().parse_intermixed_args())
    options = {
        name: value[0] if isinstance(value, list) and len(value) == 1 else value
        for name, value in given.items()
    }
    stats = options.pop("stats", None)
    spark = SparkSession.builder.appName("tallymill").getOrCreate()
    try:
        result = tallymill.spark.count(spark, **options)
        if stats:
            Path(stats).write_text(json.dumps(result.stats, indent=2) + "\n")
    except (tallymill.Error, OSError) as error:
        print(f"tallymill: {error}", file=sys.stderr)
        return 2 if isinstance(error, tallymill.UsageError) else 1
    finally:
        spark.stop()
    return 0


if __name__ == "__main__":
    sys.exit(main())
