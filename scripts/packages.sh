# shellcheck shell=bash
# The system packages that `dev` needs, and how to get them.

distribution() {
  # shellcheck source=/dev/null
  (source /etc/os-release 2>/dev/null && echo "${ID:-}-${VERSION_ID:-}") || true
}

# unless_on_path PROGRAM PACKAGE...: the packages, if the program is missing.
unless_on_path() {
  command -v "$1" >/dev/null || echo "${@:2}"
}

# packages_for PURPOSE: the names of the packages that it needs.
packages_for() {
  local boost=1.83
  if [[ $(distribution) == debian-12 ]]; then boost=1.81; fi
  case $1 in
    build)
      echo g++ cmake ninja-build pkgconf ccache "libboost$boost-dev" "libboost-json$boost-dev" libcli11-dev \
        libcurl4-openssl-dev libexpected-dev libfmt-dev libhowardhinnant-date-dev libhwloc-dev libicu-dev \
        libspdlog-dev libsqlite3-dev libsqlitecpp-dev libssl-dev libsystemd-dev libyaml-cpp-dev libzstd-dev tzdata \
        zlib1g-dev
      unless_on_path npm nodejs npm
      ;;
    # Ubuntu has Chromium only as a snap, so there the browser's tests skip unless one is on the path.
    browser) [[ $(distribution) == ubuntu-* ]] || unless_on_path chromium chromium fonts-liberation ;;
    test) echo dbus-daemon jq libgtest-dev libgmock-dev openssl python3-jsonschema python3-yaml ;;
    package) echo dpkg-dev patchelf ;;
    machine) echo debootstrap e2fsprogs git qemu-system-x86 ;;
    shells) echo fish groff-base zsh ;;
    fuzz) echo clang-19 libclang-rt-19-dev ;;
    lint) echo clang-format-19 clang-tidy-19 flake8 mypy shellcheck ;;
  esac
}

install_packages() {
  local as_root=()
  if ((EUID != 0)); then
    echo "dev: installing with sudo: $*" >&2
    if ! command -v sudo >/dev/null || ! sudo true; then
      echo "dev: cannot use sudo. Ask an administrator to run:" >&2
      echo "  apt-get install --no-install-recommends $*" >&2
      exit 1
    fi
    as_root=(sudo)
  fi
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >&2
}

# require_packages PURPOSE...
require_packages() {
  local purpose package wanted=() missing=()
  for purpose in "$@"; do read -ra wanted <<<"${wanted[*]} $(packages_for "$purpose" | xargs)"; done
  case $(distribution) in
    debian-12 | debian-13 | ubuntu-24.04) ;;
    *)
      # Nothing can be checked here, so say it until a build has worked.
      if [[ $* != build || ! -x ${root:?}/build/release/quoin ]]; then
        echo "dev: install this system's equivalents of these Debian packages, if it lacks them:" >&2
        echo "  ${wanted[*]}" >&2
      fi
      return
      ;;
  esac
  local installed
  installed=$(dpkg-query -W -f '${Package} ${db:Status-Status}\n' "${wanted[@]}" 2>/dev/null || true)
  for package in "${wanted[@]}"; do
    grep -qxF "$package installed" <<<"$installed" || missing+=("$package")
  done
  if ((${#missing[@]})); then install_packages "${missing[@]}"; fi
}

# Installing Prometheus's package would start a service, so its checker is only unpacked, into the build folder.
require_promtool() {
  local tools=${root:?}/build/tools package
  export PATH=$PATH:$tools/usr/bin
  if command -v promtool >/dev/null; then return; fi
  mkdir -p "$tools"
  for package in promtool prometheus; do # Newer releases give it a package of its own.
    if (cd "$tools" && apt-get download -qq "$package" &&
      dpkg-deb --fsys-tarfile "$package"_*.deb | tar -x ./usr/bin/promtool && rm "$package"_*.deb) 2>/dev/null; then
      return
    fi
  done
  echo "dev: cannot fetch promtool, so the test that needs it will skip" >&2
}

# The npm packages that check the pages. CMake fetches those that the binary embeds.
require_web_tools() {
  local web=${root:?}/web
  if [[ $web/package-lock.json -nt $web/node_modules/.package-lock.json ]]; then
    (cd "$web" && npm ci --prefer-offline --ignore-scripts >&2)
  fi
}

# require_conda NAME PACKAGE...: conda-forge packages that only tests need, under $QUOIN_CONDA/NAME, where
# CMake's quoin_conda_prefix() finds them. Without micromamba those tests skip.
export QUOIN_CONDA=${QUOIN_CONDA:-${XDG_CACHE_HOME:-$HOME/.cache}/quoin/conda}
require_conda() {
  local prefix=$QUOIN_CONDA/$1 name=$1 why="micromamba is not on the PATH"
  shift
  if grep -qsxF "$*" "$prefix/installed"; then return; fi
  if command -v micromamba >/dev/null; then
    mkdir -p "$QUOIN_CONDA"
    if micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@" >&2; then
      echo "$*" >"$prefix/installed"
      return
    fi
    why="micromamba failed"
  fi
  echo "dev: WARNING: the tests that need $name ($* from conda-forge) will be SKIPPED: $why" >&2
}
