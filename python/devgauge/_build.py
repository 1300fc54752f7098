"""`devgauge build`: fills the whole cache ahead of time."""

from __future__ import annotations

import sys

from devgauge import _cache, _store


def main() -> int:
    try:
        _cache.fill(*_cache.PARTS)
        _cache.library("sim")
        print(_store.folder())
    except _cache.Unavailable as error:
        print(f"devgauge: {error}", file=sys.stderr)
        return 3
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())
