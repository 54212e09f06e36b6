#!/usr/bin/env bats
# `report`: each format is read back with a parser of its own.

load helpers

FORMATS=(text markdown html junit csv prometheus)

setup_file() {
    export RUNS=$BATS_FILE_TMPDIR
    "$PROJECT/fixtures/runs/simulate.py" "$RUNS" red green soak none hostile suite
}

setup() {
    enter_sandbox
}

# expect_python CODE: asserts on `text`, the output, and `names`, those of the hostile run.
expect_python() {
    printf '%s\n' "$output" >output
    /usr/bin/python3 -S -c "
import json, re
text = open('output', newline='').read()
names = [each['name'] for each in json.load(open('$RUNS/hostile/result.json'))['benchmarks']]
printable = [name for name in names if name.isprintable() and '##' not in name]
$1"
}

@test "every format shows the benchmarks, what was skipped and the suite, and exits 0 on red" {
    for format in "${FORMATS[@]}"; do
        gate report "$RUNS/red" --format "$format"
        expect_status 0
        for word in parse regressed skipped; do expect_output "$word"; done
        expect_output specs
    done
}

@test "the HTML has the verdict first and then all the evidence, and loads nothing" {
    gate report "$RUNS/red" --format html
    [[ $output == *"<h1>Red: 4 of 8 checks did not pass"*"Likely cause"*"<h2>Changes"* ]]
    for part in "Rounds: time" Warm-up "Latency distribution" "Differential flame graph" "Call tree" \
        "no changed file matches" "Simulated processor" "unexpected token" spec/b.rb; do
        expect_output "$part"
    done
    expect_python "assert all(re.match('#|data:', each) for each in re.findall('(?:href|src)=\"(.*?)\"', text))"
    gate report "$RUNS/soak" --format html
    for part in "Soak: memory" "candidate +62" "Leak in memory, high risk" "cache without a bound"; do
        expect_output "$part"
    done
}

@test "the table fits any width with long names, and folds the rows that are ok" {
    for columns in 72 80 100 120 200; do
        COLUMNS=$columns gate report "$RUNS/suite"
        expect_python "table = text.split('\n\n')[0].splitlines()
assert max(map(len, table)) <= $columns and table[-1].startswith('40 ok, from -')
assert sum('PerRecord' in line for line in table) == 14
assert sum(line.endswith('no verdict') for line in table) == 8"
    done
    expect_python "assert len(text.split('\n\n')[0].splitlines()) == 16"
}

@test "the terminal and the comment do not repeat a sentence for every row" {
    for format in markdown text; do
        gate report "$RUNS/suite" --format "$format"
        expect_python "text = text.split('\nRed: ')[0]
assert text.count('quieter machine') == 1
assert text.count('beyond the 5%') == (3 if '$format' == 'text' else 0)
for words in 'did not settle', 'rounds resolve': assert text.count(words) == 3
assert len(re.findall('(?m)^Perf-Accept: go-csv/', text)) == 6"
    done
    expect_python "assert text.count('it waits (27 rows)') == text.count('selected:') == 1"
}

@test "base, candidate and change agree in every format" {
    jq '.benchmarks |= .[:1] | .benchmarks[0].metrics[0] += {base: 178e-9, candidate: 206e-9, change: 0.001}' \
        "$RUNS/green/result.json" >medians.json
    for format in text markdown html junit; do
        gate report medians.json --format "$format"
        expect_python "assert re.search('178 ns[ |→]+178 ns', text) and '206 ns' not in text"
    done
    gate report medians.json --format csv
    expect_output ',1.78e-07,1.7817'
    # A limit bounds the candidate's own value, so that stays.
    jq '.benchmarks[0].metrics[0].limit = 1' medians.json >limit.json
    gate report limit.json
    expect_python "assert re.search('206 ns +206 ns', text)"
}

