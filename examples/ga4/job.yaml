# From a raw Google Analytics 4 export to a file for a colleague. The export is made up, by Generate.java:
# ten days and one intraday shard, with device.language added on the sixth day and some events repeated.
version: 1
tables:
  ga.events:
    migrate:
      from: ["export/events_{yyyyMMdd}", "export/events_intraday_{yyyyMMdd}"]
      derive: {ts: timestamp_micros(event_timestamp)}
    layout: {cluster: [event_name]}

  ga.purchases:
    select:
      from: ga.events
      where: event_name = 'purchase'
      flatten: {item: items}
      columns:
        - ts
        - user_pseudo_id
        - page: event_params['page_location']
        - item.item_id
        - revenue: item.price * item.quantity
      distinct: true

  mart.retention:
    retention:
      from: ga.events
      entity: user_pseudo_id
      per: week
      by: [traffic_source.source]
      measures:
        purchases: {count: "*", where: event_name = 'purchase', cumulative: true}

  mart.active:
    trailing:
      from: ga.events
      by: [platform]
      measures:
        dau: {countDistinct: user_pseudo_id}
        wau: {countDistinct: user_pseudo_id, over: 7 days}
        mau: {countDistinct: user_pseudo_id, over: 28 days}
    extract: {to: out/active.csv, spreadsheet: true, overwrite: true}

  mart.events:
    pivot:
      from: ga.events
      per: day
      across: event_name
      values: [first_visit, page_view, purchase]
      others: other
      measures: {n: {count: "*"}}
