# Runs a command line of bubblewrap's, without its masks over files that have since gone. The
# machine's sockets come and go, and bubblewrap stops if it cannot make a mask's place.

exec 8>&1
while :; do
  kept=() writable=() masked=()
  while (($#)) && [[ $1 != -- ]]; do
    [[ $1 == --bind ]] && writable+=("${2%/}/")
    if [[ $1 == --ro-bind && $2 == /dev/null ]]; then
      # Where a command can write, a mask also keeps a file from being made, and must stay.
      for folder in "${writable[@]}" ''; do [[ $3 == "$folder"* ]] && break; done
      if [[ ! $folder ]]; then
        [[ -e $3 ]] || { shift 3 && continue; }
        masked+=("$3")
      fi
    fi
    kept+=("$1")
    shift
  done

  # bubblewrap reports an exit code only if the command began.
  report=$(exec "${kept[@]}" --json-status-fd 7 "$@" 7>&1 >&8 8>&-)
  code=$?
  [[ $code != 1 || $report == *'"exit-code"'* ]] && exit "$code"
  set -- "${kept[@]}" "$@"
  for path in "${masked[@]}"; do [[ -e $path ]] || continue 2; done
  exit 1
done
