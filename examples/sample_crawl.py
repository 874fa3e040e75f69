"""Write a small Icelandic crawl and some curated text, for `make demo` and for trying things out.

    python examples/sample_crawl.py FOLDER

The articles are made-up local news, put together from the phrases below.
"""

import io
import json
import random
import sys
from collections.abc import Iterator
from pathlib import Path

from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

WHO = """bæjarstjórinn; formaður félagsins; skólastjórinn; ungur bóndi; hópur nemenda; fulltrúi ráðuneytisins;
nefndin; sveitarstjórnin; reyndur skipstjóri; forstöðumaður safnsins; kvenfélagið; björgunarsveitin; starfsfólk
hafnarinnar; kennari við háskólann; íbúi í þorpinu; stjórn sjóðsins; eigandi verslunarinnar; þjálfari liðsins"""
DID = "kynnti; ræddi; skoðaði; samþykkti; gagnrýndi; studdi; útskýrði; endurskoðaði; birti; undirbjó; nefndi; sýndi"
WHAT = """nýja áætlun um samgöngur; tillögu að stærra bókasafni; skýrslu um ástand vegarins; hugmyndir um betri
göngustíga; reglur um veiði í ánni; samning um rekstur sundlaugarinnar; niðurstöður úr könnun meðal foreldra;
teikningar af nýrri brú; kostnað við viðgerð á kirkjunni; dagskrá fyrir hátíðina; umsókn um styrk til skógræktar;
breytingar á ferðum ferjunnar; drög að stefnu í orkumálum; áform um að stækka leikskólann; mælingar á jöklinum;
ákvörðun um lokun gömlu bryggjunnar; yfirlit yfir afla sumarsins; verkefni um verndun fugla"""
WHERE = """á opnum fundi; í félagsheimilinu; á Akureyri; í Reykjavík; á Ísafirði; í viðtali við útvarpið; á Egilsstöðum;
í ráðhúsinu; á ráðstefnu fyrir norðan; í Vestmannaeyjum; á Selfossi; í sal skólans"""
WHEN = """í gær; í morgun; á mánudaginn; um helgina; í síðustu viku; á föstudagskvöld; fyrr í haust; eftir hádegi;
í byrjun mánaðarins; síðastliðið vor; á miðvikudag; skömmu fyrir jól"""
WHY = """enda hefur málið lengi verið til umræðu; þótt ekki séu allir á eitt sáttir; en búist er við svari á næstu
dögum; því að íbúum hefur fjölgað mikið; og var því vel tekið; þar sem tíminn er naumur; en óvíst er hvenær
framkvæmdir hefjast; svo að hægt verði að ljúka verkinu fyrir veturinn; og þakkaði þeim sem lögðu hönd á plóg;
eftir að margar ábendingar höfðu borist; en veðrið hefur tafið vinnuna; þegar ljóst varð að fé fengist til þess"""
SPAM = "ódýrt tilboð kaupa núna frítt lán spilavíti bónus besta verð á netinu og útsala smelltu hér í dag til að vinna"
ENGLISH = """The harbour board met on Tuesday to talk about the old pier, which has been closed since the winter storms.
Most of those who spoke were in favour of mending it, although the cost is likely to be higher than the first estimate.
A decision is expected before the end of the month, and work could begin in the spring."""
PAGE = """<!doctype html><html><head><title>Fréttir</title></head><body>
<nav><a href="/">Forsíða</a> <a href="/frettir">Fréttir</a> <a href="/um">Um okkur</a></nav>
<article>{}</article><footer>Allur réttur áskilinn</footer></body></html>"""


def article(rng: random.Random) -> str:
    pools = [[" ".join(phrase.split()) for phrase in pool.split(";")] for pool in (WHO, DID, WHAT, WHERE, WHEN, WHY)]
    sentences = []
    for who, did, what, where, when, why in zip(*(rng.sample(pool, 9) for pool in pools), strict=True):
        main = rng.choice([f"{who} {did} {what} {where} {when}", f"{when} {did} {who} {what} {where}"])
        sentences.append(main[0].upper() + main[1:] + rng.choice([".", f", {why}."]))
    return "\n".join(" ".join(sentences[start : start + 3]) for start in (0, 3, 6))


def word_salad(rng: random.Random) -> str:
    """Passes the rules, so only a learned scorer can tell."""
    words = article(rng).replace(".", "").replace(",", "").lower().split()
    rng.shuffle(words)
    return " ".join(words).capitalize() + "."


def junk(rng: random.Random) -> str:
    spam = " ".join(rng.choices(SPAM.split(), k=120))
    echo = "\n".join([article(rng).partition(".")[0] + "."] * 12)
    return rng.choice([spam, echo, word_salad(rng), word_salad(rng), "Síðan sem þú leitaðir að fannst því miður ekki."])


def page(text: str) -> str:
    return PAGE.format("".join(f"<p>{line}</p>" for line in text.split("\n")))


def responses(rng: random.Random) -> Iterator[tuple[str, str, bytes]]:
    """Status, content type and body."""
    articles = [article(rng) for _ in range(120)]
    copies = articles[:8] + [text + " Fréttin hefur verið uppfærð." for text in articles[8:16]]
    for text in [*articles[:100], *copies, *(junk(rng) for _ in range(50)), *[ENGLISH] * 10]:
        yield "200 OK", "text/html; charset=utf-8", page(text).encode()
    for text in articles[100:]:
        yield "200 OK", "text/html", page(text).encode("latin-1")
    yield "404 Not Found", "text/html", page("Fannst ekki").encode()
    yield "200 OK", "application/pdf", b"%PDF-1.4"


def write_sample(folder: Path) -> None:
    rng = random.Random(1)
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "curated.jsonl").open("w", encoding="utf-8") as file:
        file.writelines(json.dumps({"text": article(rng)}, ensure_ascii=False) + "\n" for _ in range(300))
    with (folder / "crawl.warc.gz").open("wb") as file:
        writer = WARCWriter(file)
        for number, (status, content_type, body) in enumerate(responses(rng)):
            fixed = {"WARC-Record-ID": f"<urn:sample:{number:03}>", "WARC-Date": "2026-06-01T00:00:00Z"}
            headers = StatusAndHeaders(status, [("Content-Type", content_type)], protocol="HTTP/1.1")
            url = f"https://frettir.example/{number}"
            record = writer.create_warc_record(
                url, "response", io.BytesIO(body), len(body), warc_headers_dict=fixed, http_headers=headers
            )
            writer.write_record(record)


if __name__ == "__main__":
    write_sample(Path(sys.argv[1]))
