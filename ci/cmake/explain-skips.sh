#!/bin/sh
# explain-skips.sh NOTES: prints, once, the reasons that run-test.sh left.
for note in "$1"/*; do
  [ -f "$note" ] || continue
  sed 's/^/Skipped, because /' "$note"
  rm -f "$note"
done
