"""Driver of the minimal generator kernel: allocate its state, and run it in bounded steps."""

from collections.abc import Iterator

import numpy as np

from fuzzyfca._kernels.basis import generators
from fuzzyfca._kernels.basis.generators import (
    MAX_DEPTH,
    GeneratorBuffers,
    GeneratorRules,
    GeneratorTable,
)
from fuzzyfca._kernels.basis.row_lists import DEPTH, N_NODES
from fuzzyfca._messages import Option
from fuzzyfca._utils.csr import CsrSets, make_kernel_sets
from fuzzyfca._utils.formatting import format_count
from fuzzyfca._utils.progress import Progress
from fuzzyfca.errors import LimitError
from fuzzyfca.rules import row_stack
from fuzzyfca.rules.encoding import RuleEncoding
from fuzzyfca.rules.rule_arrays import RULES_PER_CHUNK, RuleArrays
from fuzzyfca.search.options import SearchOptions


def iter_generator_rules(
    encoding: RuleEncoding,
    is_target: np.ndarray,
    min_support: int,
    min_confidence: float,
    max_premise_size: int | None,
    options: SearchOptions,
) -> Iterator[RuleArrays]:
    """Yield `generator -> column` for the columns in the mask `is_target`.

    The counts treat an unknown cell as no cross. The rules include all that may reach
    `min_confidence` once the unknown objects are left out.
    """
    if not is_target.any():
        return
    max_size = MAX_DEPTH - 1 if max_premise_size is None else min(max_premise_size, MAX_DEPTH - 1)
    table = _build_table(encoding, is_target, min_support, min_confidence, int(max_size))
    stack = row_stack.create_stack(encoding, table.output_columns, MAX_DEPTH)
    n_words = encoding.n_objects // 64 + 1
    buffers = GeneratorBuffers(
        subsets=np.zeros((MAX_DEPTH, MAX_DEPTH), np.int64),
        is_source_used=np.zeros(table.sources.max() + 1, bool),
        premise=np.empty(MAX_DEPTH, np.int64),
        word_indices=np.empty(n_words, np.uint32),
        words=np.empty(n_words, np.int64),
    )
    capacity = RULES_PER_CHUNK + len(table.sources)
    premises = CsrSets(np.zeros(capacity + 1, np.int64), np.empty(capacity * max_size, np.uint32))
    supports, premise_supports = np.empty((2, capacity), np.int64)
    output = GeneratorRules(premises, np.empty(capacity, np.uint32), supports, premise_supports)
    with Progress("Finding premises", enabled=options.progress) as progress:
        while stack.status[DEPTH] >= 0:
            n_rules = generators.advance_generator_search(
                table, stack, buffers, output, row_stack.WORK_PER_SLICE
            )
            n_nodes = int(stack.status[N_NODES])
            if options.max_concepts and n_nodes > options.max_concepts:
                raise _make_limit_error(options.max_concepts, encoding.is_graded)
            progress.set_completed(n_nodes)
            yield _copy_rules(output, n_rules)
            stack = row_stack.grow_stack(stack)


def _build_table(
    encoding: RuleEncoding,
    is_target: np.ndarray,
    min_support: int,
    min_confidence: float,
    max_size: int,
) -> GeneratorTable:
    columns = encoding.rank_frequent_columns(min_support)
    has_lower_degree = np.diff(encoding.column_attribute, prepend=-1) == 0
    max_unknown = np.zeros(len(columns), np.int64)
    if encoding.skips_unknown:
        # An unknown cell with a lower bound can be a cross, so a premise can leave objects out too.
        context = encoding.context
        n_bounded = (context.unknown_mask * context.scaled_degrees != 0).sum()
        max_unknown += encoding.known_cells.unknown_counts[columns] + n_bounded
    return GeneratorTable(
        columns,
        encoding.column_sources[columns],
        is_target[columns],
        has_lower_degree[columns],
        max_unknown,
        (encoding.matrix.transposed if has_lower_degree.any() else encoding.matrix).rows,
        min_support,
        max(min_confidence, 0.0),
        max_size,
    )


def _copy_rules(output: GeneratorRules, n_rules: int) -> RuleArrays:
    indptr, indices = output.premises
    return RuleArrays(
        CsrSets(indptr[: n_rules + 1].copy(), indices[: indptr[n_rules]].copy()),
        make_kernel_sets(np.arange(n_rules + 1), output.conclusions[:n_rules].copy()),
        output.supports[:n_rules].copy(),
        output.premise_supports[:n_rules].copy(),
    )


def _make_limit_error(max_generators: int, is_graded: bool) -> LimitError:
    grades = t"fewer grades, as in {Option('grades', 3)}; " if is_graded else ""
    return LimitError(
        t"There are more than {format_count(max_generators, 'minimal generator')} to test as "
        t"premises. Try a higher support, as in {Option('min_support', '5%')}; a lower "
        t"{Option('max_premise_size')}; {grades}fewer attributes; or a higher limit, as in "
        t"{Option('max_concepts', 10 * max_generators)}."
    )
