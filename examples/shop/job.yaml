# Four weeks of a made-up shop's events, in daily CSV shards, and one of each recipe over them.
version: 1

tests:
  a_user_counts_once_in_a_week:
    given:
      shop.events:
        - {shard_date: 2026-03-02, user_id: 1}
        - {shard_date: 2026-03-03, user_id: 1}
        - {shard_date: 2026-03-03, user_id: 2}
    expect:
      mart.active:
        - {period: 2026-03-02, wau: 1}
        - {period: 2026-03-03, wau: 2}

tables:
  shop.events:
    migrate:
      from: "shards/events_{yyyyMMdd}.csv"
      types: {amount: "numeric(9,2)"}

  mart.events_by_country:
    pivot:
      from: shop.events
      per: week
      by: [country]
      across: name
      total: total
      measures: {n: {count: "*"}}

  mart.customers:
    cohort:
      from: shop.events
      entity: user_id
      measures: {spent: {sum: amount, where: name = 'purchase'}}
      traits:
        buyer: {some: name = 'purchase'}
        came_back: {some: name = 'view'}
      summary: {avg_spent: {avg: spent}}

  mart.retention:
    retention:
      from: shop.events
      entity: user_id
      per: week
      start: name = 'sign_up'
      returns: name = 'purchase'
      measures: {revenue: {sum: amount}}

  mart.active:
    trailing:
      from: shop.events
      measures:
        dau: {countDistinct: user_id}
        wau: {countDistinct: user_id, over: 7 days}
        revenue: {sum: amount, over: 7 days}
      derive: {stickiness: "round(try_divide(dau, wau), 2)"}
    checks:
      - expect: dau <= wau
