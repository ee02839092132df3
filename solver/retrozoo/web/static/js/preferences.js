// What this browser remembers between visits. Some browsers forbid that, and then it is forgotten.

export function recall(name) {
  try {
    return localStorage.getItem(`retrozoo-${name}`);
  } catch {
    return null;
  }
}

export function keep(name, value) {
  try {
    localStorage.setItem(`retrozoo-${name}`, value);
  } catch {}
}
