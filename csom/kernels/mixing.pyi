from csom.validation import Floats

MIX_WIDTH: int

def mix(table: Floats, sources: Floats, targets: Floats, adds: bool) -> None: ...
