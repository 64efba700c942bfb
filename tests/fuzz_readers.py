"""Fuzz a reader: it may raise only FuzzyFCAError. Not part of the test suite.

    python tests/fuzz_readers.py csv baskets --seconds 120

The targets are the keys of TARGETS. Inputs are seeded random mutations of valid files. With
`--atheris`, that package guides one target by coverage instead; it has no wheel for Python 3.15.
"""

import argparse
import contextlib
import faulthandler
import gzip
import io
import random
import sys
import tempfile
import time
import warnings
import zipfile
from pathlib import Path

import pandas as pd
import pyreadstat
from archives import pack_zip
lazy import atheris

import fuzzyfca as ff
from fuzzyfca.io.formats import csv

CRISP = ff.Context([[1, 0, 1], [0, 1, 1], [0, 0, 0]], ["007", "süß", "a, b"], ["1", "2", "30"])
CONSTRAINTS = ff.Constraints({"1": ["30"]}, [["1", "2"]])
SHEET = "xl/worksheets/sheet1.xml"
TEXTS = [
    'Title\n\nname;a;b\np;0,5;X\n"q;";25%;\nr;1/3;no\nTotal;2;\n',
    'n,a,b\np,"1,234.5",red\nq,(7),Red\nr,NA,?\ns,12 kg,\n',
    "p,a,0.5\np,b\nq,a,1\n",
    '"","a"," b"\n"\'=p",0.25,1\n"q",0.5,0\n',
    "Text\n```\n| n | a |\n|---|--:|\n| **p** | 1 |\n| q \\| | 0.5 |\n```\n",
    "```csv\np,a\nq,a\nr,b\n```\n",
    "g,n,a\n-,-,kg\nN,p,13\nN,q,4.5\nN Total,,17.5\nS,r,2\nS,s,9\nS Total,,11\nTotal,,28.5\n",
    "g,n,a\nN,p,13\nN,q,45\nN Total,,58\nS,r,2\nS,s,9\nS Total,,11\n",
]
BASKET_TEXTS = [
    "tea,jam\njam,rye,tea\n\nrye\ntea,rye\n",
    "id,Item 1,Item 2\nT1,a,b\nT2,b,\nT3,b,a\nT4,a,NA\n",
    "order,items\no1,\"['a', 'b\\n']\"\no2,[]\no3,\"[1, 2]\"\no4,{a}\n",
    'order,items\no1,"a; b"\no2,b\no3,a\no4,"b;a"\n',
    "@CONVERTED_FROM_TEXT\n@ITEM=1=tea\n# c\n1 2\n2(0.5) 3\n3\n",
    "order,a,b\n7,2,0\n8,,1.5\n9,0,3\n",
    "day,order,items,qty\n1,7,a,2\n1,7,b,-1\n2,8,a,\n,Total,,1\n",
]
ARFF_TEXT = """% c
@relation r
@attribute a real
@attribute 'b c' {x, 'y\\'z'}
@attribute d {t}
@data
1,x,?
{0 0.5, 1 'y\\'z'}
?, x, t % c
"""
ODS_XML = """<office:document-content xmlns:office="{0}office:1.0" xmlns:table="{0}table:1.0"
xmlns:text="{0}text:1.0"><office:body><office:spreadsheet><table:table table:name="s">
<table:table-row><table:table-cell office:value-type="string" table:number-rows-spanned="2"
><text:p>a<text:s text:c="2"/>b</text:p></table:table-cell></table:table-row><table:table-row
table:number-rows-repeated="3"><table:table-cell office:value-type="float" office:value="1"
table:number-columns-repeated="1"/></table:table-row></table:table></office:spreadsheet>
</office:body></office:document-content>""".format("urn:oasis:names:tc:opendocument:xmlns:")
ODS_MEMBERS = {
    "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
    "META-INF/manifest.xml": "<manifest/>",
}
TOKENS = [*(bytes([code]) for code in b",;\t|\n\r \"'()[]{}@%#=?\\.-0129\0\xff"), b"9" * 12]
CALL_TIMEOUT_SECONDS = 30


def make_table_calls(path):
    return [
        lambda: ff.read(path),
        lambda: ff.read(path, missing="absent", objects=False),
        lambda: ff.read(path, layout="pairs"),
        lambda: ff.read(path, layout="baskets"),
        lambda: ff.read_table(path),
    ]


def make_basket_calls(path):
    columns = {"objects": "order", "attributes": "items"}
    return [
        *make_table_calls(path),
        lambda: ff.read(path, layout="baskets", header=False, skip_rows=[]),
        lambda: ff.read(path, layout="baskets", **columns),
        lambda: ff.read(path, layout="pairs", **columns),
        lambda: ff.read(path, layout="pairs", degrees="qty", **columns),
    ]


def make_context_calls(path):
    return [lambda: ff.read(path)]


def write_seed(result, path):
    ff.write(result, path)
    return path.read_bytes()


def make_context_seeds(path):
    return [write_seed(CRISP, path)]


def make_csv_seeds(path):
    return [write_seed(CRISP, path), *map(str.encode, TEXTS)]


def make_lattice_seeds(path):
    return [write_seed(ff.concept_lattice(CRISP, ff.OneSided(), constraints=CONSTRAINTS), path)]


