#!/bin/sh
# run-test.sh NOTES DEVICE PYTHON GATED TEST...
#
# Runs TEST, unless the device is absent: then leaves the reason in the folder NOTES and exits 77,
# which CTest shows as Skipped. Presence is settled first, so that a device that is lost during a
# run is never taken for an absent one. Unless GATED is "-", it is the folder of TEST's results,
# which must also meet the profile's minimums.
notes=$1 device=$2 python=$3 gated=$4
shift 4

answer=$("$python" -m devgauge devices --device "$device" 2>&1)
status=$?
if [ "$status" = 0 ]; then
  [ "$gated" != - ] || exec "$@"
  "$@" || exit
  echo "With the profile's minimums:"
  exec "$python" -m devgauge gate "$gated"
fi
printf '%s\n' "$answer"

reason=$(printf '%s\n' "$answer" | sed 's/^devgauge: //' | grep -m 1 "^$device is absent: ")
[ "$status" = 3 ] && [ -n "$reason" ] || exit "$status"
if [ "${DEVGAUGE_REQUIRE_DEVICE:-0}" != 0 ]; then
  echo "DEVGAUGE_REQUIRE_DEVICE is set, so this is a failure."
  exit "$status"
fi
mkdir -p "$notes" && printf '%s\n' "$reason" >"$notes/$device"
exit 77
