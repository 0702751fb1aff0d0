# The shop's orders and plans, which change by key: a week of daily change files, and of daily copies of its customers.
version: 1
tables:
  shop.order_changes:
    migrate:
      from: "orders/changes_{yyyyMMdd}.csv"
      types: {amount: "numeric(9,2)"}

  shop.users:
    migrate:
      from: "users/users_{yyyyMMdd}.csv"

  shop.orders:
    latest:
      from: shop.order_changes
      of: changes
      key: [order_id]
      order: [lsn]
      deleted: op = 'D'
      time: order_ts

  shop.plans:
    history:
      from: shop.users
      of: snapshots
      key: [user_id]
      track: [plan]

  mart.revenue_by_plan:
    aggregate:
      from: shop.orders
      lookup: {from: shop.plans, key: user_id}
      where: status <> 'refunded'
      per: day
      by: [plan]
      measures: {orders: {count: "*"}, revenue: {sum: amount}}

tests:
  an_order_counts_for_the_plan_of_its_day_until_it_is_refunded:
    - given:
        shop.users:
          - {shard_date: 2026-03-02, user_id: 7, plan: free}
          - {shard_date: 2026-03-03, user_id: 7, plan: pro}
        shop.order_changes:
          - {shard_date: 2026-03-02, lsn: 1, op: I, order_id: 1, user_id: 7, order_ts: 2026-03-02T09:00:00Z, status: placed, amount: 10}
          - {shard_date: 2026-03-02, lsn: 2, op: I, order_id: 2, user_id: 7, order_ts: 2026-03-02T10:00:00Z, status: placed, amount: 5.25}
      expect:
        mart.revenue_by_plan:
          - {period: 2026-03-02, plan: free, orders: 2, revenue: 15.25}
    - given:
        shop.order_changes: fixtures/late_changes.csv
      expect:
        mart.revenue_by_plan:
          - {period: 2026-03-02, plan: free, orders: 1, revenue: 5.25}
          - {period: 2026-03-03, plan: pro, orders: 1, revenue: 4.50}
