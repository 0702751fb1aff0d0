-- The tables of examples/ga4 in DuckDB's SQL, over events (with each row's shard as day) and sources.
CREATE OR REPLACE TABLE once AS SELECT DISTINCT * FROM events;

CREATE OR REPLACE MACRO param(params, name) AS list_filter(params, lambda p: p.key = name)[1].value;

CREATE OR REPLACE TABLE flat AS
SELECT event_timestamp AS ts, user_id, user_pseudo_id, event_name, platform,
    param(event_params, 'ga_session_id').int_value AS visit, param(event_params, 'page_location').string_value AS page,
    lower(param(event_params, 'source').string_value) AS source, lower(param(event_params, 'medium').string_value) AS medium,
    lower(param(event_params, 'campaign').string_value) AS campaign,
    'gclid' IN list_transform(event_params, lambda p: p.key) OR page LIKE '%?gclid=%' OR page LIKE '%&gclid=%' AS from_ad,
    ecommerce.purchase_revenue AS revenue, day AS shard_date, traffic_source.source AS first_source
FROM once;

CREATE OR REPLACE TABLE ga_flat AS SELECT * EXCLUDE first_source FROM flat;

CREATE OR REPLACE TABLE ga_people AS
SELECT user_pseudo_id AS device, first(user_id ORDER BY ts, user_id) AS person, count(DISTINCT user_id) AS users
FROM flat WHERE user_id IS NOT NULL AND user_pseudo_id IS NOT NULL GROUP BY 1;

CREATE OR REPLACE TABLE personal AS
SELECT flat.*, coalesce(user_id, p.person, 'device:' || user_pseudo_id) AS person FROM flat LEFT JOIN ga_people p ON device = user_pseudo_id;

CREATE OR REPLACE TABLE identified AS FROM personal WHERE person IS NOT NULL;

CREATE OR REPLACE TABLE ga_purchases AS
SELECT event_timestamp AS ts, user_pseudo_id,
    list_filter(event_params, lambda p: p.key = 'page_location')[1].value.string_value AS page,
    item.item_id, item.price * item.quantity AS revenue, day AS shard_date
FROM once LEFT JOIN LATERAL (SELECT unnest(items) AS item) ON true WHERE event_name = 'purchase';

CREATE OR REPLACE MACRO labels(host) AS list_reverse(split(host, '.'));

CREATE OR REPLACE MACRO are_nested(one, other) AS one[:len(other)] = other[:len(one)];

CREATE OR REPLACE TABLE visits AS
WITH marked AS (
    SELECT *, coalesce(ts - lag(ts) OVER (PARTITION BY user_pseudo_id, visit ORDER BY ts) > 1800e6, true) AS starts,
        are_nested(labels(source), labels(regexp_replace(lower(split(page, '/')[3]), '^www\.', ''))) AS from_within,
        from_ad OR source <> '(direct)' AND NOT ifnull(from_within AND medium = 'referral', false) AS tagged,
        CASE WHEN from_ad AND medium = 'referral' THEN 'google' ELSE ifnull(nullif(source, '(direct)'), 'google') END AS s,
        CASE WHEN from_ad AND (medium IS NULL OR medium IN ('(none)', 'organic', 'referral')) THEN 'cpc' ELSE ifnull(medium, '(none)') END AS m,
        ifnull(campaign, '(none)') AS c
    FROM flat WHERE user_pseudo_id IS NOT NULL
), numbered AS (SELECT *, count_if(starts) OVER (PARTITION BY user_pseudo_id, visit ORDER BY ts) AS number FROM marked)
SELECT make_timestamp(min(ts))::DATE AS period, user_pseudo_id, visit, min(ts) AS started, max(ts) AS ended,
    (max(ts) - min(ts)) / 1e6 AS seconds, count(*) AS events,
    first(user_id ORDER BY ts, user_id) FILTER (user_id IS NOT NULL) AS user_id,
    first(page ORDER BY ts, page) FILTER (page IS NOT NULL) AS landing,
    count(*) FILTER (event_name = 'page_view') AS views,
    if(bool_or(event_name = 'purchase'), sum(revenue) FILTER (event_name = 'purchase'), 0) AS revenue,
    ifnull(first(s ORDER BY ts, s, m, c) FILTER (tagged), '(direct)') AS source,
    ifnull(first(m ORDER BY ts, s, m, c) FILTER (tagged), '(none)') AS medium,
    ifnull(first(c ORDER BY ts, s, m, c) FILTER (tagged), '(none)') AS campaign