@test "a release's report has its commits and its load, and a short soak no hourly rate" {
    jq '.benchmarks[0].series[].times[] /= 15' "$RUNS/soak/result.json" >short.json
    for format in markdown html; do
        gate report short.json --format "$format"
        for part in "3 commits since the base" "Cache &lt;every&gt; loan" "500/s to each arm"; do
            expect_output "$part"
        done
    done
    expect_output "Fitted slope per minute"
    gate report short.json
    expect_python "assert re.search(r'candidate/min(.*\n)+memory .* \+1\.0\d MiB', text)"
}

@test "the Perf-Accept lines of a comment clear its red when pasted, and none is given for a limit" {
    new_repository
    write perfgate.yml "explain: false" "benchmarks: {go: {run: cat rows, harness: go, warmup: 0}}"
    local name names=(Plain 'Odd/*[x]' 'Odd/"q"##' "Odd/it's")
    for name in "${names[@]}"; do echo "Benchmark$name 1 100 ns/op 10 allocs/op"; done >rows
    commit base
    sed -i 's/100 ns/112 ns/; 1s/10 allocs/30 allocs/' rows
    commit slower
    gate run --out ../red
    expect_status 1
    jq_holds '.commits | .count == 1 and .newest[0].subject == "slower"' ../red/result.json
    grep -qx 'Perf-Accept: go/BenchmarkPlain 215% REASON' ../red/report.md
    git commit -q --amend -m slower -m "$(grep '^Perf-Accept: ' ../red/report.md)"
    gate run --json
    expect_status 0
    expect_json '[.benchmarks[].status] == ["accepted", "accepted", "accepted", "accepted"]'
    echo 'limit: 120ns' >>perfgate.yml
    sed -i 's/112 ns/150 ns/' rows
    commit
    gate run
    expect_status 1
    expect_no_output Perf-Accept
}

@test "JUnit counts red as failures and what was not measured as errors" {
    local check="import xml.etree.ElementTree as xml
root = xml.fromstring(text)
counts = [len(root.findall('.//' + tag)) for tag in ('testcase', 'failure', 'error', 'skipped')]
assert counts == [int(root.get(key)) for key in ('tests', 'failures', 'errors', 'skipped')]"
    gate report "$RUNS/red" --format junit
    expect_python "$check; assert counts == [12, 4, 0, 4]"
    gate report "$RUNS/none" --format junit
    expect_python "$check; assert counts == [4, 0, 3, 0]"
    jq '.benchmarks = []' "$RUNS/green/result.json" >empty.json
    gate report empty.json --format junit
    expect_python "$check; assert counts == [1, 0, 0, 0]"
}

@test "CSV and Prometheus keep every digit" {
    local change
    change=$(jq '.benchmarks[0].metrics[0].change' "$RUNS/red/result.json")
    gate report "$RUNS/red" --format csv
    expect_python "import csv
row = next(csv.DictReader(text.splitlines()))
assert (row['benchmark'], row['unit'], float(row['change'])) == ('parse', 's', $change)"
    gate report "$RUNS/red" --format prometheus
    expect_python "line = re.search(r'perfgate_change_ratio{benchmark=\"parse\".*} (.*)', text)
assert float(line[1]) == $change"
}

@test "a run without a verdict never looks green, nor one whose rows belie its green" {
    jq '.verdict = "green" | .summary = "Green: fine." | del(.error)' "$RUNS/none/result.json" >belied.json
    for result in "$RUNS/none" belied.json; do
        gate report "$result" --format markdown
        expect_output "perfgate: No verdict"
        expect_output "not measured | \`loans\`"
        gate report "$result" --format html
        expect_output '<section class="banner unknown">'
        gate report "$result" --format csv
        [[ $(grep -c ',green$' <<<"$output") == 0 ]]
        gate report "$result" --format prometheus
        expect_output 'perfgate_verdict{verdict="green"} 0'
        gate report "$result" --format junit
        expect_output 'name="verdict" time="0.000"><error'
    done
}

