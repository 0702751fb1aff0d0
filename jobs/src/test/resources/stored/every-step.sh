#!/usr/bin/env bash
# Usage: every-step.sh VARVE ARCHIVE
# Has the launcher VARVE, of a release, write a warehouse with every kind of step, and packs it with its job, with the
# shards that it was made of (in gone/) and with those of the next night (in night/).
set -euo pipefail
varve=$1 archive=$(realpath "$2")
[ ! -e "$archive" ] || { echo "$archive exists, and must never change" >&2; exit 1; }
cd "$(mktemp -d)"
mkdir -p shards in gone night/shards night/in

# events FIRST_ID COUNT DAY
events() {
  local id countries=(IT DE IT NO) names=(view buy view join buy)
  for ((id = $1; id < $1 + $2; id++)); do
    printf '{"id":%d,"at":"%sT%02d:30:00Z","User":"u%d","country":"%s","name":"%s","amount":%d,"items":[{"sku":"s%d","n":%d},{"sku":"s9","n":1}]}\n' \
      $id "$3" $((id % 10 * 5 + 3 > 23 ? 23 : id % 10 * 5 + 3)) $((id * id % 11 + id / 40)) "${countries[id * 7 % 11 % 4]}" \
      "${names[id * 3 % 7 % 5]}" $((id * 13 % 47)) $((id % 3)) $((id % 4))
  done
}
# log NUMBER
log() { printf 'skipped\nwho;seen;cost\nw%d;01/03/2024;1,5\nw%d;02/03/2024;-\n' $(($1 % 3)) $(($1 / 2)); }

for n in 0 1 2 3 4 5 6 7 8 9; do
  day=$(date -d "2024-03-25 + $n days" +%F)
  events $((n * 10)) 5 "$day" >"shards/e_${day//-/}.json"
  log $n >"shards/web_${day//-/}.csv"
