# shellcheck shell=bash
# Sourced by every filter stage: strict mode, bytes, the choice of awk, and usage errors.
set -euo pipefail
export LC_ALL=C # Work on bytes, as the Python twins do.

# Any POSIX awk gives the same bytes. mawk is the fastest, so it goes first.
if [[ -z ${AWK:-} ]]; then
  AWK='awk'
  if hash mawk 2>/dev/null; then AWK=mawk; fi
fi

usage() {
  echo "usage: ${0##*/} $1" >&2
  exit 2
}

# Usage: tokenize PROGRAM [AWK-OPTION...]. Becomes an awk that runs PROGRAM on top of the tokenizer.
tokenize() {
  local lib=${1%/*}
  END_MARK=$lib/end-mark.txt exec "$AWK" "${@:2}" -f "$lib/pages.awk" -f "$lib/html.awk" -f "$1"
}