@test "hostile names are never a command in a CI log" {
    for format in "${FORMATS[@]}"; do
        gate report "$RUNS/hostile" --format "$format"
        expect_python "assert not re.search(r'^\s*::|##(vso)?\[|[\a\x1b]', text, re.M)"
    done
}

@test "hostile names stay text in HTML, JUnit and Markdown" {
    gate report "$RUNS/hostile" --format html
    expect_python "import html.parser
tags, words = [], []
parser = html.parser.HTMLParser()
parser.handle_starttag, parser.handle_data = lambda tag, attributes: tags.append(tag), words.append
parser.feed(text)
assert tags.count('script') == 1 and 'img' not in tags and set(names[:-1]) <= set(words)"
    gate report "$RUNS/hostile" --format junit
    expect_python "import xml.etree.ElementTree as xml
assert set(names[:-1]) <= {case.get('name') for case in xml.fromstring(text).iter('testcase')}"
    gate report "$RUNS/hostile" --format markdown
    expect_python "text = re.sub(r'(?ms)^(\`{3,})text.*?^\1', '', text)
assert {line.count('|') for line in text.splitlines() if line.startswith('|')} == {9}
prose = re.sub(r'</?(details|summary)>|<code>.*?</code>|\`.*?\`|\\\\.', '', text)
assert not re.search(r'(?m)[<\[]|@everyone|:tada:|://|^/', prose)"
}

@test "hostile names stay text in CSV and Prometheus" {
    gate report "$RUNS/hostile" --format csv
    expect_python "import csv
rows = list(csv.reader(text.splitlines()))
assert len({len(row) for row in rows}) == 1
assert not any(re.match('[=+@]', cell) for row in rows for cell in row)
assert set(printable) <= {row[0].removeprefix(chr(39)) for row in rows}"
    gate report "$RUNS/hostile" --format prometheus
    expect_python "label = r'[a-z]+=(\"(?:[^\"\\\\]|\\\\[n\"\\\\])*\")'
samples = [line for line in text.splitlines() if not line.startswith('# ')]
assert all(re.fullmatch(rf'perfgate_\w+(\{{({label},?)+\}})? [-+.e0-9]+', line) for line in samples)
assert len({line.rpartition(' ')[0] for line in samples}) == len(samples)
assert set(printable) <= set(map(json.loads, re.findall(label, text)))"
}

@test "a result with only the promised fields renders in every format" {
    write run/result.json '{"schema_version": 1, "verdict": "red", "seed": 7,
        "base": {"commit": "aa"}, "candidate": {"commit": "bb"}, "benchmarks": [
        {"name": "parse", "status": "regressed", "metrics": [{"name": "time", "unit": "s",
         "gated": true, "status": "regressed", "base": 0.1, "candidate": 0.112, "change": 0.12}]}]}'
    for format in "${FORMATS[@]}"; do
        gate report run --format "$format"
        expect_status 0
        expect_no_output "(null)"
        expect_python "assert not re.search(r'\bnan\b', text)"
    done
}

@test "a wrong format or folder is named; --json wraps the report" {
    gate report "$RUNS/red" --format pdf
    expect_status 2
    expect_stderr "text, markdown, html, junit, csv, prometheus"
    gate report nowhere
    expect_status 2
    expect_stderr nowhere
    gate report "$RUNS/red" --format MD --json
    expect_json '.verdict == "red" and .format == "markdown" and (.report | startswith("## "))'
}

@test "--out writes a file, but not over the result" {
    cp -r "$RUNS/red" run
    gate report run --format csv --out run/report.csv
    expect_status 0
    grep -q '^benchmark,status' run/report.csv
    for input in run run/result.json; do
        gate report "$input" --out ./run/../run/result.json
        expect_status 2
        expect_stderr "would overwrite"
    done
    cmp run/result.json "$RUNS/red/result.json"
}