FROM numbered GROUP BY user_pseudo_id, visit, number;

CREATE OR REPLACE TABLE ga_visits AS SELECT * EXCLUDE (source, medium, campaign) FROM visits;

CREATE OR REPLACE TABLE ga_sessions AS
SELECT v.* EXCLUDE user_id, coalesce(user_id, p.person, 'device:' || user_pseudo_id) AS person,
    CASE WHEN v.source = '(direct)' THEN 'Direct'
        WHEN regexp_full_match(medium, 'display|banner|cpm') THEN 'Display'
        WHEN regexp_full_match(medium, 'cpc|ppc|retargeting|paid.*') THEN 'Paid ' || ifnull(kind, 'Other')
        WHEN contains(medium, 'mail') THEN 'Email'
        WHEN kind IS NOT NULL THEN 'Organic ' || kind
        WHEN starts_with(medium, 'social') THEN 'Organic Social'
        ELSE ifnull(MAP {'organic': 'Organic Search', 'affiliate': 'Affiliates', 'referral': 'Referral'}[medium], 'Unassigned')
    END AS channel
FROM visits v LEFT JOIN ga_people p ON device = user_pseudo_id LEFT JOIN sources ON sources.source = v.source;

CREATE OR REPLACE TABLE ga_users AS
SELECT person, min(period) AS first_day, first(landing ORDER BY started, landing) FILTER (landing IS NOT NULL) AS first_landing,
    first(channel ORDER BY started, channel) AS first_channel, count(DISTINCT user_pseudo_id) AS devices,
    count(*) AS sessions, sum(revenue) AS revenue
FROM ga_sessions GROUP BY 1;

CREATE OR REPLACE TABLE mart_credit AS
WITH sales AS (SELECT row_number() OVER () AS sale, ts, person, ifnull(revenue, 0) AS worth FROM personal WHERE event_name = 'purchase'),
paths AS (
    SELECT sale, ts, worth, channel, row_number() OVER (PARTITION BY sale ORDER BY started, channel) AS place,
        count(*) OVER (PARTITION BY sale) AS touches, ifnull(pow(2, (started - ts) / 604800e6), 1) AS weight
    FROM sales LEFT JOIN ga_sessions s ON s.person = sales.person AND started BETWEEN ts - 2592000000000 AND ts
), shares AS (
    SELECT ts, worth, channel, (place = 1)::DOUBLE AS "first", (place = touches)::DOUBLE AS "last",
        (place = ifnull(max(place) FILTER (channel <> 'Direct') OVER (PARTITION BY sale), touches))::DOUBLE AS lastNonDirect,
        1 / touches AS linear,
        CASE WHEN touches < 3 THEN 1 / touches WHEN place IN (1, touches) THEN 0.4 ELSE 0.2 / (touches - 2) END AS "position",
        weight / sum(weight) OVER (PARTITION BY sale) AS decay
    FROM paths
)
SELECT make_timestamp(ts)::DATE AS period, model, channel, sum(share) AS conversions, sum(share * worth) AS value
FROM shares UNPIVOT (share FOR model IN ("first", "last", lastNonDirect, linear, "position", decay)) WHERE share > 0 GROUP BY ALL;

CREATE OR REPLACE TABLE mart_channels AS
SELECT period, channel, count(*) AS sessions,
    count(DISTINCT person) FILTER (first_day = period) AS new_users, median(seconds) AS median_seconds, sum(s.revenue) AS revenue
FROM ga_sessions s JOIN ga_users USING (person) GROUP BY 1, 2;

