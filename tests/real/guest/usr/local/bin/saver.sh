#!/bin/sh
# usage: saver.sh SECONDS
# A trainer in miniature. Told to stop, it takes that long to save, and needs its worker meanwhile.
# Otherwise it exits with 7 once /run/end exists.
sleep infinity &
worker=$!
stopping=false
trap 'echo heard; stopping=true' TERM
echo started
until $stopping; do
  if [ -e /run/end ]; then exit 7; fi
  sleep 1
done
sleep "$1" && kill "$worker" && echo saved
