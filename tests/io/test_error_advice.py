"""Every option that a reader's error recommends lets the same command succeed."""

import re
import shlex

import pandas as pd
import pytest

import fuzzyfca as ff

ROUTES = "route,depot\n" + "".join(f"{i},d{i % 2}\n" for i in range(1, 26)) + "night bus,d0\n9,d1\n"
ORDER_LINES = "order,qty,item,price\n7,2,a,9.5\n7,1,b,3\n8,1,a,9.5\n"


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("command", "content", "expected_flags"),
    [
        ("scale", ROUTES, ['--missing-values "night bus"', "--text route"]),
        ("count --scale auto", ROUTES, ['--missing-values "night bus"', "--text route"]),
        ("scale", "n;a\np;1.250\nq;2.500\n", ["--decimal .", "--decimal ,"]),
        ("scale", "1,2,3\n2,3,1\n3,1,3\n", ["--header", "--no-header"]),
        ("scale", "n,a\np,1\nq,2\nSource: lab\nMay\n", ["--skip-rows 4,5"]),
        ("scale", "Lab\nn,a\np,1\nq,2\nr,6\nmean,3\n", ["--skip-rows 1,6", "--skip-rows 1"]),
        ("scale", "n,a\n,cm\np,1\nq,2\nr,6\n", ["--skip-rows 2"]),
        ("scale", "n,a\n,cm\np,1\nq,2\nr,6\n", ["--skip-rows none with --text a"]),
        ("scale", "Who,Size,Size\nid,a,b\n1,2,3\n2,4,9\n3,1,1\n", ["--skip-rows 1"]),
        ("scale", "n,a,a\n,m,s\np,1,5\nq,2,7\n", ['--skip-rows none with --text a --text "a (2)"']),
        ("count", "p,1,0\nq,0,1\n", ["--no-header", "--header"]),
        ("count", "a,b,c\nd,e,f\nn,a,b,c\np,1,0,1\n", ["--skip-rows 1,2"]),
        ("count", "n,a\np,1\n,0\nr,1\n", ["--skip-rows 3"]),
        ("count", "a,id\n1,p\n0,q\n", ["--objects id"]),
        ("count", "a,sample_id\n0.5,70\n0.2,71\n", ["--objects sample_id"]),
        ("count", "n,a,b,truth\np,1,0.2,cat\nq,0.1,1,cat\n", ["--ignore truth"]),
        ("count", "title,a,b,c\nUp,1,0.2,1\nHer,0,0,1\nUp,0.1,1,0\n", ["--ignore title"]),
        ("count", "n,a\np,0.5\nq,\n", ["--missing absent"]),
        ("count", "n,a\np,5\nq,7\n", ["--scale auto"]),
        ("count", "a,b\n7,1\n0,1\n3,0\n", ["--layout baskets", "--objects a"]),
        ("count", "n,a,b\np,2,0\nq,0,5\n", ["--layout baskets", "--scale auto"]),
        ("count", "n,items\np,['a']\nq,[]\n", ["--layout baskets", "--scale auto"]),
        ("count", ORDER_LINES, ["--layout pairs with --objects order and --attributes item"]),
        ("count --layout baskets", "Lab\nMay\n\na,b\nb\na\n", ["--skip-rows 1,2", "--no-header"]),
        ("count --layout baskets", "a b\nb\n", ['--delimiter " "', "--delimiter ,"]),
        ("count --layout baskets", "x,y\n" + "a,b\nb\n" * 4, ["--header", "--no-header"]),
        ("count", "n,a,\np,1,0\n", ["--header"]),
        ("count", "n,a\nsüß,1\n".encode("cp1252"), ["--encoding cp1252"]),
        ("count", "n,a\nsüß,1\n".encode("utf-16"), ["--encoding utf-16"]),
    ],
)
def test_recommended_flag_resolves_error(write_file, run, command, content, expected_flags):
    arguments = [*command.split(), write_file(content)]
    status, _, error = run(*arguments)
    assert status == 2
    for flag in expected_flags:
        assert re.search(rf" {re.escape(flag)}[.,]?\s", error)
        assert run(*arguments, *shlex.split(re.sub(" with | and ", " ", flag)))[0] == 0, flag


def test_advice_for_nan_applies_to_functions_without_missing_parameter():
    data = pd.DataFrame({"a": [1, None], "b": [1, 1]})
    with pytest.raises(ff.InputError, match=r'Context\(data, missing="absent"\)'):
        ff.association_rules(data)
    assert len(ff.association_rules(ff.Context(data, missing="absent")))


@pytest.mark.parametrize(
    ("content", "layout"),
    [("n,b,a\np,cat,0.5\nq,dog,1\n", "table"), ("p,a,0.5\np,b,1\nq,a,1\n", "pairs")],
)
def test_ignore_leaves_out_an_attribute(write_file, content, layout):
    path = write_file(content)
    context = ff.read(path, layout=layout, ignore=["b"])
    assert context.to_frame().to_dict() == {"a": {"p": 0.5, "q": 1}}
    with pytest.raises(ff.InputError, match="Unknown column 'c'"):
        ff.read(path, layout=layout, ignore=["c"])
