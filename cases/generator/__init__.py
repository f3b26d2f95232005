"""Random graphs, valid by construction: patterns and operators, each fed by what came before."""

from .naming import generated_case

__all__ = ["generated_case"]
