#!/bin/sh
# run-test.sh NOTES DEVICE PYTHON TEST...
#
# Runs TEST, unless the device is absent: then leaves the reason in the folder NOTES and exits 77,
# which CTest shows as Skipped. Presence is settled first, so that a device that is lost during a
# run is never taken for an absent one.
notes=$1 device=$2 python=$3
shift 3

answer=$("$python" -m devgauge devices --device "$device" 2>&1) && exec "$@"
status=$?
printf '%s\n' "$answer"

reason=$(printf '%s\n' "$answer" | sed 's/^devgauge: //' | grep -m 1 "^$device is absent: ")
[ "$status" = 3 ] && [ -n "$reason" ] || exit "$status"
if [ "${DEVGAUGE_REQUIRE_DEVICE:-0}" != 0 ]; then
  echo "DEVGAUGE_REQUIRE_DEVICE is set, so this is a failure."
  exit "$status"
fi
mkdir -p "$notes" && printf '%s\n' "$reason" >"$notes/$device"
exit 77
