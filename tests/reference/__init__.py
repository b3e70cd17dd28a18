"""The whole product as plain Python: what every read, export and event must agree with.

It has no I/O and no clock, and shares no code with the server. Entries and events come out as the API
writes them, but with times as datetimes.

    periods     which period a time lies in
    results     what one submission does to one result
    standings   one ranking, and each way of reading it
    board       what any board has: rankings, names, a freeze, final periods
    scored      a board that takes scores
    attempts    what such a board keeps of them, and the results that those lead to
    hosting     a host's actions on such a board
    families    the same on all the boards of a prefix
    merging     two players becoming one
    league      seats, cohorts and moves
    derived     a board that is made from others
    events      what the feed tells
    world       all boards together, and erasure
"""
