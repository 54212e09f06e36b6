// Preloaded into a traced Node program. V8's coverage does the tracing; this closes its gaps.
'use strict';

const { appendFileSync } = require('fs');

const journal = process.env.PERFGATE_JOURNAL;
const QUOTED_LENGTH = 200;

function note(kind, name, path) {
  if (journal) appendFileSync(journal, `${kind}\tnode\t0\t0\t${name}\t${path}\0`);
}

// Coverage is written at exit, which a service that is ended by a signal never reaches.
if (require('worker_threads').isMainThread) {
  for (const signal of ['SIGTERM', 'SIGINT']) {
    process.prependOnceListener(signal, () => {
      require('v8').takeCoverage();
      if (process.listenerCount(signal) === 0) process.kill(process.pid, signal);
    });
  }
}

// A function's text can be run elsewhere, as in a worker, without the function being called.
const quoted = new Set();
const plainToString = Function.prototype.toString;
const watchedToString = new Proxy(plainToString, {
  apply(target, subject, parameters) {
    const text = Reflect.apply(target, subject, parameters);
    const start = text.slice(0, QUOTED_LENGTH).split(/[\0\ud800-\udfff]/)[0];
    if (!quoted.has(start) && !text.endsWith('{ [native code] }')) {
      quoted.add(start);
      note('quote', '', start);
    }
    return text;
  },
});
Function.prototype.toString = watchedToString;

// Whoever else takes or stops the coverage takes the counts with them.
if (process.features.inspector) {
  const session = require('inspector').Session.prototype;
  session.post = new Proxy(session.post, {
    apply(target, subject, parameters) {
      if (/Coverage|Profiler\.disable/.test(parameters[0])) {
        note('unsure', "the program uses V8's coverage itself", '');
      }
      return Reflect.apply(target, subject, parameters);
    },
  });
  require('v8').stopCoverage = () => {};
}
