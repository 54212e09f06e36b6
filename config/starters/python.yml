# A starting policy for Python, with pytest.
version: 1
threshold: 5%
ignore: ["*.md", "docs/**"]

# Each arm must import its own commit's code, not a copy that is installed or linked elsewhere.
env: {PYTHONPATH: "{tree}/src:{tree}"}

benchmarks:
  tests:
    # Ordinary tests, each a row. Narrow `match` to those that do real work.
    tests: {runner: pytest, match: [tests]}

  pytest-benchmark:
    enabled: false # for tests that use the `benchmark` fixture
    # On CPU time the arms can run in lockstep. Drop the timer if the code waits or uses threads.
    # -rfE lists the failures, so that each becomes a failed row.
    run: >-
      python3 -m pytest -q -rfE --benchmark-only --benchmark-json={results}
      --benchmark-max-time=0.1 --benchmark-timer=time.process_time
    harness: pytest-benchmark
