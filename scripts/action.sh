#!/usr/bin/env bash
# The steps of action.yml: `action.sh install|verify|report|publish`. Inputs come from the environment.
set -euo pipefail

home="${RUNNER_TEMP:?is set by GitHub Actions}/declog"
bin="$home/venv/bin"
mkdir -p "$home"

# What the verify step leaves for the later ones. A file is absent if the step had nothing to say.
own_rows="$home/verified-rows"
gate_status="$home/gate-status"
own_trail=.audit/ci-verify.tsv

# Where this Python's own library is, if it cannot find that by itself. The install step writes the file.
library="$home/python-library"
use_library() {
  if [[ -f $library ]]; then
    # Last, since the gate's programs inherit it, and their own folders must come first.
    LD_LIBRARY_PATH="${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$(cat "$library")"
    export LD_LIBRARY_PATH
  fi
}

python_version() {
  "$PYTHON" -I -c 'import sys; print(sys.version)' 2>/dev/null || true
}

# setup-python's builds look for their library in the hosted runners' folder, and elsewhere find none or the system's.
find_library() {
  local unaided
  unaided=$(python_version)
  (cd "$(dirname "$PYTHON")/.." && echo "$PWD/lib") >"$library"
  if [[ $(use_library && python_version) == "$unaided" ]]; then rm "$library"; fi
}

refuse() {
  echo "::error title=declog::$1"
  exit 2
}

# Run a command whose output the branch can choose. The runner obeys commands anywhere in its log.
fenced() {
  local status=0 fence
  fence=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
  echo "::stop-commands::$fence"
  "$@" 2>&1 || status=$?
  echo "::$fence::"
  return "$status"
}

