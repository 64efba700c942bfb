"""`fuzzyfca cluster`: fuzzy c-means on a table's numbers."""

from typing import Annotated

from cyclopts import Parameter
lazy import pandas as pd

import fuzzyfca as ff
from fuzzyfca._utils.formatting import format_count
from fuzzyfca.cli.file_options import FileOptions
from fuzzyfca.cli.options import (
    ChartFile,
    Ignore,
    InputOptions,
    Jobs,
    Measurements,
    Objects,
    Output,
    Seed,
    TableFile,
)
from fuzzyfca.cli.output import output_frame, print_notes, print_stderr, save_result
lazy from fuzzyfca.clustering.standardization import describe_dominant_column, standardize_columns
lazy from fuzzyfca.scaling.api import select_numeric_columns


def run_cluster_command(
    table: Measurements,
    /,
    *,
    n_clusters: Annotated[int, Parameter(name=["--clusters", "--n-clusters", "-k"])] = 3,
    fuzzifier: float = 2.0,
    ignore: Ignore = None,
    standardize: bool = False,
    output: Output = None,
    centres: TableFile = None,
    plot: ChartFile = None,
    objects: Objects = None,
    n_init: int = 1,
    max_iter: int = 300,
    random_state: Seed = 0,
    n_jobs: Jobs = None,
    file_options: FileOptions = FileOptions(),
) -> None:
    """Compute each row's memberships in fuzzy clusters, from the table's numeric columns.

    The memberships go to standard output or `-o`; the centres and the validity indices go to
    standard error.

    Example: `fuzzyfca cluster iris.csv --clusters 3 -o memberships.csv --plot clusters.svg`

    Parameters
    ----------
    n_clusters
        The number of clusters.
    fuzzifier
        Above 1. Near 1 the clusters are crisp; higher values blur them.
    standardize
        Give every column the same variance first, as columns in different units need.
    centres
        Write the centres, in the table's units, to this file.
    plot
        Draw the clusters (.svg, .png, .pdf).
    n_init
        The number of initializations. The run with the lowest objective is kept.
    max_iter
        The maximum number of iterations of one run.
    """
    input_options = InputOptions(objects=objects, **file_options.get_file_fields())
    points, notes = select_numeric_columns(
        input_options.load_table(table), input_options.name_column, ignore or ()
    )
    print_notes(notes)
    mean, std = 0, 1
    if standardize:
        points, mean, std = standardize_columns(points)
    elif note := describe_dominant_column(points):
        print_stderr(note)
    model = ff.FuzzyCMeans(n_clusters, fuzzifier=fuzzifier, n_init=n_init, max_iter=max_iter)
    model.set_params(random_state=random_state, n_jobs=n_jobs).fit(points)

    names = [f"cluster {index}" for index in range(n_clusters)]
    centre_table = pd.DataFrame(model.cluster_centers_, names, points.columns) * std + mean
    print_stderr(centre_table.to_string(float_format="{:.5g}".format, max_rows=20, max_cols=10))
    advice = "" if model.converged_ else " (not converged: raise --max-iter)"
    print_stderr(
        f"Objective {model.objective_:.6g} after {format_count(model.n_iter_, 'iteration')}"
        f"{advice}. Partition coefficient {model.partition_coefficient_:.3f}, "
        f"entropy {model.partition_entropy_:.3f}, Xie–Beni {model.xie_beni_:.3g}."
    )
    if plot is not None:
        save_result(model, plot, table=points)
    if centres is not None:
        save_result(centre_table, centres)
    memberships = pd.DataFrame(model.memberships_.round(6), columns=names)
    memberships.insert(0, "cluster", model.labels_)
    memberships.insert(0, "object", points.index)
    output_frame(memberships, output)
