// Makes the page look like new HTML while keeping its elements, so that focus, scrolling and a drag all survive.

/** Fields that the user is ahead of the server in. They keep their value. */
export const edited = new Set();

export function morph(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
  } else if (fresh.hasAttribute("data-keep") && !old.hasAttribute("data-keep")) {
    old.classList.add("kept"); // the controls stay while the server works, and the style sheet hides their results
  } else {
    const value = { text: fresh.value, checked: fresh.checked };
    copyAttributes(old, fresh);
    morphChildren(old, fresh);
    if (old.matches(":is(input, select, textarea)[data-act]") && !edited.has(old)) {
      if (old.type === "checkbox") old.checked = value.checked;
      else if (old.value !== value.text && !hasJustBegunALine(old, value.text)) old.value = value.text;
    }
  }
}

function hasJustBegunALine(field, text) {
  return field === document.activeElement && field.matches("textarea") && field.value.trim() === text;
}

function copyAttributes(old, fresh) {
  for (const { name } of [...old.attributes]) {
    if (!fresh.hasAttribute(name) && name !== "open") old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
}

function morphChildren(old, fresh) {
  const isSame = (a, b) => a.nodeName === b.nodeName && a.id === b.id;
  const wanted = [...fresh.childNodes];
  const wantedIds = new Set(wanted.map((node) => node.id));
  let next = old.firstChild;
  const drop = () => {
    const gone = next;
    next = next.nextSibling;
    gone.remove();
  };
  for (const node of wanted) {
    let match = next;
    // Look ahead for a match, but never past an element that is wanted later.
    while (match && !isSame(match, node) && (node.id || !(match.id && wantedIds.has(match.id)))) match = match.nextSibling;
    const isUsable = match && isSame(match, node) && (node.nodeType === Node.ELEMENT_NODE || match === next);
    if (isUsable) {
      while (next !== match) drop();
      next = match.nextSibling;
      morph(match, node);
    } else {
      old.insertBefore(node, next);
    }
  }
  while (next) drop();
}