CREATE OR REPLACE TABLE mart_channel_shares AS
SELECT own.period, own.channel, sum(week.sessions) FILTER (week.channel = own.channel) / sum(week.sessions) AS share
FROM mart_channels own JOIN mart_channels week ON week.period BETWEEN own.period - 6 AND own.period GROUP BY 1, 2;

CREATE OR REPLACE TABLE mart_top_items AS
SELECT date_trunc('week', shard_date)::DATE AS period, item_id, sum(revenue) AS revenue FROM ga_purchases GROUP BY 1, 2
QUALIFY row_number() OVER (PARTITION BY period ORDER BY sum(revenue) DESC NULLS LAST, item_id) <= 3;

CREATE OR REPLACE TABLE mart_funnel AS
WITH carts AS (
    SELECT person, ts AS viewed, date_trunc('week', make_timestamp(ts))::DATE AS period,
        (SELECT min(c.ts) FROM personal c WHERE c.person = v.person AND c.event_name = 'add_to_cart'
            AND c.ts BETWEEN v.ts AND v.ts + 604800000000) AS carted
    FROM identified v WHERE event_name = 'view_item'
), best AS (
    SELECT *, (SELECT min(b.ts) FROM personal b WHERE b.person = carts.person AND b.event_name = 'purchase'
        AND b.ts BETWEEN carted AND viewed + 604800000000) AS bought
    FROM carts QUALIFY row_number() OVER (PARTITION BY person, period ORDER BY bought IS NULL, carted IS NULL, viewed) = 1
)
SELECT period, step, count([viewed, carted, bought][step]) AS reached, median([NULL, carted - viewed, bought - carted][step] / 1e6) AS median_seconds
FROM best, range(1, 4) AS steps(step) GROUP BY 1, 2;

CREATE OR REPLACE TABLE days AS
SELECT unnest(generate_series(min(day), max(day), INTERVAL 1 DAY))::DATE AS period FROM events;

CREATE OR REPLACE TABLE mart_lifecycle AS
WITH seen AS (SELECT list(DISTINCT shard_date) AS dates, min(shard_date) AS born FROM identified GROUP BY person)
SELECT period, count_if(period IN dates) AS active, count_if(period = born) AS new,
    count_if(period IN dates AND (period - 1) IN dates) AS retained,
    count_if(period IN dates AND (period - 1) NOT IN dates AND period > born) AS resurrected,
    count_if(period NOT IN dates AND (period - 1) IN dates) AS churned
FROM days, seen GROUP BY 1;

CREATE OR REPLACE TABLE mart_retention AS
WITH weeks AS (SELECT * EXCLUDE source, date_trunc('week', shard_date)::DATE AS week FROM personal),
users AS (SELECT person, date_trunc('week', min(shard_date))::DATE AS cohort, first(first_source ORDER BY ts, first_source) AS source FROM identified GROUP BY 1)
SELECT cohort, source, (period - cohort) // 7 AS age, count(DISTINCT person) AS size,
    count(DISTINCT person) FILTER (week = period) AS retained, count(*) FILTER (event_name = 'purchase' AND week <= period) AS purchases
FROM users JOIN weeks USING (person) JOIN (SELECT DISTINCT week AS period FROM weeks) ON period >= cohort GROUP BY cohort, source, period;

CREATE OR REPLACE TABLE mart_active AS
SELECT period, platform, count(DISTINCT person) FILTER (shard_date = period) AS dau,
    count(DISTINCT person) FILTER (shard_date > period - 7) AS wau, count(DISTINCT person) FILTER (shard_date > period - 28) AS mau
FROM personal JOIN days ON shard_date <= period GROUP BY 1, 2;

CREATE OR REPLACE TABLE mart_events AS
SELECT shard_date AS period, count_if(event_name = 'first_visit') AS first_visit, count_if(event_name = 'page_view') AS page_view,
    count_if(event_name = 'purchase') AS purchase, count_if(event_name NOT IN ('first_visit', 'page_view', 'purchase')) AS other
FROM ga_flat GROUP BY 1;
