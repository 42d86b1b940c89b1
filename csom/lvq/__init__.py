"""Learning vector quantization."""

from csom.lvq.model import LVQ

__all__ = ["LVQ"]
