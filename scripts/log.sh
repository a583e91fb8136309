#!/bin/bash
# Append one decision to a trail:  log.sh TRAIL PHASE DECISION WHY EVIDENCE RESULT [--outcome OUTCOME] [--type TYPE]
#                                   [--ask N]...
#
# TRAIL is a file (it contains "/" or ends in ".tsv") or a slug, which means .audit/SLUG.tsv.
# Silent on success. Otherwise the cause and the row go to stderr, with status 2 (input) or 3 (disk).
# Needs only bash 3.2 and POSIX tools, so it can be copied anywhere. From declog, MIT licence.

# Under another shell, or when sourced, run this file in a new bash. This part is POSIX sh, and sets nothing.
# shellcheck disable=SC2128  # the arrays' first elements, in a form that every shell can parse
if [ -z "${BASH_VERSINFO-}" ] || [ "${BASH_LINENO:-0}" != 0 ]; then
  (
    set +eu
    script=${BASH_SOURCE:-$0}
    case ${KSH_VERSION-} in *93*) eval 'script=${.sh.file}' ;; esac
    [ -z "${ZSH_VERSION-}" ] || eval 'script=${(%):-%x}'
    cause="This needs bash. Install it, or use declog log."
    if command -v bash >/dev/null; then
      # Some shells do not tell a sourced file its name, and $0 is then the caller.
      if grep -q '^# Append one decision to a trail:' "$script" 2>/dev/null; then exec bash -- "$script" "$@"; fi
      cause="This shell cannot source log.sh. Run it as a command."
    fi
    printf 'log.sh: %s This row was not written:\n' "$cause" >&2
    printf '%s\t' "$@" | LC_ALL=C tr '\001-\010\012-\037' '[ *]' >&2
    echo >&2
    exit 3
  )
  return # in these shells, a script that was not sourced exits here
fi

set -u +o posix
export LC_ALL=C
tab=$'\t' lf=$'\n' limit=65536 recent_bash=
[ "${BASH_VERSINFO[0]}${BASH_VERSINFO[1]}" -lt 44 ] || recent_bash=yes

refuse() { # STATUS CAUSE
  [ "${#row}" -le "$limit" ] || row="${row:0:1000} ..."
  [[ $row != *[$'\001'-$'\010\012'-$'\037']* ]] || row=$(printf %s "$row" | tr '\001-\010\012-\037' ' ')
  printf 'log.sh: %s This row was not written:\n%s\n' "$2" "$row" >&2
  exit "$1"
}

# Format 1 for any cells; call it in a subshell. ENVIRON carries them because awk reads escapes and options in arguments.
encode() {
  c1=$1 c2=$2 c3=$3 c4=$4 c5=$5 exec awk 'BEGIN {
    bad = "\357\277\275"; more = "[\200-\277]"
    valid = "[\302-\337]" more "|(\340[\240-\277]|[\341-\354\356\357]" more "|\355[\200-\237])" more
    valid = valid "|(\360[\220-\277]|[\361-\363]" more "|\364[\200-\217])" more more
    for (n = 1; n <= 5; n++) {
      s = ENVIRON["c" n]
      gsub("[\011-\015\034-\036]", " ", s)
      if (s ~ "[\200-\377]") {
        # Fence each character; a high byte alone in its fence belongs to none.
        gsub(valid "|[\200-\377]", "\n&\t", s); gsub("\n[\200-\377]\t", bad, s); gsub("[\n\t]", "", s)
        gsub("\302\205|\342\200[\250\251]", " ", s)
        gsub("\302[\200-\237]|\342\200[\252-\256]|\342\201[\246-\251]|\357\273\277", bad, s)
      }
      gsub("\033[[][0-9;:]*m", "", s); gsub("[\001-\037\177]", bad, s)
      if (n == 2 && s ~ /^ *$/) empty = 1
      if (s ~ "^[ \047]*([-=+@]|\357\274[\235\213\215\240])") s = "\047" s
      if (s ~ /"|[,;] *=/) { gsub(/"/, "\"\"", s); s = "\"" s "\"" }
      printf "\t%s", s
    }
    exit empty ? 9 : 0
  }'
}

