#!/usr/bin/env bash
# Stands in for a program that the grader watches, and fills in the three words in capitals.
# Leaves a note, with a NUL after each part: the program's name, its arguments, and then the script
# that it is given in a file or on stdin.
note=NOTES.$$
printf '%s\0' NAME "$@" >"$note"

operand=-
for argument; do
  [[ $argument == -?* ]] || { operand=$argument && break; }
done
if [[ $operand == - || $operand == /dev/stdin ]]; then
  exec < <(tee -a "$note")
elif [[ -f $operand || -p $operand ]]; then
  head -c 100000 -- "$operand" >>"$note"
fi
exec -a "$0" PROGRAM "$@"
