## Usage, and the plan

usage = Usage
usage-lead = Events, their deliveries and the attempts at them, by day in UTC.
usage-day = Day
usage-first-day = First day
usage-last-day = Last day
no-usage = Nothing was used
no-usage-help = A day appears here with its first event or attempt.
plan = Plan
plan-max-endpoints = Limit of endpoints
plan-no-types = None
plan-room = { $used } of { $count } in your plan
plan-full =
    { $count ->
        [one] Your plan allows { $count } endpoint, and has no room for another. Delete one, or ask { $brand } for more.
       *[other] Your plan allows { $count } endpoints, and has no room for another. Delete one, or ask { $brand } for more.
    }
plan-no-endpoints = Your plan includes no endpoints. { $brand } can change that.
plan-max-endpoints-hint = Left empty, 1,000. Those that it has already stay.
plan-types = Events that it may see and receive
plan-verify = Verify URLs
plan-verify-hint = A new or changed URL gets nothing until it has answered a challenge.