# Sets $cells as encode would, but starts no process. Fails unless the text is short and has nothing to replace.
encode_printable() {
  local text=$1$tab$2$tab$3$tab$4$tab$5 cell lead quote='"'
  [[ ${#text} -le 4000 && $1$2$3$4$5 != *[!\ -~$'\200'-$'\377']* ]] || return
  if [[ $text == *[$'\200'-$'\377']* ]]; then
    # Valid UTF-8, without the ranges that hold controls, line breaks, direction marks and wide formula signs.
    local more=$'[\200-\277]' letter=$'[\t -~]|\302[\240-\277]|\342\200[\200-\247\257-\277]'
    letter+=$'|([\303-\337]|\340[\240-\277]|\342[\202-\277]|\355[\200-\237]|\357\270)'$more
    letter+=$'|([\341\343-\354]|\360[\220-\277])'$more$more
    [[ $text =~ ^($letter)*$ ]] || return
  fi
  cells=
  for cell; do
    lead=${cell%%[!\ \']*}
    case ${cell:${#lead}} in [-=+@]*) cell=\'$cell ;; esac
    [[ $cell != *[,\;\ ]=* ]] || return # may need quotes, which encode decides
    if [[ $cell == *$quote* ]]; then cell=$quote${cell//$quote/$quote$quote}$quote; fi
    cells+=$tab$cell
  done
}

# Sets $file. The root is the nearest folder upward with .git, else with .audit/, else this one.
locate() {
  case $1 in
    /*) file=$1; return ;;
    */* | *.[tT][sS][vV]) file=./$1; return ;;
    "" | [._-]* | *[!A-Za-z0-9._$'\200'-$'\377'-]*)
      refuse 2 "TRAIL must be a path, or a slug of letters, digits, '.', '_' and '-'." ;;
  esac
  if [ -n "${DECLOG_DIR:-}" ]; then locate "$DECLOG_DIR/$1.tsv"; return; fi
  cd -P . || refuse 3 "The current folder is gone. Change to one that exists."
  local dir=${PWD%/} root=
  while :; do
    if [ -e "$dir/.git" ]; then root=$dir/; break; fi
    if [ -z "$root" ] && [ -d "$dir/.audit" ]; then root=$dir/; fi
    [ -n "$dir" ] || break
    dir=${dir%/*}
  done
  file=${root:-./}.audit/$1.tsv
}

ended() {
  local lines
  # A short file is quicker to read here than to start tail for.
  if [ -n "$recent_bash" ]; then
    mapfile -n 200 lines <"$file"
    [[ ${#lines[@]} -lt 200 && ${lines[*]: -1} == *"$lf" ]] && return
  fi
  IFS= read -r _ < <(exec tail -c 1 "$file")
}

pause() { sleep 0.05 2>/dev/null || sleep 1; }

# An unended line may be another writer's row in flight: act only once the size holds still.
# A busy system can pause a write part-way for longer than we wait. On Linux, touch waits for that write to end.
end_last_line() {
  local tries=0 size before=
  until mkdir "$file.lock" 2>/dev/null; do
    ended && return
    [ $((tries += 1)) -lt 60 ] || break # left behind by a killed writer, or a read-only folder
    pause
  done
  until size=$(wc -c <"$file") && ended; do
    if [ "$size" = "$before" ]; then printf '\n' >>"$file"; break; fi
    before=$size
    pause
    touch -c "$file" 2>/dev/null
  done
  rmdir "$file.lock" 2>/dev/null
  ended || [ "$(wc -c <"$file")" != "$size" ]
}

write_once() { # FILE TEXT
  # The text must go out in one write, and the builtin splits long ones.
  if [ "${#2}" -le 1000 ]; then
    printf %s "$2" >>"$1"
  elif dd if=/dev/null of=/dev/null iflag=fullblock oflag=append conv=notrunc 2>/dev/null; then
    # dd opens the file itself, because uutils' dd truncates a redirected stdout.
    printf %s "$2" | dd of="$1" bs="${#2}" iflag=fullblock oflag=append conv=notrunc 2>/dev/null
  else # the BSDs' dd has no such flags
    printf %s "$2" | dd obs="${#2}" >>"$1" 2>/dev/null
  fi
}

# The ledger and the files of marks hold what a person decided.
refuse_reviewers_file() {
  local real=$file dir records
  [ ! -L "$file" ] || real=$(readlink -f "$file") || real=$file
  dir=${real%/*}
  for records in "$dir/../../.audit" "${DECLOG_DIR:-/nonexistent}"; do
    if [ "$dir" -ef "$records/reviews" ]; then
      refuse 2 "$file holds what a reviewer decided. Use declog mark, or another trail."
    elif [ "$dir" -ef "$records/approved" ] && [[ ${real##*/} == decisions.tsv || $real -ef $dir/decisions.tsv ]]; then
      refuse 2 "$file holds what a reviewer decided. Use declog approve, or another trail."
    fi
  done
}

# UTF-16 starts with a byte order mark, or has a NUL in its first two bytes. `read` stops at a NUL.
refuse_utf16() {
  local start
  IFS= read -r -d '' -n 2 start <"$file" || return 0
  case $start in
    $'\377\376' | $'\376\377' | ? | "")
      refuse 2 "$file looks like UTF-16, and rows are UTF-8. Save it as UTF-8, or use another trail." ;;
  esac
}

# Linux's sync takes files. That of macOS and the BSDs would flush every disk instead.
flush() { # PATH...
  [[ $OSTYPE == linux* ]] && hash sync 2>/dev/null || return 0
  sync "$@"
}

append() {
  local folder=${file%/*}/ written
  written=("$file")
  if [ ! -d "$folder" ]; then
    mkdir -p "$folder" || return
    written+=("$folder..")
  fi
  refuse_reviewers_file
  if [ ! -s "$file" ]; then
    # At offset 0 and not appended: writers that race here all write the same bytes.
    printf 'ts\tphase\tdecision\twhy\tevidence\tresult\n' 1<>"$file" || return
    written+=("$folder")
  fi
  [ -f "$file" ] && [ -r "$file" ] || return
  refuse_utf16
  ended || end_last_line || return
  write_once "$file" "$row$lf" || return
  # Some file systems cannot flush a folder.
  flush "${written[@]}" 2>/dev/null || flush "$file"
}

# Copy the row into git's folder, where no git command deletes it. decisionlog/trail/journal.py gives the layout.
journal() {
  cd -P "${file%/*}/" || return
  local top=${PWD%/} name git_dir common key=main head=
  until [ -e "$top/.git" ]; do
    [ -n "$top" ] || return
    top=${top%/*}
  done
  name=${PWD%/}/${file##*/}
  git_dir=$top/.git
  if [ -f "$git_dir" ]; then
    IFS=$'\r' read -r git_dir <"$git_dir"
    git_dir=${git_dir#gitdir: }
    [[ $git_dir == /* ]] || git_dir=$top/$git_dir
  fi
  read -r head <"$git_dir/HEAD" || [ -n "$head" ] || return
  [[ $head == "ref: refs/heads/"* ]] || head=
  if [ -f "$git_dir/commondir" ]; then
    # Writers that race here each append a key, and all then use the first.
    [ -s "$git_dir/declog-key" ] || printf '%s\n' "${git_dir##*/}-$$$RANDOM" >>"$git_dir/declog-key" || return
    IFS= read -r key <"$git_dir/declog-key" || return
    IFS= read -r common <"$git_dir/commondir"
    [[ $common == /* ]] || common=$git_dir/$common
  else
    common=$git_dir
  fi
  name=$common/declog/journal/$key${name#"$top"}
  [ -d "${name%/*}" ] || { [ -w "$common" ] && mkdir -p "${name%/*}"; } || return
  write_once "$name" "$lf${head#ref: refs/heads/}$tab$row$tab."
}

# Sets $type, $outcome and $asks from the arguments after the cells.
read_options() {
  local value
  while [ $# -gt 0 ]; do
    case $1 in
      --outcome=* | --type=* | --ask=*) set -- "${1%%=*}" "${1#*=}" "${@:2}" ;;
    esac
    value=${2-}
    case $1 in
      --outcome)
        [[ $value =~ ^($outcomes)$ ]] || refuse 2 "--outcome must be one of: ${outcomes//|/, }."
        outcome=$value ;;
      --type)
        [[ $value && $value != *[!A-Za-z0-9_-]* ]] || refuse 2 "--type must be one word, such as shortcut."
        type=$value ;;
      --ask)
        [[ $value =~ ^[1-9][0-9]{0,2}$ ]] || refuse 2 "--ask must be the number of an ask in the brief."
        asks+=${asks:+, }$value ;;
      *) refuse 2 "$usage" ;;
    esac
    shift 2
  done
}

# Puts $type, $outcome and $asks in the block of fields that ends $evidence. decisionlog/trail/fields.py gives the form.
add_fields() {
  local openers='supersedes|resolves|depends|for|approves|rejects|reopens|tags|type|context|alt|confidence|rating'
  openers+='|owner|due|review|override|transcript|agent|run|by|command|sha256|clears|resurface'
  local typed_outcome="^(.*[{])( *outcome *: *($outcomes) *(;[^{}]*)?[}] *)\$"
  local block="^(.*)[{]( *($openers) *:[^{}]*)[}] *\$" fields='' name given
  shopt -s nocasematch
  # "outcome" cannot open a block, so an empty field that can goes before it.
  [[ ! $evidence =~ $typed_outcome ]] || evidence="${BASH_REMATCH[1]}tags:; ${BASH_REMATCH[2]}"
  if [ -n "$type$outcome$asks" ]; then
    if [[ $evidence =~ $block ]]; then evidence=${BASH_REMATCH[1]} fields=${BASH_REMATCH[2]}; fi
    for name in type outcome; do
      [ -n "${!name}" ] || continue
      given="(^|;) *$name *:"
      [[ ! $fields =~ $given ]] || refuse 2 "The $name is both an option and a field in the evidence. Give it once."
      [[ $fields || $name == type ]] || fields=tags:
      fields+="${fields:+; }$name: ${!name}"
    done
    [ -z "$asks" ] || fields="${fields:-tags:}; ask: $asks"
    evidence=${evidence% }
    evidence+="${evidence:+ }{$fields}"
  fi
  shopt -u nocasematch
}

printf -v row '%s\t' ${1+"$@"}
usage="Got $# arguments; give six: TRAIL PHASE DECISION WHY EVIDENCE RESULT, then any of --outcome, --type and --ask."
[ $# -ge 6 ] || refuse 2 "$usage"
outcomes='pass|fail|open|unverified|reverted|unknown' outcome='' type='' asks='' evidence=$5
[ $# -eq 6 ] || read_options "${@:7}"
if [[ $# -gt 6 || $evidence == *'}'* ]]; then add_fields; fi
locate "$1"
set -- "$2" "$3" "$4" "$evidence" "$6"

status=0
if ! encode_printable "$@"; then
  cells=$(encode "$@") || status=$?
elif [[ $2 != *[!\ ]* ]]; then
  status=9
fi
[ "$status" -ne 9 ] || refuse 2 "The decision is empty. Say what was decided."
[ "$status" -eq 0 ] || refuse 3 "awk could not encode the cells. Check that it is installed."

if [ -n "$recent_bash" ]; then
  TZ=UTC0 printf -v now '%(%Y-%m-%dT%H:%M:%SZ)T' -1
else
  now=$(date -u +%Y-%m-%dT%H:%M:%SZ)
fi
row=$now$cells
[ "${#row}" -le "$limit" ] || refuse 2 "The row is over 64 KiB. Put the long text in a file and cite that."

trap '' XFSZ # a file size limit should fail the write, not kill the script before it can say so
append || refuse 3 "Cannot append to $file. Check the path, permissions and free space."
journal 2>/dev/null || : # the row is in its trail, even where git's folder cannot be written
