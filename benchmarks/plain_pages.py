"""Made-up pages for fitting the extractor.

The labelled sets hold big modern sites. Small languages also live on short, bare, hand-written pages, and without
examples of those the model takes a page's only short paragraph, or its table, for furniture.
"""

import random


class PlainPages:
    """Pages of nonsense words, which serve because no feature reads the words."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)

    def page(self) -> tuple[str, str]:
        """A page and the markup of its main text."""
        pick, maybe = self.random.choice, self._maybe
        content = maybe(0.95, pick([self._content()] * 5 + [f"<p>{self._words(6)}.</p>"]))
        opening = pick(["", "", "", "article", "main", "div", "div id=content", "div class=post", "section"])
        body = f"<{opening}>{content}</{opening.split()[0]}>" if opening else content
        body = maybe(0.15, f"<div {pick(['hidden', 'style=display:none'])}>{self._sentences(2)}</div>") + body
        if self.random.random() < 0.2:
            return body, content
        banner = maybe(0.5, self._banner())
        above = maybe(0.3, f"<header>{pick([self._links(1), self._words(3)])}</header>") + maybe(0.8, self._menu())
        below = maybe(0.25, f"<aside>{maybe(0.5, self._sentences(1))}{self._menu()}</aside>") + maybe(
            0.8, self._footer()
        )
        parts = [above, body, below]
        parts.insert(self.random.randrange(4), banner)
        return "".join(parts), content

    def _content(self) -> str:
        pick = self.random.choice
        longest = pick([1, 1, 2, 4, 8])
        line = pick(["<p>{}</p>"] * 5 + ["<div>{}</div>", "{}<br>", "{}<br><br>"])
        parts = [line.format(self._sentences(longest)) for _ in range(pick([1, 1, 2, 3, 4, 6, 10, 25] * 8 + [400]))]
        for _ in range(pick([0, 0, 1, 1, 2, 3])):
            other = pick([line.format(self._figures()), line.format(self._words(15)), pick(parts), *self._structures()])
            parts.insert(self.random.randint(0, len(parts)), other)
        if self.random.random() < 0.12:
            parts = [pick(self._structures())]
        return self._maybe(0.5, f"<h1>{self._words(7)}</h1>") + "".join(parts)

    def _structures(self) -> list[str]:
        rows = range(self.random.choice([2, 3, 5, 12, 30] * 8 + [400]))
        table = "".join(f"<tr><td>{self._words(3)}</td> <td>{self._figures()}</td></tr> " for _ in rows)
        code = "\n".join(f"  {self._words(2)}({self._words(1)}) = {self._figures()};" for _ in rows)
        items = "".join(f"<li>{self._words(8)}</li>" for _ in rows)
        quote = f"<blockquote>{self._sentences(2)}</blockquote>"
        section = f"<h2>{self._words(5)}</h2><p>{self._sentences(3)}</p>"
        return [f"<table>{table}</table>", f"<pre>{code}</pre>", f"<ul>{items}</ul>", quote, section]

    def _menu(self) -> str:
        count = self.random.choice([1, 2, 3, 3, 4, 5, 8])
        links = self.random.choice([self._links(count), f"<ul>{self._links(count, '<li>')}</ul>"])
        return self.random.choice(["<nav>{}</nav>"] * 3 + ["<div class=menu>{}</div>", "<div>{}</div>"]).format(links)

    def _footer(self) -> str:
        text = self.random.choice(["{}", "<p>{}</p>"]).format(self._maybe(0.7, "© 2020 ") + self._sentences(2))
        frame = self.random.choice(["<footer>{}</footer>"] * 3 + ["<div id=footer>{}</div>"])
        return frame.format(text + self._maybe(0.4, self._links(3)))

    def _banner(self) -> str:
        name = self.random.choice(["cookie-banner", "cookies", "cookie-notice", "cookieConsent", "consent", "gdpr"])
        text = self.random.choice(["{}", "<p>{}</p>"]).format(self._sentences(3))
        button = self._maybe(0.6, f" <button>{self._words(2)}</button>")
        if button and self.random.random() < 0.2:
            name = self._words(1)  # As named in another language.
        return f"<div {self.random.choice(['id', 'class'])}={name}>{text}{button}</div>"

    def _links(self, count: int, before: str = " ") -> str:
        return "".join(f"{before}<a href=/>{self._words(2)}</a>" for _ in range(count))

    def _sentences(self, most: int) -> str:
        sentences = (self._words(14) + self._maybe(0.3, f", {self._words(8).lower()}") for _ in range(most))
        return ". ".join(list(sentences)[: self.random.randint(1, most)]) + "."

    def _figures(self) -> str:
        return self.random.choice([" ", ", ", "."]).join(str(self.random.randrange(3000)) for _ in range(3))

    def _words(self, most: int) -> str:
        lengths = (self.random.randint(2, 9) for _ in range(self.random.randint(1, most)))
        return " ".join("".join(self.random.choices("aeiouklmnrst", k=length)) for length in lengths).capitalize()

    def _maybe(self, chance: float, markup: str) -> str:
        return markup if self.random.random() < chance else ""
