#!/bin/sh
# Each line in is a script in base64. Each line out is its status, its output and its errors.
stty raw -echo
echo booted
while read -r script; do
  sh -ec "$(echo "$script" | base64 -d)" </dev/null >/run/output 2>/run/errors
  echo "$?,$(base64 -w0 /run/output),$(base64 -w0 /run/errors)"
done
