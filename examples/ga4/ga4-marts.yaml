# What the dashboards read.
tables:
  mart.credit:
    description: The purchases and revenue that each channel earned, by the buyer's sessions of the 30 days before.
    attribution:
      from: ga.flat
      where: event_name = 'purchase'
      identities: ga.people
      entity: person
      value: revenue
      touches: {from: ga.sessions, channel: channel, direct: channel = 'Direct'}
      models: [first, last, lastNonDirect, linear, position, decay]

  mart.channels:
    description: Sessions by day and channel.
    aggregate:
      from: ga.sessions
      lookup: {from: ga.users, key: person, columns: [first_day]}
      per: day
      by: [channel]
      measures:
        sessions: {count: "*"}
        new_users: {countDistinct: person, where: first_day = period}
        median_seconds: {median: seconds}
        revenue: {sum: revenue}

  mart.channel_shares:
    description: Each channel's share of the sessions of the last seven days.
    sql:
      inputs: {c: mart.channels}
      query: |
        select period, channel,
          sum(sessions) over (partition by channel order by period range 6 preceding)
            / sum(sessions) over (order by period range 6 preceding) as share
        from c
      time: period
      reach: {c: {back: 6 days}}

  mart.top_items:
    description: The three items that brought in most each week.
    aggregate:
      from: ga.purchases
      per: week
      by: [item_id]
      measures: {revenue: {sum: revenue}}
      orderBy: revenue desc
      limit: 3
      limitPer: [period]

  mart.funnel:
    description: From looking at an item to buying, within a week.
    funnel:
      from: ga.flat
      identities: ga.people
      entity: person
      per: week
      steps:
        view: event_name = 'view_item'
        cart: event_name = 'add_to_cart'
        buy: event_name = 'purchase'

  mart.lifecycle:
    description: Who is new each day, who stayed, who came back and who left.
    lifecycle: {from: ga.flat, identities: ga.people, entity: person}

  mart.retention:
    description: Weekly cohorts, by what first brought them.
    retention:
      from: ga.flat
      identities: ga.people
      entity: person
      per: week
      by: [traffic_source.source]
      measures:
        purchases: {count: "*", where: event_name = 'purchase', cumulative: true}

  mart.active:
    description: People over 1, 7 and 28 days.
    trailing:
      from: ga.flat
      identities: ga.people
      by: [platform]
      measures:
        dau: {countDistinct: person}
        wau: {countDistinct: person, over: 7 days}
        mau: {countDistinct: person, over: 28 days}
    extract: {to: out/active.csv, spreadsheet: true, overwrite: true}

  mart.events:
    description: Events by day and name.
    pivot:
      from: ga.flat
      per: day
      across: event_name
      values: [first_visit, page_view, purchase]
      others: other
      measures: {n: {count: "*"}}
