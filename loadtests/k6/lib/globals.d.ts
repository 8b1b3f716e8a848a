// k6 has this global, but @types/k6 does not declare it.
declare const crypto: { randomUUID(): string };
