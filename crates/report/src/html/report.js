
const claims = [...document.querySelectorAll("details")];
const reveal = (id) => {
  const claim = claims.find((claim) => claim.id === id);
  if (!claim) return;
  claims.forEach((other) => other.classList.toggle("chosen", other === claim));
  claim.open = true;
  return claim;
};
reveal(location.hash.slice(1));

// Beside the write-up, only the list of claims scrolls, and the reader keeps their place.
addEventListener("click", (event) => {
  const claim = reveal(event.target.closest("a.figure")?.hash.slice(1));
  const list = claim?.parentElement;
  if (list && getComputedStyle(list).position === "sticky") {
    event.preventDefault();
    list.scrollTop = claim.offsetTop - 8;
    claim.querySelector("summary").focus({ preventScroll: true });
  }
});

let closed = [];
addEventListener("beforeprint", () => {
  closed = claims.filter((claim) => !claim.open);
  closed.forEach((claim) => (claim.open = true));
});
addEventListener("afterprint", () => closed.forEach((claim) => (claim.open = false)));
