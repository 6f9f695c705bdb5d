# shellcheck shell=bash
# A correct solution with as few other programs as can be. Both scripts source this.
home=/tmp/$LOGNAME

die() {
  printf '%s\n' "$*" >&2
  exit 3
}

# Takes every stretch from $1 to $2 out of $text.
snip() {
  local tail
  while [[ $text == *"$1"*"$2"* ]]; do
    tail=${text#*"$1"}
    text="${text%%"$1"*} ${tail#*"$2"}"
  done
}

# Prints the values in $text of the tags and attributes that $1 and $2 match.
values() {
  local pattern="<($1)[[:space:]]([^>]*[[:space:]])?($2)=[\"']([^\"']*)[\"'](.*)"
  snip '<!--' '-->'
  while [[ $text =~ $pattern ]]; do
    text=${BASH_REMATCH[5]}
    printf '%s\n' "${BASH_REMATCH[4]//[[:space:]]/}"
  done
}

[[ -d $home ]] || mkdir "$home"
