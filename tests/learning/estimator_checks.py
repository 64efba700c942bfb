"""The checks of scikit-learn that no classifier is expected to pass."""


def get_expected_failures(estimator):
    reason = "repeating a row changes the scales, the cut points and the leave-one-out errors"
    return {
        f"check_sample_weight_equivalence_on_{kind}_data": reason for kind in ("dense", "sparse")
    }
