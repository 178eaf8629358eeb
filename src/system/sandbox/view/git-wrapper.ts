/**
 * Stands in front of git while writes are held back. An overlay cannot rename a folder of its lower layer, which is
 * what `git mv` does. `mv` copies such a folder instead, and the copy can then be renamed like any other.
 */
export const GIT_WRAPPER = `#!/bin/sh
own=\${0%/*}:
case $PATH in
  *"$own"*) PATH=\${PATH%%"$own"*}\${PATH#*"$own"} ;;
  *) [ "$(command -v git)" != "$0" ] || PATH=/usr/local/bin:/usr/bin:/bin ;;
esac

copy_up_sources() (
  while [ $# -gt 0 ]; do
    case $1 in
      -C) cd -- "$2" || exit; shift ;;
      -c | --git-dir | --work-tree | --namespace) shift ;;
      -*) ;;
      *) break ;;
    esac
    shift
  done
  [ "$1" = mv ] || exit
  shift
  for argument; do case $argument in -n | --dry-run) exit ;; esac; done
  # A copy lacks the folder's hidden files, so none is made for a move that git refuses.
  git mv --dry-run "$@" >/dev/null || exit
  while [ $# -gt 1 ]; do
    source=\${1%/}
    if [ -d "$source" ] && [ ! -L "$source" ]; then
      mv -- "$source" "$source.$$.moving" && mv -- "$source.$$.moving" "$source"
    fi
    shift
  done
)

case " $* " in *" mv "*) copy_up_sources "$@" 2>/dev/null ;; esac
exec git "$@"
`;
