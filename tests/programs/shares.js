// Two functions in a ratio of 3 to 1. They are called through a list, so that neither is inlined.
function three(x) {
  for (let i = 0; i < 300000; i++) x = (Math.imul(x, x) + i) | 0;
  return x;
}

function one(x) {
  for (let i = 0; i < 100000; i++) x = (Math.imul(x, x) + i) | 0;
  return x;
}

console.log(Array(2000).fill([three, one]).flat().reduce((x, step) => step(x), 1));
