"""Not to be read by whoever works on devgauge's cases: see NOTICE."""

from reported.held_out.plants import PLANTS

__all__ = ["PLANTS"]