declog() {
  local status=0 trails=() trail
  while read -r trail; do
    if [[ -n $trail ]]; then trails+=("$trail"); fi
  done <<<"${INPUT_TRAILS:-}"
  if [[ -f $own_rows ]]; then
    DECLOG_VERIFIED_ROWS=$(cat "$own_rows")
    export DECLOG_VERIFIED_ROWS
    if [[ -s $own_rows && ${#trails[@]} -gt 0 ]]; then trails+=("$(git rev-parse --show-toplevel)/$own_trail"); fi
  fi
  "$bin/declog" "$@" "--base=${INPUT_BASE:-}" -- ${trails[@]+"${trails[@]}"} 2>"$home/messages" || status=$?
  fenced cat "$home/messages"
  return "$status"
}

# In a container the checkout has another owner, and git refuses it. Trust it and its submodules, in these steps alone.
# Git before 2.38 takes safe.directory only from a file, so this one stands in for the user's, and includes it.
trust_checkout() {
  local config="$home/gitconfig" own git_dir
  if git rev-parse 2>/dev/null; then return; fi
  : >"$config"
  for own in "${XDG_CONFIG_HOME:-${HOME:-}/.config}/git/config" "${GIT_CONFIG_GLOBAL:-${HOME:-}/.gitconfig}"; do
    git config --file "$config" --add include.path "$own"
  done
  while IFS= read -r -d '' git_dir; do
    git config --file "$config" --add safe.directory "${git_dir%/.git}"
    git config --file "$config" --add safe.directory "$git_dir"
  done < <(find "$(pwd -P)" -name .git -prune -print0)
  export GIT_CONFIG_GLOBAL="$config"
}

# Without history, a rewritten row cannot be told from a new one, and the base's gate cannot be read.
fetch_history() {
  if [[ $(git rev-parse --is-shallow-repository) == true ]]; then
    git fetch --quiet --no-tags --unshallow origin "$(git rev-parse HEAD)" ||
      echo "::warning title=declog::History could not be fetched, so edits go unseen. Check out with fetch-depth: 0."
  fi
  # A sparse checkout is a partial clone, which lacks the earlier versions of files.
  if [[ -n $(git config --get remote.origin.partialclonefilter) && ! -f $home/refetched ]]; then
    : >"$home/refetched"
    git fetch --quiet --no-tags --refetch --no-filter origin "$(git rev-parse HEAD)" ||
      echo "::warning title=declog::Earlier versions of files could not be fetched. Check out without a filter."
  fi
}

# Run a command without tokens, inputs, or the files through which one step steers the next.
without_secrets() {
  local name hidden=()
  while read -r name; do
    case $name in
    *_TOKEN | ACTIONS_* | INPUT_* | GITHUB_ENV | GITHUB_PATH | GITHUB_OUTPUT | GITHUB_STATE | GITHUB_STEP_SUMMARY)
      hidden+=(-u "$name")
      ;;
    esac
  done < <(awk 'BEGIN { for (name in ENVIRON) print name }')
  env ${hidden[@]+"${hidden[@]}"} "$@"
}

verify() {
  local status=0 options=("--base=${INPUT_BASE:-}") ids
  if [[ ${INPUT_BASE_TESTS:-} == true ]]; then options+=(--base-tests); fi
  fetch_history
  ids=$(mktemp "$home/ids.XXXXXX")
  fenced without_secrets "$bin/declog" verify "${options[@]}" "--rows-to=$ids" \
    -- "$(git rev-parse --show-toplevel)/$own_trail" </dev/null || status=$?
  # Written only now, over anything that the gate left. Declog's line is the last one.
  if [[ $status -le 1 ]]; then tail -n 1 "$ids" >"$own_rows"; else : >"$own_rows"; fi
  echo "$status" >"$gate_status"
}

if [[ ${1:-} == install ]]; then
  : "${PYTHON:?names the interpreter}"
  rm -f "$library"
  find_library
else
  command -v git >/dev/null || refuse "git is not installed. Install it before actions/checkout runs."
  trust_checkout
fi
use_library

case "${1:-}" in
install)
  # Isolated, or a venv.py or pip.py in the checkout would run in place of the real one.
  "$PYTHON" -I -m venv "$home/venv"
  "$bin/python" -I -m pip install --quiet --disable-pip-version-check "$GITHUB_ACTION_PATH"
  ;;
verify)
  rm -f "$own_rows" "$gate_status"
  # Where git is missing or too old, actions/checkout downloads the files alone, and no change could be seen.
  git rev-parse || refuse "git cannot read this checkout. Install git 2.32 or later, then run actions/checkout."
  switches="${INPUT_VERIFY:-false} ${INPUT_BASE_TESTS:-false}"
  [[ $switches =~ ^(true|false)\ (true|false)$ ]] || refuse "The inputs verify and base-tests take true or false."
  [[ ${INPUT_REQUIRE:-confirmed} == confirmed ]] || refuse "The input require takes confirmed, or nothing."
  if [[ $switches != *true* && -z ${INPUT_REQUIRE:-} ]]; then exit 0; fi
  if [[ ${GITHUB_EVENT_NAME:-} == pull_request_target ]]; then
    refuse "Under pull_request_target, verify would give the branch's code your secrets. Use on: pull_request."
  fi
  if [[ $switches == *true* ]]; then
    verify
  else
    : >"$own_rows"
    echo "::warning title=declog::Rows can be forged, so only the action's own run can confirm. Set verify: true."
  fi
  ;;
report)
  fetch_history
  declog report --format=html --output="$home/decision-trail.html"
  echo "path=$home/decision-trail.html" >>"$GITHUB_OUTPUT"
  # An upload's name cannot hold some of the characters that a key can.
  key=${INPUT_KEY:-}
  if [[ -n $key ]]; then echo "suffix=-${key//[^[:alnum:]._+-]/_}" >>"$GITHUB_OUTPUT"; fi
  ;;
publish)
  declog publish "--fail-on=${INPUT_FAIL_ON:-error}" "--author=${INPUT_AUTHOR:-}" "--report-url=${REPORT_URL:-}" \
    ${INPUT_REQUIRE:+"--require=$INPUT_REQUIRE"} ${INPUT_KEY:+"--key=$INPUT_KEY"}
  if [[ -f $gate_status && $(cat "$gate_status") != 0 ]]; then
    echo "::error title=declog::The gate failed, or could not be run. The log of the Verify step says why."
    if [[ -n ${INPUT_REQUIRE:-} || ${INPUT_FAIL_ON:-} != never ]]; then exit 1; fi
  fi
  ;;
*)
  echo "usage: action.sh install|verify|report|publish" >&2
  exit 2
  ;;
esac
