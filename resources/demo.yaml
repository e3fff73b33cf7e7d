# The demo's memories, by project and topic. All of it is made up. memgui/demo.py says what a line may hold.
shop-api:
  Payments:
    - name: timeouts
      text: Payment calls time out after 8 seconds
      days: 230
    - text: "Checkout retries the payment call **three times**, then queues it.\n\nA timeout counts as a failure. The queue is drained by `worker/payments.py`."
      was: "Checkout retries the payment call **twice**, then queues it.\n\nA timeout counts as a failure. The queue is drained by `worker/payments.py`."
      kind: decision
      days: 215
      edited: 0.05
      recalled: [150, 78]
      name: retries
      link: related timeouts
    - text: Every charge carries an idempotency key made from the order id and the attempt number
      kind: decision
      link: related retries
    - Amounts are stored as integer minor units, never as floats
    - 3-D Secure challenges return to `/checkout/confirm`, not to the cart
    - The sandbox gateway declines any amount that ends in 13
    - decision | Saved cards are kept by the gateway; we store only its token and the last four digits
    - Partial captures are allowed for up to seven days after authorisation
    - Gift cards are applied before discounts, and cannot pay for shipping
    - belief | Most failed payments on Mondays seem to come from one issuing bank's maintenance window
  Database:
    - {text: Staging database listens on port 5432, days: 150}
    - {text: Staging database listens on port 5433, days: 1.2}
    - {text: "The staging database password is tulip-4471-harbour", days: 33}
    - {text: "Local setup: run Postgres from the system package", kind: config, days: 170, name: old-setup}
    - {text: "Run Postgres in the compose stack with `make db-up`", kind: config, days: 9, link: supersedes old-setup}
    - decision | Order IDs are ULIDs, never auto-increment integers
    - Seed data comes from `make seed`, and takes about 40 seconds
    - decision | Migrations only ever add; a column is dropped one release after its last use
    - The `orders` table is partitioned by month on `created_at`
    - Read replicas lag by up to two seconds, so read your own writes from the primary
    - config | The connection pool holds 20 connections per worker
    - Soft-deleted products keep their SKU, so SKUs are unique only among live rows
    - Never run `VACUUM FULL` on `order_lines` during opening hours
    - procedure | To find a slow query, sort `pg_stat_statements` by `total_exec_time` and check the top five plans
  Testing:
    - {text: Run migrations with `make db-up` before the integration tests, kind: procedure, days: 0.08}
    - {text: Tests need Redis running, days: 96}
    - {text: Tests need Redis running, days: 12, tags: ci}
    - The contract tests replay recordings from `tests/cassettes/`; record again with `RECORD=1`
    - Freeze time with the `clock` fixture and never with `sleep`
    - pattern | Build test orders with `OrderFactory`; fixtures in JSON go stale
    - "`test_cart_merge` is flaky when the suite runs in random order"
    - Coverage must stay above 85% for `checkout/`, and is not enforced elsewhere
    - The end-to-end suite takes 14 minutes and runs only on the main branch
  Layout:
    - Feature flags live in `config/flags.toml`
    - HTTP handlers are in `api/`, business rules in `domain/`, and neither imports the other's tests
    - Generated clients go to `clients/gen/`; do not edit them by hand
    - Email templates are MJML files under `templates/mail/`
    - Background jobs register themselves through the `@job` decorator in `worker/registry.py`
    - The admin pages are a separate app, mounted at `/backoffice`
  API:
    - decision | List endpoints page by cursor, with 50 items by default and 200 at most
    - Errors follow RFC 9457, with a stable `type` for each cause
    - {text: The public API allows 600 requests a minute per key, was: The public API allows 300 requests a minute per key, kind: config, days: 120}
    - Version 1 of the API stays until the last warehouse scanner is replaced
    - Dates in responses are UTC with a trailing `Z`
    - "`PATCH` takes JSON Merge Patch, so `null` clears a field"
    - {text: The product cache lasts 10 minutes, kind: config, days: 64}
    - {text: "CORRECTION: the product cache lasts 5 minutes", days: 6}
    - {text: "Status as of LAST_SPRING: the move to the new gateway is half done", days: 249, kind: fact}
    - {text: Doubling the worker pool did not speed up checkout; the gateway is the bottleneck, layer: episodic, days: 40, recalled: [30, 21, 9, 3]}
    - Product search ignores accents, so `creme` finds `crème`
    - {text: Stock is reserved for 15 minutes once checkout begins, days: 70}
    - {text: Stock is reserved for 15 minutes once the checkout begins., days: 31}
  Progress:
    - progress | Finished moving the cart tests to fixtures
    - progress | Split `checkout.py` into pricing, stock and payment modules
    - progress | Traced the double confirmation email to a retry without an idempotency key
    - progress | Upgraded to Python 3.13; two deprecation warnings remain in the PDF library
    - progress | Added an index on `orders(customer_id, created_at)`; the account page went from 900 ms to 40 ms
    - progress | Started on the wish-list endpoint; the schema is agreed, handlers are not written
    - progress | Removed the last use of the legacy coupon table
    - {text: Trying GraphQL for the product pages, kind: progress, archived: the experiment ended}
    - {text: The cart is stored in a signed cookie, archived: carts moved to Redis}
