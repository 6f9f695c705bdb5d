# shellcheck shell=bash
# Sourced by the launchers: finds the Python environment, and makes it on first use.
root=${BASH_SOURCE[0]%/bin/*}

# Usage: launch PROGRAM [ARGUMENT...]
launch() {
  run_python -c "from tcpcrawl.cli.main import $1; $1()" "${@:2}"
}

# In the checkout's own .venv or, if that cannot be made, in one in the user's cache.
run_python() {
  local folder=$root/.venv
  if ! is_current "$folder"; then
    [[ -w $root ]] || folder=${XDG_CACHE_HOME:-$HOME/.cache}/tcpcrawl/venv
    is_current "$folder" || make_environment "$folder" || exit 1
  fi
  # -S, with the libraries' folder named here, saves a few milliseconds at every start.
  local libraries=("$folder"/lib/python*/site-packages)
  PYTHONPATH=$root/pysrc:${libraries[0]} exec "$folder/bin/python" -S -P -X utf8 "$@"
}

# An environment keeps a copy of the pyproject.toml that it was made from.
is_current() {
  local wanted made
  [[ -x $1/bin/python && -r $1/pyproject.toml ]] || return
  read -r -d '' wanted <"$root/pyproject.toml"
  read -r -d '' made <"$1/pyproject.toml"
  [[ $wanted == "$made" ]]
}

# The system's own goes first: every user can read it, which is not so for one in a home folder.
find_python() {
  local python lacks_venv=''
  for python in /usr/bin/python3 python3 python3.{20..11} python; do
    "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null || continue
    "$python" -c 'import ensurepip' 2>/dev/null && echo "$python" && return
    lacks_venv=$("$python" -c 'import sys; print("python3.%d" % sys.version_info[1])')
  done
  if [[ -n $lacks_venv ]]; then
    complain "$lacks_venv cannot make a virtual environment; run: sudo apt install $lacks_venv-venv"
  else
    complain 'needs Python 3.11 or later, and found none; run one of:' \
      '"sudo apt install python3.11-venv", "sudo dnf install python3.11", "brew install python"'
  fi
}

# Usage: make_environment FOLDER [EXTRA]. The copy of pyproject.toml comes last, and marks it whole.
make_environment() (
  folder=$1 extra=${2:-}
  python=$(find_python) || exit
  umask 022 # One install serves every user of the machine.
  mkdir -p "$folder" 2>/dev/null || complain "cannot create $folder" || exit
  # Two first uses at once take turns. Bash has no flock of its own, but holds one that it is given.
  exec 9<"$folder"
  "$python" -c 'import fcntl; fcntl.flock(9, fcntl.LOCK_EX)'
  is_current "$folder" && exit
  echo "tcpcrawl: setting up its libraries, once, in $folder" >&2

  "$python" -m venv --clear "$folder" >&2 || exit
  "$python" - "$root/pyproject.toml" "$extra" >"$folder/requirements.txt" <<'PYTHON'
import sys, tomllib
project = tomllib.load(open(sys.argv[1], "rb"))["project"]
print(*project["dependencies"], sep="\n")
for extra in ("broker", "warc", sys.argv[2]):  # A clone can do everything.
    print(*project["optional-dependencies"].get(extra, []), sep="\n")
PYTHON
  "$folder/bin/python" -m pip install -q -r "$folder/requirements.txt" >"$folder/pip.log" 2>&1 ||
    complain "pip could not install the libraries: $(tail -n 1 "$folder/pip.log")" || exit
  # Users who cannot write here would otherwise compile the source at every start.
  "$python" -m compileall -qq "$root/pysrc"
  cat "$root/pyproject.toml" >"$folder/pyproject.toml"
)

complain() {
  echo "tcpcrawl: $*" >&2
  return 1
}
