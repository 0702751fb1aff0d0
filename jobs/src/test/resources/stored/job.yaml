# What a fixture's warehouse is made of: one of each thing that Varve stores.
tables:
  app.events:
    migrate: {from: "e_{yyyyMMdd}.csv"}
    layout: {partition: {column: ts, per: month}, cluster: [who]}
  app.days:
    select: {from: app.events, time: shard_date, columns: [who, name, amount, shard_date]}
    layout: {partition: shard_date}
  mart.retention:
    retention: {from: app.days, entity: who}
  mart.names:
    pivot: {from: app.days, by: [who], across: name, measures: {amount: {sum: amount}}}
  mart.active:
    trailing: {from: app.days, measures: {ever: {countDistinct: who, over: all time}, best: {max: name}}}