done
log 20 >shards/app_20240402.csv
mv shards/e_20240403.json shards/early_20240403.json
printf 'code,region\nIT,south\nNO,north\n' >in/regions.csv
printf 'id,total\n1,10\n25,20\n' >in/orders_1.csv
touch -d @1712000000 in/*

events 90 6 2024-04-03 >night/shards/e_20240403.json
events 100 5 2024-04-04 >night/shards/e_20240404.json
log 10 >night/shards/web_20240404.csv
printf 'id,total\n7,30\n' >night/in/orders_2.csv

cat >job.yaml <<'YAML'
version: 1
zone: Europe/Rome
weekStart: sunday
tables:
  app.events:
    migrate:
      from: ["${shards}/e_{yyyyMMdd}.json", "${shards}/early_{yyyyMMdd}.json"]
      format: json
      rename: {User: who, at: ts}
      types: {ts: timestamp, amount: int}
      derive: {cents: amount * 100}
      gaps: fail
    layout: {partition: shard_date, cluster: [who, name]}
    checks: [{notNull: [id, ts]}, {unique: [id]}, {expect: amount >= 0}, {minRows: 1}, {fresh: 5000 weeks}]
  app.log:
    migrate:
      from: {web: "shards/web_{yyyyMMdd}.csv", app: "shards/app_{yyyyMMdd}.csv"}
      schema: "who:STRING,seen:DATE,cost:FLOAT64"
      dateColumn: day
      delimiter: ";"
      encoding: ISO-8859-1
      skipRows: 1
      nullMarker: "-"
      dateFormat: dd/MM/yyyy
      decimalMark: ","
      maxBadRecords: 1
    layout: {expire: EXPIRE days}
  dim.regions:
    load: {from: "viewfs://stored/in/regions.csv", mode: replace}
  app.orders:
    load: {from: "viewfs://stored/in/orders_*.csv", mode: append}
    layout: {partition: {column: id, range: {start: 0, end: 20, interval: 10}}}
  app.firsts:
    select:
      from: app.events
      time: ts
      where: name <> :skipped
      columns: [ts, who, name, {twice: amount * 2}]
      distinct: [name]
    layout: {partition: {column: ts, per: month, zone: UTC}, cluster: [who], requireFilter: true}
  app.month_{yyyyMM}:
    select: {from: app.events, columns: [id, who]}
  mart.daily:
    aggregate:
      from: app.events
      time: ts
      per: day
      lookup: {from: dim.regions, key: {country: code}, columns: [region]}
      by: {area: "coalesce(region, 'other')"}
      measures:
        n: {count: "*"}
        bought: {sum: amount, where: name = 'buy'}
        mean: {avg: amount}
        least: {min: amount}
        most: {max: name}
        people: {countDistinct: who}
        about: {approxDistinct: who}
        opening: {first: amount}
        closing: {last: amount}
      derive: {each: n / people}
    checks: [{unique: [period, area]}, {expect: people <= n}]
    extract: {to: out/daily.csv, where: n > 0, delimiter: ";", schema: out/daily.json}
  mart.hourly:
    aggregate: {from: app.events, time: ts, per: hour, measures: {n: {count: "*"}}}
  mart.items:
    aggregate:
      from: app.events
      per: week
      flatten: {item: items}
      by: {sku: item.sku}
      rollup: true
      measures: {n: {sum: item.n}}
  mart.top:
    aggregate: {from: app.events, by: [who], measures: {cents: {sum: cents}}, orderBy: cents desc, limit: 3}
    revision: 2
  mart.listed:
    pivot:
      from: app.events
      per: month
      across: name
      values: {bought: buy, seen: view}
      others: rest
      total: everything
      measures: {n: {count: "*"}}
  mart.found:
    pivot:
      from: app.events
      by: [name]
      across: country
      maxValues: 10
      measures: {n: {count: "*"}, people: {countDistinct: who}}
  mart.cohorts:
    cohort:
      from: app.events
      entity: who
      measures: {events: {count: "*"}, opening: {first: amount}}
      traits: {abroad: {every: country <> 'NO'}, bought: {some: name = 'buy'}, odd: {value: events % 2}}
      having: events > 1
      summary: {mean: {avg: opening}}
  mart.retention:
    retention:
      from: app.events
      entity: who
      per: week
      start: name <> 'join'
      returns: amount > 9
      entry: recurring
      counting: unbounded
      maxAge: 5
      by: {kind: length(who)}
      measures: {spent: {sum: amount}, lifetime: {sum: amount, cumulative: true}}
  mart.windows:
    trailing:
      from: app.events
      measures:
        people: {countDistinct: who, over: 3 days}
        month: {sum: amount, over: month to date}
        ever: {max: amount, over: all time}
        before: {sum: amount, over: 2 days, offset: 1 week}
        daily: {sum: amount, meanOver: 3 days, missing: skip}
        smooth: {count: "*", weights: [1, 0.5], missing: current}
      quietRows: false
  mart.joined:
    sql:
      inputs: {d: mart.daily}
      query: select area, sum(n) as n, (select sum(total) from app.orders) as ordered, :skipped as skipped from d group by area
  mart.log_retention:
    retention: {from: app.log, entity: who}
  mart.log_windows:
    trailing: {from: app.log, measures: {cost: {sum: cost, over: 2 days}}}
YAML
# The first three days have expired today.
sed -i "s/EXPIRE/$((($(date +%s) - $(date -d 2024-03-28 +%s)) / 86400))/" job.yaml
cat >backfilled.yaml <<'YAML'
tables:
  mart.backfilled:
    trailing: {from: app.events, measures: {amount: {sum: amount, over: 2 days}}}
YAML

# A load knows its files by their whole URIs, which a mount keeps the same wherever the archive is unpacked.
run() {
  "$varve" run job.yaml --var shards=shards --var skipped=join \
    --conf "spark.hadoop.fs.viewfs.mounttable.stored.link./in=file://$PWD/in" "$@"
}
run --allow-loss app.log
"$varve" maintain app.log
run
"$varve" run backfilled.yaml --start 2024-03-27 --end 2024-03-28

mv shards/* gone/
rm -r out
find . -name '*.crc' -delete
jar --create --no-manifest --file "$archive" .
