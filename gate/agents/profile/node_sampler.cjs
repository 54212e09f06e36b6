// Preloaded into Node: samples the thread with V8's profiler and writes the result at exit.
'use strict';

const fs = require('fs');
const { Session } = require('inspector');
const { fileURLToPath } = require('url');
const { isMainThread, threadId } = require('worker_threads');

const INTERVAL_MICROSECONDS = 500;
const output = process.env.PERFGATE_PROFILE_OUTPUT;

function threadCpuSeconds() {
  try {
    return parseInt(fs.readFileSync('/proc/thread-self/schedstat', 'latin1'), 10) / 1e9;
  } catch {
    return 0;
  }
}

// Lists the tree parents first, from 1. Node's module loader is passed over, and this file's own
// work goes to the root, 0, which perfgate does not count.
function flatten(profile) {
  const byId = new Map(profile.nodes.map((node) => [node.id, node]));
  const numbers = new Map();
  const nodes = [];
  const queue = (profile.nodes[0].children || []).map((id) => ({ id, parent: 0 }));
  for (const { id, parent } of queue) {
    const { callFrame, children = [] } = byId.get(id);
    const { url, functionName, lineNumber, columnNumber } = callFrame;
    const file = url.startsWith('file://') ? fileURLToPath(url) : url;
    if (file === __filename || url === 'node:inspector') continue;
    const isLoader = url.startsWith('node:internal/modules/') || url.startsWith('node:internal/main/');
    const unnamed = lineNumber === 0 && columnNumber === 0 ? '<module>' : '(anonymous)';
    const name = isLoader ? '(module loader)' : functionName || unnamed;
    const merges = isLoader && parent > 0 && nodes[parent - 1].name === name;
    const number = merges
      ? parent
      : nodes.push(isLoader ? { parent, name } : { parent, name, file, line: lineNumber + 1 });
    numbers.set(id, number);
    for (const child of children) queue.push({ id: child, parent: number });
  }
  const samples = profile.samples.map((id, i) => [numbers.get(id) || 0, profile.timeDeltas[i] / 1e6]);
  return { nodes, samples };
}

function start() {
  const session = new Session();
  session.connect();
  session.post('Profiler.enable');
  session.post('Profiler.setSamplingInterval', { interval: INTERVAL_MICROSECONDS });
  session.post('Profiler.start');
  const cpuAtStart = threadCpuSeconds();
  let stopped = false;

  function stop() {
    if (stopped) return;
    stopped = true;
    const cpu = threadCpuSeconds() - cpuAtStart;
    session.post('Profiler.stop', (error, result) => {
      if (error) return;
      const { profile } = result;
      const document = { main: isMainThread, cpu, start: profile.startTime / 1e6, ...flatten(profile) };
      const path = `${output}/${process.pid}-${threadId}.v8`;
      fs.writeFileSync(`${path}.part`, JSON.stringify(document));
      fs.renameSync(`${path}.part`, path);
    });
  }

  process.on('exit', stop);
  if (!isMainThread) return;
  // A service is ended by SIGTERM, which runs no exit handler unless the program takes it.
  process.prependOnceListener('SIGTERM', () => {
    stop();
    if (process.listenerCount('SIGTERM') === 0) process.kill(process.pid, 'SIGTERM');
  });
}

if (output) start();
