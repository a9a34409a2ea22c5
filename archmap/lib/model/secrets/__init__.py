"""The gate that keeps passwords, tokens and keys out of what is written or printed.

Markdown, Mermaid, JSON files, histories and the terminal pass through it by themselves. Call it only where text is
about to lose what gives a secret away: `shortened` to cut it, `masked_value` to show a value apart from its name.
"""

from archmap.lib.model.secrets.gate import masked, masked_data, masked_value, shortened
from archmap.lib.model.secrets.shapes import MASK

__all__ = ["MASK", "masked", "masked_data", "masked_value", "shortened"]
