"""tcpcrawl list done | pending | found | files"""

import json
from argparse import Namespace

from tcpcrawl.cli.parser import Parser
from tcpcrawl.report.tables import as_columns, as_csv
from tcpcrawl.store.catalog import open_catalog
from tcpcrawl.store.files import write_whole
from tcpcrawl.store.lists import QUERIES, rows_of
from tcpcrawl.store.workspace import Workspace

_DESCRIPTION = """\
Shows one of four lists about the latest crawl, even while it runs. File paths
are relative to the results folder.

  done      the URLs that were visited, each with its outcome
  pending   the URLs still to visit, the next one first
  found     the notes that 'tcpcrawl focus' wrote in found/, with their keywords
  files     the files that 'tcpcrawl focus' downloaded to files/"""
_EXAMPLES = """\
  PROGRAM pending | head
  PROGRAM found --format csv --output found.csv"""


def make_parser(program: str) -> Parser:
    parser = Parser(program, f"{' | '.join(QUERIES)} [OPTION...]", _DESCRIPTION, _EXAMPLES)
    add = parser.add_argument
    add("name", type=str.lower, choices=QUERIES, help="the list to show")
    add(
        "--format",
        type=str.lower,
        choices=("table", "csv", "json"),
        default="table",
        help="the list's format (default: table)",
    )
    add("--output", metavar="FILE", help="write the list to FILE instead of stdout")
    parser.add_folder_option()
    return parser


def run(options: Namespace, program: str) -> None:
    with open_catalog(Workspace(options.dir).existing_catalog()) as catalog:
        columns, *rows = rows_of(catalog, options.name)
    if options.format == "json":
        objects = (json.dumps(dict(zip(columns, row, strict=True))) for row in rows)
        text = "[" + ",".join(f"\n  {each}" for each in objects) + "\n]\n"
    elif options.format == "csv":
        text = as_csv([columns, *rows])
    else:
        text = "".join(f"{line}\n" for line in as_columns([columns, *rows]))
    write_whole(options.output, text.encode())
