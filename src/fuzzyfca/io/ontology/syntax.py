"""Turtle, RDF/XML and JSON-LD. Parsing reads only the given file."""

import json
import logging
import re
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from xml.parsers import expat

from rdflib import Graph
from rdflib.plugins.parsers.jsonld import to_rdf
from rdflib.plugins.parsers.notation3 import BadSyntax, RDFSink, SinkParser
from rdflib.plugins.serializers.jsonld import from_rdf

from fuzzyfca._escaping import escape_invalid_xml
from fuzzyfca.errors import FuzzyFCAError, InputError, LimitError
from fuzzyfca.io.paths import read_bytes, read_text, validate_not_empty

_BASE_IRI = "https://example.org/"  # resolves relative IRIs independently of the file's location
_TURTLE_START = re.compile(rb"(\xef\xbb\xbf)?\s*([@#]|prefix\s|base\s|<(https?|urn):)", re.I)
_JSON_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|[{}]')
_OWL_XML_ROOT = "http://www.w3.org/2002/07/owl# Ontology"
_MAX_EXPANSION_RATIO, _MIN_EXPANSION_LIMIT = 10, 100_000


def serialize_graph(graph: Graph, suffix: str) -> bytes:
    """Return `graph` in the syntax of `suffix`. Equal input gives equal bytes."""
    if suffix == ".ttl":
        return graph.serialize(format="turtle", encoding="utf-8")
    if suffix != ".jsonld":
        return escape_invalid_xml(graph.serialize(format="xml")).encode()
    prefixes = {name: str(iri) for name, iri in graph.namespaces() if name not in ("", "xml")}
    document = from_rdf(graph, prefixes)
    document.get("@graph", []).sort(key=lambda node: node["@id"])  # RDFLib iterates over a set
    return f"{json.dumps(document, indent=2, sort_keys=True, ensure_ascii=False)}\n".encode()


def parse_graph(path: Path) -> Graph:
    """Parse a file in the syntax of its suffix. Editors save both RDF/XML and Turtle as .owl."""
    data, suffix = read_bytes(path), path.suffix.lower()
    validate_not_empty(data.strip())
    graph = Graph("SimpleMemory", bind_namespaces="none")
    with _suppress_term_logging():
        if suffix == ".jsonld":
            _parse_json_ld(read_text(path), graph)
        elif suffix == ".ttl" or _TURTLE_START.match(data):
            _parse_turtle(read_text(path), graph)
        else:
            _parse_rdf_xml(data, graph)
    return graph


@contextmanager
def _suppress_term_logging() -> Iterator[None]:
    """RDFLib logs a traceback for each ill-typed literal, which no constraint depends on."""
    logger = logging.getLogger("rdflib.term")
    was_disabled, logger.disabled = logger.disabled, True
    try:
        yield
    finally:
        logger.disabled = was_disabled


def _make_syntax_error(syntax: str, line: int | str | None, reason: object) -> InputError:
    subject = "This" if line is None else f"Line {line}"
    return InputError(
        f"{subject} is not valid {syntax} ({str(reason)[:200]}). Correct it, or export it again."
    )


def _parse_turtle(text: str, graph: Graph) -> None:
    parser = SinkParser(RDFSink(graph), baseURI=_BASE_IRI, turtle=True)
    try:
        parser.loadBuf(f"{text}\n")
    except Exception as error:  # RDFLib also raises IndexError, AssertionError and Exception
        # `parser.lines` counts a line again after backtracking, so the offset is used.
        line = text.count("\n", 0, min(parser.startOfLine, len(text.rstrip()))) + 1
        reason = error._why if isinstance(error, BadSyntax) else "malformed or incomplete statement"
        raise _make_syntax_error("Turtle", line, reason) from None


def _parse_rdf_xml(data: bytes, graph: Graph) -> None:
    _validate_xml(data)
    try:
        graph.parse(data=data, format="xml", publicID=_BASE_IRI)
    except Exception as error:
        match = re.search(r":(\d+):\d+: (.*)", str(error))
        raise _make_syntax_error("RDF/XML", *(match.groups() if match else (None, error))) from None