def make_readstat_seeds(path):
    write_file = pyreadstat.write_dta if path.suffix == ".dta" else pyreadstat.write_sav
    frame = pd.DataFrame({"name": ["p", "q"], "a": [1, 2], "b": [0.5, None]})
    write_file(frame, path, variable_value_labels={"a": {1: "yes", 2: "no"}})
    return [path.read_bytes()]


XLS_FIXTURE = Path(__file__).parent / "fixtures/workbooks/plants.xls"

# Target -> the suffix, a function that returns the seeds, and the calls to make.
TARGETS = {
    "csv": ("csv", make_csv_seeds, make_table_calls),
    "large-csv": ("csv", make_csv_seeds, make_table_calls),
    "baskets": ("csv", lambda _: list(map(str.encode, BASKET_TEXTS)), make_basket_calls),
    "json": ("json", lambda _: [b'{"p": ["a", 1], "q": {"a": 0.5}, "r": null}'], make_table_calls),
    "arff": ("arff", lambda _: [ARFF_TEXT.encode()], make_table_calls),
    "sav": ("sav", make_readstat_seeds, make_table_calls),
    "dta": ("dta", make_readstat_seeds, make_table_calls),
    "gz": ("gz", lambda _: [gzip.compress(TEXTS[0].encode())], make_context_calls),
    "zip": ("zip", lambda _: [pack_zip({"a.csv": TEXTS[0]})], make_context_calls),
    "cxt": ("cxt", make_context_seeds, make_context_calls),
    "cex": ("cex", make_context_seeds, make_context_calls),
    "dat": ("dat", make_context_seeds, make_table_calls),
    "xls": ("xls", lambda _: [XLS_FIXTURE.read_bytes()], make_context_calls),
    "xlsx": ("xlsx", make_context_seeds, make_context_calls),
    "sheet": ("xlsx", make_context_seeds, make_table_calls),
    "ods": (
        "ods",
        lambda _: [pack_zip(ODS_MEMBERS | {"content.xml": ODS_XML})],
        make_context_calls,
    ),
    "parquet": ("parquet", make_context_seeds, make_table_calls),
    "toml": (
        "toml",
        lambda path: [write_seed(CONSTRAINTS, path)],
        lambda path: [lambda: ff.read_constraints(path)],
    ),
    "lattice": (
        "parquet",
        make_lattice_seeds,
        lambda path: [lambda: ff.read_lattice(path).to_frame()],
    ),
}
# These targets mutate one member of a valid archive, so that no checksum rejects the input.
MUTATED_MEMBERS = {"sheet": SHEET, "ods": "content.xml"}


def mutate_bytes(seed, generator):
    data = bytearray(seed)
    is_binary = 0 in data  # an insertion would shift every offset of a binary format
    for _ in range(generator.choice([1, 1, 2, 4, 8])):
        start = generator.randrange(len(data) + 1)
        token = generator.choice([*generator.sample(TOKENS, 3), generator.randbytes(1)])
        if is_binary:
            data[start : start + len(token)] = token
        else:
            offset = generator.randrange(len(data) + 1)
            replacement = generator.choice([token, token, b"", data[offset : offset + 12]])
            data[start : start + generator.choice([0, 1, 1, 5, 30])] = replacement
    return bytes(data)


def fuzz_target(target, directory, arguments):
    suffix, make_seeds, make_calls = TARGETS[target]
    path = directory / f"input.{suffix}"
    seeds = make_seeds(path)
    csv.SMALL_BYTES = 0 if target == "large-csv" else sys.maxsize
    if member := MUTATED_MEMBERS.get(target):
        with zipfile.ZipFile(io.BytesIO(seeds[0])) as archive:
            members = {name: archive.read(name) for name in archive.namelist()}
        seeds = [members[member]]

    def read_input(data):
        path.unlink(missing_ok=True)  # overwriting in place makes some file systems flush
        path.write_bytes(pack_zip(members | {member: data}) if member else data)
        faulthandler.dump_traceback_later(CALL_TIMEOUT_SECONDS, exit=True)
        for call in make_calls(path):
            with contextlib.suppress(ff.FuzzyFCAError):
                call()

    print(f"{target}: after a failure, the input is {path}", flush=True)
    if arguments.atheris:
        (corpus := directory / "corpus").mkdir()
        for number, content in enumerate(seeds):
            (corpus / str(number)).write_bytes(content)
        atheris.instrument_all()
        options = [str(corpus), f"-max_total_time={arguments.seconds}"]
        atheris.Setup([sys.argv[0], *options], read_input)
        atheris.Fuzz()
    generator, n_inputs = random.Random(arguments.seed), 0
    deadline = time.monotonic() + arguments.seconds
    while time.monotonic() < deadline:
        read_input(mutate_bytes(generator.choice(seeds), generator))
        n_inputs += 1
    path.unlink(missing_ok=True)
    print(f"{target}: {n_inputs:,} inputs passed", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="+", choices=TARGETS)
    parser.add_argument("--seconds", type=int, default=60, help="for each target")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--atheris", action="store_true")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)
    faulthandler.enable()
    directory = Path(tempfile.mkdtemp(prefix="fuzzyfca-fuzz-"))
    for target in arguments.targets:
        fuzz_target(target, directory, arguments)
    directory.rmdir()
