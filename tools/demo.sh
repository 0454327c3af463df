#!/usr/bin/env bash
# demo.sh FOLDER [ROWS]: loads a table, gets advice, reclusters it, and times the same queries again.
set -euo pipefail
if (($# < 1 || $# > 2)) || [[ ! ${2:-1} =~ ^[1-9][0-9]*$ ]]; then
  echo "usage: $0 FOLDER [ROWS]" >&2
  exit 2
fi
if ! program=$(command -v drumlin); then
  echo "error: drumlin is not on PATH. ./dev demo builds it, and then runs this." >&2
  exit 1
fi
queries=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)/demo_queries.py
started_in=$PWD
rows=${2:-3000000}
mkdir -p "$1"
cd "$1"

if [[ -t 1 && -z ${NO_COLOR:-} ]]; then bold=$'\e[1m' dim=$'\e[2m' plain=$'\e[0m'; else bold='' dim='' plain=''; fi

say() { printf '\n%s%s%s\n' "$bold" "$*" "$plain"; }

# Shows a command as one would type it, and runs it.
run() {
  local word line=
  for word; do
    if [[ $word == *[[:space:]\(*]* ]]; then line+=" \"$word\""; else line+=" $word"; fi
  done
  printf '%s$%s%s\n' "$dim" "$line" "$plain"
  "$@"
}

one_tenant="SELECT event_type, COUNT(*) AS events, COUNT(DISTINCT user_id) AS users FROM events
  WHERE tenant_id = 40 GROUP BY event_type ORDER BY events DESC, event_type LIMIT 3"

if [[ -e shop && ! -e before.json ]]; then
  echo "error: $PWD/shop is not from an earlier demo, so it stays. Name another folder." >&2
  exit 1
fi
rm -rf shop
touch before.json
say "1. Load three months of a shop platform's web events, in order of arrival."
run drumlin generate shop events --rows "$rows" --partition-rows $(((rows + 199) / 200))

say "Each partition knows its first and last time, so most are skipped or answered unread."
run drumlin sql shop --profile "SELECT COUNT(*) AS events FROM events WHERE event_ts >= '2026-03-01'"

say "2. But every partition holds nearly every tenant. Depth counts how many overlap."
run drumlin clustering shop events --key tenant_id

say "So a query for one tenant can skip nothing."
run drumlin sql shop --profile "$one_tenant"

say "3. The dashboards ask by tenant and by time. Which key suits them, and what does it cost?"
python3 "$queries" write >workload.sql
python3 "$queries" time shop workload.sql >before.json
advise=(drumlin advise shop events --workload workload.sql
  --rows-per-day $(((rows + 89) / 90)) --loads-per-day 24 --queries-per-day 5000)
run "${advise[@]}" --top 5 --report advice.html
key=$("${advise[@]}" --format json | python3 "$queries" key)

say "4. Give the table the advised key, and sort it."
run drumlin sql shop "ALTER TABLE events CLUSTER BY ($key)"
run drumlin recluster shop events
run drumlin clustering shop events

say "5. The same queries again."
python3 "$queries" time shop workload.sql >after.json
python3 "$queries" compare before.json after.json

here=$(printf %q "${PWD#"$started_in"/}")
say "The report, for a browser: $PWD/advice.html"
cat <<END
It is one file that loads nothing, so it can be copied to a machine that has a browser.

To try next:
  export PATH=$(printf %q "${program%/*}"):\$PATH
  drumlin sql $here/shop
      a SQL shell; .profile on shows what each query prunes
  drumlin advise $here/shop events --workload $here/workload.sql \\
      --try 'HILBERT(tenant_id, country)' --verify
      rank a key of your own, and check the predictions on temporary copies
  drumlin advise YOUR.parquet TABLE --workload YOUR.sql --report advice.html
      the same for your own data, read in place; docs/choosing_a_key.md goes through it
END
