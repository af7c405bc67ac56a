# shellcheck shell=bash
# The checks behind `./dev lint`.

cxx_sources() { find "${root:?}"/{src,tests,bench,fuzz} -name '*.[ch]pp' | sort; }

# Fails if a folder of src/ includes one that scripts/include-edges.txt does not allow it.
check_include_edges() {
  (cd "$root/src" && grep -rnoE '^#include "[a-z_]+/' .) | awk -F'[:/"]' '
    NR == FNR { if ($0 !~ /^#/) { n = split($0, word, /[: ]+/); for (i = 1; i <= n; i++) allowed[word[1], word[i]] }; next }
    !(($2, $(NF - 1)) in allowed) { print "src/" substr($0, 3) ": " $2 " may not include " $(NF - 1); bad = 1 }
    END { exit bad }' "$root/scripts/include-edges.txt" -
}

# Fails if the core reaches for a clock, a thread, I/O or anything whose result varies between machines.
check_core_is_pure() {
  ! grep -rnE '#include <(cmath|random|thread|mutex|fstream|iostream|cstdio|filesystem|unistd\.h)>|_clock::|std::shuffle' \
    "$root/src/core" "$root/src/model"
}

# Fails if two types share a name. The linker would quietly merge their inline members.
check_type_names_are_unique() {
  (cd "$root" && grep -rnoP --include='*.[ch]pp' '^(struct|class) \K\w+(?=( final)? [{:])' src) | awk -F: '
    $3 in first { print $1 ":" $2 ": " $3 " is also defined at " first[$3]; bad = 1; next }
    { first[$3] = $1 ":" $2 }
    END { exit bad }'
}

check_python() {
  local files
  mapfile -t files < <(find "$root" -name '*.py' -not -path "$root/build/*" -not -path '*/node_modules/*')
  flake8 --max-line-length 110 "${files[@]}"
  mypy --strict --disable-error-code import --no-error-summary --cache-dir "$root/build/mypy" "${files[@]}"
}

run_clang_tidy() {
  local folder=$root/build/release
  sed -n 's/^ *"file": "\(.*\)",\{0,1\}$/\1/p' "$folder/compile_commands.json" | grep -E "${QUOIN_LINT_ONLY:-.}" |
    xargs -d '\n' -P "$(nproc)" -n 1 clang-tidy-19 --quiet -p "$folder" --config-file="$root/.clang-tidy" \
      --extra-arg=-Wno-unknown-warning-option --extra-arg=-fno-caret-diagnostics
}

lint_all() {
  cxx_sources | xargs -d '\n' clang-format-19 --dry-run --Werror
  check_include_edges
  check_core_is_pure
  check_type_names_are_unique
  check_python
  npm --prefix "$root/web" run --silent lint
  (cd "$root" && find . -name '*.sh' -not -path './build/*' -not -path '*/node_modules/*' -print0 |
    xargs -0 shellcheck -x dev .ci/run packaging/deb/{postinst,prerm,postrm})
  run_clang_tidy
  echo "lint: clean"
}