billing:
  Compliance:
    - {text: Invoices are kept for ten years, hold: annual audit, days: 140}
    - {text: Credit notes must name the invoice that they correct, hold: annual audit, days: 200}
    - {text: Invoice numbers have no gaps within a financial year, hold: annual audit, days: 260}
    - decision | An issued invoice is never edited; a mistake gets a credit note and a new invoice
    - Customer addresses on old invoices are snapshots, not references
    - {text: Refunds above €500 need a second approver, important: true}
    - Exports for the auditors exclude free-text notes
  Tax:
    - Tax rates come from the ledger service, cached for a day
    - VAT is rounded per line, not per invoice
    - Business customers in other EU countries are reverse-charged once their VAT id validates
    - The VAT id check is often down on Sunday nights; queue it and do not block the sale
    - Swiss invoices round the total to 0.05 francs
    - Digital goods are taxed where the customer lives
    - Die Rechnung muss das Leistungsdatum enthalten, auch wenn es dem Rechnungsdatum entspricht
    - Notas fiscais de São Paulo precisam do código de serviço municipal
  Webhooks:
    - {text: Refund webhooks arrive twice; the handler is idempotent, days: 97, recalled: [96.9]}
    - Verify the signature against the raw body, before any JSON parsing
    - Webhooks can arrive out of order, so compare the event's own timestamp
    - config | Failed deliveries are retried for 72 hours with exponential back-off
    - procedure | To replay a day of webhooks, run `billingctl replay --date` against staging first
    - Events of unknown type are logged and acknowledged, never rejected
  Subscriptions:
    - decision | Upgrades are prorated at once; downgrades wait for the end of the period
    - {text: Trials last 14 days and need no card, was: Trials last 30 days and need no card, days: 210}
    - A subscription that starts on the 31st renews on the last day of shorter months
    - Dunning sends reminders on days 1, 4 and 9, and cancels on day 14
    - Paused subscriptions keep their price for up to six months
    - Annual plans are invoiced 30 days ahead
    - belief | Churn after a failed payment is mostly expired cards, not a decision to leave
    - Seats added in mid-period are billed on the next invoice
  Export:
    - {text: The nightly export skips closed accounts, days: 77}
    - {text: The nightly export skips closed accounts, days: 20}
    - The accounting system wants semicolons and Windows-1252
    - config | The export starts at 02:30 UTC and must be done by 05:00
    - Currency conversion uses the central bank's rate of the invoice date
    - Month-end closes on the third working day; nothing may be back-dated after that
  Progress:
    - progress | Reconciled October; the 12-cent difference was a rounding rule in the old importer
    - progress | PDF rendering moved to a worker, so the request no longer waits for it
    - progress | Wrote the migration for multi-currency credit balances; not yet run
    - progress | Backfilled missing country codes for 1,840 customers
    - progress | Replaced the cron script for reminders with a scheduled job
    - {text: Invoices are rendered with the old LaTeX template, archived: replaced by HTML templates}
