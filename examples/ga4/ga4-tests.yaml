# Run these with: varve test job.yaml
tests:
  an_ad_on_the_phone_earns_a_later_sale_on_the_laptop:
    - given:
        dim.sources: [{source: google, kind: Search}]
        ga.flat:
          eventTime: ts
          types: {user_id: string, revenue: float64}
          rows:
            - {shard_date: 2026-03-02, ts: 2026-03-02T12:00:00Z, user_pseudo_id: phone, visit: 1, event_name: page_view,
               page: /, site: shop.example, source: google, medium: organic, campaign: spring, from_ad: true}
            # The shop's own checkout is no referrer.
            - {shard_date: 2026-03-09, ts: 2026-03-09T12:00:00Z, user_pseudo_id: laptop, user_id: ann, visit: 2, event_name: purchase,
               revenue: 30, site: shop.example, source: checkout.shop.example, medium: referral}
      expect:
        ga.sessions:
          - {person: "device:phone", medium: cpc, channel: Paid Search}
          - {person: ann, medium: (none), channel: Direct}
    # Ann logs in on her phone.
    - given:
        ga.flat:
          - {shard_date: 2026-03-10, ts: 2026-03-10T12:00:00Z, user_pseudo_id: phone, user_id: ann, visit: 3, event_name: login}
      expect:
        mart.credit:
          - {model: first, channel: Paid Search, value: 30}
          - {model: last, channel: Direct, value: 30}
          - {model: lastNonDirect, channel: Paid Search, value: 30}
          - {model: linear, channel: Paid Search, value: 15}
          - {model: linear, channel: Direct, value: 15}
          - {model: position, channel: Paid Search, value: 15}
          - {model: position, channel: Direct, value: 15}
          - {model: decay, channel: Paid Search, value: 10}
          - {model: decay, channel: Direct, value: 20}
