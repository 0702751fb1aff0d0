# Events, people and sessions.
tables:
  dim.sources:
    description: The kind of site that each source is. Edit the file, and the next run redoes the days that have that source.
    load: {from: ga4-sources.csv}
    checks: [{unique: source}]

  ga.flat:
    description: Each event once, with its usual parameters as columns.
    select:
      from: ga.events
      columns:
        # Only a copy in every field is a repeat: two events of one batch may differ in nothing but an item or an index.
        - "*"
        - ts: timestamp_micros(event_timestamp)
        - visit: event_params['ga_session_id'].int_value
        - page: event_params['page_location'].string_value
        - site: regexp_extract(lower(event_params['page_location'].string_value), '^https?://(?:www[.])?([^/:?#]+)')
        - source: lower(event_params['source'].string_value)
        - medium: lower(event_params['medium'].string_value)
        - campaign: lower(event_params['campaign'].string_value)
        - from_ad: array_contains(event_params.key, 'gclid') or event_params['page_location'].string_value rlike '[?&]gclid='
        - revenue: ecommerce.purchase_revenue
      distinct: true
    descriptions:
      visit: Google's own number for the session.
      site: The host of the page, without www.
      from_ad: Whether it has the click id of Google Ads, whose clicks the export often calls organic or a referral.
    # Without consent an event has no user_pseudo_id. It counts here, and in no session.
    checks: [{notNull: [ts, event_name]}]

  ga.people:
    description: Whose each device is, once somebody has logged in on it.
    identities: {from: ga.flat, device: user_pseudo_id, user: user_id}

  ga.purchases:
    description: A row for each item that was bought.
    select:
      from: ga.flat
      where: event_name = 'purchase'
      flatten: {item: items}
      columns:
        - ts
        - user_pseudo_id
        - page
        - item.item_id
        - revenue: item.price * item.quantity

  ga.visits:
    description: Each device's sessions. One ends after half an hour without an event, or when Google starts another.
    sessions:
      from: ga.flat
      entity: user_pseudo_id
      by: [visit]
      measures:
        user_id: {first: user_id}
        landing: {first: page}
        # One value, so that its three parts come from one event.
        origin:
          first: >-
            struct(
              if(source is null or source = '(direct)' or from_ad and medium = 'referral', 'google', source) as source,
              if(from_ad and coalesce(medium, '(none)') in ('(none)', 'organic', 'referral'), 'cpc', coalesce(medium, '(none)')) as medium,
              coalesce(campaign, '(none)') as campaign)
          # A referral from the page's own site, or from a domain above or below it, is no origin.
          # Add your other domains and your payment providers to the list, or they take the credit for sales.
          where: >-
            from_ad or source not in ('(direct)')
            and (medium = 'referral' and (endswith('.' || site, '.' || source) or endswith(source, '.' || site))) is not true
        views: {count: "*", where: event_name = 'page_view'}
        revenue: {sum: revenue, where: event_name = 'purchase'}
    descriptions: {landing: The first page of the session.}
    checks: [{unique: [user_pseudo_id, visit, started]}]

  ga.sessions:
    description: Each session with its person, and the channel that brought it.
    select:
      from: ga.visits
      identities: ga.people
      lookup: {from: dim.sources, key: {origin.source: source}, columns: [kind]}
      columns:
        - period
        - person
        - user_pseudo_id
        - visit
        - started
        - ended
        - seconds
        - events
        - landing
        - views
        - revenue
        - source: coalesce(origin.source, '(direct)')
        - medium: coalesce(origin.medium, '(none)')
        - campaign: coalesce(origin.campaign, '(none)')
        - channel: >-
            case
              when origin is null then 'Direct'
              when origin.medium in ('display', 'banner', 'cpm') then 'Display'
              when origin.medium in ('cpc', 'ppc', 'retargeting') or origin.medium like 'paid%' then 'Paid ' || coalesce(kind, 'Other')
              when origin.medium like '%mail%' then 'Email'
              when kind is not null then 'Organic ' || kind
              when origin.medium = 'organic' then 'Organic Search'
              when origin.medium like 'social%' then 'Organic Social'
              when origin.medium = 'affiliate' then 'Affiliates'
              when origin.medium = 'referral' then 'Referral'
              else 'Unassigned'
            end
        - complete

  ga.users:
    description: A row for each person.
    aggregate:
      from: ga.sessions
      by: [person]
      measures:
        first_day: {min: period}
        first_landing: {first: landing}
        first_channel: {first: channel}
        devices: {countDistinct: user_pseudo_id}
        sessions: {count: "*"}
        revenue: {sum: revenue}
