# shellcheck shell=bash
# The checks behind `./dev lint`.

cxx_sources() { find "${root:?}"/{src,tests,bench,fuzz} -name '*.[ch]pp' | sort; }

# Fails if a folder of src/ includes one that scripts/include-edges.txt does not allow it, or if that table
# allows a circle.
check_include_edges() {
  (cd "$root/src" && grep -rnoE '^#include "[a-z_]+/[a-z_/]*' -- *) | awk -F'[:"]' '
    function folder(path, part) { return split(path, part, "/") > 2 && part[1] == "core" ? "core/" part[2] : part[1] }
    function refuse(message) { print message; bad = 1 }
    NR == FNR {
      if ($0 ~ /^(#|$)/) next
      listed[$1]
      for (i = split($2, edge, " "); i > 0; i--) {
        if (!(edge[i] in listed)) refuse("include-edges.txt: " $1 " must come after " edge[i])
        allowed[$1, edge[i]]
      }
      next
    }
    {
      from = folder($1); to = folder($4)
      inside = from == "core" && to ~ /^core\// || from ~ /^core\// && ("core", to) in allowed
      if (from != to && !inside && !((from, to) in allowed)) refuse("src/" $1 ":" $2 ": " from " may not include " to)
    }
    END { exit bad }' "$root/scripts/include-edges.txt" -
}

# Fails if the core reaches for a clock, a thread, I/O or anything whose result varies between machines.
check_core_is_pure() {
  ! grep -rnE '#include <(cmath|random|thread|mutex|fstream|iostream|cstdio|filesystem|unistd\.h)>|_clock::|std::shuffle' \
    "$root/src/core" "$root/src/model"
}

# Fails if a file of src/ does not open the namespace of its folder.
check_namespaces() {
  local file folder bad=0
  while read -r file; do
    folder=$(dirname "${file#"$root"/src/}")
    grep -qE "^namespace quoin::(inline )?${folder//\//::inline }(::[a-z]+)? \{" "$file" && continue
    echo "$file: it lacks the namespace of its folder"
    bad=1
  done < <(find "$root/src" -name '*.[ch]pp')
  return $bad
}

# Fails if two types of one folder share a name. The linker would quietly merge their inline members.
check_type_names_are_unique() {
  (cd "$root" && grep -rnoP --include='*.[ch]pp' '^(struct|class) \K\w+(?=( final)? [{:])' src) | awk -F: '
    { name = $1; sub(/[^\/]*$/, $3, name) }
    name in first { print $1 ":" $2 ": " $3 " is also defined at " first[name]; bad = 1; next }
    { first[name] = $1 ":" $2 }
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
  check_namespaces
  check_type_names_are_unique
  check_python
  npm --prefix "$root/web" run --silent lint
  (cd "$root" && find . -name '*.sh' -not -path './build/*' -not -path '*/node_modules/*' -print0 |
    xargs -0 shellcheck -x dev .ci/run packaging/deb/{postinst,prerm,postrm})
  run_clang_tidy
  echo "lint: clean"
}
