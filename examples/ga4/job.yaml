# From a Google Analytics 4 export to people, sessions, channels and daily marts.
version: 1
name: ga4
# Set this to the property's time zone, so that sessions and shards agree on where a day begins.
zone: UTC
include: [ga4-staging.yaml, ga4-marts.yaml, ga4-tests.yaml]
tables:
  ga.events:
    description: The export as Google wrote it.
    migrate:
      from: ["export/events_{yyyyMMdd}", "export/events_intraday_{yyyyMMdd}"]
      eventTime: timestamp_micros(event_timestamp)
