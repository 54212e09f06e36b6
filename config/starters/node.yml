# A starting policy for Node, with Vitest or Benchmark.js.
version: 1
threshold: 5%
ignore: ["*.md", "docs/**"]

build: npm ci && npm run build --if-present

benchmarks:
  vitest:
    # --run ends it after one pass. Shorten a row in its own options: bench(name, fn, {time: 100}).
    run: npx --no-install vitest bench --run --no-file-parallelism --outputJson {results}
    harness: vitest

  benchmarkjs:
    enabled: false # switch on in place of `vitest`
    # Give the suite a short `maxTime`, such as 0.2, and let an error be heard:
    #   suite.on('error', () => { process.exitCode = 1; })
    run: node bench/index.js
    harness: benchmarkjs
