# outgoing.awk: HOST, PAGE, LINK rows in, "PAGE<tab>LINK, LINK" out. See outgoing.sh.
BEGIN {
  while ((getline < ENVIRON["TYPES"]) > 0)
    if ($1 !~ /^#/) for (i = 2; i <= NF; i++) not_a_page[$i] = 1
  FS = "\t"
}
$2 "" != page          { end_line(); page = $2 ""; split("", seen) }
seen[$3]++             { next }
leads_to_page($3, $1)  { printf "%s%s", (written++ ? ", " : page "\t"), $3 }
END                    { end_line() }

function end_line() {
  if (written) print ""
  written = 0
}

function leads_to_page(link, host,    path) {
  if (link == "" || link ~ /^#/) return 0
  path = tolower(match(link, /[?#]/) ? substr(link, 1, RSTART - 1) : link)
  if      (index(path "/", host "/") == 1)      path = substr(path, length(host) + 1)
  else if (match(path, /^(https?:)?\/\/[^\/]*/))  path = substr(path, RLENGTH + 1)
  else if (path ~ /^[a-z][a-z0-9+.-]*:/ && path !~ /^https?:/)  return 0
  return !(match(path, /\.[a-z0-9]+$/) && substr(path, RSTART + 1) in not_a_page)
}