infra:
  Deploy:
    - The CDN purge takes up to 15 minutes in eu-west
    - {text: デプロイは金曜日には行わない, kind: preference, days: 3}
    - {text: Deploys go through the release train on Tuesdays and Thursdays, kind: decision, days: 25, name: train}
    - {text: Deploy straight from main whenever the tests pass, archived: replaced by the release train, days: 280}
    - title: Rolling back a release
      kind: procedure
      link: related train
      days: 2.1
      text: "1. Find the last good tag with `releasectl list`.\n2. Run `releasectl rollback TAG`.\n3. Watch the error rate for ten minutes.\n4. Write what happened in the incident channel."
    - Canary releases take 5% of traffic for 20 minutes
    - Images are tagged with the commit hash; `latest` is never deployed
    - Database migrations run before the new pods start, as a separate job
    - There is a change freeze from 20 December to 2 January
    - 北京的节点需要单独的证书，不能使用通配符证书
  Terraform:
    - Terraform state is locked through the shared table
    - {text: Always read the plan before applying to production, kind: pattern, days: 220}
    - {text: "Note: always read the plan before applying to production.", days: 44}
    - Each environment has its own state file and its own account
    - Provider versions are pinned, and raised once a month
    - The DNS zone is managed by hand; importing it is still to do
    - Modules live in `modules/`, and are referenced by relative path
    - "`terraform destroy` is blocked in production by a policy"
  Monitoring:
    - config | Page someone when the error rate stays above 2% for five minutes
    - Disk alerts fire at 80% and page at 92%
    - Logs are kept for 30 days, traces for 7
    - The p95 target for checkout is 400 ms
    - Dashboards are generated from `monitoring/dashboards/`; edits in the browser are lost
    - belief | The latency spike at 03:00 is probably the backup job sharing a disk
    - Synthetic checks run from three regions, and two must fail before an alert
    - Never put customer ids in metric labels; it blew up cardinality once already
  Network:
    - The office VPN hands out 10.40.0.0/16
    - Internal services talk over mutual TLS, with certificates that last 24 hours
    - Outbound traffic leaves through two fixed addresses that partners have allow-listed
    - The load balancer drops idle connections after 60 seconds
    - IPv6 is on at the edge and off inside the cluster
    - {text: The break-glass credentials are in the sealed envelope in the office safe, secrecy: secret}
  Testing:
    - {text: Load tests run against the perf cluster only, days: 74, recalled: [73.9]}
    - Restore last night's database backup into a scratch instance every Monday
    - The chaos drill kills one availability zone, once a quarter
    - Preview environments are deleted three days after their last push
  Progress:
    - progress | Tried a larger worker pool; no gain
    - progress | Moved the build cache to object storage; CI is four minutes faster
    - progress | Rotated the registry credentials
    - progress | Cluster upgrade done on staging; production is next
    - progress | Cut the logging bill by a third by dropping health-check lines
    - progress | Found 14 unattached volumes and deleted them
    - {text: Builds run on the machine under the stairs, archived: moved to hosted runners}
mobile-app:
  Build:
    - {text: "Use pnpm, not npm", days: 230, kind: preference}
    - {text: "Use pnpm, not npm", days: 88}
    - {text: use pnpm not npm., days: 9}
    - The image filter is C++17, shared between both platforms through a thin bridge
    - iOS builds need Xcode 26 or newer
    - Clear the Metro cache after switching branches
    - config | The lowest supported Android version is API level 28
    - Signing keys are fetched by the build, and never checked in
    - The build number is the count of commits on main
    - procedure | For a release build, bump the version, tag it, and let the pipeline upload to both stores
  Design:
    - Touch targets are at least 44 points
    - decision | The app follows the system's dark mode, with no switch of its own
    - Spacing uses multiples of 4
    - Don't animate layout when Reduce Motion is on
    - Prices are set in tabular figures, so that totals line up
    - Empty screens always offer one next action
    - German labels run about 30% longer, so test every button in German
    - Icons come from the shared set in `assets/icons/`, as SVG
  Offline:
    - decision | The cart works offline; checkout does not
    - Queued changes are sent in order, and the server's version wins a conflict
    - config | Product images are cached up to 200 MB
    - The local database is encrypted with a key from the keychain
    - Sync backs off to once an hour on a low battery
    - A refresh token lasts 60 days, and is rotated on each use
  Release:
    - Store review usually takes a day, and up to four before holidays
    - Roll out to 10% first, and halt if crash-free sessions fall below 99.5%
    - Release notes are written for customers, not copied from commits
    - Old app versions are asked to update after 12 months
    - Les captures d'écran doivent être refaites pour chaque langue
    - Push notifications are never sent between 21:00 and 08:00 local time
    - Deep links must also work when the user is logged out
  Progress:
    - progress | Fixed the keyboard covering the coupon field on small phones
    - progress | Cold start is down from 2.4 s to 1.3 s after lazy-loading the map
    - progress | The barcode scanner works; the torch toggle is still missing
    - progress | Migrated navigation to typed routes
    - progress | Screen-reader pass on checkout found 9 unlabelled controls; 7 are fixed
    - progress | Dropped the unused analytics library and saved 1.1 MB
