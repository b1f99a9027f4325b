// The box that explains what is pointed at, or has the focus.
const tip = document.getElementById("tip");
const tipTexts = new WeakMap();

function tipped(element, text) {
    if (text)
        tipTexts.set(element, text);
    return element;
}

function hideTip() {
    tip.hidden = true;
}

// That of the element, or of the nearest around it that has one.
function showTip(element) {
    let owner = element;
    while (owner && !tipTexts.has(owner))
        owner = owner.parentElement;
    if (!owner) {
        hideTip();
        return;
    }

    // An open dialog lies above all that is not within it.
    const layer = owner.closest("dialog") ?? document.body;
    if (tip.parentElement !== layer)
        layer.append(tip);
    tip.textContent = tipTexts.get(owner);
    tip.style.left = "0";
    tip.hidden = false;

    const box = owner.getBoundingClientRect();
    const isHeading = owner.matches("th") && box.top > tip.offsetHeight + 6;
    const goesBelow = !isHeading && box.bottom + 6 + tip.offsetHeight < innerHeight;
    tip.style.left = `${Math.max(8, Math.min(box.left, innerWidth - tip.offsetWidth - 24))}px`;
    tip.style.top = `${goesBelow ? box.bottom + 6 : box.top - tip.offsetHeight - 6}px`;
}

// Not on pointerover, which also comes when a key scrolls the page below a resting pointer.
document.addEventListener("pointermove", event => showTip(event.target));
document.addEventListener("click", event => {
    const hasAction = event.target.closest("a, button, .leads");
    if (!hasAction)
        showTip(event.target);
});
document.addEventListener("focusin", event => showTip(event.target));
document.addEventListener("focusout", hideTip);
document.addEventListener("wheel", hideTip, {passive: true});
