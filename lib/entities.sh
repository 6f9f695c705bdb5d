#!/usr/bin/env bash
# Usage: entities.sh < text
# Puts a blank in place of each special character: &name; &#10; or &#xA;.
# The shorter s/&[^;]*;/ /g would eat most of "R&D is fun;".
lib=$(dirname "$0")
source "$lib/common.sh"

(($# == 0)) || usage '< text'

exec sed -E 's/&([A-Za-z][A-Za-z0-9]*|#[0-9]+|#[xX][0-9A-Fa-f]+);/ /g'
