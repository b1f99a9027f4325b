// Two functions in a ratio of 3 to 1. They are called through a list, so that neither is inlined.
function three(x, turns) {
  for (let i = 0; i < 3 * turns; i++) x = (Math.imul(x, x) + i) | 0;
  return x;
}

function one(x, turns) {
  for (let i = 0; i < turns; i++) x = (Math.imul(x, x) + i) | 0;
  return x;
}

// Rounds of one length could fall in step with the sampling period.
const steps = Array(2000).fill([three, one]).flat();
console.log(steps.reduce((x, step, i) => step(x, 50000 + 50 * (i >> 1)), 1));
