#!/usr/bin/env bash
# Usage: text.sh [--batch] < page
# Writes the text from the first <body> to the last </body>, without tags, comments, scripts and
# styles. With no <body> tag, that is all text but the title. Each "<" starts a new line:
#
#     <body>Hi <b>you</b><!-- > -->&amp; me     gives     Hi , you, &amp; me
#
# With --batch, stdin names one file a line, and a blank line ends each file's text.
lib=$(dirname "$0")
source "$lib/common.sh"

[[ $# == 0 || $* == --batch ]] || usage '[--batch] < page'

tokenize "$lib/text.awk" -v batch=$#