data-pipeline:
  Warehouse:
    - Raw tables are append-only; all cleaning happens in the staging models
    - decision | Revenue is counted on the day of shipment, not of the order
    - Model names are `stg_`, `int_` or `mart_`, then the noun in the plural
    - The `sessions` table counts a new session after 30 idle minutes
    - Test orders have an email ending in `@example.com` and are filtered out in staging
    - Query `mart_orders` for reports; the raw table has cancelled duplicates
    - Weeks start on Monday in every report
    - Personal data is hashed before it leaves the raw schema
  Scheduling:
    - {text: The daily run starts at 04:00 UTC, was: The daily run starts at 03:00 UTC, kind: config, days: 160}
    - Late events are accepted for three days, so the last three partitions are rebuilt nightly
    - A failed task is retried twice, ten minutes apart
    - procedure | Backfill one month at a time, or the warehouse queue starves the dashboards
    - The marketing feed is missing on public holidays, and that is not an error
    - Sensors time out after six hours
  Quality:
    - Every primary key has a uniqueness test and a not-null test
    - A drop of more than 20% in daily rows stops the run
    - belief | The gap between analytics and finance is mostly refunds booked in the next month
    - Currency columns carry their unit in the name, such as `total_eur`
    - Schema changes upstream are announced in the contracts repository first
    - Отчёты за прошлый месяц не пересчитываются после закрытия периода
  Forecasting:
    - The demand forecast is retrained every Sunday on two years of data
    - Promotions are a feature of the model; without them it over-orders in January
    - decision | A new model ships only if it beats last year's same week by 10%
    - Products with under eight weeks of history use their category's curve
    - Notebooks are for exploring; anything scheduled lives in a module
  Progress:
    - progress | Made the orders model incremental; the run is 25 minutes shorter
    - progress | Documented all 31 mart tables
    - progress | The returns dashboard is drafted and waits for feedback
    - progress | Removed the duplicate events caused by the app's retry bug
    - {text: Reports are emailed as spreadsheets each morning, archived: replaced by dashboards}
default:
  Workflow:
    - {text: Prefers small commits with an imperative subject, kind: preference, days: 0.6}
    - {text: Lint with ruff before each commit, days: 130, kind: preference}
    - {text: Lint with ruff before each commit, days: 18}
    - preference | Wants a failing test before a bug fix
    - preference | Rebase onto main; no merge commits on feature branches
    - preference | Ask before adding a dependency
    - preference | Never force-push a branch that someone else has checked out
    - pattern | Reviews go faster when the refactoring and the change are separate pull requests
    - Works in Central European Time, and keeps mornings free of meetings
    - Uses a tiling window manager and a split keyboard
  Writing:
    - preference | Answers should lead with the result, then the reasoning
    - preference | British spelling in documents, American in code
    - preference | No emoji in commit messages
    - preference | Error messages say what happened and what to do next
    - preference | Comments explain why; the code already says what
    - Reads German and Japanese, and writes only English at work
  Code:
    - preference | Type annotations on every public function
    - preference | Plain functions before classes, and dataclasses before dictionaries
    - preference | Prefers `pathlib` over `os.path`
    - pattern | When a test needs three mocks, the design needs another look
    - Knows C# well, and is still learning Rust lifetimes
    - Finds nested ternaries hard to read
    - Shell scripts start with `set -euo pipefail`
  Tools:
    - The terminal is set to a 110-column width
    - Keeps scratch work in `~/tmp`, which is emptied weekly
    - Uses `rg` and `fd`, and has no `ack` installed
    - The laptop has 32 GB of memory, so large builds are fine locally
    - {text: Waiting for the staging deploy before rerunning the smoke tests, layer: working, session_id: demo, days: 0.4, kind: progress}
journal:
  gateway-migration:
    days: 2.2
    turns:
      - user | I want to move checkout to the new payment gateway this week. Where do we start?
      - assistant | The old client is called from three places. They are the checkout handler, the refund job and the nightly reconciliation.
      - user | Leave reconciliation for last. We decided to run both gateways side by side for two weeks.
      - assistant | Understood. I will put the choice behind a flag called `new_gateway`, off by default.
      - user sealed | The sandbox login is in the shared vault under payments.
      - assistant | The checkout handler now goes through the adapter, and all 48 payment tests pass.
      - user | Good. What about saved cards?
      - assistant | Their tokens are not portable. The provider can migrate them in one batch, which takes about five working days.
      - user | Then request that today. I always want a rollback plan written down before we touch payments.
      - assistant | Done. The plan is in `docs/gateway-rollback.md`, and turning the flag off is its first step.
  slow-dashboard:
    days: 5.1
    turns:
      - user | The returns dashboard takes forty seconds to load. Can you find out why?
      - assistant | It scans the raw events table on every load, which has 900 million rows.
      - user | Ouch. Is there a cheap fix?
      - assistant | I added a daily aggregate called `mart_returns_daily`. The dashboard now loads in two seconds.
      - user | Thanks. From now on dashboards may read only mart tables.
      - assistant | Noted. Two other dashboards still read raw tables, and I have opened tickets for them.
