// A card's PDF button prints that card alone. The browser has the fonts for any user's text.
for (const button of document.querySelectorAll("button.print")) {
  button.onclick = () => {
    const card = button.closest(".card");
    card.classList.add("alone");
    addEventListener("afterprint", () => card.classList.remove("alone"), { once: true });
    print();
  };
}