def _validate_xml(data: bytes) -> None:
    """Reject malformed XML, external entities, and internal ones that expand without bound."""
    parser = expat.ParserCreate(namespace_separator=" ")
    n_remaining = _MIN_EXPANSION_LIMIT + _MAX_EXPANSION_RATIO * len(data)

    def check_entity(name: str, _is_parameter: bool, value: str | None, *_: object) -> None:
        if value is None:
            raise InputError(
                f"Line {parser.CurrentLineNumber} declares the external entity {name!r}, which is "
                "never loaded. Replace it by its text."
            )

    def count_text(text: str) -> None:
        nonlocal n_remaining
        if (n_remaining := n_remaining - len(text)) < 0:
            raise LimitError(
                f"At line {parser.CurrentLineNumber}, XML entities expand to over "
                f"{_MAX_EXPANSION_RATIO} times the file's size. Remove the nested entities."
            )

    def count_element(_name: str, attributes: dict[str, str]) -> None:
        count_text("".join(["<>", *attributes.values()]))

    def check_root(name: str, attributes: dict[str, str]) -> None:
        if name == _OWL_XML_ROOT and not any(key.endswith(" about") for key in attributes):
            raise InputError("This is OWL/XML. Save the ontology as RDF/XML or Turtle.")
        parser.StartElementHandler = count_element

    parser.EntityDeclHandler, parser.CharacterDataHandler = check_entity, count_text
    parser.StartElementHandler = check_root
    try:
        parser.Parse(data, True)
    except FuzzyFCAError:
        raise
    except (expat.ExpatError, LookupError, ValueError) as error:
        raise _make_syntax_error("XML", parser.CurrentLineNumber, error) from None


def _parse_json_ld(text: str, graph: Graph) -> None:
    nodes: list[dict[str, object]] = []  # in the order of their closing braces

    def record_node(node: dict[str, object]) -> dict[str, object]:
        nodes.append(node)
        if (reference := _find_remote_context(node)) is not None:
            raise InputError(
                f"The object in line {_find_object_line(text, len(nodes) - 1)} refers to the "
                f"JSON-LD context {reference!r}, which is never fetched. Put the context into the "
                "file, or save the ontology as Turtle."
            )
        return node

    try:
        to_rdf(json.loads(text, object_hook=record_node), graph, _BASE_IRI, version=1.1)
    except FuzzyFCAError:
        raise
    except json.JSONDecodeError as error:
        raise _make_syntax_error("JSON", error.lineno, error.msg) from None
    except Exception as error:  # RDFLib does not validate the structure
        index = _find_failing_node(error, nodes)
        line = 1 if index is None else _find_object_line(text, index)
        reason = f"in the value that starts there: {error}"
        raise _make_syntax_error("JSON-LD", line, reason) from None


def _find_failing_node(error: Exception, nodes: list[dict[str, object]]) -> int | None:
    """Return the index of the innermost node that is an argument in the traceback of `error`."""
    index_by_id = {id(node): index for index, node in enumerate(nodes)}
    for frame, _ in reversed(list(traceback.walk_tb(error.__traceback__))):
        names = frame.f_code.co_varnames[: frame.f_code.co_argcount]
        argument_ids = {id(frame.f_locals.get(name)) for name in names}
        if indices := [index_by_id[key] for key in argument_ids if key in index_by_id]:
            return min(indices)
    return None


def _find_object_line(text: str, index: int) -> int:
    """Return the first line of a JSON object. `index` counts the closing braces from 0."""
    open_offsets, offsets = [], []
    for token in _JSON_TOKEN.finditer(text):
        if token[0] == "{":
            open_offsets.append(token.start())
        elif token[0] == "}":
            offsets.append(open_offsets.pop())
            if len(offsets) > index:
                break
    return text.count("\n", 0, offsets[index]) + 1


def _find_remote_context(node: dict[str, object]) -> str | None:
    """Return the first reference that RDFLib would fetch."""
    references = [node.get("@context"), node.get("@import")]
    for reference in references:
        if isinstance(reference, list):
            references.extend(reference)
        elif isinstance(reference, str):
            return reference
    return None
