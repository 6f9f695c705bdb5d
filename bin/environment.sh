# shellcheck shell=bash
# Sourced by the launchers: finds the Python environment, and makes it on first use.
# TCPCRAWL_PYTHON names the Python to make it with.
root=${BASH_SOURCE[0]%/bin/*}

# Usage: launch PROGRAM [ARGUMENT...]
launch() {
  run_python -c "from tcpcrawl.cli.main import $1; $1()" "${@:2}"
}

# In the checkout's own .venv or, on a read-only or noexec disk, in one in the user's cache.
run_python() {
  local folder=$root/.venv
  if ! is_current "$folder"; then
    [[ -w $root && -x $root/bin/tcpcrawl ]] || folder=${XDG_CACHE_HOME:-$HOME/.cache}/tcpcrawl/venv
    is_current "$folder" || make_environment "$folder" || exit 1
  fi
  # -S, with the libraries' folder named here, saves a few milliseconds at every start.
  local libraries=("$folder"/lib/python*/site-packages)
  PYTHONPATH=$root/pysrc:${libraries[0]} exec "$folder/bin/python" -S -P -X utf8 "$@"
}

# An environment keeps a copy of the pyproject.toml that it was made from, and of TCPCRAWL_PYTHON.
is_current() {
  local wanted made
  [[ -x $1/bin/python && -x $1/bin/pip3 && -r $1/pyproject.toml ]] || return
  if [[ -n ${TCPCRAWL_PYTHON:-} ]]; then
    [[ -r $1/chosen-python && $(<"$1/chosen-python") == "$TCPCRAWL_PYTHON" ]] || return
  fi
  read -r -d '' wanted <"$root/pyproject.toml"
  read -r -d '' made <"$1/pyproject.toml"
  [[ $wanted == "$made" ]]
}

# Fills the array `pythons` with each one that will do. The system's own goes first: every user can
# read it, which is not so for one in a home folder.
find_pythons() {
  local names=(/usr/bin/python3 python3 python3.{20..11} python) name path lacks_venv=''
  [[ -z ${TCPCRAWL_PYTHON:-} ]] || names=("$TCPCRAWL_PYTHON")
  pythons=()
  for name in "${names[@]}"; do
    "$name" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null || continue
    if "$name" -c 'import ensurepip' 2>/dev/null; then
      # By its real path, so that an upgrade of the system cannot put another version behind it.
      path=$("$name" -c 'import os, sys; print(os.path.realpath(sys.executable))')
      [[ " ${pythons[*]:-} " == *" $path "* ]] || pythons+=("$path")
    else
      lacks_venv=$("$name" -c 'import sys; print("python3.%d" % sys.version_info[1])')
    fi
  done
  if ((${#pythons[@]})); then
    return
  elif [[ -n $lacks_venv ]]; then
    complain "$lacks_venv cannot make a virtual environment; run: sudo apt install $lacks_venv-venv"
  elif [[ -n ${TCPCRAWL_PYTHON:-} ]]; then
    complain "TCPCRAWL_PYTHON is $TCPCRAWL_PYTHON, which is not Python 3.11 or later"
  else
    complain 'needs Python 3.11 or later, and found none; run one of:' \
      '"sudo apt install python3.11-venv", "sudo dnf install python3.11", "brew install python"'
  fi
}

# Usage: make_environment FOLDER [EXTRA]. The copy of pyproject.toml comes last, and marks it whole.
make_environment() (
  folder=$1 extra=${2:-}
  find_pythons || exit
  umask 022 # One install serves every user of the machine.
  mkdir -p "$folder" 2>/dev/null || complain "cannot create $folder" || exit
  # Two first uses at once take turns. Bash has no flock of its own, but holds one that it is given.
  exec 9<"$folder"
  "${pythons[0]}" -c 'import fcntl; fcntl.flock(9, fcntl.LOCK_EX)'
  is_current "$folder" && exit
  echo "tcpcrawl: setting up its libraries, once, in $folder" >&2

  install_wheels || build_from_source || exit
  # Users who cannot write here would otherwise compile the source at every start.
  "$folder/bin/python" -m compileall -qq "$root/pysrc"
  echo "${TCPCRAWL_PYTHON:-}" >"$folder/chosen-python"
  cat "$root/pyproject.toml" >"$folder/pyproject.toml"
)

# A wheel is a library that is already compiled. The newest Python often lacks some.
install_wheels() {
  local python
  for python in "${pythons[@]}"; do
    install_with "$python" --only-binary=:all: && return
  done
  return 1
}

build_from_source() {
  local lacking
  lacking=$(sed -n 's/.*No matching distribution found for \([A-Za-z0-9_.-]*\).*/\1/p' "$folder/pip.log")
  if ! grep -q 'Retrying' "$folder/pip.log"; then # That is pip without a network.
    echo "tcpcrawl: found no wheel of ${lacking:-a library}; compiling it may take minutes" >&2
    install_with "${pythons[0]}" --prefer-binary && return
  fi
  if grep -q 'subprocess-exited-with-error' "$folder/pip.log"; then
    complain "could not compile ${lacking:-a library} (see $folder/pip.log);" \
      'set TCPCRAWL_PYTHON to an older Python, 3.11 or later, or get a compiler with one of:' \
      '"sudo apt install g++ python3-dev", "sudo dnf install gcc-c++ python3-devel",' \
      '"xcode-select --install"'
  else
    complain "pip could not fetch the libraries; is the network up? See $folder/pip.log"
  fi
}

# Usage: install_with PYTHON PIP-OPTION. Exits on a failure that no other try would mend.
install_with() {
  "$1" -m venv --clear "$folder" >&2 || exit
  [[ -x $folder/bin/pip3 ]] ||
    complain "$folder is on a noexec disk; set XDG_CACHE_HOME to a folder on another" || exit
  "$1" - "$root/pyproject.toml" "$extra" >"$folder/requirements.txt" <<'PYTHON'
import sys, tomllib
project = tomllib.load(open(sys.argv[1], "rb"))["project"]
print(*project["dependencies"], sep="\n")
for extra in ("broker", "warc", sys.argv[2]):  # A clone can do everything.
    print(*project["optional-dependencies"].get(extra, []), sep="\n")
PYTHON
  "$folder/bin/python" -m pip install -q "$2" -r "$folder/requirements.txt" >"$folder/pip.log" 2>&1
}

complain() {
  echo "tcpcrawl: $*" >&2
  return 1
}
