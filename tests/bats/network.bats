#!/usr/bin/env bats
# The contracts of the two scripts that talk to a server.
# shellcheck disable=SC2154 # setup() sets the variables.
load helpers

@test "connect carries a request to the server, and the whole reply back" {
  given 'GET /css/site.css HTTP/1.0\r\n\r\n' lib/connect.sh "$host" "$port"
  expect 0 'HTTP/1.1 200 OK\r\n*\r\n\r\nbody {*}' 'connected'
}

@test "Apache refuses a request whose lines end in a bare line feed" {
  given 'GET / HTTP/1.0\n\n' lib/connect.sh "$host" "$port"
  expect 0 'HTTP/1.1 400 *' 'connected'
}

@test "Apache refuses HTTP/1.1 without a Host header" {
  given 'GET / HTTP/1.1\r\n\r\n' lib/connect.sh "$host" "$port"
  expect 0 'HTTP/1.1 400 *' 'connected'
}

@test "connect needs a host and a port" {
  given '' lib/connect.sh "$host"
  expect 2 '' 'usage: connect.sh HOST PORT*'
}

@test "fetch writes the body byte for byte, and none of the head" {
  given '' lib/fetch.sh "$host" "$port" /index.html
  expect 0 '<!DOCTYPE html>*</html>' ''
  lib/fetch.sh "$host" "$port" /index.html | cmp - examples/site/index.html
}

@test "fetch fails on a missing page, and does not write the error page" {
  given '' lib/fetch.sh "$host" "$port" /syllabus.pdf
  expect 1 '' 'status 404'
}

@test "fetch does not follow a redirect" {
  given '' lib/fetch.sh "$host" "$port" /notes
  expect 1 '' 'status 301'
}

@test "fetch refuses a path that does not start with a slash" {
  given '' lib/fetch.sh "$host" "$port" index.html
  expect 2 '' 'usage: fetch.sh HOST PORT PATH > body'
}
