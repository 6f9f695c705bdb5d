# shellcheck shell=bash
# Sourced by the launchers: finds the Python environment, and makes it on first use.
root=${BASH_SOURCE[0]%/bin/*}

# Usage: launch PROGRAM [ARGUMENT...]
# Uses the checkout's own .venv or, if that cannot be made, one in the user's cache.
launch() {
  local folder=$root/.venv
  if ! is_current "$folder"; then
    [[ -w $root ]] || folder=${XDG_CACHE_HOME:-$HOME/.cache}/tcpcrawl/venv
    is_current "$folder" || make_environment "$folder" || exit 1
  fi
  # -S, with the libraries' folder named here, saves a few milliseconds at every start.
  local libraries=("$folder"/lib/python*/site-packages)
  PYTHONPATH=$root/pysrc:${libraries[0]} exec "$folder/bin/python" -S -P -c \
    "from tcpcrawl.cli.main import $1; $1()" "${@:2}"
}

# An environment keeps a copy of the pyproject.toml that it was made from.
is_current() {
  local wanted made
  [[ -x $1/bin/python && -r $1/pyproject.toml ]] || return
  read -r -d '' wanted <"$root/pyproject.toml"
  read -r -d '' made <"$1/pyproject.toml"
  [[ $wanted == "$made" ]]
}

find_python() {
  local python
  for python in python3 python3.{20..11} python /usr/local/bin/python3 /usr/bin/python3; do
    "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null || continue
    echo "$python"
    return
  done
  complain 'needs Python 3.11 or later, and found none. Install it with' \
    '"apt install python3.11 python3.11-venv", "dnf install python3.11" or "brew install python"'
}

# Usage: make_environment FOLDER [EXTRA]. It is built aside, so it is whole or absent.
make_environment() (
  folder=$1 extra=${2:-} draft=$1.$$
  python=$(find_python) || exit
  mkdir -p "$draft" 2>/dev/null || complain "cannot create $folder" || exit
  trap 'rm -rf "$draft"' EXIT
  echo "tcpcrawl: setting up its libraries, once, in $folder" >&2

  umask 022 # One install serves every user of the machine.
  "$python" -m venv "$draft" >/dev/null 2>&1 ||
    complain "$python cannot make a virtual environment. Install that part with" \
      "\"apt install $("$python" -c 'import sys; print("python3.%d" % sys.version_info[1])')-venv\"" ||
    exit
  "$python" - "$root/pyproject.toml" "$extra" >"$draft/requirements.txt" <<'PYTHON'
import sys, tomllib
project = tomllib.load(open(sys.argv[1], "rb"))["project"]
print(*project["dependencies"], *project["optional-dependencies"].get(sys.argv[2], []), sep="\n")
PYTHON
  "$draft/bin/python" -m pip install --quiet -r "$draft/requirements.txt" >"$draft/log" 2>&1 ||
    complain "pip could not install the libraries: $(tail -n 1 "$draft/log")" || exit
  # Users who cannot write here would otherwise compile the source at every start.
  "$python" -m compileall -qq "$root/pysrc"
  cat "$root/pyproject.toml" >"$draft/pyproject.toml"

  is_current "$folder" || { rm -rf "$folder" && mv "$draft" "$folder"; }
)

complain() {
  echo "tcpcrawl: $*" >&2
  return 1
}
