# shellcheck shell=bash disable=SC2154,SC2034 # bats sets status, output and stderr.
# Loaded by every test file. `make test` starts an Apache that serves examples/site, and sets
# SITE_HOST (as HOST:PORT) and ACCESS_LOG.
bats_require_minimum_version 1.5.0

# bats runs this before each test, so each gets an empty results folder and an empty log.
setup() {
  : "${SITE_HOST:?run this through make test}"
  cd "$BATS_TEST_DIRNAME/../.." || exit
  export TCPCRAWL_DIR=$BATS_TEST_TMPDIR/results no_proxy='*'
  host=${SITE_HOST%:*} port=${SITE_HOST#*:}
  results=$TCPCRAWL_DIR pages=$TCPCRAWL_DIR/data/$SITE_HOST
  stderr=''
  : >"$ACCESS_LOG"
}

# Usage: given INPUT COMMAND... Runs the command on that input; \n and \t work as in printf.
given() {
  printf '%b' "$1" >"$BATS_TEST_TMPDIR/input"
  run --separate-stderr "${@:2}" <"$BATS_TEST_TMPDIR/input"
}

# Usage: expect STATUS STDOUT STDERR. Checks the last run. A * in the last two matches any text.
expect() {
  echo "status: $status"$'\n'"stdout: $output"$'\n'"stderr: $stderr" # Shown only on failure.
  [ "$status" -eq "$1" ]
  matches "$output" "$2"
  matches "$stderr" "$3"
}

matches() {
  # shellcheck disable=SC2053 # The right side is a pattern on purpose.
  [[ $1 == $(printf '%b' "$2") ]]
}

# Prints the saved files on one line.
saved() {
  (cd "$pages" && find . -type f | cut -c 3- | LC_ALL=C sort | paste -s -d ' ' -)
}

# Usage: requested COUNT. Prints the paths of the GETs that Apache logged, once there are that many.
# It logs a request only after it has answered.
requested() {
  local tries
  for ((tries = 0; tries < 600; tries++)); do
    (($(grep -c ' GET ' "$ACCESS_LOG") >= $1)) && break
    sleep 0.05
  done
  awk '$2 == "GET" { print $3 }' "$ACCESS_LOG"
}
