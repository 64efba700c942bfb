import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest

import fuzzyfca as ff

TURTLE = """@prefix : <http://example.org/zoo#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
"""
XML = """<?xml version="1.0"?>
{doctype}
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"
  xmlns:owl="http://www.w3.org/2002/07/owl#" xmlns:rdfs="http://www.w3.org/2000/01/rdf-schema#">
<owl:Class rdf:about="#cat">
<rdfs:subClassOf rdf:resource="#animal"/>
{body}
</owl:Class></rdf:RDF>"""
SUBCLASS = "http://www.w3.org/2000/01/rdf-schema#subClassOf"
CAT = ff.Constraints({"cat": "animal"})


@pytest.fixture
def read_text(tmp_path):
    def read_constraints(text, suffix=".ttl", **options):
        path = tmp_path / f"zoo{suffix}"
        path.write_text(text, encoding="utf-8")
        return ff.read_constraints(path, **options)

    return read_constraints


@pytest.fixture(name="server_url")
def start_server():
    """The URL of a loopback server. The test fails if the server receives a request."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        yield f"http://127.0.0.1:{server.server_port}/remote"
        server.shutdown()
        thread.join()
    assert not requests


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (":cat rdfs:subClassOf :animal, owl:Thing .", CAT),
        (":cat skos:broader :animal . :animal skos:narrower :cat .", CAT),
        (':C1 rdfs:label "Katze"@de, "cat"@en ; rdfs:subClassOf :animal .', CAT),
        (':cat rdfs:label "x" ; skos:broader :animal . :animal rdfs:label "x" .', CAT),
        (":a owl:disjointWith :b . :b owl:disjointWith :a .", {"exclusive": [["a", "b"]]}),
        (":a rdfs:subClassOf [ owl:complementOf :b ] .", {"exclusive": [["a", "b"]]}),
        (":a rdfs:subClassOf [ owl:intersectionOf (:b :c) ] .", {"requires": {"a": ["b", "c"]}}),
        ("[ owl:unionOf (:b :c) ] rdfs:subClassOf :a .", {"requires": {"b": "a", "c": "a"}}),
        (":a rdfs:subClassOf :b . :b rdfs:subClassOf :a .", {"requires": {"a": "b", "b": "a"}}),
    ],
)
def test_axioms_become_constraints(body, expected, read_text):
    expected = ff.Constraints(**expected) if isinstance(expected, dict) else expected
    assert read_text(TURTLE + body) == read_text(TURTLE + body, ".owl") == expected


def test_unused_axioms_are_reported(read_text):
    body = """:cat rdfs:subClassOf [ a owl:Restriction ; owl:onProperty :eats ] .
        :animal owl:disjointUnionOf (:cat :dog) ."""
    with pytest.warns(UserWarning, match=r"owl:Restriction \(1\), owl:disjointUnionOf"):
        constraints = read_text(TURTLE + body)
    assert constraints == ff.Constraints({"cat": "animal", "dog": "animal"}, [["cat", "dog"]])


def test_classes_match_attributes_by_label_or_local_name(read_text):
    body = """:C1 skos:prefLabel "Felis" ; skos:altLabel "cat" ; skos:broader :Hidden .
        :Hidden skos:broader :HasLegs . :HasLegs skos:prefLabel "Legged" .
        :B1 skos:prefLabel "bat" ; skos:broader :HasLegs .
        :B2 skos:prefLabel "bat" ; skos:broader :C1 ."""
    with pytest.warns(UserWarning, match="No unique") as record:
        constraints = read_text(TURTLE + body, attributes=["cat", "has legs", "bat"])
    assert constraints == ff.Constraints({"cat": "has legs"})
    assert [str(warning.message) for warning in record] == [
        "zoo.ttl: No unique attribute matches 3 classes: 'B1', 'B2', 'Hidden'.",
        "zoo.ttl: No unique class matches 1 attribute: 'bat'.",
    ]


def list_consequences(constraints, names):
    required = {name: set(constraints.trace_requirements(name)) for name in names}
    groups = [set(group) for group in constraints.exclusive]
    return {
        (a, b): (b in required[a], any(len(g & (required[a] | required[b])) > 1 for g in groups))
        for a in names
        for b in names
    }


@pytest.mark.filterwarnings("ignore:.*No unique")
def test_unmatched_classes_keep_their_consequences(tmp_path):
    names, n_checked = list("abcdefghi"), 0
    for rng in map(np.random.default_rng, range(100)):
        first, second, third, *pairs = (rng.permutation(names)[:3].tolist() for _ in range(7))
        try:
            constraints = ff.Constraints(
                {a: b for a, b, _ in pairs}, [first, second[:2]], [third[:2]]
            )
        except ff.InputError:
            continue
        ff.write(constraints, tmp_path / "c.ttl")
        projected = ff.read_constraints(tmp_path / "c.ttl", attributes=names[:5])
        assert set(projected.attributes) <= set(names[:5])
        assert list_consequences(projected, names[:5]) == list_consequences(constraints, names[:5])
        n_checked += 1
    assert n_checked > 20


def test_contradiction_is_reported_as_for_toml(read_text):
    body = ":a rdfs:subClassOf :b . :b rdfs:subClassOf :c . :a owl:disjointWith :c ."
    with pytest.raises(ff.InputError, match="contradict") as expected:
        read_text('exclusive = [["a", "c"]]\n[requires]\na = ["b"]\nb = ["c"]', ".toml")
    with pytest.raises(ff.InputError) as actual:
        read_text(TURTLE + body, attributes=["c"])
    assert actual.value.args == expected.value.args


@pytest.mark.parametrize(
    ("suffix", "text", "message"),
    [
        (".ttl", TURTLE + ":a a\n owl:Class .\n:b a missing:Class .\n:c a :d .", "Line 7 "),
        (".ttl", TURTLE + ':a rdfs:label """x\ny""" .\n:b rdfs:label "open\n:c a :d .', "Line 7 "),
        (".ttl", TURTLE + ":a rdfs:subClassOf", "Line 5 "),
        (".ttl", TURTLE + ":a rdfs:subClassOf <http://exa", "Line 5 "),
        (".ttl", TURTLE + ":a :b :c .", "no OWL class"),
        (".ttl", " \n", "empty"),
        (".owl", XML.format(doctype="", body="<a></b>"), "Line 7 "),
        (".owl", XML.format(doctype="", body='<rdfs:label rdf:ID="1 2"/>'), "Line 7 "),
        (".owl", '<Ontology xmlns="http://www.w3.org/2002/07/owl#"/>', "OWL/XML"),
        (".jsonld", '{\n"@id": "a",\n"@type" 1}', "Line 3 "),
        (".jsonld", '{"@context": 5}', "Line 1 is not valid JSON-LD"),
        (".jsonld", "5", "Line 1 is not valid JSON-LD"),
        (".jsonld", '[\n{"@id": "}\\"{"},\n{"a:b": {},\n"@reverse": 3},\n{}]', "Line 3 is not"),
        (".jsonld", '{"@graph": [\n{"a:b":\n{"@reverse": 3}}]}', "Line 3 is not valid JSON-LD"),
        (".jsonld", '[{},\n{"@context": {"b": {"@id": 5}}}]', "Line 2 is not valid JSON-LD"),
        (".jsonld", '[{},\n{"@context": "local.jsonld"}]', "in line 2 refers to"),
    ],
)
def test_damaged_file_is_an_input_error(suffix, text, message, read_text):
    with pytest.raises(ff.InputError, match=message):
        read_text(text, suffix)


def test_named_graph_is_read(read_text):
    node = {"@id": "cat", SUBCLASS: {"@id": "animal"}}
    assert read_text(json.dumps({"@id": "zoo", "@graph": [node]}), ".jsonld") == CAT


def test_import_is_not_fetched(read_text, server_url):
    body = f":zoo owl:imports <{server_url}> . :cat rdfs:subClassOf :animal ."
    with pytest.warns(UserWarning, match=f"never fetched: '{server_url}'"):
        assert read_text(TURTLE + body) == CAT


def test_remote_context_is_not_fetched(read_text, server_url):
    scoped = {"term": {"@id": SUBCLASS, "@context": server_url}}
    for context in server_url, [{}, [server_url]], {"@import": server_url}, scoped:
        document = [{"@graph": [{"@context": context, "@id": "cat", "term": {"@id": "animal"}}]}]
        with pytest.raises(ff.InputError, match="never fetched"):
            read_text(json.dumps(document), ".jsonld")


def test_external_entity_is_not_loaded(read_text, server_url):
    text = XML.format(doctype=f'<!DOCTYPE rdf:RDF SYSTEM "{server_url}">', body="")
    assert read_text(text, ".owl") == CAT
    for entity in "text", "% text":
        doctype = f'<!DOCTYPE rdf:RDF [<!ENTITY {entity} SYSTEM "{server_url}">]>'
        with pytest.raises(ff.InputError, match="Line 2 declares the external entity"):
            read_text(XML.format(doctype=doctype, body="<rdfs:label>&text;</rdfs:label>"), ".owl")


def test_internal_entities_expand_within_a_limit(read_text):
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(5))
    doctype = f'<!DOCTYPE rdf:RDF [<!ENTITY e0 "cat">{entities}]>'
    assert (
        read_text(XML.format(doctype=doctype, body="<rdfs:label>&e0;</rdfs:label>"), ".owl") == CAT
    )
    with pytest.raises(ff.LimitError, match="entities expand"):
        read_text(XML.format(doctype=doctype, body="<rdfs:label>&e5;</rdfs:label>"), ".owl")
