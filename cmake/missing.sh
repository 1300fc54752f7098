out=$1; shift
root=$(dirname "$0")/..
{
  echo '#include <stdio.h>'; echo '#include <stdlib.h>'
  echo 'static int nothing(void) { return 0; }'
  echo '__attribute__((weak)) int main(void) { return 2; }'
  nm --defined-only "$@" | awk '{print $3}' | sort -u > "$out.defined"
  { nm -u "$@" | awk '$2 ~ /^dg_/ {print $2}'
    cat "$root"/cli/*.c "$root"/tests/unit/*.c 2>/dev/null | grep -o '\bdg_[a-z0-9_]*('| tr -d '('
    echo dg_op_source dg_written_source dg_python_source dg_trace_source | tr ' ' '\n'
  } | sort -u | comm -23 - "$out.defined" | while read -r name; do
    case $name in
      dg_*_source) echo "__attribute__((weak)) int (*$name[8])(void) = {nothing, nothing, nothing, nothing};" ;;
      *) echo "__attribute__((weak)) void $name(void) { fprintf(stderr, \"not written yet: $name%c\", 10); abort(); }" ;;
    esac
  done
} > "$out"
