// The node's admin API. The token is no cookie, so the browser never sends it on another site's behalf.

const TOKEN_KEY = "shoal-admin-token";

// The node answered, and said no.
export class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.needsToken = status === 401;
  }
}

export const hasToken = () => sessionStorage.getItem(TOKEN_KEY) !== null;
export const signOut = () => sessionStorage.removeItem(TOKEN_KEY);

// A GET, or with `fields` a POST.
async function call(name, fields, token) {
  const reply = await fetch(`api/${name}`, {
    method: fields ? "POST" : "GET",
    headers: token ? { Authorization: `Bearer ${token}` } : {},
    body: JSON.stringify(fields),
    signal: AbortSignal.timeout(fields ? 300_000 : 5000),
  }).catch(() => {
    throw new Error("the node does not answer");
  });
  const result = await reply.json().catch(() => ({ error: `the node answered with status ${reply.status}` }));
  if (!result.ok) throw new Refusal(reply.status, result.error);
  return result;
}

export async function ask(name, fields) {
  try {
    return await call(name, fields, sessionStorage.getItem(TOKEN_KEY));
  } catch (error) {
    if (error.needsToken) signOut();
    throw error;
  }
}

export async function signIn(token) {
  if (!/^[!-~]+$/.test(token)) throw new Refusal(401, "a token is one word of plain letters, digits and signs");
  await call("status", undefined, token);
  sessionStorage.setItem(TOKEN_KEY, token);
}
