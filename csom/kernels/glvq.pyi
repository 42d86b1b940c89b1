from csom.validation import Floats, Indices

def add_gradients(
    prototypes: Floats,
    edges: Indices,
    samples: Floats,
    labels: Indices,
    beta: float,
    radius: float,
    by_prototype: Floats,
    by_sample: Floats | None,
) -> float: ...
