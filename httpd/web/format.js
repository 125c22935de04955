// Numbers as people read them. Sizes are in powers of ten, as on the command line.

export function size(bytes) {
  let unit = 0;
  for (; bytes >= 999.5; bytes /= 1000) unit++;
  const digits = unit === 0 || bytes >= 100 ? 0 : bytes >= 10 ? 1 : 2;
  return `${Number(bytes.toFixed(digits))} ${["B", "kB", "MB", "GB", "TB", "PB", "EB"][unit]}`;
}

export const rate = (bytes) => `${size(bytes)}/s`;
export const count = (number) => number.toLocaleString("en");

// Rounded down, so that only the whole is 100.
export const percent = (some, all) => (all === 0 ? 0 : Math.min(100, Math.floor((100 * some) / all)));

export function duration(seconds) {
  const [amount, unit] = [[86400, "d"], [3600, "h"], [60, "min"]].find(([least]) => seconds >= least) ?? [1, "s"];
  return `${Math.max(0, Math.floor(seconds / amount))} ${unit}`;
}

export const ago = (seconds) => (seconds < 5 ? "just now" : `${duration(seconds)} ago`);
