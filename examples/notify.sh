#!/bin/sh
# A program for `quoin serve --hook`. It reads one event, and posts it to the chat webhook at $NOTIFY_URL,
# or without that mails it to the job's user. It needs jq, and curl or mail.
set -eu

event=$(cat)
field() { printf '%s' "$event" | jq -r "$1"; }

# A sweep of a thousand tasks should not send a thousand messages: of an array, tell only of trouble.
if [ "$(field '.array != null and (.event == "started" or .state == "finished")')" = true ]; then exit 0; fi

# Users choose their jobs' names, so these stay data: quoted, and never part of a command.
if [ -n "${NOTIFY_URL:-}" ]; then
  printf '%s' "$event" | jq '{text: "\(.user): \(.message)"}' |
    curl --fail --silent --show-error --max-time 10 --header 'Content-Type: application/json' \
      --data-binary @- "$NOTIFY_URL"
else
  field '"Quoin: \(.message)"' | mail -s "Job $(field .job) $(field .event)" -- "$(field .user)"
fi
