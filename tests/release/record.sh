#!/usr/bin/env bash
# usage: record.sh BINARY NAME
#
# Makes the folder NAME beside this script, from what a release's binary offers and writes. The binary sees a made-up
# machine, on which it is root, so nothing of this one gets into the folder.
set -euo pipefail

here=$(realpath "$(dirname "${BASH_SOURCE[0]}")")
# shellcheck disable=SC2016
exec unshare --map-root-user --mount --uts sh -ec '
  hostname head
  mount -t tmpfs tmpfs /srv
  echo 00000000-0000-4000-8000-000000000000 >/srv/boot_id
  mount --bind /srv/boot_id /proc/sys/kernel/random/boot_id
  exec env -i TMPDIR=/srv /usr/bin/python3 -B "$@"' sh "$here/main.py" record "$(realpath "$1")" "$here/$2"
