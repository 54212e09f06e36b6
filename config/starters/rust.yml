# A starting policy for Rust, with Criterion.rs.
version: 1
threshold: 5%
ignore: ["*.md", "docs/**"]

build: cargo bench --locked --no-run

benchmarks:
  criterion:
    # Name the target in benches/: any other target would refuse Criterion's options.
    # Its own defaults take 8 s a row, and perfgate does the repeating and the statistics.
    # Before version 0.4 it takes whole seconds only.
    run: >-
      cargo bench --locked --bench benchmarks --
      --warm-up-time 0.05 --measurement-time 0.1 --sample-size 10 --nresamples 1000 --noplot
    harness: criterion

  libtest:
    enabled: false # for #[bench] functions, on a nightly toolchain
    run: cargo bench --locked --lib
    harness: libtest
