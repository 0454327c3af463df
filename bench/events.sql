-- Web analytics over the generated `events` table. A name reads class/query.

-- name: filter/one_user
SELECT COUNT(*), MIN(event_ts), MAX(event_ts) FROM events WHERE user_id = -5407698168014203045;

-- name: filter/one_event
SELECT event_id, tenant_id, event_type, page_url FROM events WHERE event_id = -9083776519506330495;

-- name: filter/errors
SELECT COUNT(*), AVG(load_seconds) FROM events WHERE status_code >= 400;

-- name: filter/slow_week
SELECT COUNT(*), MAX(load_seconds) FROM events
WHERE event_ts >= TIMESTAMP '2026-02-02 00:00:00' AND event_ts < TIMESTAMP '2026-02-09 00:00:00'
  AND load_seconds > 2.5 AND user_id IS NOT NULL;

-- name: filter/deep_scrolls
SELECT COUNT(*), AVG(scroll_depth) FROM events WHERE scroll_depth > 0.75;

-- name: few_groups/revenue
SELECT country, SUM(revenue) AS total, COUNT(revenue) AS purchases FROM events
GROUP BY country ORDER BY country;

-- name: few_groups/referrers
SELECT referrer_url, event_type, COUNT(*) AS n, AVG(load_seconds) AS seconds FROM events
GROUP BY referrer_url, event_type ORDER BY referrer_url NULLS LAST, event_type;

-- name: few_groups/hourly
SELECT DATE_TRUNC('hour', event_ts) AS slot, COUNT(*) AS n FROM events
WHERE event_type = 'page_view' GROUP BY slot ORDER BY n DESC, slot LIMIT 10;

-- name: few_groups/funnel
SELECT tenant_id, SUM(CASE WHEN event_type = 'add_to_cart' THEN 1 ELSE 0 END) AS carts,
  SUM(CASE WHEN event_type = 'purchase' THEN 1 ELSE 0 END) AS purchases, COUNT(*) AS n
FROM events GROUP BY tenant_id ORDER BY n DESC, tenant_id LIMIT 10;

-- name: many_groups/users
SELECT user_id, COUNT(*) AS n FROM events WHERE user_id IS NOT NULL
GROUP BY user_id ORDER BY n DESC, user_id LIMIT 10;

-- name: many_groups/sessions
SELECT session_id, COUNT(*) AS n, MIN(event_ts) AS began, MAX(load_seconds) AS slowest FROM events
GROUP BY session_id ORDER BY n DESC, session_id LIMIT 10;

-- name: many_groups/user_actions
SELECT user_id, event_type, COUNT(*) AS n FROM events WHERE user_id IS NOT NULL
GROUP BY user_id, event_type ORDER BY n DESC, user_id, event_type LIMIT 10;

-- name: distinct/users
SELECT COUNT(DISTINCT user_id) FROM events;

-- name: distinct/by_country
SELECT country, COUNT(DISTINCT user_id) AS users FROM events GROUP BY country ORDER BY country;

-- name: distinct/pages
SELECT COUNT(DISTINCT page_url) FROM events;

-- name: text/contains
SELECT COUNT(*) FROM events WHERE page_url LIKE '%wireless%';

-- name: text/prefix
SELECT COUNT(*), SUM(revenue) FROM events WHERE page_url LIKE 'https://shop.example/checkout/%';

-- name: text/top_pages
SELECT page_url, COUNT(*) AS n FROM events GROUP BY page_url ORDER BY n DESC, page_url LIMIT 10;

-- name: text/top_searches
SELECT page_url, COUNT(DISTINCT user_id) AS users FROM events WHERE event_type = 'search'
GROUP BY page_url ORDER BY users DESC, page_url LIMIT 10;

-- name: text/lengths
SELECT event_type, AVG(LENGTH(page_url)) AS characters FROM events
GROUP BY event_type ORDER BY event_type;

-- name: top/slowest
SELECT event_id, event_ts, page_url, load_seconds FROM events WHERE country = 'DE'
ORDER BY load_seconds DESC, event_id LIMIT 20;

-- name: top/latest_errors
SELECT event_id, event_ts, user_id, page_url FROM events WHERE status_code = 500
ORDER BY event_ts DESC, event_id LIMIT 20;
