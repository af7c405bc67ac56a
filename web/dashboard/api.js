// The token lives as long as the tab, and travels only in a header.
const TOKEN_KEY = "quoin-token";
const PATIENCE_MS = 30_000;

export class Refusal extends Error {
  /** @param {number} status @param {string} cause */
  constructor(status, cause) {
    super(cause);
    this.status = status;
  }
}

export const hasToken = () => sessionStorage.getItem(TOKEN_KEY) !== null;
export const forgetToken = () => sessionStorage.removeItem(TOKEN_KEY);

/** @param {string} token */
export function keepToken(token) {
  sessionStorage.setItem(TOKEN_KEY, encodeURIComponent(token.trim()));
}

/** Throws a Refusal with the server's words. @param {string} path Under /v1. */
export async function ask(path) {
  const response = await fetch(`v1/${path}`, {
    headers: { authorization: `Bearer ${sessionStorage.getItem(TOKEN_KEY)}` },
    cache: "no-store",
    signal: AbortSignal.timeout(PATIENCE_MS),
  });
  if (!response.ok) throw new Refusal(response.status, (await response.json()).error);
  return response;
}

/** @param {string} path */
export const askJson = async (path) => (await ask(path)).json();
